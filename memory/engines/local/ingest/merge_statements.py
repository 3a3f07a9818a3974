"""Merges the statements of one episode with each other: "joined in 2015 ... left in 2019" is one fact."""

from collections import defaultdict
from collections.abc import Iterable

from memory.common.times import said
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.statements import OPENING, Effect, Statement, Timing, end_after
from memory.loops.roles import has_role, is_new_role, is_too_old_for_role
from store.instants import Instant
from store.records import TextSpan


def merge_statements(statements: Iterable[Statement], now: Instant) -> list[Statement]:
    kept: list[Statement] = []
    latest: dict[tuple[str, tuple[Referent, ...] | frozenset[Referent]], Statement] = {}
    for statement in statements:
        ends = frozenset(statement.ends) if statement.relation.symmetric else statement.ends
        earlier = latest.get((statement.relation.name, ends))
        if statement.sought:
            kept.append(statement)
        elif not (earlier and _merge_into(earlier, statement, now)):
            latest[statement.relation.name, ends] = statement
            kept.append(statement)
    timelines: defaultdict[tuple[Referent, str], list[Statement]] = defaultdict(list)
    _date_former_states(kept, now)
    for statement in kept:
        if statement.timing.effect in OPENING and not statement.sought:
            timelines[statement.subject, statement.relation.name].append(statement)
    for timeline in timelines.values():
        _end_at_last_move(timeline, now)
    return kept


def _merge_into(earlier: Statement, later: Statement, now: Instant) -> bool:
    """Merges `later` into `earlier` if they are about the same stretch of time, and returns whether it did."""
    first, second = earlier.timing, later.timing
    is_open = first.effect in OPENING and first.end is None
    vague = Timing(Effect.HELD, None, said(now))
    if _are_two_roles(earlier, later, now) or (later.only_ends and not has_role(earlier.role, later.role)):
        return False
    if second.effect is Effect.RETRACTS:
        earlier.timing, earlier.only_ends = second, True
    elif second in (first, vague):
        pass
    elif first == vague:
        earlier.timing = second
    elif is_open and second.effect is Effect.ENDS and second.end:
        end = end_after(first.start.at, second.end, now) if first.start else second.end
        if end is None:
            return False
        earlier.timing = first._replace(end=end) if first.start else second
    elif is_open and second.effect in OPENING and (not second.start or not first.start or earlier.relation.everyday):
        if first.start and second.start and (second.end or Effect.REPLACES in (first.effect, second.effect)):
            return False
        effect = Effect.REPLACES if Effect.REPLACES in (first.effect, second.effect) else Effect.HOLDS
        earlier.timing = Timing(effect, min(filter(None, (first.start, second.start)), default=None), second.end)
    else:
        return False
    # Who "joined in 2010" and "resigned as CEO in 2020" may not have been CEO all along.
    if not (first.start and second.effect is Effect.ENDS):
        earlier.attributes |= later.attributes
    earlier.quotes[-1:] = _joined(earlier.quotes[-1], later.quotes[0])
    earlier.place = later.place
    earlier.only_ends &= later.only_ends
    earlier.past &= later.past
    return True


def _are_two_roles(earlier: Statement, later: Statement, now: Instant) -> bool:
    """Whether one role follows the other. Two that share their dates are held together: "founder and CTO".

    An undated role on a job that began long ago starts when it was said. If it is over, it cannot be placed.
    """
    first, second = earlier.timing, later.timing
    if first[1:] == second[1:] or not {Effect.ENDS, Effect.RETRACTS}.isdisjoint((first.effect, second.effect)):
        return False
    job, post = (later, earlier) if earlier.role and not later.role else (earlier, later)
    if post.role and not job.role and job.timing.start and not post.timing.start:
        is_later = is_too_old_for_role(job.timing.start, now)
        if is_later and post.timing.end:
            post.attributes = {}
        elif is_later:
            post.timing = post.timing._replace(start=said(now))
        return is_later and not post.timing.end
    is_dated = bool(first.start and second.start)
    if job is later and first.start and second.start and second.start.at >= first.start.at:
        return False
    return is_new_role(post.role, job.role, is_dated)


def _joined(first: TextSpan, second: TextSpan) -> list[TextSpan]:
    if first[0] < second[1] and second[0] < first[1]:
        return [(min(first[0], second[0]), max(first[1], second[1]))]
    return [first, second]


def _date_former_states(statements: list[Statement], now: Instant) -> None:
    """Ends an undated past state at the next start: who "worked at Acme before joining Halden in 2020" left by then."""
    starts = {
        (statement.place, statement.subject, statement.relation.name): statement.timing.start
        for statement in reversed(statements)
        if statement.timing.effect in OPENING
    }
    for statement in statements:
        start = starts.get((statement.place, statement.subject, statement.relation.name))
        if start and statement.timing == Timing(Effect.HELD, None, said(now)):
            statement.timing = Timing(Effect.HELD, None, start)


def _end_at_last_move(timeline: list[Statement], now: Instant) -> None:
    """Ends the "I live in Oslo" of one turn at the "I have moved to Tarn" of a later one, though neither has a date."""
    undated = [statement for statement in timeline if statement.timing[1:] == (None, None)]
    last = max((statement.place for statement in undated if statement.timing.effect is Effect.REPLACES), default=0)
    for statement in undated:
        if statement.place < last:
            statement.timing = Timing(Effect.ENDS, None, said(now))

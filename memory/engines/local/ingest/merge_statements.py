"""Merges the statements of one episode with each other: "joined in 2015 ... left in 2019" is one fact."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable

from memory.common.times import Moment
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.statements import Effect, Statement, Timing, end_after
from store.instants import Instant

_OPEN = (Effect.HOLDS, Effect.REPLACES)


def merge_statements(statements: Iterable[Statement], now: Instant) -> list[Statement]:
    kept: list[Statement] = []
    latest: dict[tuple[str, tuple[Referent, ...] | frozenset[Referent]], Statement] = {}
    for statement in statements:
        ends = frozenset(statement.ends) if statement.relation.symmetric else statement.ends
        earlier = latest.get((statement.relation.name, ends))
        if not (earlier and _merge_into(earlier, statement, now)):
            latest[statement.relation.name, ends] = statement
            kept.append(statement)
    timelines: defaultdict[tuple[Referent, str], list[Statement]] = defaultdict(list)
    _date_former_states(kept, now)
    for statement in kept:
        if statement.timing.effect in _OPEN:
            timelines[statement.subject, statement.relation.name].append(statement)
    for timeline in timelines.values():
        _end_at_moves(timeline, now)
    return kept


def _merge_into(earlier: Statement, later: Statement, now: Instant) -> bool:
    """Merges `later` into `earlier` if they are about the same stretch of time, and returns whether it did."""
    first, second = earlier.timing, later.timing
    is_open = first.effect in _OPEN and first.end is None
    vague = Timing(Effect.HELD, None, Moment(now))
    if second in (first, vague):
        pass
    elif first == vague:
        earlier.timing, earlier.sentence = second, later.sentence
    elif is_open and second.effect is Effect.ENDS and second.end:
        end = end_after(first.start.at, second.end, now) if first.start else second.end
        if end is None:
            return False
        earlier.timing = first._replace(end=end) if first.start else second
    elif is_open and second.effect in _OPEN and (not second.start or not first.start or earlier.relation.everyday):
        if first.start and second.start and (second.end or Effect.REPLACES in (first.effect, second.effect)):
            return False
        effect = Effect.REPLACES if Effect.REPLACES in (first.effect, second.effect) else Effect.HOLDS
        earlier.timing = Timing(effect, min(filter(None, (first.start, second.start)), default=None), second.end)
    else:
        return False
    earlier.attributes |= later.attributes
    earlier.past &= later.past
    return True


def _date_former_states(statements: list[Statement], now: Instant) -> None:
    """Ends an undated past state at the next start: who "worked at Acme before joining Halden in 2020" left by then."""
    starts = {
        (statement.sentence, statement.subject, statement.relation.name): statement.timing.start
        for statement in reversed(statements)
        if statement.sentence and statement.timing.effect in _OPEN
    }
    for statement in statements:
        start = starts.get((statement.sentence or "", statement.subject, statement.relation.name))
        if start and statement.timing == Timing(Effect.HELD, None, Moment(now)):
            statement.timing = Timing(Effect.HELD, None, start)


def _end_at_moves(timeline: list[Statement], now: Instant) -> None:
    """Ends each of one subject's statements of one relation at the next move, if it has no end of its own."""
    moves = [statement for statement in timeline if statement.timing.effect is Effect.REPLACES]
    starts = sorted(move.timing.start.at if move.timing.start else now for move in moves)
    for statement in timeline:
        effect, start, end = statement.timing
        if start and not end and (following := bisect_right(starts, start.at)) < len(starts):
            statement.timing = Timing(effect, start, Moment(starts[following]))
    # "I live in Oslo" in one turn, and "I have moved to Tarn" in a later one.
    if moves and moves[-1].timing.start is None:
        for statement in timeline:
            if statement.sentence == moves[-1].sentence:
                break
            if statement.timing[1:] == (None, None):
                statement.timing = Timing(Effect.ENDS, None, Moment(now))

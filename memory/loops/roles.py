"""Gives each role of a job a fact of its own, so that a promotion does not rewrite what the job was before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from memory.common.names import fold
from memory.common.times import moment_of, said
from memory.common.triple import Triple, holding_at
from memory.loops.ingest_run import IngestRun
from memory.loops.writes import Ending
from store.instants import Instant
from store.query import RowIn, Select
from store.records import DatePrecision, Fact, FactClaim

# A source, a folded relation and a target.
_Job = tuple[str, str, str]


def role_of(job: Fact | FactClaim | Triple) -> str:
    role = job.attributes.get("role") if isinstance(job.attributes, dict) else None
    return role if isinstance(role, str) else ""


def is_new_role(role: str, before: str, is_dated: bool) -> bool:
    """With no date of its own, a role may only fill one in, or put it more loosely: "engineer" for "data engineer"."""
    words, known = set(fold(role).split()), set(fold(before).split())
    return bool(words) and (words != known if is_dated else bool(known) and not words <= known)


async def started_by_role(run: IngestRun, triples: Sequence[Triple]) -> list[Triple]:
    """Starts each undated triple that brings a new role when it was said, or it would restate the old role's fact."""
    undated = {place: one for place, one in enumerate(triples) if role_of(one) and not (one.valid_at or one.invalid_at)}
    named = await run.named(name for one in undated.values() for name in (one.subject, one.object))

    def uuid_of(name: str, given: str | None) -> str:
        return given or next((entity.uuid for entity in named.get(fold(name), ())), "")

    jobs = {
        place: (uuid_of(one.subject, one.subject_id), fold(one.relation), uuid_of(one.object, one.object_id))
        for place, one in undated.items()
    }
    facts, now, started = await _facts_of(run, jobs.values()), run.episode.valid_at, list(triples)
    for place, job in jobs.items():
        held = holding_at(facts.get(job, ()), now)
        if held and held.start < now and is_new_role(role_of(triples[place]), role_of(held), is_dated=False):
            started[place] = replace(triples[place], valid_at=said(now))
    return started


async def end_earlier_roles(run: IngestRun, written: Iterable[Fact]) -> None:
    """Ends each role of these jobs where the next starts."""
    jobs = {(fact.source, fact.name_key, fact.target) for fact in written if role_of(fact)}
    trial = run.staging.trial
    for facts in (await _facts_of(run, jobs)).values():
        for ending in _endings(facts, run.episode.valid_at):
            # A fact that this run resumed gets its uuid only at the commit.
            if ending.fact_uuid in trial.facts or trial.draft.stored(Fact, ending.fact_uuid):
                await run.end_fact(ending)


def _endings(facts: list[Fact], now: Instant) -> Iterator[Ending]:
    for earlier, later in pairwise(sorted((fact for fact in facts if fact.holds), key=lambda fact: fact.start)):
        role, is_dated = role_of(later), later.start_precision is not DatePrecision.SAID
        # A role that is over before the earlier one is was held beside it.
        overlap = earlier.start < later.start < earlier.end <= later.end
        if not (overlap and is_new_role(role, role_of(earlier), is_dated)):
            continue
        # The new role lasts until the job ends, or until a later episode gives the old role, which then resumes.
        ends = [
            said(claim.said_at)
            for claim in earlier.claims
            if claim.start is None and claim.said_at is not None and claim.said_at > max(now, later.start)
            if is_new_role(role_of(claim), role, is_dated=False)
        ]
        end = min([moment_of(earlier.end, earlier.end_precision), *ends], key=lambda moment: moment.at)
        if end.at < later.end:
            yield Ending(later.uuid, end)
        yield Ending(earlier.uuid, moment_of(later.start, later.start_precision))


async def _facts_of(run: IngestRun, jobs: Iterable[_Job]) -> dict[_Job, list[Fact]]:
    found, rows = defaultdict(list), set(jobs)
    query = Select(Fact, run.groups, (RowIn(("source", "name_key", "target"), rows),))
    for fact in await run.select(query) if rows else ():
        found[fact.source, fact.name_key, fact.target].append(fact)
    return found

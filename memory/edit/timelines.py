"""Works out when each fact ends, given the facts that follow it.

A timeline is one subject's facts of a relation, in order of start. Each ends at its own end, or where the next
replacing fact starts, whichever is first. In a single-valued relation every fact replaces the one before it. That end
is always computed afresh, so the order of arrival does not matter.

With `lives_in` single-valued, or with `replaces` on each triple:

    write                     Oslo            Rome            Lima
    Ana: Oslo from 2018       2018 onward
    Ana: Lima from 2024       2018 to 2024                    2024 onward
    Ana: Rome from 2021       2018 to 2021    2021 to 2024    2024 onward
    retract Rome              2018 to 2024    at no time      2024 onward

Each change to Oslo's end is a revision: SUPERSEDED twice, then REOPENED. `sayings` adds what follows from the times at
which facts were said.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from memory.common.concurrency import run_in_thread_if_large
from memory.common.ontology import OntologyRules, check_ontology
from memory.edit.claims import is_outdated_before_start
from memory.edit.sayings import Resumption, last_words, overruled_facts, resume_facts
from memory.edit.stretches import Series, facts_found, outgoing, replacing
from memory.write.draft import Draft
from memory.write.revisions import RevisionNote, revise
from store.instants import FOREVER, Instant
from store.ontology import Ontology
from store.query import Compare, In, RowIn
from store.records import Fact, RevisionCause

# A subject's uuid, and a folded relation.
TimelineKey: TypeAlias = tuple[str, str]

_timeline_order = attrgetter("start", "created_at", "arrival", "uuid")
# Up to this many keys are asked for one by one. For more, one query that may read too much is cheaper.
FEW_QUERIES = 100
# The facts that are read at first, to find where the effects of a change stop.
_NEIGHBOURS = 6


class Stretch(NamedTuple):
    """The part of a timeline that `recompute_ends` needs."""

    facts: list[Fact]
    before: Instant = FOREVER


def recompute_ends(
    draft: Draft, facts: Collection[Fact], single_valued: bool, episode: str | None = None, before: Instant = FOREVER
) -> None:
    """Revises each fact that starts before `before`, and whose end is out of date.

    If any of them can end another, they must be one timeline: whole, or all of it that ends at some time or later.
    Facts that cannot end others may be left out, and so may those that start after `before`.
    """
    for fact in facts:
        if not _takes_part(fact):
            _set_end(draft, fact, None, episode)
    timeline = sorted(filter(_takes_part, facts), key=_timeline_order)
    overruled = overruled_facts(timeline, single_valued)
    # The nearest replacing fact further along, and the nearest that starts strictly later.
    nearest: Fact | None = None
    later: Fact | None = None
    for fact in reversed(timeline):
        if nearest and (single_valued or nearest.start > fact.start):
            later = nearest
        if fact.start < before:
            _set_end(draft, fact, overruled.get(fact.uuid, later), episode)
        if (single_valued or fact.replaces) and fact.uuid not in overruled:
            nearest = fact


def bearing_of(fact: Fact) -> Hashable:
    """Unless their relation is single-valued, two facts that are equal in this end, and are ended by, the same ones."""
    return fact.start, fact.start_precision, fact.own_end, fact.replaces, _takes_part(fact), last_words(fact)


def end_like(draft: Draft, fact: Fact, peer: Fact, episode: str | None) -> None:
    """Gives the fact the end of one with the same bearing, whose successor must be in the draft."""
    _set_end(draft, fact, draft.loaded(Fact, peer.superseded_by) if peer.superseded_by else None, episode)


async def with_replacing_facts(draft: Draft, keys: Collection[TimelineKey]) -> set[TimelineKey]:
    """Gives those of the timelines that have a replacing fact. On any other, no fact's end depends on another fact."""
    if len(keys) <= FEW_QUERIES:
        found = await facts_found(draft, [replacing(*key).query(draft, limit=1) for key in keys])
    else:
        found = await draft.select(Fact, RowIn(("source", "name_key", "replaces"), {(*key, True) for key in keys}))
    return {(fact.source, fact.name_key) for fact in found}


async def recompute_timelines(draft: Draft, facts: Collection[Fact], episode: str | None = None) -> list[Resumption]:
    """Recomputes the timelines around these facts, after they were changed, moved or deleted."""
    single_valued = OntologyRules(draft.group.ontology).single_valued
    changed = _by_timeline(filter(None, (draft.peek(Fact, fact.uuid) for fact in facts)))
    # The times at which each timeline changed, and the timelines on which that can affect other facts.
    times: defaultdict[TimelineKey, set[Instant]] = defaultdict(set)
    ending: set[TimelineKey] = set()
    for fact in facts:
        now = draft.peek(Fact, fact.uuid) or fact
        states = (fact, now, draft.stored(Fact, fact.uuid) or fact)
        for key in {(fact.source, fact.name_key), (now.source, now.name_key)}:
            times[key].update(state.start for state in states)
            if key[1] in single_valued or any(state.replaces for state in states):
                ending.add(key)
    # An earlier step of this write may have ended a fact at a start that none of those states has.
    for fact in draft.staged_matching(Fact, In("superseded_by", {fact.uuid for fact in facts})):
        if (key := (fact.source, fact.name_key)) in times:
            times[key].add(fact.end)
            ending.add(key)
    keys = ending | await with_replacing_facts(draft, times.keys() - ending)
    series = {key: (outgoing if key in ending else replacing)(*key) for key in keys}
    stretches = {key: Stretch(own) for key, own in changed.items()}
    stretches |= await stretches_around(draft, series, times, changed, single_valued)
    return await _recompute_all(draft, stretches, single_valued, episode)


async def stretches_around(
    draft: Draft,
    series: Mapping[TimelineKey, Series],
    times: Mapping[TimelineKey, Collection[Instant]],
    changed: Mapping[TimelineKey, list[Fact]],
    single_valued: set[str],
) -> dict[TimelineKey, Stretch]:
    """Reads each series from the first of its times to where a change at the last of them has no more effect."""
    stretches, unread, count = {}, set(series), _NEIGHBOURS
    while keys := sorted(unread):
        queries = [
            series[key].first(draft, count + len(times[key]), Compare("end", ">=", min(times[key]))) for key in keys
        ]
        for key, query, found in zip(keys, queries, await draft.query_all(queries), strict=True):
            around = list({fact.uuid: fact for fact in (*found, *changed.get(key, ()))}.values())
            is_all = len(found) != query.limit
            before = FOREVER if is_all else _first_unaffected(around, max(times[key]), key[1] in single_valued)
            if before is not None:
                stretches[key] = Stretch([fact for fact in around if fact.start <= before], before)
                unread.remove(key)
        count *= 4
    return stretches


async def resume_on_timelines(draft: Draft, uuids: Iterable[str], episode: str | None) -> list[Resumption]:
    """Resumes those of the facts that this write has cut short before a later saying, and recomputes what follows."""
    facts = [fact for uuid in uuids if (fact := draft.loaded(Fact, uuid)).end < FOREVER]
    await draft.get(
        Fact, {fact.superseded_by for fact in facts if fact.superseded_by and fact.recorded_at == draft.now}
    )
    resumptions = await resume_facts(draft, [fact.uuid for fact in facts])
    resumed = [draft.loaded(Fact, uuid) for pair in resumptions for uuid in pair]
    return [*resumptions, *await recompute_timelines(draft, resumed, episode)] if resumed else []


async def set_ontology(draft: Draft, ontology: Ontology) -> None:
    """Stores the ontology, which later writes must obey. Of what is stored already, only the timelines change."""
    check_ontology(ontology, draft.limits)
    before, after = OntologyRules(draft.group.ontology).single_valued, OntologyRules(ontology).single_valued
    draft.group = replace(draft.group, ontology=ontology)
    if before != after:
        timelines = _by_timeline(await draft.select(Fact, In("name_key", before ^ after)))
        await _recompute_all(draft, {key: Stretch(facts) for key, facts in timelines.items()}, after, None)


def _by_timeline(facts: Iterable[Fact]) -> dict[TimelineKey, list[Fact]]:
    timelines: dict[TimelineKey, list[Fact]] = {}
    for fact in {fact.uuid: fact for fact in facts}.values():
        timelines.setdefault((fact.source, fact.name_key), []).append(fact)
    return timelines


def _takes_part(fact: Fact) -> bool:
    return not (fact.retracted or is_outdated_before_start(fact))


def _first_unaffected(facts: Iterable[Fact], last_change: Instant, single_valued: bool) -> Instant | None:
    """Finds a start from which on the timeline stays as it is, among the facts that are the first to end.

    There, a fact ends all earlier ones, and none was or is overruled. So nothing earlier counts for what follows.
    """
    timeline = sorted(filter(_takes_part, facts), key=_timeline_order)
    overruled = overruled_facts(timeline, single_valued)
    found: Instant | None = None
    for start, group in groupby(timeline, attrgetter("start")):
        same_start = list(group)
        if start > last_change and any(fact.holds and (single_valued or fact.replaces) for fact in same_start):
            # Only the next such start shows that every fact of the one before it has been read.
            if found is not None:
                return found
            if all(fact.holds and fact.uuid not in overruled for fact in same_start):
                found = start
    return None


async def _recompute_all(
    draft: Draft, stretches: dict[TimelineKey, Stretch], single_valued: set[str], episode: str | None
) -> list[Resumption]:
    def work() -> None:
        for (_, relation), (facts, before) in stretches.items():
            recompute_ends(draft, facts, relation in single_valued, episode, before)

    uuids = [fact.uuid for stretch in stretches.values() for fact in stretch.facts]
    await run_in_thread_if_large(len(uuids), work)
    return await resume_on_timelines(draft, uuids, episode)


def _set_end(draft: Draft, fact: Fact, successor: Fact | None, episode: str | None) -> None:
    end, superseded_by = fact.own_end, None
    precision = None if end == FOREVER else fact.cut_precision if end < fact.stated_end else fact.stated_end_precision
    if successor:
        # A fact that is overruled by one that started before it ends at its own start.
        last = successor if successor.start >= fact.start else fact
        if last.start < end:
            end, precision, superseded_by = last.start, last.start_precision, successor.uuid
    if (fact.end, fact.end_precision, fact.superseded_by) == (end, precision, superseded_by):
        return
    before = draft.stored(Fact, fact.uuid) or fact
    if end > before.end or not superseded_by:
        why = RevisionNote(RevisionCause.REOPENED, episode=episode, caused_by=before.superseded_by)
    else:
        why = RevisionNote(RevisionCause.SUPERSEDED, episode=episode, caused_by=superseded_by)
    revise(draft, replace(fact, end=end, end_precision=precision, superseded_by=superseded_by), why)

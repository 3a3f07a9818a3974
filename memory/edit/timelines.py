"""Works out when each fact ends, given the facts that follow it.

A timeline is one subject's facts of a single-valued relation, in order of start. Each ends at its own end or at the
next start, whichever is first. That end is always computed afresh, so the order of arrival does not matter.

With `lives_in` single-valued:

    write                     Oslo            Rome            Lima
    Ana: Oslo from 2018       2018 onward
    Ana: Lima from 2024       2018 to 2024                    2024 onward
    Ana: Rome from 2021       2018 to 2021    2021 to 2024    2024 onward
    retract Rome              2018 to 2024    at no time      2024 onward

Each change to Oslo's end is a revision: SUPERSEDED twice, then REOPENED.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import zip_longest
from operator import attrgetter

from msgspec.structs import replace

from memory.common.concurrency import run_in_thread_if_large
from memory.common.ontology import OntologyRules, check_ontology
from memory.write.draft import Draft
from memory.write.revisions import RevisionNote, revise
from store.ontology import Ontology
from store.query import In, RowIn
from store.records import Fact, RevisionCause

_timeline_order = attrgetter("start", "created_at", "arrival", "uuid")


def recompute_ends(draft: Draft, facts: Iterable[Fact], single_valued: bool, episode: str | None = None) -> None:
    """Revises each fact whose end is out of date. If `single_valued`, `facts` must be one whole timeline."""
    timeline: list[Fact] = []
    for fact in facts:
        if single_valued and not fact.retracted:
            timeline.append(fact)
        else:
            _set_end(draft, fact, None, episode)
    timeline.sort(key=_timeline_order)
    for fact, successor in zip_longest(timeline, timeline[1:]):
        _set_end(draft, fact, successor if successor and successor.start < fact.own_end else None, episode)


async def recompute_timelines(draft: Draft, facts: Collection[Fact], episode: str | None = None) -> None:
    """Recomputes the timelines that these facts are on, after they were changed, moved or deleted."""
    single_valued = OntologyRules(draft.group.ontology).single_valued
    others = (draft.peek(Fact, fact.uuid) for fact in facts if fact.name_key not in single_valued)
    recompute_ends(draft, list(filter(None, others)), single_valued=False, episode=episode)
    if timelines := {(fact.source, fact.name_key) for fact in facts if fact.name_key in single_valued}:
        await _recompute_by_subject(
            draft, await draft.select(Fact, RowIn(("source", "name_key"), timelines)), single_valued, episode
        )


async def set_ontology(draft: Draft, ontology: Ontology) -> None:
    """Stores the ontology, which later writes must obey. Of what is stored already, only the timelines change."""
    check_ontology(ontology, draft.limits)
    before, after = OntologyRules(draft.group.ontology).single_valued, OntologyRules(ontology).single_valued
    draft.group = replace(draft.group, ontology=ontology)
    if before != after:
        await _recompute_by_subject(draft, await draft.select(Fact, In("name_key", before ^ after)), after, None)


async def _recompute_by_subject(draft: Draft, facts: list[Fact], single_valued: set[str], episode: str | None) -> None:
    def work() -> None:
        timelines: defaultdict[tuple[str, str], list[Fact]] = defaultdict(list)
        for fact in facts:
            timelines[fact.source, fact.name_key].append(fact)
        for (_, relation), timeline in timelines.items():
            recompute_ends(draft, timeline, relation in single_valued, episode)

    await run_in_thread_if_large(len(facts), work)


def _set_end(draft: Draft, fact: Fact, successor: Fact | None, episode: str | None) -> None:
    end, superseded_by = (successor.start, successor.uuid) if successor else (fact.own_end, None)
    if (fact.end, fact.superseded_by) == (end, superseded_by):
        return
    before = draft.stored(Fact, fact.uuid) or fact
    if end > before.end or not successor:
        why = RevisionNote(RevisionCause.REOPENED, episode=episode, caused_by=before.superseded_by)
    else:
        why = RevisionNote(RevisionCause.SUPERSEDED, episode=episode, caused_by=superseded_by)
    revise(draft, replace(fact, end=end, superseded_by=superseded_by), why)

"""Settles when each fact ends, given the facts that follow it."""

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
    """For a single-valued relation, `facts` is all that one subject has of it."""
    line: list[Fact] = []
    for fact in facts:
        if single_valued and not fact.retracted:
            line.append(fact)
        else:
            _end(draft, fact, None, episode)
    line.sort(key=_timeline_order)
    for fact, successor in zip_longest(line, line[1:]):
        _end(draft, fact, successor if successor and successor.start < fact.own_end else None, episode)


async def recompute_timelines(draft: Draft, facts: Collection[Fact], episode: str | None = None) -> None:
    """After these facts changed, moved or went."""
    single_valued = OntologyRules(draft.group.ontology).single_valued
    others = (draft.peek(Fact, fact.uuid) for fact in facts if fact.name_key not in single_valued)
    recompute_ends(draft, list(filter(None, others)), single_valued=False, episode=episode)
    if lines := {(fact.source, fact.name_key) for fact in facts if fact.name_key in single_valued}:
        await _recompute_by_subject(
            draft, await draft.select(Fact, RowIn(("source", "name_key"), lines)), single_valued, episode
        )


async def set_ontology(draft: Draft, ontology: Ontology) -> None:
    """It binds later writes. Of what is stored, only the timelines change."""
    check_ontology(ontology, draft.limits)
    before, after = OntologyRules(draft.group.ontology).single_valued, OntologyRules(ontology).single_valued
    draft.group = replace(draft.group, ontology=ontology)
    if before != after:
        await _recompute_by_subject(draft, await draft.select(Fact, In("name_key", before ^ after)), after, None)


async def _recompute_by_subject(draft: Draft, facts: list[Fact], single_valued: set[str], episode: str | None) -> None:
    def work() -> None:
        lines: defaultdict[tuple[str, str], list[Fact]] = defaultdict(list)
        for fact in facts:
            lines[fact.source, fact.name_key].append(fact)
        for (_, relation), line in lines.items():
            recompute_ends(draft, line, relation in single_valued, episode)

    await run_in_thread_if_large(len(facts), work)


def _end(draft: Draft, fact: Fact, successor: Fact | None, episode: str | None) -> None:
    end, superseded_by = (successor.start, successor.uuid) if successor else (fact.own_end, None)
    if (fact.end, fact.superseded_by) == (end, superseded_by):
        return
    before = draft.stored(Fact, fact.uuid) or fact
    if end > before.end or not successor:
        why = RevisionNote(RevisionCause.REOPENED, episode=episode, caused_by=before.superseded_by)
    else:
        why = RevisionNote(RevisionCause.SUPERSEDED, episode=episode, caused_by=superseded_by)
    revise(draft, replace(fact, end=end, superseded_by=superseded_by), why)

"""Holds the facts that a batch of triples may restate or end, and keeps their ends current as the batch goes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from memory.edit.resolved_triples import ResolvedTriple
from memory.edit.timelines import TimelineKey, recompute_ends, with_replacing_facts
from memory.write.draft import Draft
from store.instants import BEGINNING, FOREVER, Instant
from store.query import RowIn
from store.records import Entity, Fact, FactValue

_FEW_FACTS = 2


class BatchFacts:
    def __init__(self, draft: Draft, single_valued: set[str], episode: str | None, importing: bool) -> None:
        self._draft = draft
        self._single_valued = single_valued
        self._episode = episode
        self._importing = importing
        # The uuids of each triple's facts, by start.
        self._of_triple: defaultdict[tuple[str, str, str], dict[Instant, list[str]]] = defaultdict(dict)
        # Only the timelines on which one fact can end another.
        self._timelines: dict[TimelineKey, list[str]] = {}
        # For each timeline with changes, the earliest start among them. No fact that ended before it is affected.
        self._stale: dict[TimelineKey, Instant] = {}
        # A time, and the part of the timeline that had not ended by then. Undated triples only move it forward.
        self._recent: dict[TimelineKey, tuple[Instant, list[str]]] = {}
        # The timelines on which a replacing fact has started by now.
        self._replaced: set[TimelineKey] = set()

    async def load(self, items: Sequence[ResolvedTriple]) -> list[Fact]:
        draft = self._draft
        # An entity made in this write has no stored facts, but an earlier step of the write may have staged some.
        staged = draft.has_staged(Fact)
        old = [item for item in items if staged or draft.stored(Entity, item.source)]
        old_keys = {item.timeline for item in old}
        keys = {item.timeline for item in items if item.triple.replaces or item.relation_key in self._single_valued}
        keys |= await with_replacing_facts(draft, old_keys - keys)
        self._timelines = {key: [] for key in keys}
        facts: list[Fact] = []
        if stored_timelines := keys & old_keys:
            facts += await draft.select(Fact, RowIn(("source", "name_key"), stored_timelines))
        if triples := {item.key for item in old if item.timeline not in keys}:
            facts += await draft.select(Fact, RowIn(("source", "name_key", "target"), triples))
        for fact in facts:
            self.add(fact)
        return facts

    @property
    def on_timelines(self) -> Iterator[str]:
        return chain.from_iterable(self._timelines.values())

    def siblings(self, item: ResolvedTriple, since: Instant = BEGINNING) -> Iterator[Fact]:
        """Yields the facts that the item could mean. It may leave out those that ended before `since`."""
        by_start, triple = self._of_triple.get(item.key), item.triple
        if not by_start:
            return iter(())
        # Recomputing a timeline for every item would be quadratic, so it waits until an item depends on the result.
        # An imported row with no start never does.
        if item.timeline in self._stale and (by_start.get(BEGINNING) if triple.valid_at else not self._importing):
            self._recompute(item.timeline)
        if since > BEGINNING and len(by_start) > _FEW_FACTS and item.timeline in self._timelines:
            return (fact for fact in self.timeline(item.timeline, since) if fact.target == item.target)
        starts = (triple.valid_at.at, BEGINNING) if triple.valid_at and not triple.uuid else by_start
        return (self._draft.loaded(Fact, uuid) for start in starts for uuid in by_start.get(start, ()))

    def twins(self, item: ResolvedTriple) -> list[Fact]:
        """Gives every fact of the item's triple."""
        return [self._draft.loaded(Fact, uuid) for uuid in chain.from_iterable(self._of_triple[item.key].values())]

    def timeline(self, key: TimelineKey, since: Instant) -> list[Fact]:
        """Gives the timeline's facts that end at `since` or later."""
        recent_since, recent = self._recent.get(key, (FOREVER, []))
        uuids = recent if recent_since <= since else self._timelines[key]
        facts = [fact for uuid in uuids if (fact := self._draft.loaded(Fact, uuid)).end >= since]
        self._recent[key] = since, [fact.uuid for fact in facts]
        return facts

    def is_taken(self, key: TimelineKey) -> bool:
        """Tells whether a new fact with no start would be ended, or contested, by one that is on the timeline."""
        if key[1] in self._single_valued:
            return any(not self._draft.loaded(Fact, uuid).retracted for uuid in self._timelines[key])
        return key in self._replaced

    def value(self, item: ResolvedTriple) -> FactValue | None:
        """Gives the item's value, as the facts that share its stand-in spell it."""
        twins = chain.from_iterable(self._of_triple.get(item.key, {}).values())
        return next((self._draft.loaded(Fact, uuid).value for uuid in twins), None) or item.triple.value

    def add(self, fact: Fact) -> None:
        self._of_triple[fact.triple_key].setdefault(fact.start, []).append(fact.uuid)
        if (key := (fact.source, fact.name_key)) in self._timelines:
            self._timelines[key].append(fact.uuid)
            if key in self._recent:
                self._recent[key][1].append(fact.uuid)
            self._note_replacement(fact)

    def changed(self, fact: Fact, old_start: Instant) -> None:
        """Notes that the batch wrote the fact, so that the ends that depend on it are recomputed."""
        if fact.start != old_start:
            by_start = self._of_triple[fact.triple_key]
            by_start[old_start].remove(fact.uuid)
            by_start[fact.start] = [fact.uuid]
        if (key := (fact.source, fact.name_key)) in self._timelines:
            self._stale[key] = min(self._stale.get(key, FOREVER), fact.start, old_start)
            self._note_replacement(fact)
        elif fact.end != fact.own_end or fact.end_precision is not fact.stated_end_precision:
            recompute_ends(self._draft, (fact,), single_valued=False)

    def recompute_stale(self) -> None:
        for key in list(self._stale):
            self._recompute(key)

    def _note_replacement(self, fact: Fact) -> None:
        if fact.replaces and not fact.retracted and BEGINNING < fact.start <= self._draft.now:
            self._replaced.add((fact.source, fact.name_key))

    def _recompute(self, key: TimelineKey) -> None:
        facts = self.timeline(key, self._stale.pop(key))
        recompute_ends(self._draft, facts, key[1] in self._single_valued, self._episode)

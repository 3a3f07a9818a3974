"""Holds the facts that a batch of triples may restate or end, and keeps their ends current as the batch goes."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import TypeAlias

from memory.edit.batch_reach import reach_of
from memory.edit.resolved_triples import ResolvedTriple
from memory.edit.timelines import TimelineKey, bearing_of, end_like, recompute_ends
from memory.edit.twins import Twins
from memory.write.draft import Draft
from store.instants import BEGINNING, FOREVER, Instant
from store.records import Fact, FactValue

# A triple, or a timeline with whether its facts are those that can end others.
_Shelf: TypeAlias = tuple[str, str, str | bool]


class BatchFacts:
    def __init__(self, draft: Draft, single_valued: set[str], episode: str | None, importing: bool) -> None:
        self._draft = draft
        self._single_valued = single_valued
        self._episode = episode
        self._importing = importing
        self._twins: defaultdict[tuple[str, str, str], Twins] = defaultdict(lambda: Twins(draft))
        # Only the timelines on which one fact can end another.
        self._timelines: set[TimelineKey] = set()
        # The ends and uuids of their facts, in order, and where each fact stands among them.
        self._shelves: defaultdict[_Shelf, list[tuple[Instant, str]]] = defaultdict(list)
        self._shelved: dict[str, tuple[Instant, bool]] = {}
        self._horizons: dict[TimelineKey, Instant] = {}
        # For each timeline with changes, the facts that changed.
        self._stale: defaultdict[TimelineKey, set[str]] = defaultdict(set)
        # Those of the timelines on which the changes may have moved an end.
        self._shifted: set[TimelineKey] = set()
        # A fact that the batch wrote, for each timeline and bearing.
        self._peers: dict[tuple[TimelineKey, Hashable], str] = {}
        # The earliest start among those that can end others. No fact that ended before it is affected.
        self._affected_since: dict[TimelineKey, Instant] = {}
        # The timelines on which a new fact with no start would be ended, or contested.
        self._taken: set[TimelineKey] = set()
        self._items_by_triple: Counter[tuple[str, str, str]] = Counter()

    async def load(self, items: Sequence[ResolvedTriple], said_at: Instant) -> list[Fact]:
        self._timelines, facts, self._horizons = await reach_of(
            self._draft, items, self._single_valued, said_at, self._importing, self._episode is not None
        )
        for fact in sorted(facts, key=lambda fact: (fact.end, fact.uuid)):
            self.add(fact)
        self._items_by_triple.update(map(attrgetter("key"), items))
        return facts

    def is_alone(self, item: ResolvedTriple) -> bool:
        """Whether no fact and no other item can bear on the item's fact, or depend on it."""
        key = item.key
        return key not in self._twins and key[:2] not in self._timelines and self._items_by_triple[key] == 1

    @property
    def on_timelines(self) -> Iterator[str]:
        return iter(self._shelved)

    def before_horizons(self, uuids: Iterable[str]) -> list[Fact]:
        """Gives those of the facts whose timelines were not read to their ends."""
        facts = (self._draft.loaded(Fact, uuid) for uuid in (uuids if self._horizons else ()))
        return [fact for fact in facts if (fact.source, fact.name_key) in self._horizons]

    def siblings(self, item: ResolvedTriple, said_at: Instant) -> list[Fact]:
        """Gives the facts that the item could mean, or whose start it could take."""
        twins, triple = self._twins.get(item.key), item.triple
        if twins is None:
            return []
        # Recomputing a timeline for every item would be quadratic, so it waits until an item depends on the result.
        if item.timeline in self._shifted and self._depends_on_ends(item):
            self._recompute(item.timeline)
        if triple.uuid and (named := self._draft.peek(Fact, triple.uuid)):
            return twins.starting_at(*{named.start, triple.valid_at.at if triple.valid_at else said_at})
        if triple.valid_at:
            return twins.starting_at(*{triple.valid_at.at, BEGINNING})
        if triple.invalid_at:
            return [*twins.given_end(triple.invalid_at.at), *twins.last_before(triple.invalid_at.at)]
        if self._importing:
            return twins.last_before(FOREVER)
        if item.timeline in self._timelines:
            return list(self._ending_from(item.key, said_at))
        return twins.around(said_at)

    def twins(self, item: ResolvedTriple) -> Twins:
        """Gives the facts of the item's triple that are within the batch's reach."""
        return self._twins[item.key]

    def timeline(self, key: TimelineKey, since: Instant) -> Iterator[Fact]:
        """Yields the timeline's facts that end at `since` or later."""
        return chain(self._ending_from((*key, True), since), self._ending_from((*key, False), since))

    def is_taken(self, key: TimelineKey) -> bool:
        """Tells whether a new fact with no start would be ended, or contested, by one that is on the timeline."""
        return key in self._taken

    def value(self, item: ResolvedTriple) -> FactValue | None:
        """Gives the item's value, as the facts that share its stand-in spell it."""
        return next((twin.value for twin in self._twins.get(item.key, ())), None) or item.triple.value

    def add(self, fact: Fact) -> None:
        self._twins[fact.triple_key].add(fact)
        if (fact.source, fact.name_key) in self._timelines:
            self._shelve(fact)

    def changed(self, fact: Fact, before: Fact) -> None:
        """Notes that the batch wrote the fact, so that the ends that depend on it are recomputed."""
        self._twins[fact.triple_key].update(fact, before.start)
        if (key := (fact.source, fact.name_key)) in self._timelines:
            self._stale[key].add(fact.uuid)
            if self._shelved[fact.uuid][1] or fact.replaces:
                self._affected_since[key] = min(self._affected_since.get(key, FOREVER), fact.start, before.start)
            if peer := self._settled_peer(key, fact, before):
                end_like(self._draft, fact, peer, self._episode)
            else:
                self._shifted.add(key)
            self._shelve(self._draft.loaded(Fact, fact.uuid))
        elif fact.end != fact.own_end or fact.end_precision is not fact.stated_end_precision:
            recompute_ends(self._draft, (fact,), single_valued=False)

    def recompute_stale(self) -> None:
        for key in list(self._stale):
            self._recompute(key)

    def _settled_peer(self, key: TimelineKey, fact: Fact, before: Fact) -> Fact | None:
        """Gives another fact that has already had every effect that this change has: "now reports to A, B and C"."""
        if key[1] in self._single_valued:
            return None
        bearing = bearing_of(fact)
        peer = self._draft.loaded(Fact, self._peers.get((key, bearing), fact.uuid))
        self._peers[key, bearing] = fact.uuid
        only_adds = (before.start, before.own_end) == (fact.start, fact.own_end) and before.replaces <= fact.replaces
        is_settled = key not in self._shifted and peer.uuid != fact.uuid and bearing_of(peer) == bearing
        return peer if only_adds and is_settled else None

    def _depends_on_ends(self, item: ResolvedTriple) -> bool:
        """A dated item depends only on the end of a fact with no dates, and an undated row of an import on none."""
        if not item.triple.valid_at:
            return not self._importing
        startless = self._twins[item.key].starting_at(BEGINNING)
        startless = [fact for fact in startless if fact.own_end == FOREVER and not fact.retracted]
        # Once it is over by the item's start, only a change to the fact that ended it can make it hold again.
        start, stale = item.triple.valid_at.at, self._stale[item.timeline]
        return any(start < fact.end or not stale.isdisjoint((fact.uuid, fact.superseded_by)) for fact in startless)

    def _ending_from(self, shelf: _Shelf, since: Instant) -> Iterator[Fact]:
        ends = self._shelves.get(shelf, [])
        return (self._draft.loaded(Fact, ends[place][1]) for place in range(bisect_left(ends, (since,)), len(ends)))

    def _shelve(self, fact: Fact) -> None:
        key, is_single = (fact.source, fact.name_key), fact.name_key in self._single_valued
        if not fact.retracted and (is_single or (fact.replaces and BEGINNING < fact.start <= self._draft.now)):
            self._taken.add(key)
        before, now = self._shelved.get(fact.uuid), (fact.end, is_single or fact.replaces)
        if before == now:
            return
        if before:
            for ends in (self._shelves[fact.triple_key], self._shelves[*key, before[1]]):
                del ends[bisect_left(ends, (before[0], fact.uuid))]
        for ends in (self._shelves[fact.triple_key], self._shelves[*key, now[1]]):
            insort(ends, (fact.end, fact.uuid))
        self._shelved[fact.uuid] = now

    def _recompute(self, key: TimelineKey) -> None:
        self._shifted.discard(key)
        changed = [self._draft.loaded(Fact, uuid) for uuid in self._stale.pop(key)]
        since = self._affected_since.pop(key, FOREVER)
        ending = self._ending_from((*key, True), min(since, *(fact.start for fact in changed)))
        plain = self._ending_from((*key, False), since) if since < FOREVER else ()
        facts = {fact.uuid: fact for fact in chain(ending, plain, changed)}
        recompute_ends(
            self._draft, facts.values(), key[1] in self._single_valued, self._episode, self._horizons.get(key, FOREVER)
        )
        for uuid in facts:
            self._shelve(self._draft.loaded(Fact, uuid))

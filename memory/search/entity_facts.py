"""Each entity's facts in the order of its profile, with no need to read all of a well-known entity's every time."""

import asyncio
import math
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, islice, zip_longest
from typing import NamedTuple, Self

from memory.common.concurrency import run_in_thread_if_large
from memory.common.times import DAY
from memory.core import Memory
from memory.read.history import as_known, facts_by_uuid, known_queries
from memory.read.reader import Reader
from memory.search.batch_reads import records_by_uuid
from memory.views import Touched
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.instants import BEGINNING, Instant
from store.protocol import GraphStore
from store.query import Select, Touches
from store.records import AnyFact, Entity, Fact

# An entity with more facts than this is a hub, whose order is kept between reads.
MOST_READ_WHOLE = 64
# A hub keeps this many of its best facts whole, which is enough for a profile of the usual size.
KEPT_WHOLE = 128
# A fact that was said twice as often ranks as one that was last said this much later.
_HALF_LIFE = 3 * 365 * DAY
_ENTRY_BYTES = 490
_FACT_BYTES = 900
_CLAIM_BYTES = 500


class Entry(NamedTuple):
    """What it takes to choose a fact without reading it. Entries sort best first."""

    # A pin counts only in the profile of the fact's subject.
    is_unpinned: bool
    staleness: float
    negated_arrival: int
    uuid: str
    start: Instant
    # BEGINNING for a fact that holds at no time.
    end: Instant
    recorded_at: Instant
    triple_hash: int
    # Of its relation, and of which end the entity is.
    relation_hash: int
    sentence_chars: int
    # None if it has to be read again.
    fact: AnyFact | None


class _Hub:
    def __init__(self, entries: list[Entry]) -> None:
        self._by_uuid = {entry.uuid: entry for entry in entries}
        # The uuids of each relation's facts that hold at some time, best first.
        self._by_relation = _by_relation(entries)
        self._set(entries, range(len(entries)))

    def best_by_relation(self, most: int) -> list[str]:
        leading = nsmallest(most, filter(None, self._by_relation.values()), key=lambda uuids: self._rank(uuids[0]))
        return _in_turn(leading, most)

    def replace(self, changed: set[str], added: Sequence[Entry]) -> None:
        gone = self._by_uuid.keys() & changed
        if gone or added:
            entries = self.entries.copy()
            for uuid in gone:
                if (entry := self._by_uuid[uuid]).start < entry.end:
                    alike = self._by_relation[entry.relation_hash]
                    del alike[bisect_left(alike, entry[:4], key=self._rank)]
                del entries[bisect_left(entries, self._by_uuid.pop(uuid)[:4])]
            for entry in added:
                insort(entries, entry)
                self._by_uuid[entry.uuid] = entry
                if entry.start < entry.end:
                    insort(self._by_relation[entry.relation_hash], entry.uuid, key=self._rank)
            pushed_down = range(KEPT_WHOLE, min(KEPT_WHOLE + len(added), len(entries)))
            self._set(entries, [*pushed_down, *(bisect_left(entries, entry[:4]) for entry in added)])

    def _rank(self, uuid: str) -> tuple[bool, float, int, str]:
        return self._by_uuid[uuid][:4]

    def _set(self, entries: list[Entry], whole_places: Iterable[int]) -> None:
        for place in whole_places:
            if place >= KEPT_WHOLE:
                entry = entries[place]
                entries[place] = self._by_uuid[entry.uuid] = entry._replace(fact=None)
        # The list is never changed after this, so a reader may keep it once it has left the view.
        self.entries = entries
        whole = (entry.fact for entry in entries[:KEPT_WHOLE] if entry.fact)
        fact_bytes = sum(_FACT_BYTES + len(fact.sentence) + _CLAIM_BYTES * len(fact.claims) for fact in whole)
        self.size_bytes = _ENTRY_BYTES * len(entries) + fact_bytes


class Hubs:
    """A view of the sorted entries of a group's hubs. It starts empty, and takes in a hub when that is asked for."""

    def __init__(self) -> None:
        self._hubs: dict[str, _Hub] = {}
        self._loading = asyncio.Lock()
        self.size_bytes = 0

    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self:
        return cls()

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        changed = touched.changed.get(NODE_TYPES[Fact], set())
        if len(changed) > sum(len(hub.entries) for hub in self._hubs.values()):
            # Reading the hubs again when they are wanted is less work.
            self._hubs, self.size_bytes = {}, 0
        elif changed:
            added: defaultdict[str, list[Entry]] = defaultdict(list)
            async for facts in records_by_uuid(store, Fact, group.group_id, changed):
                for fact in facts:
                    for uuid in self._hubs.keys() & {fact.source, fact.target}:
                        added[uuid].append(_entry(fact, uuid))
            await run_in_thread_if_large(len(changed) + len(self._hubs) // 10, lambda: self._replace(changed, added))

    def entries_of(self, entity: Entity) -> list[Entry] | None:
        hub = self._hubs.get(entity.uuid)
        return hub.entries if hub else None

    def best_by_relation(self, entity: Entity, most: int) -> list[str] | None:
        hub = self._hubs.get(entity.uuid)
        return hub.best_by_relation(most) if hub else None

    async def take_in(self, store: GraphStore, entity: Entity) -> list[Entry]:
        async with self._loading:
            if entity.uuid not in self._hubs:
                uuids = await store.project(_around(entity), ("uuid",))
                entries: list[Entry] = []
                async for facts in records_by_uuid(store, Fact, entity.group_id, [uuid for (uuid,) in uuids]):
                    entries += await asyncio.to_thread(_entries, facts, entity.uuid)
                hub = self._hubs[entity.uuid] = await asyncio.to_thread(lambda: _Hub(sorted(entries)))
                self.size_bytes += hub.size_bytes
        return self._hubs[entity.uuid].entries

    def _replace(self, changed: set[str], added: Mapping[str, list[Entry]]) -> None:
        for uuid, hub in self._hubs.items():
            hub.replace(changed, added.get(uuid, ()))
        self.size_bytes = sum(hub.size_bytes for hub in self._hubs.values())


async def ranked_entries(
    memory: Memory, reader: Reader, group: Group, entity: Entity, known_at: Instant | None = None
) -> Sequence[Entry]:
    """Gives an entry for each of the entity's facts, whenever it held: as it is, or as it was known at `known_at`."""
    async with memory.views.open(Hubs, group) as hubs:
        if (entries := hubs.entries_of(entity)) is None:
            few = await reader.select(_around(entity, limit=MOST_READ_WHOLE + 1))
            is_hub = len(few) > MOST_READ_WHOLE
            entries = await hubs.take_in(memory.store, entity) if is_hub else sorted(_entries(few, entity.uuid))
    if known_at is None:
        return entries
    earlier = await reader.select(known_queries(_around(entity), known_at)[1])

    def as_known_then() -> list[Entry]:
        revised = {past.fact_uuid for past in earlier}
        latest = [entry for entry in entries if entry.recorded_at <= known_at and entry.uuid not in revised]
        return sorted(latest + _entries(earlier, entity.uuid))

    return await run_in_thread_if_large(len(earlier) + len(entries) // 100, as_known_then)


async def best_by_relation(memory: Memory, reader: Reader, group: Group, entity: Entity, most: int) -> list[str]:
    """Gives uuids of facts from each relation in turn, so that an entity's many ties cannot hide its allergy."""
    entries = await ranked_entries(memory, reader, group, entity)
    async with memory.views.open(Hubs, group) as hubs:
        best = hubs.best_by_relation(entity, most)
    return _in_turn(_by_relation(entries).values(), most) if best is None else best


def _by_relation(entries: Iterable[Entry]) -> defaultdict[int, list[str]]:
    uuids: defaultdict[int, list[str]] = defaultdict(list)
    for entry in entries:
        if entry.start < entry.end:
            uuids[entry.relation_hash].append(entry.uuid)
    return uuids


def _in_turn(lists: Iterable[list[str]], most: int) -> list[str]:
    return list(islice(filter(None, chain.from_iterable(zip_longest(*lists))), most))


async def facts_of(reader: Reader, entries: Collection[Entry], known_at: Instant | None = None) -> list[AnyFact]:
    """Gives the entries' facts in order, without those that no longer exist."""
    missing = [entry.uuid for entry in entries if entry.fact is None]
    found = await facts_by_uuid(reader, missing, known_at) if missing else {}
    facts = [fact for entry in entries if (fact := entry.fact or found.get(entry.uuid))]
    return facts if known_at is None else [as_known(fact, known_at) for fact in facts]


def _around(entity: Entity, limit: int | None = None) -> Select[Fact]:
    return Select(Fact, (entity.group_id,), (Touches((entity.uuid,)),), limit=limit)


def _entries(facts: Iterable[AnyFact], entity_uuid: str) -> list[Entry]:
    return [_entry(fact, entity_uuid) for fact in facts]


def _entry(fact: AnyFact, entity_uuid: str) -> Entry:
    is_own = fact.source == entity_uuid
    # What is said of another entity counts half.
    sayings = max(fact.source_count, 1) * (1 if is_own else 0.5)
    return Entry(
        not (fact.pinned and is_own),
        -fact.last_said_at - _HALF_LIFE * math.log2(sayings),
        -fact.arrival,
        fact.fact_uuid,
        fact.start,
        fact.end if fact.holds else BEGINNING,
        fact.recorded_at,
        hash(fact.triple_key),
        hash((fact.name_key, is_own)),
        len(fact.sentence),
        fact,
    )

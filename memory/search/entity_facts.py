"""Each entity's facts in the order of its profile, with no need to read all of a well-known entity's every time."""

import asyncio
import math
from bisect import insort
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Self

from memory.common.concurrency import run_in_thread_if_large
from memory.common.times import DAY
from memory.common.when import Span
from memory.core import Memory
from memory.read.history import as_known, facts_by_uuid, known_queries
from memory.read.reader import Reader
from memory.read.wording import triple_of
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
# A fact that was said twice as often ranks as one that was last said this much later.
_HALF_LIFE = 3 * 365 * DAY
_ENTRY_BYTES = 450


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
    sentence_chars: int

    def holds_in(self, window: Span) -> bool:
        return self.start < window.end and self.end > window.start


@dataclass(frozen=True, slots=True)
class RankedFacts:
    entity: Entity
    entries: Sequence[Entry]
    known_at: Instant | None
    # The facts that had to be read to rank them.
    at_hand: Mapping[str, AnyFact] = field(default_factory=dict)

    async def read(self, reader: Reader, uuids: Collection[str]) -> dict[str, AnyFact]:
        """Gives those of the facts that still exist."""
        missing = [uuid for uuid in uuids if uuid not in self.at_hand]
        found = await facts_by_uuid(reader, missing, self.known_at) if missing else {}
        return found | {uuid: self.at_hand[uuid] for uuid in uuids if uuid in self.at_hand}


class Hubs:
    """A view of the sorted entries of a group's hubs. It starts empty, and takes in a hub when that is asked for."""

    def __init__(self) -> None:
        # A list is replaced and never changed, so a reader may keep one after it has left the view.
        self.entries: dict[str, list[Entry]] = {}
        self._count = 0
        self._loading = asyncio.Lock()

    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self:
        return cls()

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        changed = touched.changed.get(NODE_TYPES[Fact], set())
        if len(changed) > self._count:
            # Reading the hubs again when they are wanted is less work.
            self.entries, self._count = {}, 0
        elif changed:
            added: dict[str, list[Entry]] = {hub: [] for hub in self.entries}
            async for facts in records_by_uuid(store, Fact, group.group_id, changed):
                for fact in facts:
                    for hub in added.keys() & (fact.source, fact.target):
                        added[hub].append(_entry(fact, hub))
            await asyncio.to_thread(self._replace, changed, added)

    @property
    def size_bytes(self) -> int:
        return _ENTRY_BYTES * self._count

    async def take_in(self, store: GraphStore, hub: Entity) -> list[Entry]:
        async with self._loading:
            if hub.uuid not in self.entries:
                uuids = await store.project(_around(hub), ("uuid",))
                entries: list[Entry] = []
                async for facts in records_by_uuid(store, Fact, hub.group_id, [uuid for (uuid,) in uuids]):
                    entries += await asyncio.to_thread(_entries, facts, hub.uuid)
                self.entries[hub.uuid] = await asyncio.to_thread(sorted, entries)
                self._count += len(entries)
        return self.entries[hub.uuid]

    def _replace(self, changed: set[str], added: Mapping[str, list[Entry]]) -> None:
        for hub, new in added.items():
            kept = [entry for entry in self.entries[hub] if entry.uuid not in changed]
            for entry in new:
                insort(kept, entry)
            self.entries[hub] = kept
        self._count = sum(map(len, self.entries.values()))


async def ranked_facts(
    memory: Memory, reader: Reader, group: Group, entity: Entity, known_at: Instant | None = None
) -> RankedFacts:
    """Gives every fact that the entity is part of, whenever it held: as it is, or as it was known at `known_at`."""
    few: list[Fact] = []
    async with memory.views.open(Hubs, group) as hubs:
        if (entries := hubs.entries.get(entity.uuid)) is None:
            few = await reader.select(_around(entity, limit=MOST_READ_WHOLE + 1))
            if len(few) > MOST_READ_WHOLE:
                few, entries = [], await hubs.take_in(memory.store, entity)
            else:
                entries = sorted(_entries(few, entity.uuid))
    if known_at is None:
        return RankedFacts(entity, entries, None, {fact.uuid: fact for fact in few})
    earlier = await reader.select(known_queries(_around(entity), known_at)[1])

    def as_known_then() -> RankedFacts:
        revised = {past.fact_uuid for past in earlier}
        latest = (entry for entry in entries if entry.recorded_at <= known_at and entry.uuid not in revised)
        versions: list[AnyFact] = [*few, *earlier]
        at_hand = {version.fact_uuid: as_known(version, known_at) for version in versions}
        return RankedFacts(entity, sorted(chain(latest, _entries(earlier, entity.uuid))), known_at, at_hand)

    return await run_in_thread_if_large(len(earlier) + len(entries) // 100, as_known_then)


def _around(entity: Entity, limit: int | None = None) -> Select[Fact]:
    return Select(Fact, (entity.group_id,), (Touches((entity.uuid,)),), limit=limit)


def _entries(facts: Iterable[AnyFact], entity_uuid: str) -> list[Entry]:
    return [_entry(fact, entity_uuid) for fact in facts]


def _entry(fact: AnyFact, entity_uuid: str) -> Entry:
    is_own = fact.source == entity_uuid
    # What is said of another entity counts half.
    sayings = max(len(fact.episode_uuids), 1) * (1 if is_own else 0.5)
    return Entry(
        not (fact.pinned and is_own),
        -fact.last_said_at - _HALF_LIFE * math.log2(sayings),
        -fact.arrival,
        fact.fact_uuid,
        fact.start,
        fact.end if fact.holds else BEGINNING,
        fact.recorded_at,
        hash(triple_of(fact)),
        len(fact.sentence),
    )

"""A group's MENTIONS links, held in memory to tell which episodes have an entity in common."""

from collections.abc import Iterator, Sequence
from heapq import nsmallest
from typing import Self

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.search.batch_reads import uuid_batches
from memory.search.columns import Columns, Rows
from memory.views import Touched
from memory.views.inverted import InvertedIndex
from memory.views.parts import Mapped, Parts
from memory.views.texts import Numbering, Texts
from memory.write.changesets import LINK_TYPES
from store.instants import FOREVER, Instant
from store.protocol import GraphStore
from store.query import Compare, In, Select
from store.records import Link, LinkType

# An entity that more episodes mention says nothing of any two of them, and following it would cost the most.
_HUB_EPISODES = 100
_MAX_ENTITIES_FOLLOWED = 50
_BATCH_LINKS = 20_000
_COLUMNS = ("uuid", "source", "target", "created_at")
_IS_MENTION = Compare("type", "=", LinkType.MENTIONS)
_TYPES = {"alive": np.bool_, "created_at": np.int64}


class MentionIndex:
    """An append-only table with a row for each link. One that is dropped becomes a tombstone."""

    def __init__(self, group_id: str) -> None:
        self._groups = (group_id,)
        self._rows = Numbering()
        self._columns = Columns(_TYPES)
        self._episodes, self._entities = Texts(), Texts()
        self._by_episode, self._by_entity = InvertedIndex(), InvertedIndex()

    @classmethod
    def restore(cls, group_id: str, saved: Mapped) -> Self:
        index = cls(group_id)
        index._rows, index._columns = Numbering(saved["rows"]), Columns(_TYPES, saved["columns"])
        index._episodes, index._entities = Texts(saved["episodes"]), Texts(saved["entities"])
        index._by_episode, index._by_entity = InvertedIndex(saved["by_episode"]), InvertedIndex(saved["by_entity"])
        return index

    def snapshot(self) -> Parts:
        kept = self._columns["alive"].copy()
        return {name: part.snapshot(kept) for name, part in self._parts().items()}

    def _parts(self) -> dict[str, Numbering | Columns | Texts | InvertedIndex]:
        return {
            "rows": self._rows,
            "columns": self._columns,
            "episodes": self._episodes,
            "entities": self._entities,
            "by_episode": self._by_episode,
            "by_entity": self._by_entity,
        }

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def tombstones(self) -> int:
        return len(self._columns) - len(self)

    async def read_all(self, store: GraphStore) -> None:
        after = None
        while True:
            page = Select(Link, self._groups, (_IS_MENTION,), ("uuid",), after=after, limit=_BATCH_LINKS)
            links = await self._read(store, page)
            if len(links) < _BATCH_LINKS:
                return
            after = links[-1][:1]

    async def catch_up(self, store: GraphStore, touched: Touched) -> None:
        changed = touched.changed.get(LINK_TYPES[LinkType.MENTIONS], set())
        dropped = await run_in_thread_if_large(len(changed) // 10, lambda: self._rows.drop(changed))
        self._columns["alive"][dropped] = False
        for uuids in uuid_batches(Link, changed):
            await self._read(store, Select(Link, self._groups, (In("uuid", uuids),)))

    @property
    def size_bytes(self) -> int:
        return sum(part.size_bytes for part in self._parts().values())

    def co_mentions(self, episode: str, known_at: Instant | None) -> Iterator[list[str]]:
        """Yields, for each of the episode's rarest entities, all the episodes that mention it."""
        until, created_at = FOREVER if known_at is None else known_at, self._columns["created_at"]
        own = self._alive(self._by_episode.rows(episode))
        shared = [
            (len(rows), entity, rows.tolist())
            for entity in map(self._entities.__getitem__, own[created_at[own] <= until].tolist())
            if 1 < len(rows := self._alive(self._by_entity.rows(entity))) <= _HUB_EPISODES
        ]
        for _, _, others in nsmallest(_MAX_ENTITIES_FOLLOWED, shared):
            yield [self._episodes[row] for row in others if created_at[row] <= until]

    def _alive(self, rows: Rows) -> Rows:
        return rows.compress(self._columns["alive"].take(rows))

    async def _read(self, store: GraphStore, query: Select[Link]) -> Sequence[tuple[str, ...]]:
        links = await store.project(query, _COLUMNS)

        def add() -> None:
            self._columns.append(len(links), {"alive": True, "created_at": [link[-1] for link in links]})
            for uuid, episode, entity, _ in links:
                row = self._rows.add(uuid)
                self._episodes.append(episode)
                self._entities.append(entity)
                self._by_episode.add(row, (episode,))
                self._by_entity.add(row, (entity,))

        await run_in_thread_if_large(len(links) // 10, add)
        return links

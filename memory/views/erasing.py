"""Makes every erasure reach the saved views, whichever part of memory commits it."""

import asyncio
from collections.abc import Sequence
from typing import Any

from memory.common.concurrency import shielded_result
from memory.views.feed import ERASABLE_TYPES, is_being_erased
from memory.views.saving import Saver
from memory.write.changesets import node_type
from store.format_1 import keeps_shelves
from store.protocol import ChangeSet, GraphStore
from store.query import R, Select
from store.records import Record


class ErasingStore:
    """The store as the writer sees it. A commit that erases anything also removes the files of its group's views."""

    def __init__(self, store: GraphStore, saver: Saver) -> None:
        self._store = store
        self._saver = saver
        self.keeps_shelves = keeps_shelves(store)

    async def commit(self, expected_version: int, changes: ChangeSet) -> None:
        if not _erases(changes):
            await self._store.commit(expected_version, changes)
            return
        # Before, in case the process is killed just after the commit. And after, since a save may have come between.
        await self._saver.erase(changes.group.group_id, save_again=True)
        try:
            await self._store.commit(expected_version, changes)
        finally:
            erasing = self._saver.erase(changes.group.group_id, save_again=not changes.erase_group)
            await shielded_result(asyncio.ensure_future(erasing))

    @property
    def name(self) -> str:
        return self._store.name

    async def select(self, queries: Sequence[Select[R]]) -> list[list[R]]:
        return await self._store.select(queries)

    async def count(self, queries: Sequence[Select[Record]]) -> list[int]:
        return await self._store.count(queries)

    async def project(self, query: Select[Record], columns: Sequence[str]) -> list[tuple[Any, ...]]:
        return await self._store.project(query, columns)

    async def tally(self, query: Select[Record], column: str, /) -> dict[Any, int]:
        return await self._store.tally(query, column)

    async def close(self) -> None:
        await self._store.close()


def _erases(changes: ChangeSet) -> bool:
    deleted = map(node_type, changes.deletes)
    return changes.erase_group or is_being_erased(changes.group) or not ERASABLE_TYPES.isdisjoint(deleted)

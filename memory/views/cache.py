"""Keeps the views that are in use, and brings each up to date before it answers."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from memory.common.concurrency import shielded_result
from memory.views.feed import missed_since, position_of
from memory.views.restoring import Restorer
from memory.views.view import Loaded, SavedView, View
from store.bookkeeping import Group
from store.protocol import GraphStore

# A smaller view is built in about a tenth of a second, and gets no file.
FEWEST_RECORDS_SAVED = 5000
# What even an empty view costs, so that many tiny groups are bounded too.
_OVERHEAD_BYTES = 4096
# A mapped view counts as at least this, since each keeps a file open.
_MAPPED_BYTES = 2**22

V = TypeVar("V", bound=View)


@dataclass(slots=True)
class _Slot:
    # The newest state that anyone has asked for, so that one catch-up serves all who wait.
    wanted: Group
    loaded: Loaded | None = None
    size_bytes: int = 0
    readers: int = 0
    updating: asyncio.Task[None] | None = None
    # Readers enter in the order in which they came, so a stream of writes starves none.
    entrance: asyncio.Lock = field(default_factory=asyncio.Lock)
    unread: asyncio.Event = field(default_factory=asyncio.Event)


class Views:
    """Keeps the most recently used views within a budget. The latest one stays even if it alone is larger."""

    def __init__(self, store: GraphStore, budget_bytes: int, restorer: Restorer | None = None) -> None:
        self._store = store
        self._budget_bytes = budget_bytes
        self._restorer = restorer
        self._slots: OrderedDict[tuple[type[View], str], _Slot] = OrderedDict()
        self.size_bytes = 0
        # The views that should have a file, each with the id of the one that it maps.
        self.large: dict[tuple[Any, str], str | None] = {}

    @asynccontextmanager
    async def open(self, kind: type[V], group: Group) -> AsyncIterator[V]:
        """Gives the view, at least as new as `group` and unchanging inside the block. Never nest two of one kind."""
        async with self.holding(kind, group) as loaded:
            yield loaded.view

    @asynccontextmanager
    async def holding(self, kind: type[View], group: Group) -> AsyncIterator[Loaded]:
        """Like `open`, and also tells where the view stands."""
        key = (kind, group.group_id)
        slot = self._slots.get(key) or self._slots.setdefault(key, _Slot(group))
        self._slots.move_to_end(key)
        if group.version > slot.wanted.version:
            slot.wanted = group
        async with slot.entrance:
            while slot.updating or slot.loaded is None or slot.loaded.position.version < group.version:
                slot.updating = slot.updating or asyncio.create_task(self._update(kind, slot.wanted, slot))
                # Shielded, so that a caller who gives up does not waste a long load for everyone.
                await shielded_result(slot.updating)
            slot.readers += 1
            slot.unread.clear()
        try:
            yield slot.loaded
        finally:
            slot.readers -= 1
            if not slot.readers:
                slot.unread.set()
            self._account(key, slot)

    async def exchange(self, kind: type[View], group_id: str, loaded: Loaded) -> None:
        """Puts this view in the place of the one in use. Those who are reading that one go on with it."""
        if slot := self._slots.get(key := (kind, group_id)):
            while slot.updating:
                await asyncio.wait((slot.updating,))
            slot.loaded = loaded
            self._account(key, slot)

    def drop(self, kind: type[View], group_id: str) -> None:
        self.large.pop((kind, group_id), None)
        if slot := self._slots.pop((kind, group_id), None):
            self.size_bytes -= slot.size_bytes

    async def _update(self, kind: type[View], group: Group, slot: _Slot) -> None:
        try:
            if not await self._catch_up(group, slot):
                await _until_unread(slot)
                slot.loaded = None
                slot.loaded = await self._load(kind, group)
            # Whoever asked for it may have given up.
            self._account((kind, group.group_id), slot)
        finally:
            slot.updating = None

    async def _catch_up(self, group: Group, slot: _Slot) -> bool:
        if not (loaded := slot.loaded):
            return False
        if not (missed := await missed_since(self._store, group, loaded.position, _record_count(loaded))):
            return False
        if missed.touched.changed or missed.touched.embedded:
            await _until_unread(slot)
            # A failure midway leaves no half-changed view behind.
            slot.loaded = None
            await loaded.view.catch_up(self._store, group, missed.touched)
        slot.loaded = replace(loaded, position=missed.position)
        return True

    async def _load(self, kind: type[View], group: Group) -> Loaded:
        if (
            self._restorer
            and issubclass(kind, SavedView)
            and (restored := await self._restorer.restore(kind, group.group_id))
            and restored.position.version >= group.version
        ):
            return restored
        position = await position_of(self._store, group)
        return Loaded(await kind.load(self._store, group), position)

    def _account(self, key: tuple[type[View], str], slot: _Slot) -> None:
        if self._slots.get(key) is not slot or not (loaded := slot.loaded):
            return
        if loaded.file_id or _record_count(loaded) >= FEWEST_RECORDS_SAVED:
            self.large[key] = loaded.file_id
        else:
            self.large.pop(key, None)
        size_bytes = max(loaded.view.size_bytes + _OVERHEAD_BYTES, _MAPPED_BYTES if loaded.file_id else 0)
        self.size_bytes += size_bytes - slot.size_bytes
        slot.size_bytes = size_bytes
        while self.size_bytes > self._budget_bytes and len(self._slots) > 1:
            self.drop(*next(iter(self._slots)))


async def _until_unread(slot: _Slot) -> None:
    if slot.readers:
        await slot.unread.wait()


def _record_count(loaded: Loaded) -> int:
    return loaded.view.record_count if isinstance(loaded.view, SavedView) else 0

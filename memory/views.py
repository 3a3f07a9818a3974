"""In-process indexes of a group, which catch up from the change feed before they answer."""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeVar

from memory.common.concurrency import shielded_result
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import ChangeKind, Commit, Group
from store.protocol import GraphStore
from store.query import Compare, Select

# A view further behind than this is built anew.
MOST_COMMITS_BEHIND = 2000
_MOST_ENTRIES = 50_000
# What even an empty view costs, so that many tiny groups are bounded too.
_OVERHEAD_BYTES = 4096


@dataclass(frozen=True, slots=True)
class Touched:
    """What changed since a view's version, as uuids by type. The view reads each again, and drops deleted ones."""

    changed: Mapping[str, set[str]]
    # Only their vectors changed.
    embedded: Mapping[str, set[str]]


class View(Protocol):
    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self: ...

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        """Applies the changes, some of which it may have seen already. Nobody reads the view meanwhile."""

    @property
    def size_bytes(self) -> int: ...


V = TypeVar("V", bound=View)


@dataclass(slots=True)
class _Slot:
    # The newest state that anyone has asked for, so that one catch-up serves all who wait.
    wanted: Group
    view: Any = None
    version: int = 0
    size_bytes: int = 0
    readers: int = 0
    updating: asyncio.Task[None] | None = None
    # Readers enter in the order in which they came, so a stream of writes starves none.
    entrance: asyncio.Lock = field(default_factory=asyncio.Lock)
    unread: asyncio.Event = field(default_factory=asyncio.Event)


class Views:
    """Keeps the most recently used views within a budget. The latest one stays even if it alone is larger."""

    def __init__(self, store: GraphStore, budget_bytes: int) -> None:
        self._store = store
        self._budget_bytes = budget_bytes
        self._slots: OrderedDict[tuple[type[View], str], _Slot] = OrderedDict()
        self.size_bytes = 0

    @asynccontextmanager
    async def open(self, kind: type[V], group: Group) -> AsyncIterator[V]:
        """Gives the view, at least as new as `group` and unchanging inside the block. Never nest two of one kind."""
        key = (kind, group.group_id)
        slot = self._slots.get(key) or self._slots.setdefault(key, _Slot(group))
        self._slots.move_to_end(key)
        if group.version > slot.wanted.version:
            slot.wanted = group
        async with slot.entrance:
            while slot.updating or slot.view is None or slot.version < group.version:
                slot.updating = slot.updating or asyncio.create_task(self._update(kind, slot.wanted, slot))
                # Shielded, so that a caller who gives up does not waste a long load for everyone.
                await shielded_result(slot.updating)
            slot.readers += 1
            slot.unread.clear()
        try:
            yield slot.view
        finally:
            slot.readers -= 1
            if not slot.readers:
                slot.unread.set()
            self._account(key, slot)

    async def _update(self, kind: type[V], group: Group, slot: _Slot) -> None:
        try:
            touched = None if slot.view is None else await self._touched(group, slot.version)
            if touched is None or touched.changed or touched.embedded:
                if slot.readers:
                    await slot.unread.wait()
                # A failure midway leaves no half-changed view behind.
                view, slot.view = None if touched is None else slot.view, None
                if touched is None or view is None:
                    view = await kind.load(self._store, group)
                else:
                    await view.catch_up(self._store, group, touched)
                slot.view = view
            slot.version = group.version
        finally:
            slot.updating = None

    async def _touched(self, group: Group, since: int) -> Touched | None:
        if group.version - since > MOST_COMMITS_BEHIND:
            return None
        behind = Select(
            Commit, (group.group_id,), (Compare("version", ">", since), Compare("version", "<=", group.version))
        )
        if group.version - since > 1:
            sizes = await self._store.project(behind, ("size",))
            if sum(size for (size,) in sizes) > _MOST_ENTRIES:
                return None
        (commits,) = await self._store.select([behind])
        if any(
            entry[:2] == (ChangeKind.DELETED, NODE_TYPES[Group]) for commit in commits for entry in commit.entries[:1]
        ):
            return None
        touched = Touched(defaultdict(set), defaultdict(set))
        for commit in commits:
            for entry in commit.entries:
                touched.changed[entry.node_type].add(entry.uuid)
            for entry in commit.embedded:
                touched.embedded[entry.node_type].add(entry.uuid)
        return touched

    def _account(self, key: tuple[type[View], str], slot: _Slot) -> None:
        if self._slots.get(key) is not slot or slot.view is None:
            return
        size_bytes = slot.view.size_bytes + _OVERHEAD_BYTES
        self.size_bytes += size_bytes - slot.size_bytes
        slot.size_bytes = size_bytes
        while self.size_bytes > self._budget_bytes and len(self._slots) > 1:
            self.size_bytes -= self._slots.popitem(last=False)[1].size_bytes

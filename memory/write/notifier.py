"""Tells whoever waits that a group has changed, whichever process changed it."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from memory.common.concurrency import in_background, shielded_result
from store.announcing import AnnouncingStore, group_hash
from store.bookkeeping import Group
from store.protocol import GraphStore, StoreUnavailable
from store.query import In, Select

T = TypeVar("T")
_POLL_SECONDS = 0.2
# Announcements that come within this time share one read.
_GATHERING_SECONDS = 0.01


class ChangeNotifier:
    """Wakes a group's watchers. Each then reads the store at its own pace, so a slow one holds up no other."""

    def __init__(self, store: GraphStore) -> None:
        self._store = store
        self._watchers: dict[str, set[asyncio.Event]] = {}
        self._versions: dict[str, int] = {}
        self._reads: dict[Hashable, asyncio.Future[Any]] = {}

    @contextmanager
    def watch(self, group_id: str) -> Iterator[asyncio.Event]:
        """Gives an event that is set after each commit. Clear it, read, and then wait, to miss nothing."""
        changed = asyncio.Event()
        self._watchers.setdefault(group_id, set()).add(changed)
        try:
            yield changed
        finally:
            self._watchers[group_id].discard(changed)
            if not self._watchers[group_id]:
                del self._watchers[group_id]
                self._versions.pop(group_id, None)

    def announce(self, group_id: str, version: int) -> None:
        if group_id in self._watchers and version > self._versions.get(group_id, 0):
            self._versions[group_id] = version
            for changed in self._watchers[group_id]:
                changed.set()

    async def shared(self, group_id: str, key: Hashable, read: Callable[[], Awaitable[T]]) -> T:
        """Runs one `read` for all watchers with the same key, if it began after the last commit that was announced."""
        key = (group_id, self._versions.get(group_id), key)
        if key not in self._reads:
            self._reads[key] = asyncio.ensure_future(read())
            self._reads[key].add_done_callback(lambda _: self._reads.pop(key))
        result: T = await shielded_result(self._reads[key])
        return result

    async def run(self) -> None:
        """Looks for the commits of other processes, until it is cancelled."""
        async with in_background(self._listen()):
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                await self._check(list(self._watchers))

    async def _listen(self) -> None:
        """An announcement only brings the next look forward, so a false or a lost one does no harm."""
        if not isinstance(self._store, AnnouncingStore):
            return
        heard, has_news = set[str](), asyncio.Event()

        def hear(hashed: str) -> None:
            heard.add(hashed)
            has_news.set()

        async with in_background(self._store.listen(hear)):
            while await has_news.wait():
                changed = [group_id for group_id in self._watchers if group_hash(group_id) in heard]
                heard.clear()
                has_news.clear()
                await self._check(changed)
                await asyncio.sleep(_GATHERING_SECONDS)

    async def _check(self, group_ids: list[str]) -> None:
        if group_ids:
            with suppress(StoreUnavailable):
                watched = Select(Group, None, (In("uuid", group_ids),))
                for group_id, version in await self._store.project(watched, ("uuid", "version")):
                    self.announce(group_id, version)

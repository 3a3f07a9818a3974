"""One group's writes in this process: they draft one at a time, and those that are ready share a commit.

A write drafts on top of those ahead of it, while they are embedded and committed. So the line is their serial order.
If one of them is not stored, all behind it are drafted again.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from dataclasses import dataclass, field
from itertools import takewhile

from memory.common.concurrency import INLINE_RECORDS
from memory.write.changesets import Plan
from memory.write.committing import Committer, SharedCommitRefused
from memory.write.pending import PendingStore
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.threads import working_for

# While more writes are drafting, a commit waits this long for this many.
_GATHER_SECONDS = 0.03
_GATHERED_WRITES = 16
MOST_WEIGHT_A_COMMIT = 256
_MOST_WRITES_IN_LINE = 64
# Commits back to back would leave another process no moment for its own. So a line of small writes empties this often,
# and a large commit is not followed at once by the next.
_LONGEST_RUN_SECONDS = 0.5
_PAUSE_BETWEEN_LARGE_SECONDS = 0.05


@dataclass(slots=True, eq=False)
class Place:
    """A drafted write's place in the line."""

    plan: Plan
    is_alone: bool
    # The state in which it leaves the group.
    group: Group
    is_stored: bool = False
    is_withdrawn: bool = False
    # With neither, a write that is not stored has lost a race, or followed one that failed.
    error: Exception | None = None
    must_go_alone: bool = False
    settled: asyncio.Event = field(default_factory=asyncio.Event)

    async def has_landed(self) -> bool:
        await self.settled.wait()
        return self.is_stored

    @property
    def can_be_followed(self) -> bool:
        return not (self.plan.deletes or self.plan.draft.erases_group)

    @property
    def is_large(self) -> bool:
        return self.plan.weight >= MOST_WEIGHT_A_COMMIT

    @property
    def can_share(self) -> bool:
        """A larger write would delay the others' replies, and a new group has no version to fence a failure with."""
        is_new_group = self.plan.base.created_at == self.plan.draft.now
        return self.can_be_followed and not (self.is_alone or is_new_group) and self.plan.weight < INLINE_RECORDS


class Line:
    def __init__(
        self, store: GraphStore, committer: Committer, prepare: Callable[[Sequence[Plan]], Awaitable[None]]
    ) -> None:
        self._store = store
        self._committer = committer
        self._prepare = prepare
        self._turn = asyncio.Lock()
        # How many writes have the turn or wait for it.
        self._drafters = 0
        self._places: list[Place] = []
        self._pending: PendingStore | None = None
        self._committing: asyncio.Task[None] | None = None
        # The group's stored version, from which the next commit starts.
        self._version = 0
        self._run_began = 0.0
        self._is_awaited = False
        self._news = asyncio.Event()
        # A reservation of this process holds back only the others.
        self.reserved_until = 0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """The right to draft. Every method but `outcome` is for the write that has it."""
        self._drafters += 1
        try:
            async with self._turn:
                yield
        finally:
            self._drafters -= 1
            self._news.set()

    async def ahead(self, is_bulk: bool) -> Place | None:
        """Gives the write to draft on top of, or None once the store has all that came before.

        Drafting on top of a large write costs an index of it, which pays only for another large one.
        """
        while len(self._places) >= _MOST_WRITES_IN_LINE:
            await self._places[0].settled.wait()
        is_overdue = time.monotonic() - self._run_began > _LONGEST_RUN_SECONDS
        if not is_bulk and (is_overdue or any(place.is_large for place in self._places)):
            await self.emptied()
        if self._places and not self._places[-1].can_be_followed:
            await self.emptied()
        return self._places[-1] if self._places else None

    def pending_store(self) -> PendingStore:
        if not self._pending:
            self._pending = PendingStore(self._store, self._places[0].plan, self.emptied)
            for place in self._places:
                self._pending.add(place.plan)
        return self._pending

    async def emptied(self) -> None:
        if self._places:
            self._is_awaited = True
            self._news.set()
            await self._places[-1].settled.wait()

    def join(self, plan: Plan, ahead: Place | None, is_alone: bool) -> Place:
        place = Place(plan, is_alone, plan.group_after(plan.base.version))
        if ahead and ahead.settled.is_set() and not ahead.is_stored:
            place.settled.set()
            return place
        if not ahead:
            self._version, self._run_began = plan.base.version, time.monotonic()
        self._places.append(place)
        if self._pending and place.can_be_followed and not place.is_large:
            self._pending.add(plan)
        else:
            self._pending = None
        if not self._committing:
            # It works for all of the writes, so it takes nothing from the request that happens to start it.
            self._committing = asyncio.create_task(self._commit_all(plan.draft.group_id), context=Context())
        return place

    async def outcome(self, place: Place) -> bool:
        """Tells whether the write was stored. If cancelled, it is stored only if its commit had begun."""
        try:
            await place.settled.wait()
        except asyncio.CancelledError:
            place.is_withdrawn = True
            if self._committing and all(other.is_withdrawn for other in self._places):
                self._committing.cancel()
                self._stop()
            raise
        if place.error:
            raise place.error
        return place.is_stored

    async def _commit_all(self, group_id: str) -> None:
        working_for.set(group_id)
        try:
            while self._places:
                await self._gather()
                if not await self._commit(share := self._next_share()):
                    break
                if share[0].is_large and self._places:
                    await asyncio.sleep(_PAUSE_BETWEEN_LARGE_SECONDS)
        finally:
            if self._committing is asyncio.current_task():
                self._stop()

    async def _gather(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_GATHER_SECONDS):
                while (
                    self._drafters
                    and not self._is_awaited
                    and len(self._places) < _GATHERED_WRITES
                    and all(place.can_share for place in self._places)
                ):
                    self._news.clear()
                    await self._news.wait()

    def _next_share(self) -> list[Place]:
        share, weight = [], 0
        for place in takewhile(lambda place: place.can_share, self._places):
            if (weight := weight + place.plan.weight) > MOST_WEIGHT_A_COMMIT:
                break
            share.append(place)
        return share or self._places[:1]

    async def _commit(self, share: list[Place]) -> bool:
        """Gives False unless the writes behind can go on from it."""
        try:
            await self._prepare([place.plan for place in _still_wanted(share)])
            share = _still_wanted(share)
            if not (share and await self._committer.commit([place.plan for place in share], self._version)):
                return False
        except SharedCommitRefused:
            for place in share:
                place.must_go_alone = True
            return False
        except Exception as error:
            for place in share:
                place.error = error
            return False
        self._version = share[-1].plan.draft.group.version
        for place in share:
            place.is_stored = True
        self._settle(len(share))
        return True

    def _stop(self) -> None:
        self._committing = None
        self._settle(len(self._places))

    def _settle(self, count: int) -> None:
        for place in self._places[:count]:
            place.settled.set()
        del self._places[:count]
        self._pending = None
        self._is_awaited = self._is_awaited and bool(self._places)


def _still_wanted(places: list[Place]) -> list[Place]:
    return list(takewhile(lambda place: not place.is_withdrawn, places))

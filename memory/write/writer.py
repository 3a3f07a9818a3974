"""Runs a write: read the group's version, draft the change, and commit it or draft it again."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from itertools import islice
from typing import TypeVar
from weakref import WeakValueDictionary

from msgspec.structs import replace

from memory.common.concurrency import INLINE_RECORDS, run_in_thread_if_large
from memory.common.errors import Conflict, LimitExceeded
from memory.common.indexing import indexing_cost
from memory.common.limits import Limits
from memory.common.names import check_group_id
from memory.common.postponing import fetching_outside
from memory.common.times import Clock
from memory.write.changesets import Plan, plan
from memory.write.draft import Draft
from memory.write.leftovers import is_left_unfinished
from memory.write.notifier import ChangeNotifier
from memory.write.revisions import close_revisions
from memory.write.shelving import close_shelves
from store.bookkeeping import ERASED_GROUPS, Group
from store.instants import SECOND, Instant
from store.protocol import ChangeSet, GraphStore, StaleVersion, StoreFull, StoreUnavailable
from store.query import Compare, Select

T = TypeVar("T")
_GIVE_UP_SECONDS = 60
_LONG_WRITE_SECONDS = 0.1
_LONGEST_RESERVATION_SECONDS = 15
_RESERVATION_POLL_SECONDS = 0.02
_RESERVING_TRIES = 20


class Writer:
    def __init__(
        self,
        store: GraphStore,
        limits: Limits,
        clock: Clock,
        notifier: ChangeNotifier,
        sweep: Callable[[Draft], Awaitable[None]],
    ) -> None:
        self._sweep = sweep
        self._store = store
        self._limits = limits
        self._clock = clock
        self._notifier = notifier
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # Each may add vectors to a plan's draft before it is committed.
        self.before_commit: list[Callable[[Plan], Awaitable[None]]] = []

    async def draft(self, group_id: str, actor: str | None = None, ticks: int = 1) -> Draft:
        """Opens a draft. Only `write` commits one, so any other caller can use it to try changes out.

        `ticks` is how many distinct instants the write needs, one for each item that may take its start from the clock.
        They end at the draft's time, and are all later than the group's last commit.
        """
        group = await self._group(check_group_id(group_id))
        last = group or await self._group(ERASED_GROUPS)
        now = self._clock.now(at_least=(last.clock if last else 0) + max(ticks, 1))
        if group is None or group.erased:
            fresh = Group(uuid=group_id, group_id=group_id, created_at=now, has_shelves=True)
            group = replace(fresh, version=group.version, clock=group.clock) if group else fresh
        draft = Draft(self._store, self._limits, group, now, actor)
        draft.past_versions = last.version if last else 0
        return draft

    async def write(
        self, group_id: str, actor: str | None, change: Callable[[Draft], Awaitable[T]], ticks: int = 1
    ) -> tuple[T, Draft]:
        """Runs `change` on a draft and commits it. If another process commits first, it starts again on a new draft.

        So `change` must do nothing but read and fill the draft. Revisions are closed after it returns: take facts from
        the returned draft, which has them as they were stored.
        """
        result, draft = await self._write(group_id, actor, change, ticks)
        if is_left_unfinished(draft):
            # A write that only came upon another's leftovers has not failed if they remain.
            is_own = draft.group.leftovers != draft.found_leftovers
            with nullcontext() if is_own else suppress(StoreUnavailable, Conflict):
                await self.finish_erasing(group_id)
        return result, draft

    async def finish_erasing(self, group_id: str) -> None:
        while is_left_unfinished((await self._write(group_id, None, self._sweep, 1))[1]):
            continue

    async def _write(
        self, group_id: str, actor: str | None, change: Callable[[Draft], Awaitable[T]], ticks: int
    ) -> tuple[T, Draft]:
        return await fetching_outside(lambda: self._write_in_turn(group_id, actor, change, ticks))

    async def _write_in_turn(
        self, group_id: str, actor: str | None, change: Callable[[Draft], Awaitable[T]], ticks: int
    ) -> tuple[T, Draft]:
        async with self._queues.setdefault(group_id, asyncio.Lock()):
            started, reserved_until = time.monotonic(), 0
            try:
                while (began := time.monotonic()) - started < _GIVE_UP_SECONDS:
                    draft = await self.draft(group_id, actor, ticks)
                    left = draft.group.reserved_until - self._clock.wall()
                    if (
                        draft.group.reserved_until != reserved_until
                        and 0 < left <= _LONGEST_RESERVATION_SECONDS * SECOND
                    ):
                        await asyncio.sleep(_RESERVATION_POLL_SECONDS)
                    elif done := await self._attempt(draft, change):
                        return done
                    elif (lost := time.monotonic() - began) > _LONG_WRITE_SECONDS:
                        reserved_until = await self._reserve(group_id, min(3 * lost + 1, _LONGEST_RESERVATION_SECONDS))
                    else:
                        await asyncio.sleep(random.uniform(0, min(began - started + lost, _LONG_WRITE_SECONDS)))
            finally:
                if reserved_until:
                    await self._release(group_id, reserved_until)
        raise Conflict("Other writers kept changing this group, and nothing was stored. Send it again, or in parts.")

    async def _reserve(self, group_id: str, seconds: float) -> Instant:
        """Has other processes hold their writes back, since a long write would lose every race against short ones.

        Gives the time at which the reservation ends, or 0 if it could not be made.
        """
        for _ in range(_RESERVING_TRIES):
            group, now = await self._group(group_id), self._clock.wall()
            if not group or group.erased or group.reserved_until > now:
                break
            if await self._set_reservation(group, until := now + int(seconds * SECOND)):
                return until
        return 0

    async def _release(self, group_id: str, reserved_until: Instant) -> None:
        """Ends the reservation of a write that committed nothing. If this fails, the reservation soon runs out."""
        with suppress(StoreUnavailable):
            if (group := await self._group(group_id)) and group.reserved_until == reserved_until:
                await self._set_reservation(group, 0)

    async def _set_reservation(self, group: Group, reserved_until: Instant) -> bool:
        marked = replace(group, version=group.version + 1, reserved_until=reserved_until)
        try:
            await self._store.commit(group.version, ChangeSet(marked))
        except StaleVersion:
            return False
        return True

    async def _attempt(self, draft: Draft, change: Callable[[Draft], Awaitable[T]]) -> tuple[T, Draft] | None:
        base = draft.group
        try:
            result = await change(draft)
        except Exception:
            # What it read may have been torn by another process's commit.
            if (current := await self._group(draft.group_id)) and current.clock != base.clock:
                return None
            raise

        size = sum(indexing_cost(after) for _, after in islice(draft.changes(), INLINE_RECORDS))
        await run_in_thread_if_large(size, lambda: close_revisions(draft))
        await close_shelves(draft)
        planned = await run_in_thread_if_large(size, lambda: plan(draft, base))
        for prepare in self.before_commit:
            await prepare(planned)
        return (result, draft) if planned.is_empty or await self._commit(planned) else None

    async def _commit(self, planned: Plan) -> bool:
        version = planned.base.version
        while True:
            changes = planned.change_set(max(version, planned.draft.past_versions) + 1)
            try:
                await self._store.commit(version, changes)
            except StaleVersion:
                # Vectors that arrived meanwhile change nothing that the draft read, so it need not be made again.
                current = await self._group(planned.draft.group_id)
                if (
                    not current
                    or current.version == version
                    or current != replace(planned.base, version=current.version)
                ):
                    return False
                version = current.version
            except StoreFull as error:
                raise LimitExceeded(str(error)) from None
            else:
                planned.draft.group = changes.group
                self._notifier.announce(changes.group.group_id, changes.group.version)
                return True

    async def _group(self, group_id: str) -> Group | None:
        (found,) = await self._store.select([Select(Group, None, (Compare("uuid", "=", group_id),))])
        return found[0] if found else None

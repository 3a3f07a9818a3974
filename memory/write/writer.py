"""Runs a write: read the group's version, draft the change, and commit it or draft it again."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from msgspec.structs import replace

from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import Conflict
from memory.common.indexing import indexing_cost
from memory.common.limits import Limits
from memory.common.names import check_group_id
from memory.common.postponing import fetching_outside
from memory.common.times import Clock
from memory.write.changesets import Plan, plan
from memory.write.committing import Committer
from memory.write.draft import Draft
from memory.write.leftovers import is_left_unfinished
from memory.write.line import MOST_WEIGHT_A_COMMIT, Line, Place
from memory.write.notifier import ChangeNotifier
from memory.write.revisions import close_revisions
from memory.write.shelving import close_shelves
from store.bookkeeping import ERASED_GROUPS, Group
from store.format_1 import keeps_shelves
from store.instants import SECOND, Instant
from store.protocol import GraphStore, StoreUnavailable

T = TypeVar("T")
_GIVE_UP_SECONDS = 60
_LONG_WRITE_SECONDS = 0.1
_LONGEST_RESERVATION_SECONDS = 15
_RESERVATION_POLL_SECONDS = 0.02
_KEPT_CHANGING = "Other writers kept changing this group, and nothing was stored. Send it again, or in parts."


@dataclass(slots=True)
class _Write(Generic[T]):
    group_id: str
    actor: str | None
    change: Callable[[Draft], Awaitable[T]]
    ticks: int = 1
    reads_store: bool = False
    is_bulk: bool = False
    is_alone: bool = False
    reserved_until: Instant = 0
    # How long its last attempt took, and all of them. Waiting for its turn does not count.
    last_seconds: float = 0
    all_seconds: float = 0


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
        self._committer = Committer(store, clock, notifier)
        self._lines: WeakValueDictionary[str, Line] = WeakValueDictionary()
        # Each may add vectors to a plan's draft before it is committed.
        self.before_commit: list[Callable[[Plan], Awaitable[None]]] = []
        # Each may add those of `embedded_last` to the plans of one commit, and change nothing else.
        self.embed_last: list[Callable[[Sequence[Plan]], Awaitable[None]]] = []

    async def draft(self, group_id: str, actor: str | None = None, ticks: int = 1) -> Draft:
        """Opens a draft. Only `write` commits one, so any other caller can use it to try changes out.

        `ticks` is how many distinct instants the write needs, one for each item that may take its start from the clock.
        They end at the draft's time, and are all later than the group's last commit.
        """
        group = await self._committer.group(check_group_id(group_id))
        return self._draft_on(
            self._store, group_id, group, group or await self._committer.group(ERASED_GROUPS), actor, ticks
        )

    def _draft_on(
        self, store: GraphStore, group_id: str, group: Group | None, last: Group | None, actor: str | None, ticks: int
    ) -> Draft:
        now = self._clock.now(at_least=(last.clock if last else 0) + max(ticks, 1))
        if group is None or group.erased:
            fresh = Group(uuid=group_id, group_id=group_id, created_at=now, has_shelves=True)
            group = replace(fresh, version=group.version, clock=group.clock) if group else fresh
        draft = Draft(store, self._limits, group, now, actor)
        draft.past_versions = last.version if last else 0
        return draft

    async def write(
        self,
        group_id: str,
        actor: str | None,
        change: Callable[[Draft], Awaitable[T]],
        ticks: int = 1,
        reads_store: bool = False,
        is_bulk: bool = False,
    ) -> tuple[T, Draft]:
        """Runs `change` on a draft and commits it. If another process commits first, it starts again on a new draft.

        So `change` must do nothing but read and fill the draft. Revisions are closed after it returns: take facts from
        the returned draft, which has them as they were stored.

        Only the draft shows the writes that are ahead and not yet committed. A `change` that also reads through a
        `Reader` or a view must say so with `reads_store`, and then waits for them. With `is_bulk`, it drafts
        even while a large write commits.
        """
        result, draft = await self._write(_Write(group_id, actor, change, ticks, reads_store, is_bulk))
        if is_left_unfinished(draft):
            # A write that only came upon another's leftovers has not failed if they remain.
            is_own = draft.group.leftovers != draft.found_leftovers
            with nullcontext() if is_own else suppress(StoreUnavailable, Conflict):
                await self.finish_erasing(group_id)
        return result, draft

    async def finish_erasing(self, group_id: str) -> None:
        while is_left_unfinished((await self._write(_Write(group_id, None, self._sweep)))[1]):
            continue

    async def _write(self, write: _Write[T]) -> tuple[T, Draft]:
        return await fetching_outside(lambda: self._write_in_line(write))

    async def _write_in_line(self, write: _Write[T]) -> tuple[T, Draft]:
        if not (line := self._lines.get(write.group_id)):
            line = self._lines[write.group_id] = Line(self._store, self._committer, self._embed)
        try:
            while write.all_seconds < _GIVE_UP_SECONDS:
                if done := await self._take_turn(write, line):
                    return done
                if write.all_seconds <= _LONG_WRITE_SECONDS:
                    await asyncio.sleep(random.uniform(0, write.all_seconds))
        finally:
            if write.reserved_until:
                await self._committer.release(write.group_id, write.reserved_until)
        raise Conflict(_KEPT_CHANGING)

    async def _take_turn(self, write: _Write[T], line: Line) -> tuple[T, Draft] | None:
        """Gives None if nothing was stored, and the write must be drafted again."""
        async with line.turn():
            if write.reads_store:
                await line.emptied()
            ahead, began = await line.ahead(write.is_bulk), time.monotonic()
            if not ahead and write.all_seconds > _LONG_WRITE_SECONDS:
                seconds = min(3 * write.last_seconds + 1, _LONGEST_RESERVATION_SECONDS)
                if until := await self._committer.reserve(write.group_id, seconds):
                    write.reserved_until = line.reserved_until = until
            drafted = await self._attempt(write, line, ahead)
            place = line.join(drafted[1], ahead, write.is_alone) if drafted and not drafted[1].is_empty else None
        # A write that changes nothing still tells of what is ahead of it, which must be on disk by then.
        if drafted and (await line.outcome(place) if place else not ahead or await ahead.has_landed()):
            result, planned = drafted
            planned.draft.store = self._store
            return result, planned.draft
        write.is_alone = write.is_alone or bool(place and place.must_go_alone)
        write.last_seconds = time.monotonic() - began
        write.all_seconds += write.last_seconds
        return None

    async def _attempt(self, write: _Write[T], line: Line, ahead: Place | None) -> tuple[T, Plan] | None:
        """Drafts the write. Gives None if it must be drafted again."""
        if ahead:
            draft = self._draft_on(
                line.pending_store(), write.group_id, ahead.group, ahead.group, write.actor, write.ticks
            )
        else:
            draft = await self._unreserved_draft(write, line)
        base = draft.group
        try:
            result = await write.change(draft)
        except Exception:
            # What it read may not get stored, or may have been torn by another process's commit.
            await line.emptied()
            if ahead and not ahead.is_stored:
                return None
            if (current := await self._committer.group(draft.group_id)) and current.clock != base.clock:
                return None
            raise

        weight = sum(indexing_cost(after) for _, after in islice(draft.changes(), MOST_WEIGHT_A_COMMIT))
        await run_in_thread_if_large(weight, lambda: close_revisions(draft))
        if keeps_shelves(self._store):
            await close_shelves(draft)
        planned = await run_in_thread_if_large(weight, lambda: plan(draft, base, weight + len(draft.vectors)))
        for prepare in self.before_commit:
            await prepare(planned)
        return result, planned

    async def _unreserved_draft(self, write: _Write[T], line: Line) -> Draft:
        deadline = time.monotonic() + _GIVE_UP_SECONDS - write.all_seconds
        while time.monotonic() < deadline:
            draft = await self.draft(write.group_id, write.actor, write.ticks)
            until = draft.group.reserved_until
            if (
                until == line.reserved_until
                or not 0 < until - self._clock.wall() <= _LONGEST_RESERVATION_SECONDS * SECOND
            ):
                return draft
            await asyncio.sleep(_RESERVATION_POLL_SECONDS)
        raise Conflict(_KEPT_CHANGING)

    async def _embed(self, plans: Sequence[Plan]) -> None:
        for embed in self.embed_last:
            await embed(plans)

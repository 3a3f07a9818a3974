"""Commits plans if their group is still as they found it, and reserves a group for a write that keeps losing."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from memory.common.errors import LimitExceeded
from memory.common.times import Clock
from memory.write.changesets import Plan, change_set
from memory.write.notifier import ChangeNotifier
from store.bookkeeping import Group
from store.instants import SECOND, Instant
from store.protocol import ChangeSet, GraphStore, StaleVersion, StoreFull, StoreUnavailable
from store.query import Compare, Select

_RESERVING_TRIES = 20


class SharedCommitRefused(Exception):
    """Nothing was stored, and the fault may lie with any one of the writes."""


class Committer:
    def __init__(self, store: GraphStore, clock: Clock, notifier: ChangeNotifier) -> None:
        self._store = store
        self._clock = clock
        self._notifier = notifier

    async def group(self, group_id: str) -> Group | None:
        (found,) = await self._store.select([Select(Group, None, (Compare("uuid", "=", group_id),))])
        return found[0] if found else None

    async def commit(self, plans: Sequence[Plan], version: int) -> bool:
        """Stores the plans, each drafted on top of the last, as one change set. Gives False if they lost a race."""
        base = plans[0].base
        while True:
            changes, groups = change_set(plans, version)
            try:
                await self._store.commit(version, changes)
            except StaleVersion:
                current = await self.group(base.group_id)
                if not current or current.version == version:
                    # What is stale is a new record's uuid, which another group has taken.
                    if len(plans) > 1:
                        raise SharedCommitRefused from None
                    return False
                # Vectors that arrived meanwhile change nothing that the drafts read, so they need not be made again.
                if current != replace(base, version=current.version):
                    return False
                version = current.version
            except StoreFull as error:
                raise SharedCommitRefused if len(plans) > 1 else LimitExceeded(str(error)) from None
            except Exception:
                if len(plans) > 1 and await self._fence(replace(base, version=version)):
                    raise SharedCommitRefused from None
                raise
            else:
                for plan, group in zip(plans, groups, strict=True):
                    plan.draft.group = group
                self._notifier.announce(base.group_id, changes.group.version)
                return True

    async def reserve(self, group_id: str, seconds: float) -> Instant:
        """Has other processes hold their writes back, since a long write would lose every race against short ones.

        Gives the time at which the reservation ends, or 0 if it could not be made.
        """
        for _ in range(_RESERVING_TRIES):
            group, now = await self.group(group_id), self._clock.wall()
            if not group or group.erased or group.reserved_until > now:
                break
            if await self._advance(replace(group, reserved_until=(until := now + int(seconds * SECOND)))):
                return until
        return 0

    async def release(self, group_id: str, reserved_until: Instant) -> None:
        """Ends the reservation of a write that committed nothing. If this fails, the reservation soon runs out."""
        with suppress(StoreUnavailable):
            if (group := await self.group(group_id)) and group.reserved_until == reserved_until:
                await self._advance(replace(group, reserved_until=0))

    async def _fence(self, group: Group) -> bool:
        """Takes the version that a failed commit wanted. That proves it did not land unseen, and never will."""
        with suppress(StoreUnavailable, StoreFull):
            return await self._advance(group)
        return False

    async def _advance(self, group: Group) -> bool:
        try:
            await self._store.commit(group.version, ChangeSet(replace(group, version=group.version + 1)))
        except StaleVersion:
            return False
        return True

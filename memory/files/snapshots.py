"""Reads a whole group, page by page, as it stood at one moment."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import BinaryIO, TypeVar

from msgspec.structs import replace

from memory.common.errors import Conflict, NotFound, quoted
from memory.common.names import check_group_id
from memory.files.export_format import ORDER, Checkpoint
from memory.read.reader import Reader
from store.bookkeeping import Commit, Group
from store.query import Compare, Condition, R, Select

T = TypeVar("T")
_PAGE = 2000
# One row of the change feed may list a whole batch.
_COMMITS_PAGE = 100
_ATTEMPTS = 5
_GROUPS_IN_MESSAGE = 20


class _GroupChanged(Exception):
    """The group is no longer as it was when the read began."""


class Snapshot:
    def __init__(self, reader: Reader, group: Group) -> None:
        self.reader = reader
        self.group = group

    async def pages(self, kind: type[R], *where: Condition) -> AsyncIterator[list[R]]:
        order, size = ORDER[kind], _COMMITS_PAGE if kind is Commit else _PAGE
        after = None
        while page := await self.reader.select(Select(kind, (self.group.group_id,), where, order, False, after, size)):
            await self.check_unchanged()
            yield page
            after = tuple(getattr(page[-1], column) for column in order)

    async def check_unchanged(self) -> None:
        """Raises if the group has changed. Its version is ignored, since new vectors move that and change no record."""
        current = await self.reader.group(self.group.group_id)
        if not current or replace(current, version=self.group.version) != self.group:
            raise _GroupChanged


async def write_snapshot(
    reader: Reader, group_id: str, out: BinaryIO, write: Callable[[Snapshot, BinaryIO], Awaitable[T]]
) -> T:
    """Runs `write` on a consistent snapshot. It starts again if the group changes, so `out` must be seekable."""
    for attempt in range(_ATTEMPTS):
        await asyncio.sleep(0.1 * attempt)
        snapshot = Snapshot(reader, await _exportable_group(reader, group_id))
        # A copy of a half-erased group would keep the rest for good.
        if is_erasing := bool(snapshot.group.erasing or snapshot.group.leftovers):
            continue
        out.seek(0)
        out.truncate()
        try:
            result = await write(snapshot, out)
            await snapshot.check_unchanged()
        except _GroupChanged:
            continue
        return result
    if is_erasing:
        raise Conflict("A delete is under way in the group, so nothing was exported. Try again once it has finished.")
    raise Conflict(
        f"The group changed during each of {_ATTEMPTS} tries, so nothing was exported. "
        "Pause its writers, or export from a copy of the store, such as `everwas backup` makes."
    )


async def _exportable_group(reader: Reader, group_id: str) -> Group:
    group = await reader.group(check_group_id(group_id))
    if group is None:
        raise await no_such_group(reader, group_id)
    if (checkpoint := Checkpoint.of(group)) and not checkpoint.finished:
        raise Conflict(f"The group {quoted(group_id)} holds only part of an export. Import that file again to finish.")
    return group


async def no_such_group(reader: Reader, group_id: str) -> NotFound:
    """Builds a command-line error that lists the groups that do exist."""
    query = Select(Group, reader.granted, (Compare("erased", "=", False),), ("uuid",), limit=_GROUPS_IN_MESSAGE)
    others = ", ".join(quoted(other.group_id) for other in await reader.select(query))
    fix = f"Name one of {others} with --group." if others else "This store is empty; check --store."
    return NotFound(f"There is no group {quoted(group_id)}. {fix}")

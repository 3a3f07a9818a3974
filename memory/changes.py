"""Reads a group's change feed: in pages, and as it grows."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial

from memory.common.errors import BadInput
from memory.common.limits import check_first
from memory.common.when import Span
from memory.core import Memory
from memory.read.paging import Page, decode_cursor, encode_cursor
from memory.read.reader import Reader
from store.bookkeeping import ChangeKind, Commit, Group
from store.instants import Instant
from store.query import Compare, Condition, Select

_FOLLOW_PAGE = 200
_PAST_EVERY_ENTRY = 2**31


@dataclass(frozen=True, slots=True)
class Change:
    group_id: str
    version: int
    place: int
    kind: ChangeKind
    node_type: str
    uuid: str
    at: Instant
    actor: str | None

    @property
    def cursor(self) -> str:
        return _cursor(self.group_id, self.version, self.place)


def change_cursor(group: Group) -> str:
    """Gives the cursor that follows every change in this state of the group."""
    return _cursor(group.group_id, group.version, _PAST_EVERY_ENTRY)


@dataclass(frozen=True, slots=True)
class ChangeListing:
    """A group's changes, oldest first."""

    reader: Reader
    group_id: str
    during: Span | None = None

    async def page(self, first: int, after: str | None = None) -> Page[Change]:
        position = (0, 0) if after is None else _position(self.group_id, after)
        found = await self.after(position, check_first(first) + 1)
        return Page(found[:first], len(found) > first, after is not None, lambda change: change.cursor)

    async def count(self) -> int:
        sizes = await self.reader.store.tally(self._commits(), "size")
        return sum(size * commits for size, commits in sizes.items())

    async def after(self, position: tuple[int, int], most: int) -> list[Change]:
        version, place = position
        since = Compare("version", ">" if place >= _PAST_EVERY_ENTRY else ">=", version)
        # One commit may hold thousands of entries, so sizes are read first, and then only the commits needed.
        sizes = await self.reader.store.project(self._commits(since, limit=most + 1), ("version", "size"))
        last, total = None, 0
        for number, size in sizes:
            if total < most:
                last, total = number, total + (max(size - place - 1, 0) if number == version else size)
        commits = [] if last is None else await self.reader.select(self._commits(since, Compare("version", "<=", last)))
        found: list[Change] = []
        for commit in commits:
            start = place + 1 if commit.version == version else 0
            for index, entry in enumerate(commit.entries[start : start + most - len(found)], start):
                found.append(Change(self.group_id, commit.version, index, *entry, commit.created_at, commit.actor))
        return found

    def _commits(self, *where: Condition, limit: int | None = None) -> Select[Commit]:
        during = self.during.contains("created_at") if self.during else ()
        return Select(Commit, (self.group_id,), (Compare("size", ">", 0), *during, *where), ("version",), limit=limit)


async def follow(memory: Memory, reader: Reader, group_id: str, after: str | None = None) -> AsyncIterator[Change]:
    """Yields every change after the cursor, or from now on. It holds one page at a time, however far behind it is."""
    listing = ChangeListing(reader, group_id)
    with memory.notifier.watch(group_id) as changed:
        group = await reader.one(Group, group_id)
        version = group.version if group else 0
        position = (version, _PAST_EVERY_ENTRY) if after is None else _position(group_id, after)
        if position[0] > version:
            raise BadInput("The cursor is ahead of this group's changes. Read the group again for a new changeCursor.")
        while True:
            changed.clear()
            found = await memory.notifier.shared(group_id, position, partial(listing.after, position, _FOLLOW_PAGE))
            for change in found:
                yield change
                position = (change.version, change.place)
            if len(found) < _FOLLOW_PAGE:
                await changed.wait()


def _cursor(group_id: str, version: int, place: int) -> str:
    return encode_cursor(f"Change {group_id}", (version, place))


def _position(group_id: str, cursor: str) -> tuple[int, int]:
    version, place = decode_cursor(f"Change {group_id}", cursor, (int, int))
    return version, max(place, 0)

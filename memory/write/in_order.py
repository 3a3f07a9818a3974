"""Runs a series of large writes in order, and drafts each while the one before it commits."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Generic, TypeVar

from memory.write.draft import Draft
from memory.write.writer import Writer
from store.instants import Instant

T = TypeVar("T")
# The commit of fewer items is too short to be worth drafting beside.
_FEWEST_OVERLAPPED = 250


class _TooEarly(Exception):
    """The write before is neither stored nor ahead in the line."""


class _Part(Generic[T]):
    def __init__(self, change: Callable[[Draft], Awaitable[T]], ticks: int, before: "_Part[T] | None") -> None:
        self.ticks = ticks
        self.drafts = 0
        self._change = change
        self._before = before
        # The recorded time of its latest draft, which is the clock of any state that follows from that draft.
        self._now: Instant | None = None
        self.writing: asyncio.Task[tuple[T, Draft]]

    async def write(self, writer: Writer, group_id: str, actor: str) -> tuple[T, Draft]:
        try:
            if before := self._before:
                with suppress(_TooEarly):
                    return await writer.write(group_id, actor, self._draft, self.ticks, is_bulk=True)
                await before.writing
                self._before = None
            return await writer.write(group_id, actor, self._draft, self.ticks)
        finally:
            self._before = None

    async def _draft(self, draft: Draft) -> T:
        if (before := self._before) and draft.group.clock != before._now:
            raise _TooEarly
        self._now, self.drafts = draft.now, self.drafts + 1
        return await self._change(draft)


async def write_in_order(
    writer: Writer, group_id: str, actor: str, writes: Iterable[tuple[Callable[[Draft], Awaitable[T]], int]]
) -> AsyncGenerator[tuple[T, Draft, int], None]:
    """Takes each write's change and ticks, and yields its result, draft and ticks. None after a failure is stored."""
    under_way: list[_Part[T]] = []
    upcoming, is_raced = iter(writes), False

    def has_room() -> bool:
        # Beside another process's writes, each race that it wins would cost two drafts.
        return not under_way or (len(under_way) == 1 and under_way[0].ticks >= _FEWEST_OVERLAPPED and not is_raced)

    try:
        while True:
            while has_room() and (write := next(upcoming, None)):
                under_way.append(part := _Part(*write, under_way[0] if under_way else None))
                part.writing = asyncio.create_task(part.write(writer, group_id, actor))
            if not under_way:
                return
            result, draft = await under_way[0].writing
            part = under_way.pop(0)
            is_raced = is_raced or part.drafts > 1
            yield result, draft, part.ticks
    finally:
        for part in under_way:
            part.writing.cancel()
        await asyncio.gather(*(part.writing for part in under_way), return_exceptions=True)

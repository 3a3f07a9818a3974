"""What every tool is handed: the memory, as one connection may see it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from memory.common.errors import BadInput, NotFound, quoted
from memory.common.times import Moment, parse_moment, said
from memory.common.when import When
from memory.loops.service import Loops
from memory.write.draft import Draft
from server.mcp.access import Access
from server.mcp.arguments import Timed
from server.mcp.protocol import Progress
from store.instants import Instant
from store.records import DatePrecision

T = TypeVar("T")
_IDS_IN_MESSAGE = 10


class Call:
    def __init__(self, loops: Loops, access: Access, progress: Progress) -> None:
        self.loops = loops
        self.memory = loops.memory
        self.access = access
        self.groups = (access.group_id,)
        self.reader = self.memory.reader(access.grant.groups)
        self.progress = progress

    def now(self) -> Instant:
        return self.memory.clock.now()

    async def write(self, change: Callable[[Draft], Awaitable[T]]) -> tuple[T, Draft]:
        return await self.memory.writer.write(self.access.group_id, self.access.grant.actor, change)

    def moment(self, argument: str, text: str | None) -> Moment | None:
        """Reads the time of a read or a saying. None is now."""
        moment = stated(argument, text)
        return None if moment and _is_today(moment, self.now()) else moment

    def when(self, arguments: Timed) -> When | None:
        valid, known = self.moment("valid_at", arguments.valid_at), self.moment("known_at", arguments.known_at)
        if not (valid or known):
            return None
        return When(valid_at=valid.at if valid else None, known_at=known.at if known else None)


def stated(argument: str, text: str | None) -> Moment | None:
    """Reads a time. "now" is the same as none, since a model may not know the date."""
    if text is None or text.strip().lower() in ("now", "today"):
        return None
    try:
        return parse_moment(text)
    except BadInput as error:
        raise BadInput(f"{argument}: {error.message}") from None


def ending(argument: str, text: str, start: Moment | None, now: Instant) -> Moment:
    end = stated(argument, text)
    return said(now) if end is None or (not start and _is_today(end, now)) else end


def _is_today(moment: Moment, now: Instant) -> bool:
    """Today's date alone means now, since its first instant is before all that was said today."""
    return moment.precision is DatePrecision.DAY and moment.at <= now < (moment.period_end or 0)


def unknown_ids(noun: str, uuids: Sequence[str]) -> NotFound:
    listed = " or ".join(map(quoted, uuids[:_IDS_IN_MESSAGE]))
    return NotFound(f"No {noun} has the id {listed}. Copy a whole id from recall or history.")

"""What a store may offer beyond the protocol: word of other processes' commits, sooner than polling finds them."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable
from zlib import crc32


@runtime_checkable
class AnnouncingStore(Protocol):
    async def listen(self, hear: Callable[[str], None]) -> None:
        """Calls `hear` with the `group_hash` of each commit. It may miss some, and returns if it can hear none."""


def group_hash(group_id: str) -> str:
    """Others may listen too, and a group's id is often a person's."""
    return f"{crc32(group_id.encode()) & 0xFFFF:x}"

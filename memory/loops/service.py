"""Runs the ingest and ask loops on the chosen engine."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memory.core import Memory


class Loops:
    def __init__(self, memory: "Memory") -> None:
        self._memory = memory

    async def run(self) -> None:
        """Works through the queued jobs until it is cancelled."""

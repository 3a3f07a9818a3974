"""Keeps records' vectors current."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memory.core import Memory


class Embeddings:
    def __init__(self, memory: "Memory") -> None:
        self._memory = memory

    @property
    def model(self) -> str | None:
        """None while vectors are off, or the model cannot be had."""
        return None

    async def run(self) -> None:
        """Loads the model, and fills in pending vectors until it is cancelled."""

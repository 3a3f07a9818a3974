"""Opens the memory that the settings describe."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from memory.core import Memory
from server.options import Settings
from store.registry import open_store


@asynccontextmanager
async def open_memory(settings: Settings) -> AsyncIterator[Memory]:
    """No background work runs until the caller enters `memory.working()`."""
    store = await open_store(settings.store)
    try:
        yield Memory(store, settings.memory)
    finally:
        await store.close()

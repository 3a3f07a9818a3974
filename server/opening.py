"""Opens the memory that the settings describe."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from memory.common.errors import NotFound
from memory.core import Memory
from memory.engines.registry import choose_engine
from memory.loops.service import Loops
from server.options import Settings
from store.registry import open_store
from store.sqlite.backend import is_missing_file


@asynccontextmanager
async def open_memory(settings: Settings) -> AsyncIterator[Memory]:
    """Opens the store as a Memory. No background work runs until the caller enters `memory.working()`."""
    store = await open_store(settings.store)
    try:
        yield Memory(store, settings.memory)
    finally:
        await store.close()


@asynccontextmanager
async def open_loops(settings: Settings) -> AsyncIterator[Loops]:
    """Opens the memory, with the chosen engine for ingest and ask."""
    async with open_memory(settings) as memory:
        engine = choose_engine(settings.memory)
        try:
            yield Loops(memory, engine)
        finally:
            await engine.close()


def require_store(settings: Settings) -> None:
    """Opening a SQLite store creates it, which a command that only reads must not do."""
    if is_missing_file(settings.store):
        raise NotFound(f"There is no store at {settings.store}. Name yours with --store.")

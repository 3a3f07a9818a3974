"""Opens the memory that the settings describe."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from memory.common.errors import NotFound
from memory.core import Memory
from memory.engines.registry import choose_engine
from memory.loops.service import Loops
from memory.views.folder import IndexFolder
from memory.views.placing import folder_for_file, folder_for_server
from memory.write.upgrading import upgrade_history
from server.options import Settings
from store.protocol import GraphStore, StoreUnavailable
from store.registry import open_store
from store.sqlite import maintenance
from store.sqlite.backend import SqliteStore, is_missing_file

log = logging.getLogger(__name__)
# How long a command may go on to save the indexes that it has built.
_SAVING_SECONDS = 10


@asynccontextmanager
async def open_memory(settings: Settings) -> AsyncIterator[Memory]:
    """Opens the store as a Memory. No background work runs until the caller enters `memory.working()`."""
    store = await open_store(settings.store)
    try:
        memory = Memory(store, settings.memory, index_folder=_index_folder(store, settings))
        if await upgrade_history(store, memory.writer) and isinstance(store, SqliteStore):
            await _give_back_space(store.path)
        yield memory
        await memory.saver.finish(_SAVING_SECONDS)
    finally:
        await store.close()


def _index_folder(store: GraphStore, settings: Settings) -> IndexFolder:
    if isinstance(store, SqliteStore):
        return folder_for_file(store.path, settings.memory)
    return folder_for_server(settings.store, settings.memory)


async def _give_back_space(path: Path) -> None:
    try:
        await asyncio.to_thread(maintenance.compact, path)
    except StoreUnavailable as error:
        log.warning("The upgrade left free space in the store. Run `everwas compact` to give it back. %s", error)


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

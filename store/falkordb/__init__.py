"""FalkorDB, with a graph for each group. It needs the `falkordb` extra."""

from store.extras import require_extra
from store.protocol import GraphStore


async def open_store(address: str) -> GraphStore:
    require_extra("FalkorDB", "falkordb", driver="falkordb")
    from store.falkordb import backend

    return await backend.open_store(address)


async def needs_migration(address: str) -> bool:
    require_extra("FalkorDB", "falkordb", driver="falkordb")
    from store.falkordb import backend

    return await backend.needs_migration(address)

"""PostgreSQL, as tables in one schema. It needs the `postgres` extra."""

from store.extras import require_extra
from store.protocol import GraphStore


async def open_store(address: str) -> GraphStore:
    require_extra("PostgreSQL", "postgres", driver="psycopg")
    from store.postgres import backend

    return await backend.open_store(address)


async def needs_migration(address: str) -> bool:
    require_extra("PostgreSQL", "postgres", driver="psycopg")
    from store.postgres import backend

    return await backend.needs_migration(address)

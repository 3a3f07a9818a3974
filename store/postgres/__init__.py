"""PostgreSQL, as tables in one schema. It needs the `postgres` extra."""

from importlib.util import find_spec

from store.protocol import GraphStore, StoreUnavailable


async def open_store(address: str) -> GraphStore:
    _require_extra()
    from store.postgres import backend

    return await backend.open_store(address)


async def needs_migration(address: str) -> bool:
    _require_extra()
    from store.postgres import backend

    return await backend.needs_migration(address)


def _require_extra() -> None:
    if not find_spec("psycopg"):
        raise StoreUnavailable(
            'PostgreSQL needs an extra. Install Everwas with it, as in: uv tool install ".[postgres]"'
        )

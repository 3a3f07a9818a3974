"""FalkorDB, with a graph for each group. It needs the `falkordb` extra."""

from importlib.util import find_spec

from store.protocol import GraphStore, StoreUnavailable


async def open_store(address: str) -> GraphStore:
    _require_extra()
    from store.falkordb import backend

    return await backend.open_store(address)


async def needs_migration(address: str) -> bool:
    _require_extra()
    from store.falkordb import backend

    return await backend.needs_migration(address)


def _require_extra() -> None:
    if not find_spec("falkordb"):
        raise StoreUnavailable('FalkorDB needs an extra. In the Everwas checkout, run: pip install ".[falkordb]"')

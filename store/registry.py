"""Finds the backend for a store's address, through the `everwas.stores` entry points."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points

from store.protocol import GraphStore, StoreUnavailable


@cache
def _backends() -> EntryPoints:
    """Finding them reads the metadata of every installed package."""
    return entry_points(group="everwas.stores")


async def open_store(address: str) -> GraphStore:
    """An address with no scheme is the path of a SQLite file."""
    scheme = address.partition("://")[0].lower() if "://" in address else "sqlite"
    backends = _backends()
    if scheme not in backends.names:
        known = ", ".join(f"{name}://" for name in sorted(backends.names))
        raise StoreUnavailable(f"No store handles {scheme}://. Give a file path, or a URL that starts with {known}.")
    store: GraphStore = await backends[scheme].load()(address)
    return store

"""Finds the backend for a store's address, through the `everwas.stores` entry points."""

from importlib.metadata import entry_points

from store.protocol import GraphStore, StoreUnavailable


async def open_store(address: str) -> GraphStore:
    """An address with no scheme is the path of a SQLite file."""
    scheme = address.partition("://")[0].lower() if "://" in address else "sqlite"
    backends = entry_points(group="everwas.stores")
    if scheme not in backends.names:
        known = ", ".join(f"{name}://" for name in sorted(backends.names))
        raise StoreUnavailable(f"No store handles {scheme}://. Give a file path, or a URL that starts with {known}.")
    store: GraphStore = await backends[scheme].load()(address)
    return store

"""Finds the backend for a store's address, through the `everwas.stores` entry points."""

from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, EntryPoints, entry_points

from store.bookkeeping import Group
from store.format_1 import Format1Store
from store.protocol import GraphStore, StoreUnavailable
from store.query import Select

_GROUPS_A_PAGE = 500


@cache
def _backends() -> EntryPoints:
    """Finding them reads the metadata of every installed package."""
    return entry_points(group="everwas.stores")


async def open_store(address: str) -> GraphStore:
    store: GraphStore = await _backend(address).load()(address)
    if getattr(store, "format_version", 1) > 1:
        return store
    try:
        # One that only passes calls on to a built-in store may find shelves there already.
        return store if await _has_shelves(store) else Format1Store(store)
    except BaseException:
        await store.close()
        raise


async def _has_shelves(store: GraphStore) -> bool:
    """No one group can tell, since a deleted group is marked as having none."""
    after = None
    while groups := (await store.select([Select(Group, None, order=("uuid",), after=after, limit=_GROUPS_A_PAGE)]))[0]:
        if any(group.has_shelves for group in groups):
            return True
        after = (groups[-1].uuid,)
    return False


async def needs_migration(address: str) -> bool:
    """Whether opening the store would create or upgrade it. This changes nothing, and raises if it is unusable.

    A backend answers through a function of this name beside its `open_store`. One with no migrations needs none.
    """
    ask = getattr(import_module(_backend(address).module), "needs_migration", None)
    return bool(ask and await ask(address))


def _backend(address: str) -> EntryPoint:
    """An address with no scheme is the path of a SQLite file."""
    scheme = address.partition("://")[0].lower() if "://" in address else "sqlite"
    backends = _backends()
    if scheme not in backends.names:
        known = ", ".join(f"{name}://" for name in sorted(backends.names))
        raise StoreUnavailable(f"No store handles {scheme}://. Give a file path, or a URL that starts with {known}.")
    return backends[scheme]

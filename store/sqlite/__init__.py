"""The embedded store: one SQLite file."""

from store.sqlite.backend import SqliteStore, open_store

__all__ = ["SqliteStore", "open_store"]

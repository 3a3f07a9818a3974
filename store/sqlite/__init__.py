"""The embedded store: one SQLite file."""

from store.sqlite.backend import SqliteStore, needs_migration, open_store

__all__ = ["SqliteStore", "needs_migration", "open_store"]

"""Neo4j 5.26 or later, on one server or a cluster."""

from store.neo4j.backend import Neo4jStore, needs_migration, open_store

__all__ = ["Neo4jStore", "needs_migration", "open_store"]

"""Creates the indexes that are missing. Only side labels get constraints: Graphiti's indexes would refuse them."""

from collections.abc import Iterator

from store.cypher.layout import UUID, WALKS, indexed_keys, key_property, side_label
from store.graphiti import EDGE_ENDS
from store.kinds import ALL_KINDS, INDEXED_KINDS
from store.neo4j.connection import Connection
from store.neo4j.dialect import has_key_indexes, token_index

# Graphiti's own names, so that it finds these made and makes the rest.
_GRAPHITI_NAMES = {
    "Entity": "entity",
    "Episodic": "episode",
    "Community": "community",
    "Saga": "saga",
    "RELATES_TO": "relation",
    "MENTIONS": "mention",
    "HAS_MEMBER": "has_member",
    "HAS_EPISODE": "has_episode",
    "NEXT_EPISODE": "next_episode",
}
_BUILD_SECONDS = 3600


async def ensure_indexes(connection: Connection) -> None:
    states = dict(map(tuple, await connection.read("SHOW INDEXES YIELD name, state")))
    wanted = dict(_definitions())
    if all(states.get(name) == "ONLINE" for name in wanted):
        return
    await connection.change_schema(
        [f"CREATE {what} {name} IF NOT EXISTS FOR {on}" for name, (what, on) in wanted.items() if name not in states]
    )
    await connection.read("CALL db.awaitIndexes($seconds)", seconds=_BUILD_SECONDS)


def _definitions() -> Iterator[tuple[str, tuple[str, str]]]:
    for kind in ALL_KINDS:
        label = side_label(kind)
        for key in indexed_keys(kind) if has_key_indexes(kind) else ():
            name = key_property(key)
            if key == UUID:
                yield f"{label}_{name}", ("CONSTRAINT", f"(n:{label}) REQUIRE n.{name} IS UNIQUE")
            else:
                yield f"{label}_{name}", ("INDEX", f"(n:{label}) ON (n.{name})")
        for column in WALKS[kind]:
            yield f"{label}_in_{column}_order", ("INDEX", f"(n:{label}) ON (n.group_id, n.{column})")
        if kind in INDEXED_KINDS:
            options = "{indexConfig: {`fulltext.analyzer`: 'whitespace', `fulltext.eventually_consistent`: false}}"
            yield token_index(kind), ("FULLTEXT INDEX", f"(n:{label}) ON EACH [n.tokens] OPTIONS {options}")
    for label, name in _GRAPHITI_NAMES.items():
        pattern = f"()-[n:{label}]-()" if label in EDGE_ENDS else f"(n:{label})"
        yield f"{name}_uuid", ("INDEX", f"{pattern} ON (n.uuid)")
        if label not in EDGE_ENDS:
            yield f"{name}_group_id", ("INDEX", f"{pattern} ON (n.group_id)")

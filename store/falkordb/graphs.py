"""Which graph holds each group, and the indexes that such a graph needs."""

from collections.abc import Collection

from redis import ResponseError

from store.bookkeeping import Commit
from store.cypher.layout import SIDE_PREFIX, indexed_keys, key_property, side_label
from store.falkordb.connection import Connection
from store.kinds import ALL_KINDS

# No group id has a colon, so no graph takes this name.
HOMES = "everwas:homes"
# For a group whose usual name is taken by a key that is no graph.
_ASIDE_PREFIX = "everwas:group:"
_DEFAULT_GRAPH = "default_db"
_DEFAULT_GROUPS = ("", "_")

_LINK = ("uuid", "group_id")
_KEY_PROPERTIES = sorted({key_property(key) for kind in ALL_KINDS for key in indexed_keys(kind)})
_RANGE_INDEXES = {
    f"(n:{SIDE_PREFIX})": _KEY_PROPERTIES,
    f"(n:{side_label(Commit)})": ("version",),
    # With all of Graphiti's fields, since it makes no index of which a field exists.
    "(n:Entity)": (*_LINK, "name", "created_at"),
    "(n:Episodic)": (*_LINK, "created_at", "valid_at"),
    "(n:Community)": ("uuid",),
    "(n:Saga)": (*_LINK, "name"),
    "()-[n:RELATES_TO]-()": (*_LINK, "name", "created_at", "expired_at", "valid_at", "invalid_at"),
    "()-[n:MENTIONS]-()": _LINK,
    "()-[n:HAS_MEMBER]-()": ("uuid",),
    "()-[n:HAS_EPISODE]-()": _LINK,
    "()-[n:NEXT_EPISODE]-()": _LINK,
}
_INDEXES = [
    *(f"CREATE INDEX FOR {on} ON ({', '.join(f'n.{name}' for name in names)})" for on, names in _RANGE_INDEXES.items()),
    f"CREATE FULLTEXT INDEX FOR (n:{SIDE_PREFIX}) ON (n.tokens) OPTIONS {{stopwords: [], nostem: true}}",
]


class Graphs:
    """A group's graph is fixed by its first commit."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._default = connection.address.path or _DEFAULT_GRAPH
        self._homes: dict[str, str] = {}
        # Where adoption found groups that Graphiti had not put in their usual graphs.
        self.found_in: dict[str, str] = {}

    def usual(self, group_id: str) -> str:
        return self._default if group_id in _DEFAULT_GROUPS else group_id

    async def homes(self, group_ids: Collection[str] | None) -> dict[str, str]:
        """Of those groups that have been written, or of all."""
        with self._connection.failures():
            if group_ids is None:
                every: dict[str, str] = await self._connection.redis.hgetall(HOMES)
                return every
            if unknown := [group_id for group_id in group_ids if group_id not in self._homes]:
                graphs = await self._connection.redis.hmget(HOMES, unknown)
                self._homes |= {group_id: graph for group_id, graph in zip(unknown, graphs, strict=True) if graph}
        return {group_id: self._homes[group_id] for group_id in group_ids if group_id in self._homes}

    async def home(self, group_id: str) -> str:
        """Where the group is, or will be."""
        if graph := (await self.homes((group_id,))).get(group_id) or self.found_in.get(group_id):
            return graph
        with self._connection.failures():
            holds = await self._connection.redis.type(self.usual(group_id))
        return self.usual(group_id) if holds in ("none", "graphdata") else _ASIDE_PREFIX + group_id

    async def prepare(self, group_id: str) -> str:
        """Readies a graph for the group's first commit."""
        graph = await self.home(group_id)
        await self._create_indexes(graph, _INDEXES)
        with self._connection.failures():
            is_first = await self._connection.redis.hsetnx(HOMES, group_id, graph)
        return graph if is_first else await self.home(group_id)

    async def index_new_keys(self, graph: str) -> None:
        """One at a time, since a statement that names any indexed property is refused whole."""
        await self._create_indexes(
            graph, [f"CREATE INDEX FOR (n:{SIDE_PREFIX}) ON (n.{key})" for key in _KEY_PROPERTIES]
        )

    async def _create_indexes(self, graph: str, indexes: Collection[str]) -> None:
        pipeline = self._connection.redis.pipeline(transaction=False)
        for index in indexes:
            pipeline.execute_command("GRAPH.QUERY", graph, index)
        with self._connection.failures():
            for reply in await pipeline.execute(raise_on_error=False):
                if isinstance(reply, ResponseError) and "already" not in str(reply):
                    raise reply
        await self._connection.wait_for_indexes((graph,))

"""Sends queries to FalkorDB, with its failures turned into StoreUnavailable."""

import asyncio
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from falkordb.asyncio.graph import AsyncGraph
from falkordb.asyncio.query_result import QueryResult
from falkordb.helpers import stringify_param_value
from redis import AuthenticationError, RedisError, ResponseError
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import ExponentialBackoff

from store.cypher.address import Address
from store.cypher.cancelling import passing_on_cancellation
from store.falkordb.dialect import FULLTEXT_SEARCH
from store.protocol import StoreUnavailable

log = logging.getLogger(__name__)

# Each has one query under way at most, and FalkorDB's container image queues 25.
_CONNECTIONS = 12
_CONNECT_SECONDS = 5
# It replaces the server's default, which may be as short as a second.
_QUERY_MILLISECONDS = 600_000
_UNFINISHED_INDEXES = "CALL db.indexes() YIELD status WHERE status <> 'OPERATIONAL' RETURN status"


def with_parameters(query: str, parameters: Mapping[str, Any]) -> str:
    """FalkorDB takes parameters as literals ahead of the query."""
    header = " ".join(f"`{name}`={stringify_param_value(value)}" for name, value in parameters.items())
    return f"CYPHER {header} {query}" if header else query


def is_missing_graph(error: Exception) -> bool:
    return "empty key" in str(error)


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.time_limit_ms = _QUERY_MILLISECONDS
        pool = BlockingConnectionPool(
            host=address.host,
            port=address.port,
            username=address.user,
            password=address.password,
            protocol=2,
            decode_responses=True,
            max_connections=_CONNECTIONS,
            timeout=None,
            socket_connect_timeout=_CONNECT_SECONDS,
            socket_timeout=_QUERY_MILLISECONDS / 1000,
            socket_keepalive=True,
            retry=Retry(ExponentialBackoff(cap=0.2, base=0.05), retries=2),
        )
        self.redis: Any = Redis.from_pool(pool)

    async def check_settings(self) -> None:
        with self.failures():
            _, longest = await self.redis.execute_command("GRAPH.CONFIG", "GET", "TIMEOUT_MAX")
            self.time_limit_ms = min(longest or _QUERY_MILLISECONDS, _QUERY_MILLISECONDS)
            settings = {}
            # A hosted server may not tell.
            with suppress(ResponseError):
                settings = await self.redis.config_get("append*")
        if (settings.get("appendonly"), settings.get("appendfsync")) != ("yes", "always"):
            log.warning(
                "FalkorDB at %s %s lose acknowledged writes in a crash. Run it with --appendonly yes "
                "--appendfsync always.",
                self.address,
                "will" if settings else "does not show its settings, and may",
            )

    async def read(self, queries: Sequence[tuple[str, str]]) -> list[list[Any]]:
        """Gives the rows of each query on its graph, or none where the graph does not exist.

        A full-text search waits for its graph's indexes. FalkorDB builds them in the background, also after a restart,
        and until then a search finds nothing.
        """
        searched = {graph for graph, query in queries if FULLTEXT_SEARCH in query}
        checks = [(graph, _UNFINISHED_INDEXES) for graph in searched]
        while True:
            rows = await self._read_in_one_round_trip([*checks, *queries])
            if not any(rows[: len(checks)]):
                return rows[len(checks) :]
            await self.wait_for_indexes(searched)

    async def wait_for_indexes(self, graphs: Collection[str]) -> None:
        checks = [(graph, _UNFINISHED_INDEXES) for graph in graphs]
        while any(await self._read_in_one_round_trip(checks)):  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    async def write(self, graph: str, query: str) -> list[Any]:
        with self.failures():
            command = ("GRAPH.QUERY", graph, query, "--compact", "timeout", self.time_limit_ms)
            return await self._rows(graph, await self.redis.execute_command(*command))

    async def parse(self, graph: str, reply: Any) -> Any:
        result = QueryResult(AsyncGraph(self.redis, graph))
        await result.parse(reply)
        return result

    async def close(self) -> None:
        await self.redis.aclose()

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            with passing_on_cancellation():
                yield
        except AuthenticationError as error:
            raise StoreUnavailable(
                f"FalkorDB at {self.address} refused the login. Give it in the URL, as falkordb://user:password@host."
            ) from error
        except ResponseError as error:
            # The rest of a message may quote the query, and so what was being stored.
            opening = str(error).partition(":")[0].partition(", with args")[0][:120]
            raise StoreUnavailable(f"FalkorDB at {self.address} answered: {opening}.") from error
        except (RedisError, OSError) as error:
            raise StoreUnavailable(
                f"FalkorDB at {self.address} cannot be reached ({type(error).__name__}). Check that it is running."
            ) from error

    async def _read_in_one_round_trip(self, queries: Sequence[tuple[str, str]]) -> list[list[Any]]:
        pipeline = self.redis.pipeline(transaction=False)
        for graph, query in queries:
            pipeline.execute_command("GRAPH.RO_QUERY", graph, query, "--compact", "timeout", self.time_limit_ms)
        with self.failures():
            replies = await pipeline.execute(raise_on_error=False)
            return [await self._rows(graph, reply) for (graph, _), reply in zip(queries, replies, strict=True)]

    async def _rows(self, graph: str, reply: Any) -> list[Any]:
        if isinstance(reply, Exception):
            if is_missing_graph(reply):
                return []
            raise reply
        return list((await self.parse(graph, reply)).result_set)

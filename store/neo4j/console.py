"""Runs a caller's own Cypher in a read transaction, after checking its plan."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from neo4j import AsyncManagedTransaction, unit_of_work
from neo4j.exceptions import AuthError, ClientError, TransientError
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from store.cypher import console
from store.neo4j.connection import Connection
from store.protocol import CypherRefused

# What a plan may not hold. Commands such as SHOW and TERMINATE are about the server, not the graph.
_REFUSED = {
    "LoadCSV": "LOAD CSV",
    "ProcedureCall": "a procedure",
    "Show": "a SHOW command",
    "Terminate": "a TERMINATE command",
    "AdministrationCommand": "an administration command",
}


async def run_read_only(connection: Connection, query: str, parameters: dict[str, Any], limit: int) -> list[Any]:
    # A plugin's function can run Cypher of its own or call a web service, and no plan would show that.
    plugins = [name for (name,) in await connection.read("SHOW USER DEFINED FUNCTIONS YIELD name")]

    @unit_of_work(timeout=console.TIME_LIMIT_SECONDS)
    async def work(transaction: AsyncManagedTransaction) -> list[Any]:
        summary = await (await transaction.run(f"EXPLAIN {query}", parameters)).consume()
        check_plan(summary.plan or {"operatorType": "AdministrationCommand"}, plugins)
        if summary.query_type != "r":
            raise console.would_write()
        records = await (await transaction.run(query, parameters)).fetch(limit) if limit else []
        raise _Enough([plain(dict(record)) for record in records])

    with connection.failures():
        try:
            async with connection.session(fetch_size=max(limit, 1)) as session:
                return await session.execute_read(work)
        except _Enough as enough:
            return enough.rows
        except AuthError:
            raise
        except (ClientError, TransientError) as error:
            if "TimedOut" in error.code:
                raise console.too_slow() from error
            if isinstance(error, ClientError) or "Memory" in error.code:
                raise CypherRefused(f"Neo4j refused the query: {error.message}") from error
            raise
        except OverflowError as error:
            raise CypherRefused("A parameter holds an integer of more than 64 bits. Send it as text.") from error


class _Enough(Exception):
    """Rolls the transaction back, since a commit would first compute the rows that nobody asked for."""

    def __init__(self, rows: list[Any]) -> None:
        self.rows = rows


def check_plan(plan: dict[str, Any], plugin_functions: list[str]) -> None:
    for operator in _operators(plan):
        for prefix, what in _REFUSED.items():
            if operator["operatorType"].startswith(prefix):
                raise console.leaves_the_database(what)
        details = str(operator.get("args", {}).get("Details", "")).replace("`", "")
        for name in plugin_functions:
            if re.search(rf"\b{re.escape(name)}\(", details, re.IGNORECASE):
                raise console.leaves_the_database(f"the plugin function {name}")


def _operators(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("children", ()):
        yield from _operators(child)


def plain(value: Any) -> Any:
    """The value as JSON can carry it."""
    match value:
        case None | str() | int():
            return value
        case float():
            return console.plain_float(value)
        case Node():
            return {"labels": sorted(value.labels), "properties": plain(dict(value))}
        case Relationship():
            return {"type": value.type, "properties": plain(dict(value))}
        case Path():
            return {"nodes": plain(list(value.nodes)), "edges": plain(list(value.relationships))}
        case DateTime() | Date() | Time() | Duration():
            return value.iso_format()
        case bytes() | bytearray():
            return base64.b64encode(value).decode()
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | Point():
            return [plain(item) for item in value]
    return str(value)

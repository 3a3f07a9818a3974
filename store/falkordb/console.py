"""Runs a caller's own Cypher as a read-only query, after checking its plan."""

import re
from datetime import date, time
from typing import Any

from falkordb import Edge, Node, Path
from redis import ResponseError

from store.cypher import console
from store.falkordb.connection import Connection, is_missing_graph, with_parameters
from store.protocol import CypherRefused

_REFUSED = {"Load CSV": "LOAD CSV", "ProcedureCall": "a procedure"}
_PARAMETER_NAME = re.compile(r"\w+")


async def run_read_only(
    connection: Connection, graph: str, query: str, parameters: dict[str, Any], limit: int
) -> list[Any]:
    query = query.rstrip("; \t\r\n")
    # FalkorDB sends every row unless the query itself has a limit. The newline ends any comment.
    limited = _text(f"CALL {{ {query}\n}} RETURN * LIMIT {limit}", parameters)
    time_limit = min(console.TIME_LIMIT_SECONDS * 1000, connection.time_limit_ms)
    with connection.failures():
        try:
            if not await connection.redis.exists(graph):
                return []
            # First by itself, so that an error points into what the caller wrote.
            for text in (_text(query, parameters), limited):
                _check_plan(await connection.redis.execute_command("GRAPH.EXPLAIN", graph, text))
            command = ("GRAPH.RO_QUERY", graph, limited, "--compact", "timeout", time_limit)
            result = await connection.parse(graph, await connection.redis.execute_command(*command))
        except ResponseError as error:
            if is_missing_graph(error):
                return []
            raise _refusal(error) from error
    return [
        {name: plain(value) for (_, name), value in zip(result.header, row, strict=True)} for row in result.result_set
    ]


def _text(query: str, parameters: dict[str, Any]) -> str:
    if not all(map(_PARAMETER_NAME.fullmatch, parameters)):
        raise CypherRefused("A parameter's name is not a plain word. Use letters, digits and _.")
    try:
        text = with_parameters(query, parameters)
    except ValueError as error:
        raise CypherRefused(f"A parameter cannot be sent: {error}.") from error
    if "\0" in text:
        raise CypherRefused("FalkorDB cannot take a NUL character. Remove it from the query and its parameters.")
    return text


def _check_plan(plan: Any) -> None:
    if plan[0] != "Results":
        raise console.would_write()
    for line in plan:
        if what := _REFUSED.get(line.partition("|")[0].strip()):
            raise console.leaves_the_database(what)


def _refusal(error: ResponseError) -> CypherRefused:
    if "timed out" in str(error):
        return console.too_slow()
    return console.would_write() if "read-only" in str(error) else CypherRefused(f"FalkorDB refused the query: {error}")


def plain(value: Any) -> Any:
    """The value as JSON can carry it."""
    match value:
        case None | str() | int():
            return value
        case float():
            return console.plain_float(value)
        case Node():
            return {"labels": sorted(value.labels or ()), "properties": plain(value.properties)}
        case Edge():
            return {"type": value.relation, "properties": plain(value.properties)}
        case Path():
            return {"nodes": plain(value.nodes()), "edges": plain(value.edges())}
        case date() | time():
            return value.isoformat()
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
    return str(value)

import json
import logging

import pytest

from server.logs import JsonFormatter, TextFormatter
from store.protocol import StoreUnavailable
from tests.support.server import code_of

pytestmark = pytest.mark.any_store

EDGES = '{ entityEdges(groupIds: ["g"]) { nodes { uuid } } }'
CHANGES = 'subscription { graphChanged(groupId: "g") { kind } }'


def break_reads(monkeypatch, memory, error):
    async def fail(*_):
        raise error

    for method in ("select", "project", "count"):
        monkeypatch.setattr(memory.store, method, fail)


async def on_every_transport(client, query, **variables):
    """The first reply over HTTP, server-sent events and a socket."""
    replies = [] if query.startswith("subscription") else [await client.reply(query, **variables)]
    async with client.events(query, **variables) as events:
        replies.append(await anext(events))
    async with client.socket() as socket:
        await socket.subscribe("1", query, **variables)
        return [*replies, await socket.receive()]


async def test_each_kind_of_mistake_has_its_code_on_every_transport(client):
    at = 'query($at: DateTime) { entityEdge(uuid: "x", knownAt: $at) { uuid } }'
    first = 'query($n: Int = 5) { entityEdges(groupIds: ["g"], first: $n) { totalCount } }'
    for query, variables, code in [
        ("{ group(", {}, "GRAPHQL_PARSE_FAILED"),
        ("", {}, "GRAPHQL_PARSE_FAILED"),
        ("{ grup }", {}, "GRAPHQL_VALIDATION_FAILED"),
        ("{ ...A } fragment A on Query { ...A }", {}, "GRAPHQL_VALIDATION_FAILED"),
        ("query A { __typename } query B { __typename }", {}, "BAD_USER_INPUT"),
        (first, {"n": "five"}, "BAD_USER_INPUT"),
        (first, {"n": None}, "BAD_USER_INPUT"),
        (first, {"n": 1001}, "LIMIT_EXCEEDED"),
        (at, {"at": "last week"}, "BAD_USER_INPUT"),
        ('{ entityEdge(uuid: "x", knownAt: "last week") { uuid } }', {}, "BAD_USER_INPUT"),
        ("query($b: Boolean = true) { __typename @skip(if: $b) }", {"b": None}, "BAD_USER_INPUT"),
        ('mutation { retractEdges(uuids: ["x"]) { edges { uuid } } }', {}, "NOT_FOUND"),
    ]:
        assert {code_of(reply) for reply in await on_every_transport(client, query, **variables)} == {code}, query


async def test_an_error_keeps_its_path_and_details(client):
    query = 'mutation { stored: upsertEntities(groupId: "g", entities: [{name: " "}]) { __typename } }'
    (error,) = (await client.reply(query))["errors"]
    assert (error["path"], error["extensions"]["items"][0]["index"]) == (["stored"], 0)


async def test_a_fault_shows_no_detail_but_an_id_that_the_log_repeats(client, memory, monkeypatch, caplog):
    break_reads(monkeypatch, memory, KeyError("quillfern"))
    replies = [*await on_every_transport(client, EDGES), *await on_every_transport(client, CHANGES)]
    lines = [json.loads(JsonFormatter().format(r)) for r in caplog.records if r.name == "server.errors"]
    assert {code_of(reply) for reply in replies} == {"INTERNAL"}
    for reply, line in zip(replies, lines, strict=True):
        assert f'"id": "{line["request_id"]}"' in json.dumps(reply)
        assert line["exception"] == "KeyError"
        assert ".fail:" in line["stack"][-1]
    assert "quillfern" not in json.dumps([replies, lines])


async def test_a_store_that_is_away_is_reported_until_it_is_back(client, memory, monkeypatch):
    with monkeypatch.context() as patch:
        break_reads(patch, memory, StoreUnavailable("The store is away."))
        assert {code_of(reply) for reply in await on_every_transport(client, EDGES)} == {"STORE_UNAVAILABLE"}
        health = await client.http.get("/healthz")
        assert (health.status_code, health.json()["cause"]) == (503, "The store is away.")
        assert "everwas_store_up 0.0" in (await client.http.get("/metrics")).text
    assert (await client.http.get("/healthz")).status_code == 200
    assert await client.one(EDGES) == {"nodes": []}


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
@pytest.mark.parametrize(
    ("logger", "message", "arguments"),
    [
        ("memory.loops", "It failed: %s", (ValueError("quillfern"),)),
        ("neo4j", "It failed: %s", ("quillfern",)),
        ("asyncio", "It failed\nfuture: <Task exception=ValueError('quillfern')>", ()),
    ],
)
def test_no_log_line_quotes_an_exception_or_a_librarys_arguments(formatter, logger, message, arguments):
    error = ValueError("quillfern")
    line = formatter.format(
        logging.LogRecord(logger, logging.ERROR, "", 0, message, arguments, (ValueError, error, None))
    )
    assert "It failed" in line
    assert "quillfern" not in line

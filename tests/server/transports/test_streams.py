import asyncio
import email
import json

import pytest

from tests.support.server import code_of

pytestmark = pytest.mark.any_store

CHANGES = 'subscription($after: String) { graphChanged(groupId: "g", after: $after) { kind } }'
APOLLO_ACCEPTS = "multipart/mixed;boundary=graphql;subscriptionSpec=1.0,application/json"


async def cursor(client):
    await client.upsert("g", "Tam")
    return (await client.one('{ group(groupId: "g") { changeCursor } }'))["changeCursor"]


async def test_an_event_arrives_while_the_stream_is_open(client):
    async with client.events(CHANGES, after=await cursor(client)) as events:
        await client.upsert("g", "Ivo")
        assert await anext(events) == {"data": {"graphChanged": {"kind": "CREATED"}}}


async def test_events_end_in_line_feeds_and_then_complete(client):
    response = await client.http.get("/graphql?query={__typename}", headers={"accept": "text/event-stream"})
    assert response.text == ':\n\nevent: next\ndata: {"data":{"__typename":"Query"}}\n\nevent: complete\ndata:\n\n'


async def test_a_part_arrives_with_the_boundary_that_ends_it(client):
    body = {"query": CHANGES, "variables": {"after": await cursor(client)}}
    async with client.http.stream("POST", "/graphql", json=body, headers={"accept": APOLLO_ACCEPTS}) as response:
        await client.upsert("g", "Ivo")
        received, chunks = "", response.aiter_text()
        while "CREATED" not in received:
            received += await anext(chunks)
        await chunks.aclose()
    assert received.endswith("\r\n--graphql")
    message = email.message_from_string(f"Content-Type: {response.headers['content-type']}\r\n\r\n{received}--")
    assert json.loads(message.get_payload(0).get_payload()) == {
        "payload": {"data": {"graphChanged": {"kind": "CREATED"}}}
    }


async def test_a_streaming_client_reads_its_errors_from_the_stream(client):
    for query, code in [("subscription {", "GRAPHQL_PARSE_FAILED"), (CHANGES, "BAD_USER_INPUT")]:
        async with client.events(query, after="no cursor") as events:
            assert [code_of(event) async for event in events] == [code]


async def test_a_subscription_needs_a_stream(client):
    assert await client.code(CHANGES) == "BAD_USER_INPUT"


async def test_a_silent_stream_has_heartbeats_and_ends_when_the_client_leaves(client, memory, monkeypatch):
    monkeypatch.setattr("server.transports.streams.HEARTBEAT_SECONDS", 0.01)
    watched = memory.notifier._watchers
    async with client.http.stream(
        "GET", "/graphql", params={"query": CHANGES}, headers={"accept": "text/event-stream"}
    ) as response:
        received, chunks = "", response.aiter_text()
        while received.count(":\n\n") < 3 or "g" not in watched:
            received += await anext(chunks)
        await chunks.aclose()
    async with asyncio.timeout(30):
        while "g" in watched:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

import json

import pytest

from tests.support.server import Socket, code_of

pytestmark = pytest.mark.any_store

CHANGES = 'subscription($after: String) { graphChanged(groupId: "g", after: $after) { kind } }'
TYPENAME = {"type": "next", "id": "q", "payload": {"data": {"__typename": "Query"}}}


async def test_operations_share_a_socket_and_an_id_can_be_used_again(client):
    await client.upsert("g", "Tam")
    after = (await client.one('{ group(groupId: "g") { changeCursor } }'))["changeCursor"]
    async with client.socket() as socket:
        await socket.subscribe("s", CHANGES, after=after)
        for _ in range(2):
            await socket.subscribe("q", "{ __typename }")
            assert [await socket.receive(), await socket.receive()] == [TYPENAME, {"type": "complete", "id": "q"}]
        await client.upsert("g", "Ivo")
        assert await socket.receive() == {
            "type": "next",
            "id": "s",
            "payload": {"data": {"graphChanged": {"kind": "CREATED"}}},
        }


async def test_an_error_ends_its_operation_and_leaves_the_socket_open(client):
    async with client.socket() as socket:
        for query, code in [
            ("{", "GRAPHQL_PARSE_FAILED"),
            ("{ no }", "GRAPHQL_VALIDATION_FAILED"),
            (CHANGES, "BAD_USER_INPUT"),
        ]:
            await socket.subscribe(code, query, after="no cursor")
            message = await socket.receive()
            assert (message["type"], message["id"], code_of(message)) == ("error", code, code)
        await socket.send(type="ping")
        assert await socket.receive() == {"type": "pong"}


async def test_the_operations_of_a_socket_are_limited(serve):
    client = await serve(max_subscriptions=2)
    async with client.socket() as socket:
        for name in "abc":
            await socket.subscribe(name, CHANGES)
        refused = await socket.receive()
        assert (refused["id"], code_of(refused)) == ("c", "LIMIT_EXCEEDED")
        await socket.send(type="complete", id="a")
        await socket.subscribe("q", "{ __typename }")
        assert await socket.receive() == TYPENAME


async def test_a_breach_of_the_protocol_closes_the_socket(serve):
    client = await serve(max_body_bytes=100_000)
    init = json.dumps({"type": "connection_init"})
    subscribe = json.dumps({"type": "subscribe", "id": "é" * 200, "payload": {"query": CHANGES}})
    for messages, code in [
        (["null"], 4400),
        (["{"], 4400),
        ([b"\xff"], 4400),
        (['{"type": "start"}'], 4400),
        ([init, '{"type": "subscribe", "id": 1, "payload": {}}'], 4400),
        (['{"type": "connection_init", "payload": {"a": ' + "[" * 50_000], 4400),
        ([subscribe], 4401),
        ([init, subscribe, subscribe], 4409),
        ([init, init], 4429),
        ([init, " " * 100_001], 1009),
    ]:
        async with client.connect() as connection:
            for message in messages:
                await connection.send(message)
            assert await Socket(connection).close_code() == code, messages


async def test_a_socket_must_speak_the_protocol_and_begin_in_time(client, monkeypatch):
    async with client.connect(subprotocols=["graphql-ws"]) as connection:
        assert await Socket(connection).close_code() == 4406
    monkeypatch.setattr("server.transports.socket.INIT_SECONDS", 0.01)
    async with client.connect() as connection:
        assert await Socket(connection).close_code() == 4408

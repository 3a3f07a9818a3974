"""A large request is taken whole, keeps off the event loop, and leaves nothing for a full collection."""

import asyncio
import gc
import threading
from contextlib import contextmanager

import pytest
from strawberry.schema import schema_converter

from memory.common.limits import Limits
from schema.newcomers import under_way
from server.garbage import Surges
from server.mcp.bodies import MOST_VALUES
from store.pieces import decoding, encoding
from store.pieces.containers import long_items
from tests.server.test_stopping import until
from tests.support.server import code_of

pytestmark = pytest.mark.any_store
STORE = 'mutation($e: [EntityInput!]!) { upsertEntities(groupId: "g", entities: $e) { entities { attributes } } }'
UPSERT = 'mutation($t: [TripleInput!]!) { upsertTriples(groupId: "g", triples: $t) { created } }'
LISTS = {"lists": [[]] * 100_000, "text": "é😀" * 100_000}


def triples(count):
    return [{"subject": "Ana", "relation": "knows", "object": f"Bo {n}"} for n in range(count)]


def threads_calling(monkeypatch, module, name):
    threads, function = set(), getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: threads.add(threading.current_thread()) or function(*a, **k))
    return threads


@contextmanager
def without_collections():
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


async def test_large_json_goes_in_and_comes_back_off_the_event_loop(client, monkeypatch):
    decoders, encoders = (
        threads_calling(monkeypatch, decoding, "_piece"),
        threads_calling(monkeypatch, encoding, "_items"),
    )
    sent, stored = [{"name": "Ana", "attributes": LISTS}], {"entities": [{"attributes": LISTS}]}
    assert await client.one(STORE, e=sent) == stored
    assert await client.one('{ entity(groupId: "g", name: "Ana") { attributes } }') == {"attributes": LISTS}
    async with client.socket(max_size=None) as connection:
        await connection.subscribe("1", STORE, e=sent)
        assert (await connection.receive())["payload"]["data"] == {"upsertEntities": stored}
    assert decoders
    assert encoders
    assert threading.current_thread() not in decoders | encoders


@pytest.mark.parametrize("padding", [0, 300_000])
@pytest.mark.parametrize(
    ("value", "code"),
    [
        (b'"\\ud83d"', "BAD_USER_INPUT"),
        (b"[1,]", "BAD_USER_INPUT"),
        (b"[" * 100_000 + b"]" * 100_000, "LIMIT_EXCEEDED"),
    ],
    ids=["half a pair", "a comma", "nesting"],
)
async def test_a_bad_body_gets_the_same_error_at_any_size(client, value, code, padding):
    body = b'{"query": "{ __typename }", "variables": {"p": "%b", "v": %b}}' % (b"p" * padding, value)
    response = await client.http.post("/graphql", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, code_of(response.json())) == (400, code)


async def test_an_mcp_message_of_too_many_values_is_refused_and_brackets_in_text_do_not_count(client):
    async def status(value):
        message = {"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"_meta": {"v": value}}}
        accept = {"accept": "application/json, text/event-stream"}
        return (await client.http.post("/mcp/g", json=message, headers=accept)).status_code

    assert await status([0] * MOST_VALUES) == 413
    assert await status('[{",' * MOST_VALUES) == 200


async def test_a_long_batch_is_converted_off_the_event_loop(api, monkeypatch):
    threads = threads_calling(monkeypatch, schema_converter, "convert_arguments")
    assert await api.one(UPSERT, t=triples(600)) == {"created": 600}
    assert threads
    assert threading.current_thread() not in threads


@pytest.mark.parametrize(
    ("query", "variables"),
    [
        (STORE, {"e": [{"name": "Ana", "attributes": LISTS}]}),
        (STORE, {"e": [{"name": "", "attributes": LISTS}]}),
        (STORE, {"e": [{"nom": "Ana", "attributes": LISTS}]}),
        ("{ nothing }", {"e": LISTS}),
        (UPSERT, {"t": triples(3000)}),
        ("{ serverInfo {" + "version " * 8000 + "} }", {}),
        ("{" + "serverInfo { version } " * 3000 + "}", {}),
        ("{" + "serverInfo { version } " * 3000, {}),
    ],
    ids=["stored", "refused", "mistyped", "no field", "a batch", "a document", "too complex", "unfinished"],
)
async def test_a_large_request_leaves_little_garbage(client, query, variables):
    async def nothing_long_is_kept():
        return long_items() < earlier + 1000

    await client.one("{ __typename }")
    with without_collections():
        earlier = long_items()
        await client.post(query, **variables)
        await client.one("{ __typename }")
        await until(nothing_long_is_kept)
        gc.set_debug(gc.DEBUG_SAVEALL)
        try:
            gc.collect()
            garbage = sum(1 + len(gc.get_referents(part)) for part in gc.garbage)
        finally:
            gc.set_debug(0)
            gc.garbage.clear()
    assert garbage < 10_000


async def test_a_request_that_runs_out_of_time_is_freed_with_no_collection(serve, monkeypatch):
    def endless(*_):
        while True:
            Limits().attributes(LISTS)

    async def nothing_long_is_kept():
        return long_items() < earlier + 1000

    client = await serve(request_seconds=2)
    monkeypatch.setattr("memory.edit.entities._checked", endless)
    with without_collections():
        earlier = long_items()
        assert await client.code(STORE, e=[{"name": "Ana", "attributes": LISTS}]) == "LIMIT_EXCEEDED"
        await until(nothing_long_is_kept)


def test_a_full_collection_waits_out_a_surge_but_not_growth_that_lasts():
    surges = Surges(500_000)
    assert surges.allow_collection(600_000, now=0)
    assert not surges.allow_collection(9_000_000, now=1)
    assert surges.allow_collection(600_000, now=100)
    assert not surges.allow_collection(9_000_000, now=200)
    assert not surges.allow_collection(9_000_000, now=300)
    assert surges.allow_collection(90_000_000, now=301)
    assert surges.allow_collection(9_000_000, now=400)
    surges.collected(9_000_000)
    assert surges.allow_collection(9_100_000, now=401)


async def test_pages_inside_a_page_come_whole_and_are_read_one_turn_at_a_time(api, memory, monkeypatch):
    await api(UPSERT, t=triples(300))
    select, reading, most = memory.store.select, [], []

    async def watched(queries):
        reading.append(queries)
        most.append((len(reading), len(queries)))
        try:
            await asyncio.sleep(0.01)
            return await select(queries)
        finally:
            reading.pop()

    monkeypatch.setattr(memory.store, "select", watched)
    query = '{ entityNodes(groupIds: ["g"], first: 400) { nodes { edges(first: 1) { nodes { name } } } } }'
    assert await api.one(query) == {"nodes": [{"edges": {"nodes": [{"name": "knows"}]}}] * 301}
    assert max(at_once for at_once, _ in most) == 1
    assert max(queries for _, queries in most) < 100


async def test_a_large_result_gives_way_to_a_new_request_but_not_for_ever(api, monkeypatch):
    await api(UPSERT, t=triples(600))
    page = 'entityEdges(groupIds: ["g"], first: 600) { nodes { uuid } }'
    loop, pauses = asyncio.get_running_loop(), []
    call_later = loop.call_later
    monkeypatch.setattr("schema.newcomers._NEW_SECONDS", 1000)
    with monkeypatch.context() as patch, under_way("another"):
        patch.setattr(loop, "call_later", lambda delay, *a, **k: pauses.append(delay) or call_later(delay, *a, **k))
        await api("{" + " ".join(f"p{n}: {page}" for n in range(10)) + "}")
    assert pauses.count(0.003) == 2 * 5

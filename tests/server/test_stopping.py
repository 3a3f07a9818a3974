"""Work stops when nobody waits for it, and real servers stop on SIGTERM whatever they are doing."""

import asyncio
import json
import socket
from base64 import b64encode
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from store.threads import working_for
from tests.support.server import PATIENCE_SECONDS, client_of

pytestmark = pytest.mark.any_store
INGEST = 'mutation($e: [EpisodeInput!]!) { ingest(groupId: "g", episodes: $e, wait: false) { jobs { uuid } } }'
UPLOAD = 'mutation($f: FileInput!, $g: String! = "g") { ingestFile(groupId: $g, file: $f, wait: false) { notes } }'
RUNNING = '{ ingestJobs(groupIds: ["g"], status: RUNNING) { totalCount } }'
COUNT = '{ entityNodes(groupIds: ["g"]) { totalCount } }'
# What the server logs if it has to leave work behind.
LEFT = "had not stopped in time"


def file(name, text):
    return {"name": name, "base64": b64encode(text.encode()).decode()}


async def until(holds):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not await holds():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def until_running(client):
    async def is_running():
        return (await client.one(RUNNING))["totalCount"]

    await until(is_running)


def descendants(pid):
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += listing.read_text().split()
    return [found for child in children for found in (child, *descendants(child))]


def is_converting(pid):
    with suppress(OSError):
        return b"memory.files.sandbox" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


async def assert_stops_cleanly(server):
    assert await asyncio.to_thread(server.stop) == 0
    for sign in ('"level":"error"', "Traceback", LEFT):
        assert sign not in server.output


def raw_request(url, body, accept="application/json", missing_bytes=0):
    """A client that sends this, and then neither reads nor sends."""
    address, sent, connection = urlsplit(url), json.dumps(body).encode(), socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.connect((address.hostname, address.port))
    head = f"POST /graphql HTTP/1.1\r\nHost: {address.netloc}\r\nAccept: {accept}\r\nContent-Type: application/json"
    connection.sendall(f"{head}\r\nContent-Length: {len(sent) + missing_bytes}\r\n\r\n".encode() + sent)
    return connection


@pytest.mark.parametrize("workers", [1, 2])
async def test_sigterm_stops_a_job_that_reads_a_million_dashes(launch, workers):
    server = launch(workers=workers)
    async with client_of(server.url) as client:
        await client.one(INGEST, e=[{"content": "-" * 1_000_000, "sourceType": "MESSAGE"}])
        await until_running(client)
    await assert_stops_cleanly(server)


async def test_sigterm_stops_a_job_that_reads_the_longest_document(launch):
    server = launch()
    async with client_of(server.url) as client:
        await client.one(UPLOAD, f=file("long.md", "Ana told Bo that the parcel had left the old depot.\n" * 96_000))
        await until_running(client)
    await assert_stops_cleanly(server)


@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="It finds the converter in /proc.")
async def test_sigterm_stops_a_conversion_and_its_process(launch):
    server, converters = launch(shutdown_seconds=5), []

    async def has_begun():
        converters.extend(filter(is_converting, descendants(server.process.pid)))
        return converters

    async with client_of(server.url) as client:
        upload = asyncio.create_task(client.code(UPLOAD, f=file("page.html", "<p>A line.</p>\n" * 1_000_000)))
        await until(has_begun)
        await assert_stops_cleanly(server)
        assert await upload == "STORE_UNAVAILABLE"
    assert not any(map(is_converting, converters))


@pytest.mark.parametrize("workers", [1, 2])
async def test_sigterm_does_not_wait_for_clients_that_have_stalled(launch, workers):
    server = launch(workers=workers, shutdown_seconds=5)
    copies = " ".join(f"c{n}: summary" for n in range(100))
    watch = f'subscription {{ graphChanged(groupId: "g") {{ node {{ ... on EntityNode {{ {copies} }} }} }} }}'
    store = 'mutation($e: [EntityInput!]!) { upsertEntities(groupId: "g", entities: $e) { __typename } }'
    async with client_of(server.url) as client, client.socket(max_size=None, close_timeout=0) as stalled:
        with ExitStack() as stack:
            stream = stack.enter_context(raw_request(server.url, {"query": watch}, "text/event-stream"))
            stack.enter_context(raw_request(server.url, {"query": COUNT}, missing_bytes=1))
            await stalled.subscribe("1", watch)
            stalled.connection.transport.pause_reading()
            await asyncio.to_thread(stream.recv, 1)
            await client.one(store, e=[{"name": f"Ana {n}", "summary": "long " * 10_000} for n in range(5)])
            received = b""
            while b"long long" not in received:
                assert b"errors" not in received
                received += await asyncio.to_thread(stream.recv, 1000)
            await assert_stops_cleanly(server)
        stalled.connection.transport.abort()


async def test_work_that_cannot_be_stopped_is_left_behind(launch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import time\nfrom memory.loops import ingest_run\ningest_run.readable = lambda _: time.sleep(1000)\n"
    )
    server = launch(shutdown_seconds=1, variables={"PYTHONPATH": str(tmp_path)})
    async with client_of(server.url) as client:
        await client.one(INGEST, e=[{"content": "word " * 5000}])
        await until_running(client)
    assert await asyncio.to_thread(server.stop) == 0
    assert LEFT in server.output


async def test_a_query_stops_when_its_client_hangs_up(client, memory, monkeypatch):
    begun, stopped = asyncio.Event(), asyncio.Event()

    async def endless(_):
        assert working_for.get() == "g"
        begun.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    monkeypatch.setattr(memory.store, "count", endless)
    with raw_request(client.url, {"query": COUNT}):
        await asyncio.wait_for(begun.wait(), PATIENCE_SECONDS)
    await asyncio.wait_for(stopped.wait(), 30)


async def test_a_large_result_lets_other_tasks_run_and_comes_whole(api):
    triples = [{"subject": "Ana", "relation": "knows", "object": f"Bo {n}"} for n in range(600)]
    await api('mutation($t: [TripleInput!]!) { upsertTriples(groupId: "g", triples: $t) { created } }', t=triples)
    page = 'entityEdges(groupIds: ["g"], first: 600) { nodes { uuid } }'
    loop, pauses = asyncio.get_running_loop(), []
    call_later = loop.call_later
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "call_later", lambda delay, *a, **k: pauses.append(delay) or call_later(delay, *a, **k))
        pages = await api("{" + " ".join(f"p{n}: {page}" for n in range(10)) + "}")
    assert list(pages.values()) == [await api.one(f"{{ {page} }}")] * 10
    assert pauses.count(0.003) == 2

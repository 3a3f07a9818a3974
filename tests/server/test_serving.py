"""`everwas serve` as a process."""

import asyncio
import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.server import client_of, code_of, command, environment

CHANGES = 'subscription($after: String) { graphChanged(groupId: "g", after: $after) { kind } }'
CURSORS = "{ groups { nodes { groupId changeCursor } } }"
INGEST = 'mutation($text: String!) { ingest(groupId: "g", episodes: [{content: $text}]) { jobs { status } } }'
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It finds the workers under /proc.")


@pytest.mark.any_store
async def test_the_demo_and_profiles_are_there_when_it_is_ready_and_load_once(launch, tmp_path):
    (folder := tmp_path / "profiles" / "north" / "triplets").mkdir(parents=True)
    (folder / "a.jsonl").write_text('{"subject": "Tam", "relation": "knows", "object": "Ivo"}\n')
    seen = []
    for _ in range(2):
        server = launch("--demo", "--profiles", tmp_path / "profiles")
        async with client_of(server.url) as client:
            seen.append((await client.one(CURSORS))["nodes"])
        assert server.stop() == 0
    assert {group["groupId"] for group in seen[0]} == {"demo", "north"}
    assert seen[0] == seen[1]


def test_the_demo_opens_a_browser_from_a_terminal(tmp_path):
    terminal, output = pty.openpty()
    variables = environment({"store": tmp_path / "a.db"}) | {"BROWSER": "echo browser at %s"}
    with (
        subprocess.Popen(command("serve", "--demo", "--port", 0), env=variables, stdout=output) as server,
        os.fdopen(terminal) as lines,
    ):
        os.close(output)
        try:
            url = re.search(r"http://\S+", lines.readline())[0]
            assert "explorer" in lines.readline()
            assert lines.readline() == f"browser at {url}\n"
        finally:
            server.terminate()


@pytest.mark.any_store
async def test_sigterm_ends_streams_and_sockets_and_exits_cleanly(launch):
    # Longer than the test would wait, were the open streams to hold the server up.
    server = launch(shutdown_seconds=1000)
    async with client_of(server.url) as client, client.events(CHANGES) as events, client.socket() as socket:
        await socket.subscribe("1", CHANGES)
        server.process.terminate()
        assert [code_of(event) async for event in events] == ["STORE_UNAVAILABLE"]
        assert await socket.close_code() == 1012
        assert await asyncio.to_thread(server.process.wait, 60) == 0
    assert '"level":"error"' not in server.output


@pytest.mark.parametrize(("seconds", "code"), [(0.3, None), (1000, "STORE_UNAVAILABLE")])
@pytest.mark.any_store
async def test_a_request_under_way_gets_time_to_finish(serve, memory, monkeypatch, seconds, code):
    client, begun, count = await serve(shutdown_seconds=2), asyncio.Event(), memory.store.count

    async def slow(queries):
        begun.set()
        await asyncio.sleep(seconds)
        return await count(queries)

    monkeypatch.setattr(memory.store, "count", slow)
    request = asyncio.create_task(client.code('{ entityNodes(groupIds: ["g"]) { totalCount } }'))
    await begun.wait()
    await client.stop()
    assert await request == code


async def test_the_log_is_json_with_request_ids_and_nothing_that_a_caller_sent(launch):
    keys = json.dumps([{"key": "quillfern-key", "groups": ["*"], "role": "admin"}])
    server = launch(api_keys=keys, log_level="debug")
    async with client_of(server.url) as anonymous:
        client = anonymous.using("quillfern-key")
        response = await client.post(INGEST, text="Odile Quillfern joined Brinewick in 2020.")
        await client.reply('query Quillfern { quillfern: entityEdge(uuid: "x", knownAt: "quillfern") { uuid } }')
        await client.reply('{ quillfern: ask(input: {groupIds: ["quillfern"], question: "Quillfern?"}) { outcome } }')
        await client.using("quillfern-wrong").reply("{ quillfern }")
        await client.http.get("/quillfern?query=quillfern")
        async with client.socket() as socket:
            await socket.subscribe("quillfern", "{ quillfern }")
            await socket.receive()
        assert "quillfern" not in (await client.http.get("/metrics", headers=client.headers)).text.lower()
    server.stop()
    assert "quillfern" not in server.output.lower()
    lines = [json.loads(line) for line in server.output.splitlines() if server.url not in line]
    (line,) = (line for line in lines if line.get("request_id") == response.headers["x-request-id"])
    assert (line["status"], line["fields"], line["credential"]) == ("200", ["ingest"], "key:0")


def workers_of(server):
    pid = server.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [int(child) for child in children if "spawn_main" in Path(f"/proc/{child}/cmdline").read_text()]


async def answered_by(worker, workers, url, work):
    """Does the work on a connection that only this worker can have accepted."""
    others = set(workers) - {worker}
    async with client_of(url) as client:
        try:
            for other in others:
                os.kill(other, signal.SIGSTOP)
            await client.http.get("/healthz")
        finally:
            for other in others:
                os.kill(other, signal.SIGCONT)
        return await work(client)


@on_linux
@pytest.mark.any_store
async def test_workers_share_changes_and_metrics_and_are_replaced(launch):
    server = launch("--workers", 2, "--demo")
    first, second = workers = workers_of(server)

    async def write(client):
        return await client.one(INGEST, text="Odile joined Brinewick in 2020.")

    async def watch(client):
        await client.upsert("g", "Tam")
        after = (await client.one('{ group(groupId: "g") { changeCursor } }'))["changeCursor"]
        async with client.events(CHANGES, after=after) as events:
            assert await answered_by(second, workers, server.url, write) == {"jobs": [{"status": "SUCCEEDED"}]}
            assert await anext(events) == {"data": {"graphChanged": {"kind": "CREATED"}}}

    async def health_checks(client):
        families = text_string_to_metric_families((await client.http.get("/metrics")).text)
        (requests,) = (family for family in families if family.name == "everwas_requests")
        return sum(sample.value for sample in requests.samples if sample.labels["route"] == "/healthz")

    await answered_by(first, workers, server.url, watch)
    assert await answered_by(first, workers, server.url, health_checks) == 3

    for worker in workers:
        os.kill(worker, signal.SIGKILL)
    async with client_of(server.url) as client:
        assert await client.one('{ group(groupId: "demo") { episodeCount } }') == {"episodeCount": 8}
    assert server.stop() == 0


@on_linux
@pytest.mark.any_store
async def test_workers_do_not_outlive_a_killed_supervisor(launch, tmp_path):
    server = launch("--workers", 2, variables={"TMPDIR": str(tmp_path)})
    server.kill()
    async with client_of(server.url) as client, asyncio.timeout(60):
        with pytest.raises(httpx2.TransportError):  # noqa: PT012
            while True:
                await client.http.get("/healthz")
                await asyncio.sleep(0.05)

"""`everwas mcp`, as a process."""

import asyncio
import json
import socket
import subprocess
import sys

import pytest

from memory.common.access import OPEN
from memory.edit.episodes import NewEpisode
from memory.engines.registry import choose_engine
from memory.loops.service import Loops
from store.jobs import Job, JobStatus
from tests.support.agent import over_http, over_stdio, triples
from tests.support.server import PATIENCE_SECONDS, client_of, command, environment

pytestmark = pytest.mark.stores("sqlite")

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
# It prints as a careless library would: through Python's buffer, and straight to the descriptor, up to the exit.
NOISY = """
import atexit, os
from server.cli import main
from server.mcp.results import Remembered

def noise(*_):
    print("buffered noise")
    os.write(1, b"native noise")
    return ["Stored."]

Remembered.texts = noise
atexit.register(noise)
main()
"""


def request(number, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"


def exchange(process, number, method, **params):
    process.stdin.write(request(number, method, **params))
    process.stdin.flush()
    reply = json.loads(process.stdout.readline())
    assert reply["id"] == number
    return reply["result"]


def started(arguments, folder, variables):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(arguments, cwd=folder, env=variables, encoding="utf-8", **pipes)


def test_only_the_protocol_reaches_standard_output_and_closing_the_input_ends_it(tmp_path):
    with started([sys.executable, "-c", NOISY, "mcp", "--group", "g"], tmp_path, environment({})) as process:
        assert exchange(process, 1, "initialize", **HELLO)["serverInfo"]["name"] == "everwas"
        # The input closes while this call is under way.
        call = request(2, "tools/call", name="remember", arguments={"text": "Ana lives in Tromsø."})
        rest, log = process.communicate(call, PATIENCE_SECONDS)
    assert triples(json.loads(rest)["result"]["structuredContent"]["facts"]) == [("Ana", "lives_in", "Tromsø")]
    assert (process.returncode, log.count("noise")) == (0, 4)
    assert f"The store is {tmp_path / 'everwas.db'}" in log


def test_it_answers_and_exits_while_the_embedding_model_is_still_on_its_way(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}", "HF_HOME": str(tmp_path / "hub")}
        variables = environment({"embedder": "some/model"}) | hub | {"HF_HUB_CACHE": hub["HF_HOME"], "NO_PROXY": "*"}
        with started(command("mcp", "--group", "g", "--store", tmp_path / "a.db"), tmp_path, variables) as process:
            silent_hub.settimeout(PATIENCE_SECONDS)
            with silent_hub.accept()[0]:
                exchange(process, 1, "initialize", **HELLO)
                assert not exchange(process, 2, "tools/call", name="history", arguments={"name": "I"}).get("isError")
                rest, log = process.communicate(timeout=PATIENCE_SECONDS)
    assert (process.returncode, rest) == (0, "")
    assert "The store is" not in log


def test_the_handshake_waits_for_no_heavy_import():
    script = "import sys, server.cli, server.settings, server.mcp.stdio; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"memory.core", "numpy", "strawberry", "onnxruntime", "anthropic", "openai"} & set(imported.split())


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--group", "a b"], '"a b" is not a group id.'), (["--group", "g", "--store", "no/a.db"], "does not exist.")],
)
def test_a_bad_group_or_store_stops_it_at_once(tmp_path, flags, message):
    with started(command("mcp", *flags), tmp_path, environment({})) as process:
        process.wait(PATIENCE_SECONDS)
        output, log = process.communicate()
    assert (process.returncode, output, len(log.splitlines())) == (1, "", 1)
    assert message in log
    assert list(tmp_path.iterdir()) == []


async def test_it_runs_the_jobs_and_embeddings_of_its_own_group(memory, store_address, tmp_path):
    queue = Loops(memory, choose_engine(memory.options)).jobs
    left = [NewEpisode(content="Ana lives in Oslo.")]
    jobs = [(await queue.ingest(OPEN, group, left, wait=False))[0].uuid for group in ("mine", "other")]
    async with over_stdio(tmp_path / "log", "--group", "mine", store=store_address, embedder="") as agent:
        await agent("remember", text="What a sweet puppy!")
        assert [job.status for job in await memory.reader().many(Job, jobs)] == [JobStatus.SUCCEEDED, JobStatus.QUEUED]
        async with asyncio.timeout(PATIENCE_SECONDS):
            # Only its vector can find it, which waits for the model to be downloaded.
            while "puppy" not in agent.text:
                await agent("recall", query="dog")


async def test_several_processes_and_a_server_with_workers_share_one_file(launch, store_address, tmp_path):
    server = await asyncio.to_thread(launch, "--workers", 2)
    flags = (tmp_path / "log", "--group", "family", "--store", store_address, "--speaker")
    connections = {
        "Ana": over_stdio(*flags, "Ana"),
        "Ben": over_stdio(*flags, "Ben", mode="legacy"),
        # Each request has a new connection, so that both workers answer some.
        "Cleo": over_http(f"{server.url}/mcp/family?speaker=Cleo", mode="legacy", headers={"connection": "close"}),
    }
    together = asyncio.Barrier(len(connections))

    async def talk(connection):
        async with connection as agent:
            await agent("recall", query="books")
            await together.wait()
            await asyncio.gather(*(agent.tell(f"I read book {n}", "read", f"Book {n}") for n in range(5)))
            await agent("remember", text="I work at Corvid Systems.")
            await together.wait()
            found = triples((await agent("recall", query="Corvid"))["facts"])
            assert {(name, "works_at", "Corvid Systems") for name in connections} <= set(found)

    async with asyncio.TaskGroup() as talks:
        for connection in connections.values():
            talks.create_task(talk(connection))
    async with client_of(server.url) as client:
        assert await client.one('{ entityEdges(groupIds: ["family"]) { totalCount } }') == {"totalCount": 18}
    assert (tmp_path / "log").read_text() == ""

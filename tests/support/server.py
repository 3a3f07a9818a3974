"""Real servers on free loopback ports: `serve` runs one in the test's own loop, and `launch` as a process."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

import httpx2
import pytest
from websockets.asyncio.client import connect

PATIENCE_SECONDS = 120


class Client:
    """Speaks to a server at `url`, with `key` as its credential."""

    def __init__(self, url, http, key=None):
        self.url = url
        self.http = http
        self.headers = {"authorization": f"Bearer {key}"} if key else {}

    def using(self, key):
        return Client(self.url, self.http, key)

    async def post(self, query, /, headers=None, **variables):
        body = {"query": query, "variables": variables}
        return await self.http.post("/graphql", json=body, headers=self.headers | (headers or {}))

    async def reply(self, query, /, **variables):
        return (await self.post(query, **variables)).json()

    async def one(self, query, /, **variables):
        """The value of the only root field of an operation that must succeed."""
        reply = await self.reply(query, **variables)
        assert "errors" not in reply, reply["errors"]
        (value,) = reply["data"].values()
        return value

    async def code(self, query, /, **variables):
        """The code of the first error, or None."""
        return code_of(await self.reply(query, **variables))

    async def upsert(self, group_id, subject, relation="KNOWS", target="Odile"):
        query = "mutation($g: String!, $t: [TripleInput!]!) { upsertTriples(groupId: $g, triples: $t) { created } }"
        return await self.one(query, g=group_id, t=[{"subject": subject, "relation": relation, "object": target}])

    @asynccontextmanager
    async def events(self, query, /, **variables):
        """An async iterator of the results that arrive as server-sent events."""
        body, headers = {"query": query, "variables": variables}, self.headers | {"accept": "text/event-stream"}
        async with self.http.stream("POST", "/graphql", json=body, headers=headers) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            lines = response.aiter_lines()
            results = (json.loads(line[5:]) async for line in lines if line.startswith("data: "))
            try:
                yield results
            finally:
                await results.aclose()
                await lines.aclose()

    def connect(self, **options):
        address = self.url.replace("http", "ws", 1) + "/graphql"
        return connect(address, proxy=None, **{"subprotocols": ["graphql-transport-ws"], **options})

    @asynccontextmanager
    async def socket(self, parameters=None, **options):
        """An acknowledged graphql-transport-ws connection."""
        async with self.connect(**options) as connection:
            socket = Socket(connection)
            await socket.send(type="connection_init", payload=self.headers if parameters is None else parameters)
            assert await socket.receive() == {"type": "connection_ack"}
            yield socket


class Socket:
    def __init__(self, connection):
        self.connection = connection

    async def send(self, **message):
        await self.connection.send(json.dumps(message))

    async def subscribe(self, operation_id, query, /, **variables):
        await self.send(type="subscribe", id=operation_id, payload={"query": query, "variables": variables})

    async def receive(self):
        return json.loads(await asyncio.wait_for(self.connection.recv(), PATIENCE_SECONDS))

    async def close_code(self):
        """Waits for the server to close it."""
        await asyncio.wait_for(self.connection.wait_closed(), PATIENCE_SECONDS)
        return self.connection.close_code


def code_of(reply):
    """Of a result, or of a socket's `next` or `error` message."""
    payload = reply.get("payload", reply)
    errors = payload if isinstance(payload, list) else payload.get("errors")
    return errors[0]["extensions"]["code"] if errors else None


@asynccontextmanager
async def client_of(url):
    async with httpx2.AsyncClient(base_url=url, trust_env=False, verify=False, timeout=PATIENCE_SECONDS) as http:
        yield Client(url, http)


@pytest.fixture
async def serve(loops, monkeypatch):
    """`await serve(max_depth=3)` serves the `memory` fixture with those settings, and gives a Client."""
    from server.listening import bind, url_of
    from server.settings import load_settings
    from server.worker import Worker
    from tests.support.api import shared_schema

    monkeypatch.setattr("server.app.build_schema", shared_schema)
    async with AsyncExitStack() as stack:

        async def start(**flags):
            settings = replace(load_settings(port=0, **flags), memory=loops.memory.options)
            listener, ready = stack.enter_context(bind(settings)), asyncio.Event()
            worker = Worker(loops, settings, ready.set)
            serving = asyncio.create_task(worker.serve([listener]))

            async def stop():
                worker.should_exit = True
                await serving

            stack.push_async_callback(stop)
            await asyncio.wait_for(ready.wait(), PATIENCE_SECONDS)
            client = await stack.enter_async_context(client_of(url_of(listener)))
            client.stop = stop
            return client

        yield start


@pytest.fixture
async def client(serve):
    return await serve()


def command(*arguments):
    return [sys.executable, "-c", "from server.cli import main; main()", *map(str, arguments)]


def environment(settings):
    """Vectors are off unless the test says otherwise."""
    return os.environ | {
        f"EVERWAS_{name.upper()}": str(value) for name, value in {"embedder": "none", **settings}.items()
    }


class ServerProcess:
    """`everwas serve`, ready at `url`. What it prints and logs goes to one file."""

    def __init__(self, log_path, arguments, settings, variables=None):
        self._log_path = log_path
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(
                command("serve", "--port", 0, *arguments),
                env=environment(settings) | (variables or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log_path.read_text()

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := re.search(pattern, self.output)):
            assert self.process.poll() is None, self.output
            assert time.monotonic() < deadline, self.output
            time.sleep(0.02)
        return found

    def stop(self):
        """Sends SIGTERM, and gives the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def launch(tmp_path, store_address):
    """`launch("--demo", max_depth=3)` starts a ServerProcess on the test's store. `variables` take no prefix."""
    started = []

    def start(*arguments, variables=None, **settings):
        log_path = tmp_path / f"server-{len(started)}.log"
        server = ServerProcess(log_path, arguments, {"store": store_address, **settings}, variables)
        started.append(server)
        server.url = server.wait_for(r"ready at (http://\S+)/graphql")[1]
        return server

    yield start
    for server in started:
        server.stop()

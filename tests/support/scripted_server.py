"""What the scripted model APIs share: a server on loopback that records requests and plays a script."""

import asyncio
import inspect
import json
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from memory.engines.registry import read_credentials
from memory.options import EmbeddingOptions, LoopOptions, Options

KEY = "scripted-key"


@dataclass
class Failure:
    status: int
    kind: str = "api_error"
    message: str = "Scripted."
    retry_after: float | str | None = None
    headers: dict = field(default_factory=dict)
    # Sent in place of the API's usual error: JSON, or a page if it is a string.
    body: object = None


@dataclass
class Events:
    """A stream of exactly these events: each JSON, or as it is if it is a string."""

    data: list


class Refused(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Refused(complaint)


def in_pieces(whole, size):
    return [whole[start : start + size] for start in range(0, len(whole), size)]


class RecordedRequest(dict):
    """Each API's kind also has `system`, `turns`, `tool_names`, `reply_schema` and `results`, which read alike."""

    @property
    def user_texts(self):
        """Of every user message in order, without tool results."""
        contents = [turn["content"] for turn in self.turns if turn["role"] == "user"]
        parts = [
            part for content in contents for part in ([{"text": content}] if isinstance(content, str) else content)
        ]
        return [part["text"] for part in parts if "text" in part]

    @property
    def opening(self):
        """The JSON that the conversation begins with."""
        return json.loads(self.user_texts[0])


class ScriptedServer:
    def __init__(self):
        self.requests = []
        self.refusals = []
        self.otherwise = Failure(400, "invalid_request_error", "The script has run out.")
        # None lets in only requests that bring no key.
        self.key = KEY
        # Set when a client goes away from a reply that hangs.
        self.abandoned = asyncio.Event()
        self._turns = deque()
        self._ids = count(1)
        self._connections = set()

    def script(self, *turns):
        self._turns += turns

    def options(self, embedding=None, **loops):
        loops = LoopOptions(**{**self.settings, "model_retries": 0, "job_backoff_seconds": 0.01, **loops})
        embedding = embedding or EmbeddingOptions(embedder="none")
        return Options(embedding=embedding, loops=loops, credentials=read_credentials(loops, self.variables))

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections)
        await self._server.wait_closed()

    async def _serve(self, reader, writer):
        self._connections.add(asyncio.current_task())
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
            request = self.REQUEST(json.loads(await reader.readexactly(int(headers["content-length"]))))
            request.headers, request.target = headers, first.split()[1]
            turn = await self._turn(request)
            if isinstance(turn, Failure):
                self._send_failure(writer, turn)
            elif isinstance(turn, Events):
                await self._send_stream(reader, writer, turn.data, None)
            else:
                await self._send_stream(reader, writer, self._events(request, turn), turn.breaks_with)
            await writer.drain()
        writer.close()

    async def _turn(self, request):
        if request.target.partition("?")[0] != self.PATH:
            return Failure(404, "not_found_error")
        if request.headers.get("authorization") != (self.key and f"Bearer {self.key}"):
            return Failure(401, "authentication_error")
        try:
            if failure := self._check(request):
                return failure
        except Refused as refusal:
            self.refusals.append(str(refusal))
            return Failure(400, "invalid_request_error", str(refusal))
        self.requests.append(request)
        turn = self._turns.popleft() if self._turns else self.otherwise
        turn = turn(request) if callable(turn) else turn
        return await turn if inspect.isawaitable(turn) else turn

    async def _send_stream(self, reader, writer, events, breaks_with):
        writer.write(_head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"}))
        for data in events:
            name = f"event: {data['type']}\n" if isinstance(data, dict) and "type" in data else ""
            event = f"{name}data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode()
            writer.write(b"%x\r\n%b\r\n" % (len(event), event))
        if breaks_with == "hang":
            await reader.read()
            self.abandoned.set()
        elif breaks_with != "drop":
            writer.write(b"0\r\n\r\n")

    def _send_failure(self, writer, failure):
        body = failure.body or self._error(failure.kind, failure.message)
        kind, body = ("text/html", body) if isinstance(body, str) else ("application/json", json.dumps(body))
        headers = {"content-type": kind, "content-length": len(body), "retry-after": failure.retry_after}
        writer.write(_head(failure.status, headers | failure.headers) + body.encode())


def _head(status, headers):
    lines = (f"{name}: {value}" for name, value in headers.items() if value is not None)
    return "\r\n".join((f"HTTP/1.1 {status} Scripted", "connection: close", *lines, "", "")).encode()

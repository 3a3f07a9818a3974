"""A scripted Messages API on loopback, for the real SDK to call. It refuses what the real one is documented to refuse.

    async with MessagesApi() as model:
        model.script(calls(search={"query": "Dana"}), says("At Corvid Systems [F1]."))

A turn is a `Reply`, a `Failure`, or a function from the `Request` to one, which may be async. Once the script has run
out, `otherwise` answers.
"""

import asyncio
import inspect
import json
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import pytest

from memory.options import Credentials, EmbeddingOptions, LoopOptions, Options

KEY = "scripted-key"
_FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream"}
_FIELDS |= {"thinking", "output_config", "cache_control", "metadata", "stop_sequences"}
_NOT_STRICT = {"oneOf", "not", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_NOT_STRICT |= {"minLength", "maxLength", "maxItems", "uniqueItems"}
_MOST_OPTIONAL_STRICT_PARAMETERS = 24
_MOST_CACHE_POINTS = 4
_DELTA_CHARS = 7


@dataclass
class Reply:
    blocks: list
    stop_reason: str = "end_turn"
    # After its blocks: "error" sends an overload, "end" ends the response, "drop" the connection, "hang" nothing.
    breaks_with: str | None = None
    usage: dict = field(default_factory=lambda: {"input_tokens": 100, "cache_read_input_tokens": 40})


@dataclass
class Failure:
    status: int
    kind: str = "api_error"
    message: str = "Scripted."
    retry_after: float | None = None


def text(words):
    return {"type": "text", "text": words}


def thinking(words):
    return {"type": "thinking", "thinking": words}


def tool(name, arguments):
    """`arguments` may be a string, for JSON that is cut off or broken."""
    return {"type": "tool_use", "name": name, "input": arguments}


def says(words, **options):
    return Reply([text(words)], **options)


def calls(*blocks, **tools):
    return Reply([*blocks, *(tool(name, arguments) for name, arguments in tools.items())], "tool_use")


class Request(dict):
    @property
    def opening(self):
        """The JSON that an ingest begins with."""
        return json.loads(self["messages"][0]["content"])

    @property
    def results(self):
        """The tool results of the last message: each its JSON, or for an error its text."""
        blocks = [block for block in _blocks(self["messages"][-1]) if block["type"] == "tool_result"]
        return [block["content"] if block.get("is_error") else json.loads(block["content"]) for block in blocks]


class Refused(Exception):
    pass


class MessagesApi:
    def __init__(self):
        self.requests = []
        self.refusals = []
        self.otherwise = Failure(400, "invalid_request_error", "The script has run out.")
        # Set when a client goes away from a reply that hangs.
        self.abandoned = asyncio.Event()
        self._turns = deque()
        self._ids = count(1)
        # For each tool call and signature that was given out: its reply, and all that came before it.
        self._issued = {}
        self._connections = set()

    def script(self, *turns):
        self._turns += turns

    def options(self, embedding=None, **loops):
        loops = {"engine": "claude", "model_retries": 0, "job_backoff_seconds": 0.01, **loops}
        embedding = embedding or EmbeddingOptions(embedder="none")
        return Options(embedding=embedding, loops=LoopOptions(**loops), credentials=Credentials(KEY, self.url))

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
            request = Request(json.loads(await reader.readexactly(int(headers["content-length"]))))
            turn = await self._turn(first, headers, request)
            if isinstance(turn, Failure):
                _send_failure(writer, turn)
            else:
                await self._stream(reader, writer, request, turn)
            await writer.drain()
        writer.close()

    async def _turn(self, first_line, headers, request):
        if not first_line.startswith("POST /v1/messages "):
            return Failure(404, "not_found_error")
        if headers.get("authorization") != f"Bearer {KEY}":
            return Failure(401, "authentication_error")
        try:
            _check_request(request)
            self._check_history(request)
        except Refused as refusal:
            self.refusals.append(str(refusal))
            return Failure(400, "invalid_request_error", str(refusal))
        self.requests.append(request)
        turn = self._turns.popleft() if self._turns else self.otherwise
        turn = turn(request) if callable(turn) else turn
        return await turn if inspect.isawaitable(turn) else turn

    def _check_history(self, request):
        for place, message in enumerate(request["messages"]):
            for mark in filter(None, map(_mark, _blocks(message))):
                _require(mark in self._issued, f"{mark} was never given out")
                before, blocks = self._issued[mark]
                _require(before == _prefix(request, place), "system, tools or an earlier message was altered")
                _require(blocks == _without_nulls(message["content"]), "a reply was not sent back as it came")

    async def _stream(self, reader, writer, request, reply):
        def send(kind, **fields):
            event = f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
            writer.write(b"%x\r\n%b\r\n" % (len(event), event))

        writer.write(_head(200, "text/event-stream", "transfer-encoding: chunked"))
        message = {"id": f"msg_{next(self._ids)}", "type": "message", "role": "assistant", "model": request["model"]}
        send("message_start", message={**message, "content": [], "usage": {**reply.usage, "output_tokens": 1}})
        send("ping")
        blocks = [self._marked(block) for block in reply.blocks]
        for index, block in enumerate(blocks):
            opening, deltas = _in_parts(block)
            send("content_block_start", index=index, content_block=opening)
            for delta in deltas:
                send("content_block_delta", index=index, delta=delta)
            if not (reply.breaks_with and block is blocks[-1]):
                send("content_block_stop", index=index)
        # What a client makes of JSON that was cut off is its own affair, so only whole input must come back.
        whole = [block | {"input": _ANYTHING} if isinstance(block.get("input"), str) else block for block in blocks]
        for mark in filter(None, map(_mark, blocks)):
            self._issued[mark] = _prefix(request, len(request["messages"])), whole
        match reply.breaks_with:
            case None:
                send("message_delta", delta={"stop_reason": reply.stop_reason}, usage={"output_tokens": 20})
                send("message_stop")
            case "error":
                send("error", error={"type": "overloaded_error", "message": "Overloaded"})
            case "hang":
                await reader.read()
                self.abandoned.set()
        if reply.breaks_with not in ("drop", "hang"):
            writer.write(b"0\r\n\r\n")

    def _marked(self, block):
        key = {"tool_use": "id", "thinking": "signature"}.get(block["type"])
        return block | {key: f"{block['type']}_{next(self._ids)}"} if key else block


@pytest.fixture
async def model():
    """Whatever else a test checks, the API must not have had to refuse a request."""
    async with MessagesApi() as api:
        yield api
    assert not api.refusals


class _Anything:
    def __eq__(self, other):
        return True


_ANYTHING = _Anything()


def _head(status, content_type, *more):
    lines = (f"HTTP/1.1 {status} Scripted", f"content-type: {content_type}", "connection: close", *more)
    return "\r\n".join((*lines, "", "")).encode()


def _send_failure(writer, failure):
    body = json.dumps({"type": "error", "error": {"type": failure.kind, "message": failure.message}}).encode()
    retry_after = () if failure.retry_after is None else (f"retry-after: {failure.retry_after}",)
    writer.write(_head(failure.status, "application/json", f"content-length: {len(body)}", *retry_after) + body)


def _in_parts(block):
    """The block as it opens, and the deltas that fill it."""
    if block["type"] == "tool_use":
        whole = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
        return block | {"input": {}}, _deltas("input_json_delta", "partial_json", whole, 64)
    if block["type"] == "thinking":
        signature = {"type": "signature_delta", "signature": block["signature"]}
        deltas = _deltas("thinking_delta", "thinking", block["thinking"], _DELTA_CHARS)
        return block | {"thinking": "", "signature": ""}, [*deltas, signature]
    return text(""), _deltas("text_delta", "text", block["text"], _DELTA_CHARS)


def _deltas(kind, key, whole, size):
    return [{"type": kind, key: whole[start : start + size]} for start in range(0, len(whole), size)]


def _blocks(message):
    return [text(message["content"])] if isinstance(message["content"], str) else message["content"]


def _mark(block):
    return block.get("id") or block.get("signature")


def _prefix(request, length):
    return request.get("system"), request.get("tools"), request["messages"][:length]


def _without_nulls(blocks):
    return [{key: value for key, value in block.items() if value is not None} for block in blocks]


def _require(condition, complaint):
    if not condition:
        raise Refused(complaint)


def _check_request(request):
    _require(request.keys() <= _FIELDS, f"unknown fields: {request.keys() - _FIELDS}")
    _require(request.get("model") and request.get("max_tokens") and request.get("messages"), "a field is missing")
    _require(request.get("tool_choice", {"type": "auto"})["type"] in ("auto", "none"), "tool_choice is forced")
    _require(json.dumps(request).count('"cache_control": {') <= _MOST_CACHE_POINTS, "too many cache points")
    tools = request.get("tools", [])
    _require(len({tool["name"] for tool in tools}) == len(tools), "two tools have one name")
    for definition in tools:
        _require(re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", definition["name"]), "a tool's name is not allowed")
        _require(definition["input_schema"].get("type") == "object", "input_schema is not an object")
    optional = sum(_check_strict(definition["input_schema"]) for definition in tools if definition.get("strict"))
    _require(optional <= _MOST_OPTIONAL_STRICT_PARAMETERS, f"strict tools have {optional} optional parameters")
    _check_messages(request["messages"])


def _check_strict(schema):
    """Gives its number of optional parameters."""
    _require(not _NOT_STRICT & schema.keys(), f"a strict schema has {_NOT_STRICT & schema.keys()}")
    _require(schema.keys() & {"type", "anyOf", "$ref"}, "a strict schema has a value of any type")
    parts = [*schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())]
    if schema.get("type") != "object":
        return sum(map(_check_strict, parts))
    _require(schema.get("additionalProperties") is False, "a strict object lacks additionalProperties: false")
    properties = schema.get("properties", {})
    return len(properties.keys() - set(schema.get("required", ()))) + sum(map(_check_strict, properties.values()))


def _check_messages(messages):
    _require(messages[0]["role"] == "user", "the first message is not the user's")
    asked = []
    for message in messages:
        blocks = _blocks(message)
        _require(blocks and all(block.get("text", "x").strip() for block in blocks), "a message or a text is empty")
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        _require(sorted(answered) == sorted(asked), "tool_use and tool_result blocks do not pair up")
        _require(all(block["type"] == "tool_result" for block in blocks[: len(asked)]), "results must come first")
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
    _require(not asked, "tool_use and tool_result blocks do not pair up")

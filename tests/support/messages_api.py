"""A scripted Messages API on loopback, for the real SDK to call. It refuses what the real one is documented to refuse.

    async with MessagesApi() as model:
        model.script(calls(search={"query": "Dana"}), says("At Corvid Systems [F1]."))

A turn is a `Reply`, a `Failure`, or a function from the `Request` to one, which may be async. Once the script has run
out, `otherwise` answers.
"""

import json
import re
from dataclasses import dataclass, field

import pytest

from tests.support.scripted_server import KEY, Failure, RecordedRequest, ScriptedServer, in_pieces, require

_FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream"}
_FIELDS |= {"thinking", "output_config", "cache_control", "metadata", "stop_sequences"}
_REFUSED_KEYWORDS = {"oneOf", "not", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_REFUSED_KEYWORDS |= {"minLength", "maxLength", "maxItems", "uniqueItems"}
_MOST_OPTIONAL_PARAMETERS = 24
_MOST_CACHE_POINTS = 4
_DELTA_CHARS = 7


@dataclass
class Reply:
    blocks: list
    stop_reason: str = "end_turn"
    # After its blocks: "error" sends an overload, "end" ends the response, "drop" the connection, "hang" nothing.
    breaks_with: str | None = None
    usage: dict = field(default_factory=lambda: {"input_tokens": 100, "cache_read_input_tokens": 40})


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


class Request(RecordedRequest):
    @property
    def system(self):
        return "".join(block["text"] for block in _blocks({"content": self["system"]}))

    @property
    def turns(self):
        return self["messages"]

    @property
    def tool_names(self):
        return [definition["name"] for definition in self.get("tools", ())]

    @property
    def reply_schema(self):
        return self.get("output_config", {}).get("format", {}).get("schema")

    @property
    def results(self):
        """The tool results of the last message: each its JSON, or for an error its text."""
        blocks = [block for block in _blocks(self["messages"][-1]) if block["type"] == "tool_result"]
        return [block["content"] if block.get("is_error") else json.loads(block["content"]) for block in blocks]


class MessagesApi(ScriptedServer):
    PATH = "/v1/messages"
    REQUEST = Request
    settings = {"engine": "claude"}

    def __init__(self):
        super().__init__()
        # For each tool call and signature that was given out: its reply, and all that came before it.
        self._issued = {}

    @property
    def variables(self):
        """What points a process here."""
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def _error(self, kind, message):
        return {"type": "error", "error": {"type": kind, "message": message}}

    def _check(self, request):
        _check_request(request)
        self._check_history(request)
        # A client cannot know how large a grammar the API will compile, so this is not held against it.
        if request.reply_schema and _check_schema(request.reply_schema) > _MOST_OPTIONAL_PARAMETERS:
            return Failure(400, "invalid_request_error", "The schema has too many optional parameters.")
        return None

    def _check_history(self, request):
        for place, message in enumerate(request["messages"]):
            for mark in filter(None, map(_mark, _blocks(message))):
                require(mark in self._issued, f"{mark} was never given out")
                before, blocks = self._issued[mark]
                require(before == _prefix(request, place), "system, tools or an earlier message was altered")
                require(blocks == _without_nulls(message["content"]), "a reply was not sent back as it came")

    def _events(self, request, reply):
        message = {"id": f"msg_{next(self._ids)}", "type": "message", "role": "assistant", "model": request["model"]}
        usage = {**reply.usage, "output_tokens": 1}
        yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        yield {"type": "ping"}
        blocks = [self._marked(block) for block in reply.blocks]
        for index, block in enumerate(blocks):
            opening, deltas = _in_parts(block)
            yield {"type": "content_block_start", "index": index, "content_block": opening}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            if not (reply.breaks_with and block is blocks[-1]):
                yield {"type": "content_block_stop", "index": index}
        # What a client makes of JSON that was cut off is its own affair, so only whole input must come back.
        whole = [block | {"input": _ANYTHING} if isinstance(block.get("input"), str) else block for block in blocks]
        for mark in filter(None, map(_mark, blocks)):
            self._issued[mark] = _prefix(request, len(request["messages"])), whole
        if reply.breaks_with == "error":
            yield self._error("overloaded_error", "Overloaded")
        elif reply.breaks_with is None:
            yield {"type": "message_delta", "delta": {"stop_reason": reply.stop_reason}, "usage": {"output_tokens": 20}}
            yield {"type": "message_stop"}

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
    return [{"type": kind, key: piece} for piece in in_pieces(whole, size)]


def _blocks(message):
    return [text(message["content"])] if isinstance(message["content"], str) else message["content"]


def _mark(block):
    return block.get("id") or block.get("signature")


def _prefix(request, length):
    return request.get("system"), request.get("tools"), request["messages"][:length]


def _without_nulls(blocks):
    return [{key: value for key, value in block.items() if value is not None} for block in blocks]


def _check_request(request):
    require(request.keys() <= _FIELDS, f"unknown fields: {request.keys() - _FIELDS}")
    require(request.get("model") and request.get("max_tokens") and request.get("messages"), "a field is missing")
    require(request.get("tool_choice", {"type": "auto"})["type"] in ("auto", "none"), "tool_choice is forced")
    require(json.dumps(request).count('"cache_control": {') <= _MOST_CACHE_POINTS, "too many cache points")
    tools = request.get("tools", [])
    require(len({tool["name"] for tool in tools}) == len(tools), "two tools have one name")
    for definition in tools:
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", definition["name"]), "a tool's name is not allowed")
        require(definition["input_schema"].get("type") == "object", "input_schema is not an object")
        require("strict" not in definition, "some hosts refuse strict tools")
    _check_messages(request["messages"])


def _check_schema(schema):
    """Gives its number of optional parameters."""
    require(not _REFUSED_KEYWORDS & schema.keys(), f"a schema has {_REFUSED_KEYWORDS & schema.keys()}")
    require(schema.keys() & {"type", "anyOf", "enum", "const", "$ref"}, "a schema has a value of any type")
    properties = schema.get("properties", {})
    parts = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    parts += [schema["items"]] if "items" in schema else []
    if schema.get("type") == "object":
        require(schema.get("additionalProperties") is False, "an object lacks additionalProperties: false")
    return len(properties.keys() - set(schema.get("required", ()))) + sum(map(_check_schema, parts))


def _check_messages(messages):
    require(messages[0]["role"] == "user", "the first message is not the user's")
    asked = []
    for message in messages:
        blocks = _blocks(message)
        require(blocks and all(block.get("text", "x").strip() for block in blocks), "a message or a text is empty")
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(sorted(answered) == sorted(asked), "tool_use and tool_result blocks do not pair up")
        require(all(block["type"] == "tool_result" for block in blocks[: len(asked)]), "results must come first")
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
    require(not asked, "tool_use and tool_result blocks do not pair up")

"""A scripted Chat Completions API on loopback. It plays the scripts of `messages_api`, and is as strict as OpenAI's."""

import json
import re

import pytest
from pydantic import SecretStr

from tests.support.scripted_server import KEY, RecordedRequest, ScriptedServer, in_pieces, require

# Runs a test in tests/memory/engines/llm on each adapter.
both_engines = pytest.mark.parametrize("engine", ["claude", "openai"])

_FIELDS = {"model", "messages", "tools", "stream", "stream_options", "response_format", "reasoning_effort"}
_FIELDS |= {"max_tokens", "max_completion_tokens"}
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
    "schema_enforcement_failed": "error",
}
_DELTA_CHARS = 7


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


class Request(RecordedRequest):
    @property
    def system(self):
        return self["messages"][0]["content"]

    @property
    def turns(self):
        return self["messages"][1:]

    @property
    def tool_names(self):
        return [tool["function"]["name"] for tool in self.get("tools", ())]

    @property
    def reply_schema(self):
        return self["response_format"]["json_schema"]["schema"] if "response_format" in self else None

    @property
    def results(self):
        """The tool results since the last reply: each its JSON, or for an error its text."""
        last = max((place for place, turn in enumerate(self.turns) if turn["role"] == "assistant"), default=0)
        results = [turn["content"] for turn in self.turns[last:] if turn["role"] == "tool"]
        return [one.removeprefix("Error: ") if one.startswith("Error: ") else json.loads(one) for one in results]


class ChatCompletionsApi(ScriptedServer):
    PATH = "/v1/chat/completions"
    REQUEST = Request

    @property
    def settings(self):
        key = self.key and SecretStr(self.key)
        return {"engine": "openai", "model": "scripted", "model_url": f"{self.url}/v1", "model_key": key}

    @property
    def variables(self):
        """What points a process here."""
        return {"EVERWAS_MODEL": "scripted", "EVERWAS_MODEL_URL": f"{self.url}/v1", "EVERWAS_MODEL_KEY": KEY}

    def _error(self, kind, message):
        return {"error": {"type": kind, "message": message, "param": None, "code": None}}

    def _events(self, request, reply):
        yield chunk(role="assistant", content="")
        index = 0
        for block in reply.blocks:
            if block["type"] == "tool_use":
                opening = {"id": f"call_{next(self._ids)}", "type": "function", "function": {"name": block["name"]}}
                yield chunk(tool_calls=[{"index": index, **opening}])
                whole = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
                for piece in in_pieces(whole, 64):
                    yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
                index += 1
            else:
                name = "content" if block["type"] == "text" else "reasoning_content"
                yield from (chunk(**{name: piece}) for piece in in_pieces(block[block["type"]], _DELTA_CHARS))
        if reply.breaks_with == "error":
            yield self._error("overloaded_error", "Overloaded")
        elif reply.breaks_with is None:
            yield chunk(_FINISH_REASONS[reply.stop_reason])
            if request.get("stream_options", {}).get("include_usage"):
                cached = {"cached_tokens": reply.usage.get("cache_read_input_tokens", 0)}
                usage = {"prompt_tokens": sum(reply.usage.values()), "completion_tokens": 20}
                yield {"choices": [], "usage": usage | {"prompt_tokens_details": cached}}
            yield "[DONE]"

    def _check(self, request):
        require(request.keys() <= _FIELDS, f"unknown fields: {request.keys() - _FIELDS}")
        require(request.get("model") and request.get("stream") and request.turns, "a field is missing")
        require(request["messages"][0]["role"] == "system", "the first message is not the system's")
        require(request.get("tools") != [], "tools is empty")
        require(not {"max_tokens", "max_completion_tokens"} <= request.keys(), "the token limit has both its names")
        require(not {"tools", "response_format"} <= request.keys(), "response_format comes with tools")
        for tool in request.get("tools", ()):
            require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["function"]["name"]), "a tool's name is not allowed")
            require(tool["function"]["parameters"].get("type") == "object", "parameters is not an object")
        if request.reply_schema:
            require(request["response_format"]["json_schema"].get("name"), "the schema has no name")
        unanswered = []
        for turn in request.turns:
            if turn["role"] == "tool":
                require(turn["tool_call_id"] in unanswered, "tool calls and results do not pair up")
                unanswered.remove(turn["tool_call_id"])
                continue
            require(not unanswered, "tool calls and results do not pair up")
            require(turn["content"] is not None or turn.get("tool_calls"), "a message has no content")
            unanswered = [call["id"] for call in turn.get("tool_calls", ())]
            require(all(unanswered) and len({*unanswered}) == len(unanswered), "tool calls lack ids of their own")
            require(all(_is_json(call["function"]["arguments"]) for call in turn.get("tool_calls", ())), "broken JSON")
        require(not unanswered, "tool calls and results do not pair up")


def _is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True

"""Puts a reply together from Chat Completions chunks. The SDK's own helper fails on servers that bend the format."""

import json
import re
import secrets
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from memory.engines.llm.api_errors import malformed_reply, refused_by_model
from memory.engines.llm.chat_model import Reply, ReplyListener, StopReason
from memory.engines.llm.think_tags import ThinkTagSplitter
from memory.loops.tools.toolbox import ToolCall
from store.jobs import Usage

_CHARS_PER_TOKEN = 4
# Finish reasons that servers have added to the format.
_FAILED = re.compile("error|abort|malformed", re.I)


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _CallDelta(msgspec.Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    # Gemini's signature of its reasoning.
    extra_content: Any = None


class _Delta(msgspec.Struct):
    content: str | None = None
    # llama.cpp uses the first name, Ollama and OpenRouter the second, and vLLM either or both.
    reasoning_content: str | None = None
    reasoning: str | None = None
    # OpenRouter's signed form of the same reasoning.
    reasoning_details: list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_CallDelta] | None = None


class _Choice(msgspec.Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _PromptDetails(msgspec.Struct):
    cached_tokens: int | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class _Chunk(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    system_fingerprint: str | None = None


@dataclass(slots=True)
class _Call:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra_content: Any = None


class NativeReply(NamedTuple):
    # The assistant message that stands for the reply in later requests.
    message: dict[str, Any]
    # As the server counted them; 0 if it did not.
    prompt_tokens: int


class CompletionStream:
    def __init__(self, listener: ReplyListener) -> None:
        self.began = False
        self.finish_reason: str | None = None
        self.fingerprint: str | None = None
        self._listener = listener
        self._content = ThinkTagSplitter(listener)
        self._is_reasoning = False
        self._refused = False
        # Under the names that it came by, since some servers want it back with the tool calls that it led to.
        self._reasoning: dict[str, Any] = {}
        self._calls: list[_Call] = []
        self._usage = _Usage()
        self._chars = 0

    def add(self, data: object) -> None:
        chunk = msgspec.convert(data, _Chunk)
        self.began = True
        self.fingerprint = chunk.system_fingerprint or self.fingerprint
        # Servers that repeat it give running totals.
        self._usage = chunk.usage or self._usage
        for choice in chunk.choices or ():
            self.finish_reason = choice.finish_reason or self.finish_reason
            if choice.delta:
                self._add_delta(choice.delta)

    def usage(self, prompt: object) -> Usage:
        """Usage comes last or never. Without it the tokens are estimated, so that budgets still hold."""
        usage = self._usage
        if not usage.prompt_tokens:
            sent = len(json.dumps(prompt, ensure_ascii=False))
            return Usage(
                model_calls=1, input_tokens=sent // _CHARS_PER_TOKEN, output_tokens=self._chars // _CHARS_PER_TOKEN
            )
        return Usage(
            model_calls=1,
            input_tokens=usage.prompt_tokens,
            cached_input_tokens=(usage.prompt_tokens_details or _PromptDetails()).cached_tokens or 0,
            # Gemini counts reasoning only in the total.
            output_tokens=max(usage.completion_tokens or 0, (usage.total_tokens or 0) - usage.prompt_tokens),
        )

    def reply(self) -> Reply:
        self._end_reasoning()
        text = self._content.finish()
        if self._refused or (self.finish_reason or "").startswith("content_filter"):
            raise refused_by_model()
        if self.finish_reason == "length":
            stop_reason = StopReason.REPLY_TOO_LONG
        elif _FAILED.search(self.finish_reason or ""):
            raise malformed_reply()
        else:
            # Gemini says "stop" after tool calls too.
            stop_reason = StopReason.TOOL_CALLS if self._calls else StopReason.FINISHED
        calls: list[ToolCall] = []
        for call in self._calls:
            is_usable = call.id and all(call.id != earlier.id for earlier in calls)
            call_id = call.id if is_usable else f"call_{secrets.token_hex(8)}"
            calls.append(ToolCall(call_id, call.name, _arguments(call, stop_reason is StopReason.REPLY_TOO_LONG)))
        message: dict[str, Any] = {"role": "assistant", "content": text}
        if calls:
            self._listener.end_thought()
            sent_back = [_call_param(call, raw.extra_content) for call, raw in zip(calls, self._calls, strict=True)]
            message |= {"content": text or None, "tool_calls": sent_back, **self._reasoning}
        return Reply(stop_reason, text, calls, NativeReply(message, self._usage.prompt_tokens or 0))

    def _add_delta(self, delta: _Delta) -> None:
        self._refused |= bool(delta.refusal)
        if thought := delta.reasoning_content or delta.reasoning:
            name = "reasoning_content" if delta.reasoning_content else "reasoning"
            self._reasoning[name] = self._reasoning.get(name, "") + thought
            self._is_reasoning = True
            self._listener.add_text(thought)
        for detail in delta.reasoning_details or ():
            _add_detail(self._reasoning.setdefault("reasoning_details", []), detail)
        if delta.content:
            self._end_reasoning()
            self._content.add(delta.content)
        self._chars += len(thought or "") + len(delta.content or "")
        for part in delta.tool_calls or ():
            function = part.function or _Function()
            arguments = json.dumps(given) if isinstance(given := function.arguments or "", dict) else given
            call = self._call_for(part, function)
            call.id, call.name = call.id or part.id or "", call.name or function.name or ""
            call.arguments += arguments
            call.extra_content = part.extra_content or call.extra_content
            self._chars += len(arguments)

    def _call_for(self, part: _CallDelta, function: _Function) -> _Call:
        """Gemini gives no index, and some servers give every call the index 0, so a new id also starts a call."""
        call = next((call for call in reversed(self._calls) if part.index in (None, call.index)), None)
        is_another = call and function.name and call.name and (part.id != call.id if part.id else part.index is None)
        if call is None or is_another:
            self._calls.append(call := _Call(part.index))
        return call

    def _end_reasoning(self) -> None:
        if self._is_reasoning:
            self._is_reasoning = False
            self._listener.end_thought()


def _add_detail(details: list[dict[str, Any]], part: dict[str, Any]) -> None:
    """Joins the parts of one block of reasoning, since its signature is of the whole text."""
    key = next((key for key in ("text", "summary") if part.get("type") == f"reasoning.{key}"), None)
    if key and details and all(details[-1].get(same) == part.get(same) for same in ("type", "index")):
        whole = f"{details[-1].get(key) or ''}{part.get(key) or ''}"
        details[-1] |= {name: value for name, value in part.items() if value} | {key: whole}
    else:
        details.append(part)


def _arguments(call: _Call, is_cut_off: bool) -> Any:
    try:
        return msgspec.json.decode(call.arguments.strip() or "{}")
    except ValueError:
        if is_cut_off:
            return {}
        raise malformed_reply() from None


def _call_param(call: ToolCall, extra_content: Any) -> dict[str, Any]:
    # Servers parse the arguments of earlier calls, so ones that were cut off cannot go back as they came.
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    signature = {"extra_content": extra_content} if extra_content else {}
    return {"id": call.id, "type": "function", "function": function, **signature}

"""The `ChatModel` for Anthropic's Messages API. No other module imports that SDK."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import anthropic
import httpx2
from anthropic.lib.streaming import ParsedMessageStreamEvent
from anthropic.types import Message as ApiMessage
from anthropic.types import MessageParam, TextBlockParam, ToolParam, ToolResultBlockParam

from memory.common.errors import ModelUnavailable
from memory.engines.llm.api_errors import ApiErrors, malformed_reply, refused_by_model
from memory.engines.llm.chat_model import AssistantMessage, Message, Reply, ReplyListener, StopReason, Task, UserMessage
from memory.engines.llm.schema_fallback import SchemaFallback
from memory.loops.tools.schemas import ToolSchema
from memory.loops.tools.toolbox import ToolCall, ToolResult
from memory.options import Credentials, LoopOptions
from store.jobs import Usage

_STOP_REASONS = {
    "end_turn": StopReason.FINISHED,
    "stop_sequence": StopReason.FINISHED,
    "tool_use": StopReason.TOOL_CALLS,
    "max_tokens": StopReason.REPLY_TOO_LONG,
    "model_context_window_exceeded": StopReason.CONTEXT_FULL,
}
_SILENCE_SECONDS = 90
_CONNECT_SECONDS = 10


class AnthropicModel:
    def __init__(self, name: str, loops: LoopOptions, credentials: Credentials) -> None:
        if not credentials.api_key:
            # Given no key, the SDK would go looking for credentials on disk.
            raise ModelUnavailable("The claude engine has no key. Set ANTHROPIC_API_KEY, or use the local engine.")
        self._client = anthropic.AsyncAnthropic(
            api_key=credentials.api_key,
            base_url=credentials.base_url,
            timeout=httpx2.Timeout(_SILENCE_SECONDS, connect=_CONNECT_SECONDS),
            # The SDK would wait out any Retry-After, and would not repeat a call that failed in mid-stream.
            max_retries=0,
            # The SDK's own client starts a task when it is collected, as it is if its loading was cancelled.
            http_client=anthropic.DefaultAsyncHttpxClient(),
            open_telemetry=False,
        )
        self._errors = ApiErrors("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", credentials.api_key)
        self._schemas = SchemaFallback()
        self._settings: dict[str, Any] = {"model": name, "max_tokens": loops.model_reply_tokens}
        if loops.model_workspace:
            self._settings["workspace_id"] = loops.model_workspace.strip()
        if loops.thinking == "adaptive":
            self._settings["thinking"] = {"type": "adaptive", "display": "summarized"}
        if loops.effort != "default":
            self._settings["output_config"] = {"effort": loops.effort}

    async def reply(self, task: Task, messages: Sequence[Message], listener: ReplyListener) -> Reply:
        schema = task.reply_schema
        # The SDK moves the keywords that the API refuses into descriptions.
        schema = anthropic.transform_schema(schema) if schema and not _has_free_form(schema) else None
        return await self._schemas.call(schema, partial(self._stream, task, messages, listener))

    async def close(self) -> None:
        await self._client.close()

    async def _stream(
        self, task: Task, messages: Sequence[Message], listener: ReplyListener, schema: dict[str, Any] | None
    ) -> Reply:
        message: ApiMessage | None = None
        settings = dict(self._settings)
        if schema:
            reply_format = {"type": "json_schema", "schema": schema}
            settings["output_config"] = {**settings.get("output_config", {}), "format": reply_format}
        try:
            # One cache point serves every run of the task, and the other moves along with this conversation.
            async with self._client.messages.stream(
                system=[{"type": "text", "text": task.system, "cache_control": {"type": "ephemeral"}}],
                cache_control={"type": "ephemeral"},
                tools=[_tool_param(tool) for tool in task.tools] or anthropic.omit,
                messages=[_message_param(earlier) for earlier in messages],
                **settings,
            ) as stream:
                async for event in stream:
                    if event.type == "message_start":
                        message = stream.current_message_snapshot
                    _pass_on(event, listener)
        except anthropic.APIStatusError as error:
            raise self._errors.of_response(error.response, error.body) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise self._errors.of_connection(error, message is not None) from None
        except ValueError:
            raise malformed_reply() from None
        finally:
            if message:
                listener.count_usage(_usage(message))
        if message is None or message.stop_reason is None:
            raise self._errors.of_unfinished_stream(stream.response)
        return _reply(message, message.stop_reason)


def _tool_param(tool: ToolSchema) -> ToolParam:
    # Not `strict`: some hosts refuse it, and the toolbox checks arguments anyway.
    return ToolParam(name=tool.name, description=tool.description, input_schema=tool.parameters)


def _has_free_form(schema: dict[str, Any]) -> bool:
    """The API takes no value of any type, and would hold an object with no listed properties to `{}`."""
    parts = [part for key in ("properties", "$defs") for part in schema.get(key, {}).values()]
    parts += (part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ()))
    parts += [schema["items"]] if "items" in schema else []
    if not parts:
        return "object" in schema.get("type", ()) or not schema.keys() & {"type", "enum", "const", "$ref"}
    return any(map(_has_free_form, parts))


def _message_param(message: Message) -> MessageParam:
    match message:
        case Reply():
            native: MessageParam = message.native
            return native
        case AssistantMessage(text):
            return {"role": "assistant", "content": text}
        case UserMessage([text], []):
            return {"role": "user", "content": text}
    texts = [TextBlockParam(type="text", text=text) for text in message.texts]
    return {"role": "user", "content": [*map(_result_param, message.results), *texts]}


def _result_param(result: ToolResult) -> ToolResultBlockParam:
    param = ToolResultBlockParam(type="tool_result", tool_use_id=result.call_id, content=result.content)
    if result.is_error:
        param["is_error"] = True
    return param


def _pass_on(event: "ParsedMessageStreamEvent[None]", listener: ReplyListener) -> None:
    if event.type == "text":
        listener.add_text(event.text)
    elif event.type == "thinking":
        listener.add_text(event.thinking)
    elif event.type == "content_block_start" or event.type == "content_block_stop":
        if event.content_block.type != "text":
            # Thinking is reasoning, and so is any text that thinking or a tool call follows.
            listener.end_thought()
        elif event.type == "content_block_start":
            listener.add_text(event.content_block.text)


def _reply(message: ApiMessage, stop_reason: str) -> Reply:
    if stop_reason == "schema_enforcement_failed":
        raise malformed_reply()
    if stop_reason == "refusal":
        raise refused_by_model()
    calls = [ToolCall(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
    text = "".join(block.text for block in message.content if block.type == "text")
    # The API refuses an empty message, even its own.
    native = message.to_param() if message.content else _message_param(AssistantMessage("…"))
    return Reply(_STOP_REASONS.get(stop_reason, StopReason.PAUSED), text, calls, native)


def _usage(message: ApiMessage) -> Usage:
    usage = message.usage
    cached = usage.cache_read_input_tokens or 0
    return Usage(
        model_calls=1,
        input_tokens=usage.input_tokens + (usage.cache_creation_input_tokens or 0) + cached,
        cached_input_tokens=cached,
        output_tokens=usage.output_tokens,
    )

"""The `ChatModel` for Anthropic's Messages API. No other module imports that SDK."""

from collections.abc import Sequence
from typing import Any

import anthropic
import httpx2
from anthropic.lib.streaming import ParsedMessageStreamEvent
from anthropic.types import Message as ApiMessage
from anthropic.types import MessageParam, TextBlockParam, ToolParam, ToolResultBlockParam

from memory.common.errors import ModelUnavailable, RetryableModelError
from memory.engines.llm.chat_model import AssistantMessage, Message, Reply, ReplyListener, StopReason, Task, UserMessage
from memory.loops.findings import clipped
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
_RETRYABLE_STATUSES = (408, 409, 429)
_SILENCE_SECONDS = 90
_CONNECT_SECONDS = 10
_REASON_CHARS = 300


class AnthropicModel:
    def __init__(self, loops: LoopOptions, credentials: Credentials) -> None:
        if not credentials.api_key:
            # Given no key, the SDK would go looking for credentials on disk.
            raise ModelUnavailable("The claude engine has no key. Set ANTHROPIC_API_KEY, or use the local engine.")
        self._client = anthropic.AsyncAnthropic(
            api_key=credentials.api_key,
            base_url=credentials.base_url,
            timeout=httpx2.Timeout(_SILENCE_SECONDS, connect=_CONNECT_SECONDS),
            # The SDK would wait out any Retry-After, and would not repeat a call that failed in mid-stream.
            max_retries=0,
            open_telemetry=False,
        )
        self._settings: dict[str, Any] = {"model": loops.model, "max_tokens": loops.model_reply_tokens}
        if loops.thinking == "adaptive":
            self._settings["thinking"] = {"type": "adaptive", "display": "summarized"}
        if loops.effort != "default":
            self._settings["output_config"] = {"effort": loops.effort}

    async def reply(self, task: Task, messages: Sequence[Message], listener: ReplyListener) -> Reply:
        message: ApiMessage | None = None
        settings = dict(self._settings)
        if task.reply_schema:
            reply_format = {"type": "json_schema", "schema": task.reply_schema}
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
            raise _status_error(error) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise RetryableModelError(
                f"The model could not be reached, or the connection broke ({type(error).__name__}). "
                "Check the network and ANTHROPIC_BASE_URL, and try again."
            ) from None
        except ValueError:
            raise RetryableModelError("The model's reply was not well formed. Try again.") from None
        finally:
            if message:
                listener.count_usage(_usage(message))
        return _reply(message)

    async def close(self) -> None:
        await self._client.close()


def _tool_param(tool: ToolSchema) -> ToolParam:
    param = ToolParam(name=tool.name, description=tool.description, input_schema=tool.parameters)
    if _can_be_strict(tool.parameters):
        param["strict"] = True
    return param


def _can_be_strict(schema: Any) -> bool:
    """A strict schema has no value or object of free form."""
    if schema.get("type") == "object":
        return "properties" in schema and all(map(_can_be_strict, schema["properties"].values()))
    return _can_be_strict(schema["items"]) if "items" in schema else "type" in schema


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


def _reply(message: ApiMessage | None) -> Reply:
    if message is None or message.stop_reason is None:
        raise RetryableModelError("The model's reply was cut short. Try again.")
    if message.stop_reason == "schema_enforcement_failed":
        raise RetryableModelError("The model could not fit a tool call to its schema. Try again.")
    if message.stop_reason == "refusal":
        raise ModelUnavailable("The model refused this request. Reword it, or use the local engine.")
    calls = [ToolCall(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
    text = "".join(block.text for block in message.content if block.type == "text")
    return Reply(_STOP_REASONS.get(message.stop_reason, StopReason.PAUSED), text, calls, message.to_param())


def _status_error(error: anthropic.APIStatusError) -> ModelUnavailable:
    status = error.status_code
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    detail = detail if isinstance(detail, dict) else {}
    kind = clipped(str(detail.get("type", "no detail")), _REASON_CHARS)
    if status == httpx2.codes.OK:
        return RetryableModelError(f"The model failed in the middle of its reply ({kind}). Try again.")
    if status in _RETRYABLE_STATUSES or status >= httpx2.codes.INTERNAL_SERVER_ERROR:
        asked = error.response.headers.get("retry-after", "")
        retry_after = float(asked) if asked.replace(".", "", 1).isdecimal() else 0
        return RetryableModelError(f"The model is busy or down (HTTP {status}, {kind}). Try again later.", retry_after)
    if status in (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN):
        return ModelUnavailable(f"The model's API refused the key (HTTP {status}). Check ANTHROPIC_API_KEY.")
    reason = clipped(str(detail.get("message", kind)), _REASON_CHARS)
    return ModelUnavailable(
        f"The model's API refused the request (HTTP {status}: {reason}). Check EVERWAS_MODEL and EVERWAS_THINKING."
    )


def _usage(message: ApiMessage) -> Usage:
    usage = message.usage
    cached = usage.cache_read_input_tokens or 0
    return Usage(
        model_calls=1,
        input_tokens=usage.input_tokens + (usage.cache_creation_input_tokens or 0) + cached,
        cached_input_tokens=cached,
        output_tokens=usage.output_tokens,
    )

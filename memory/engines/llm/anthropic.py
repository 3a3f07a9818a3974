"""One streamed call of the Messages API, with every way in which it fails told apart."""

from collections.abc import Callable, Sequence
from typing import Any

import anthropic
import httpx2
from anthropic.lib.streaming import ParsedMessageStreamEvent
from anthropic.types import Message, MessageParam, ToolParam

from memory.common.errors import ModelUnavailable
from memory.loops.engine import PassingFailure
from memory.loops.findings import clipped
from memory.options import Options
from store.jobs import Usage

_PASSING_STATUSES = (408, 409, 429)
_SILENCE_SECONDS = 90
_CONNECT_SECONDS = 10
_REASON_CHARS = 300


class Model:
    def __init__(self, options: Options) -> None:
        loops, credentials = options.loops, options.credentials
        if not credentials.anthropic_api_key:
            # Given no key, the SDK would go looking for credentials on disk.
            raise ModelUnavailable("The claude engine has no key. Set ANTHROPIC_API_KEY, or use the local engine.")
        self._client = anthropic.AsyncAnthropic(
            api_key=credentials.anthropic_api_key,
            base_url=credentials.anthropic_base_url,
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

    async def reply(
        self,
        system: str,
        tools: Sequence[ToolParam],
        messages: Sequence[MessageParam],
        listener: Callable[["ParsedMessageStreamEvent[None]"], None],
        count: Callable[[Usage], None],
    ) -> Message:
        """A whole reply. `count` is told the cost of any reply that began, whole or not."""
        message: Message | None = None
        try:
            # One cache point serves every run of the task, and the other moves along with this conversation.
            async with self._client.messages.stream(
                system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
                cache_control={"type": "ephemeral"},
                tools=tools or anthropic.omit,
                messages=messages,
                **self._settings,
            ) as stream:
                async for event in stream:
                    if event.type == "message_start":
                        message = stream.current_message_snapshot
                    listener(event)
        except anthropic.APIStatusError as error:
            raise _refusal(error) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise PassingFailure(
                f"The model could not be reached, or the connection broke ({type(error).__name__}). "
                "Check the network and ANTHROPIC_BASE_URL, and try again."
            ) from None
        except ValueError:
            raise PassingFailure("The model's reply was not well formed. Try again.") from None
        finally:
            if message:
                count(_usage(message))
        return _whole(message)

    async def close(self) -> None:
        await self._client.close()


def _whole(message: Message | None) -> Message:
    if message is None or message.stop_reason is None:
        raise PassingFailure("The model's reply was cut short. Try again.")
    if message.stop_reason == "schema_enforcement_failed":
        raise PassingFailure("The model could not fit a tool call to its schema. Try again.")
    if message.stop_reason == "refusal":
        raise ModelUnavailable("The model refused this request. Reword it, or use the local engine.")
    return message


def _refusal(error: anthropic.APIStatusError) -> ModelUnavailable:
    status = error.status_code
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    detail = detail if isinstance(detail, dict) else {}
    kind = clipped(str(detail.get("type", "no detail")), _REASON_CHARS)
    if status == httpx2.codes.OK:
        return PassingFailure(f"The model failed in the middle of its reply ({kind}). Try again.")
    if status in _PASSING_STATUSES or status >= httpx2.codes.INTERNAL_SERVER_ERROR:
        asked = error.response.headers.get("retry-after", "")
        retry_after = float(asked) if asked.replace(".", "", 1).isdecimal() else 0
        return PassingFailure(f"The model is busy or down (HTTP {status}, {kind}). Try again later.", retry_after)
    if status in (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN):
        return ModelUnavailable(f"The model's API refused the key (HTTP {status}). Check ANTHROPIC_API_KEY.")
    reason = clipped(str(detail.get("message", kind)), _REASON_CHARS)
    return ModelUnavailable(
        f"The model's API refused the request (HTTP {status}: {reason}). Check EVERWAS_MODEL and EVERWAS_THINKING."
    )


def _usage(message: Message) -> Usage:
    usage = message.usage
    cached = usage.cache_read_input_tokens or 0
    return Usage(
        model_calls=1,
        input_tokens=usage.input_tokens + (usage.cache_creation_input_tokens or 0) + cached,
        cached_input_tokens=cached,
        output_tokens=usage.output_tokens,
    )

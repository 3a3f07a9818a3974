"""The `ChatModel` for any OpenAI-compatible Chat Completions API. No other module imports that SDK."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import httpx2
import openai

from memory.engines.llm.api_errors import ApiErrors, PromptTooLong, RequestRefused, malformed_reply
from memory.engines.llm.chat_model import AssistantMessage, Message, Reply, ReplyListener, Task
from memory.engines.llm.completion_stream import CompletionStream
from memory.engines.llm.prompt_cut import OLLAMA_FINGERPRINT, require_whole_prompt
from memory.engines.llm.schema_fallback import SchemaFallback
from memory.loops.tools.schemas import ToolSchema
from memory.options import Credentials, LoopOptions

_CONNECT_SECONDS = 10
_LIMIT_TOO_LARGE = re.compile(r"max_(completion_)?tokens.{0,200} too large")
_LIMIT_RENAMED = re.compile(r"use .?max_completion_tokens", re.I)
_TOOLS_FORBID_REASONING = re.compile(r"reasoning_effort to .?none")


class OpenAiModel:
    def __init__(self, name: str, loops: LoopOptions, credentials: Credentials) -> None:
        assert credentials.base_url, "Given no URL, the SDK would take OPENAI_BASE_URL."
        url = httpx2.URL(credentials.base_url)
        self._client = openai.AsyncOpenAI(
            # Never sent. Given no key, the SDK would take OPENAI_API_KEY.
            api_key="unused",
            base_url=url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions"), query=None),
            default_query=dict(url.params),
            # Nothing is sent while a model loads, reads or reasons, which takes minutes on a CPU. Budgets end the wait.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            # The SDK would wait out any Retry-After, and would not repeat a call that failed in mid-stream.
            max_retries=0,
            # The SDK's own client starts a task when it is collected, as it is if its loading was cancelled.
            http_client=openai.DefaultAsyncHttpxClient(),
        )
        self._headers = _own_headers(self._client, credentials.api_key)
        self._errors = ApiErrors(credentials.key_variable, "EVERWAS_MODEL_URL", credentials.api_key)
        self._schemas = SchemaFallback()
        # Ollama ignores the limit's newer name, and those who insist on that name say so.
        self._settings: dict[str, Any] = {
            "model": name,
            "max_tokens": loops.model_reply_tokens,
            "stream_options": {"include_usage": True},
        }
        if loops.thinking == "off":
            self._settings["reasoning_effort"] = "none"
        elif loops.effort != "default":
            self._settings["reasoning_effort"] = loops.effort
        self._settings_with_tools: dict[str, Any] = {}

    async def reply(self, task: Task, messages: Sequence[Message], listener: ReplyListener) -> Reply:
        # Beside tools, a schema is refused by some servers, and on others it leaves no way to call one.
        schema = None if task.tools else task.reply_schema
        return await self._schemas.call(schema, partial(self._negotiate, task, messages, listener))

    async def close(self) -> None:
        await self._client.close()

    async def _negotiate(
        self, task: Task, messages: Sequence[Message], listener: ReplyListener, schema: dict[str, Any] | None
    ) -> Reply:
        """Sends the request again for as long as a refusal shows how to change it."""
        prompt, limits_reply = _prompt(task, messages, schema), True
        request = self._request(prompt, limits_reply)
        while True:
            try:
                return await self._stream(request, task, messages, listener)
            except (RequestRefused, PromptTooLong) as refusal:
                if isinstance(refusal, PromptTooLong) or _LIMIT_TOO_LARGE.search(refusal.message):
                    # vLLM wants room for the whole limit. With none it takes the room that is left, which is less.
                    limits_reply = False
                else:
                    self._learn_from(refusal.message)
                refused, request = request, self._request(prompt, limits_reply)
                if request == refused:
                    raise

    def _request(self, prompt: dict[str, Any], limits_reply: bool) -> dict[str, Any]:
        settings = self._settings | (self._settings_with_tools if "tools" in prompt else {})
        left_out = () if limits_reply else ("max_tokens", "max_completion_tokens")
        return prompt | {name: value for name, value in settings.items() if name not in left_out}

    def _learn_from(self, refusal: str) -> None:
        if _LIMIT_RENAMED.search(refusal) and "max_tokens" in self._settings:
            self._settings["max_completion_tokens"] = self._settings.pop("max_tokens")
        elif "stream_options" in refusal:
            self._settings.pop("stream_options", None)
        elif _TOOLS_FORBID_REASONING.search(refusal):
            self._settings_with_tools = {"reasoning_effort": "none"}

    async def _stream(
        self, request: dict[str, Any], task: Task, messages: Sequence[Message], listener: ReplyListener
    ) -> Reply:
        parts = CompletionStream(listener)
        try:
            stream = await self._client.chat.completions.create(**request, stream=True, extra_headers=self._headers)
            async with stream:
                async for chunk in stream:
                    parts.add(chunk.to_dict(warnings=False) if isinstance(chunk, openai.BaseModel) else chunk)
        except openai.APIStatusError as error:
            raise self._errors.of_response(error.response, error.body) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise self._errors.of_connection(error, parts.began) from None
        except openai.APIError as error:
            raise self._errors.of_response(stream.response, error.body) from None
        except ValueError:
            raise malformed_reply() from None
        finally:
            if parts.began:
                listener.count_usage(parts.usage(request))
        if parts.finish_reason is None:
            raise self._errors.of_unfinished_stream(stream.response)
        reply = parts.reply()
        if parts.fingerprint == OLLAMA_FINGERPRINT:
            require_whole_prompt(task, messages, reply.native.prompt_tokens)
        return reply


def _own_headers(client: openai.AsyncOpenAI, key: str | None) -> dict[str, str | openai.Omit]:
    """Replaces the SDK's headers, which it fills from OPENAI_* variables that were set for another host."""
    own: dict[str, str | openai.Omit] = {
        "Accept": "text/event-stream, application/json",
        "Content-Type": "application/json",
        "User-Agent": client.user_agent,
        "Authorization": f"Bearer {key}" if key else openai.omit,
    }
    return {name: openai.omit for name in client.default_headers if name not in own} | own


def _prompt(task: Task, messages: Sequence[Message], schema: dict[str, Any] | None) -> dict[str, Any]:
    turns = [param for message in messages for param in _message_params(message)]
    prompt: dict[str, Any] = {"messages": [{"role": "system", "content": task.system}, *turns]}
    if task.tools:
        prompt["tools"] = [_tool_param(tool) for tool in task.tools]
    if schema:
        # Not `strict`, which would make every field required.
        prompt["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    return prompt


def _tool_param(tool: ToolSchema) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _message_params(message: Message) -> list[dict[str, Any]]:
    if isinstance(message, Reply):
        return [message.native.message]
    if isinstance(message, AssistantMessage):
        return [{"role": "assistant", "content": message.text}]
    params: list[dict[str, Any]] = [
        {"role": "tool", "tool_call_id": result.call_id, "content": "Error: " * result.is_error + result.content}
        for result in message.results
    ]
    if texts := message.texts:
        content = texts[0] if len(texts) == 1 else [{"type": "text", "text": text} for text in texts]
        params.append({"role": "user", "content": content})
    return params

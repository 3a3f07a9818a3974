"""What the tool loop needs of a language model, in terms that no provider owns. Each has an adapter."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol, TypeAlias

from memory.loops.tools.schemas import ToolSchema
from memory.loops.tools.toolbox import ToolCall, ToolResult
from store.jobs import Usage


class StopReason(Enum):
    FINISHED = auto()
    TOOL_CALLS = auto()
    # The provider broke off, and goes on if it is sent the reply so far.
    PAUSED = auto()
    REPLY_TOO_LONG = auto()
    CONTEXT_FULL = auto()


@dataclass(frozen=True, slots=True)
class Task:
    """What stays the same in every call of one conversation."""

    system: str
    tools: Sequence[ToolSchema] = ()
    # A JSON Schema that a reply with no tool call should fit. The system prompt describes it too, and the caller checks
    # the reply, so an adapter leaves it out where its API cannot take it.
    reply_schema: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class UserMessage:
    texts: Sequence[str] = ()
    # One for each call of the reply before it.
    results: Sequence[ToolResult] = ()


@dataclass(frozen=True, slots=True)
class AssistantMessage:
    """An earlier answer, of which only the text is known."""

    text: str


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model call returned."""

    stop_reason: StopReason
    # Exactly as written, without the model's reasoning. The listener has had both.
    text: str
    calls: Sequence[ToolCall]
    # The provider's own form, which only its adapter reads. Providers sign reasoning, and want it back unchanged.
    native: Any


Message: TypeAlias = UserMessage | AssistantMessage | Reply


class ReplyListener(Protocol):
    """Is told of a reply while it streams."""

    def add_text(self, part: str) -> None:
        """Takes the next part of the model's reasoning or of its answer."""

    def end_thought(self) -> None:
        """Marks the text since the last thought as reasoning, and not as the answer."""

    def count_usage(self, usage: Usage) -> None:
        """Takes the cost of a reply that began, whether or not it arrived whole."""


class ChatModel(Protocol):
    async def reply(self, task: Task, messages: Sequence[Message], listener: ReplyListener) -> Reply:
        """Gets one reply. A request is sent again only in another form, when the API has refused the first.

        Raises RetryableModelError if the same call may work later, and ModelUnavailable if it will not.
        """

    async def close(self) -> None: ...

"""The tool loop: call the model, run what it asks for, and go on until it finishes or its budget is spent."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memory.common.errors import RetryableModelError
from memory.engines.llm import prompts
from memory.engines.llm.chat_model import ChatModel, Message, Reply, StopReason, Task, UserMessage
from memory.engines.llm.stream_steps import StepStreamer
from memory.loops.run import Run
from memory.loops.tools.toolbox import Toolbox, ToolResult
from memory.loops.usage import Budget, total_usage
from store.jobs import Usage

_FIRST_PAUSE_SECONDS = 0.5
# A longer wait is for a job's back-off, or for whoever asked, to decide on.
_LONGEST_PAUSE_SECONDS = 15


class BudgetExceeded(Exception):
    """The model had not finished when a limit was reached. The text names the limit."""


class TooLong(BudgetExceeded):
    """The request or its reply did not fit, and a smaller task might."""


@dataclass(frozen=True, slots=True)
class FinalReply:
    text: str
    # The handles that the text cited, unchecked.
    cited: Sequence[str]
    # With those citations still in it.
    verbatim: str


class _Listener(StepStreamer):
    """Also adds up what this loop's calls cost, which its budget is held against."""

    def __init__(self, run: Run, spent: Usage) -> None:
        super().__init__(run.log)
        self._run = run
        self.spent = spent

    def count_usage(self, usage: Usage) -> None:
        self.spent = total_usage(self.spent, usage)
        self._run.count_usage(usage)


class ToolLoop:
    """One conversation with the model. Messages are only ever appended, since providers refuse an altered history."""

    def __init__(
        self,
        model: ChatModel,
        run: Run,
        system: str,
        toolbox: Toolbox,
        budget: Budget,
        reply_schema: dict[str, Any] | None = None,
        spent: Usage | None = None,
    ) -> None:
        """`spent` is what earlier conversations have taken of the same budget."""
        self._model = model
        self._run = run
        self._task = Task(system, toolbox.schemas, reply_schema)
        self._toolbox = toolbox
        self._budget = budget
        self._listener = _Listener(run, spent or Usage())
        self._messages: list[Message] = []

    @property
    def spent(self) -> Usage:
        return self._listener.spent

    async def run(self, opening: Sequence[Message]) -> FinalReply:
        """Goes on until a reply calls no tool. Raises BudgetExceeded, or ModelUnavailable."""
        self._messages += opening
        deadline = asyncio.timeout(self._budget.seconds_left)
        try:
            async with deadline:
                while await self._goes_on_after(reply := await self._call_with_retries()):
                    pass
        except TimeoutError:
            if not deadline.expired():
                raise
            self._listener.end_thought()
            if len(self._messages) == len(opening):
                raise RetryableModelError(
                    f"The model gave no reply in {self._budget.seconds:g} s. Try again.", is_outage=False
                ) from None
            raise BudgetExceeded(f"{self._budget.seconds:g} seconds") from None
        return FinalReply(*self._listener.take_text(), reply.text)

    async def _goes_on_after(self, reply: Reply) -> bool:
        """Runs the tools that the reply asks for. False once the model has finished."""
        stop_reason, calls = reply.stop_reason, reply.calls
        if stop_reason is StopReason.FINISHED or (stop_reason is StopReason.TOOL_CALLS and not calls):
            return False
        self._listener.end_thought()
        if stop_reason is StopReason.CONTEXT_FULL:
            raise TooLong("the model's context window")
        if stop_reason is StopReason.REPLY_TOO_LONG and not calls:
            raise TooLong("the length of one reply")
        if limit := self._budget.limit_reached(self._listener.spent):
            raise BudgetExceeded(limit)
        self._messages.append(reply)
        if not calls:
            return True
        if stop_reason is StopReason.TOOL_CALLS:
            results = await self._toolbox.run_calls(self._run, calls)
        else:
            # The last call's arguments may be only a part of what was meant.
            results = [ToolResult(call.id, prompts.CUT_OFF, is_error=True) for call in calls]
        warning = [prompts.LAST_TURN] if self._budget.allows_one_more_only(self._listener.spent) else []
        self._messages.append(UserMessage(warning, results))
        return True

    async def _call_with_retries(self) -> Reply:
        await self._run.before_model_call()
        failures = 0
        while True:
            try:
                return await self._model.reply(self._task, self._messages, self._listener)
            except RetryableModelError as failure:
                self._listener.end_thought()
                pause = max(failure.retry_after, _FIRST_PAUSE_SECONDS * 2**failures * random.uniform(0.5, 1))
                failures += 1
                if (
                    failures > self._run.memory.options.loops.model_retries
                    or pause > min(self._budget.seconds_left, _LONGEST_PAUSE_SECONDS)
                    or self._budget.limit_reached(self._listener.spent)
                ):
                    raise
                self._run.think("The model call failed, and is made again.")
                await asyncio.sleep(pause)

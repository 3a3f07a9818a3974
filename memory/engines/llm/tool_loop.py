"""The tool loop: call the model, run what it asks for, and go on until it finishes or its budget is spent."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass

from anthropic.types import Message, MessageParam, TextBlockParam, ToolResultBlockParam

from memory.engines.llm import prompts
from memory.engines.llm.anthropic import Model
from memory.engines.llm.stream_steps import Narrator
from memory.loops.engine import PassingFailure
from memory.loops.run import Run
from memory.loops.tools.toolbox import Toolbox, failed
from memory.loops.usage import Budget, added
from store.jobs import Usage

_FIRST_PAUSE_SECONDS = 0.5
# A longer wait is for a job's back-off, or for whoever asked, to decide on.
_LONGEST_PAUSE_SECONDS = 15


class Exhausted(Exception):
    """Its text names the limit that was reached."""


@dataclass(frozen=True, slots=True)
class LastWord:
    text: str
    # The handles that the text cited, unchecked.
    cited: Sequence[str]


class Conversation:
    """Only ever appends to its messages: the API refuses a history that was altered."""

    def __init__(self, model: Model, run: Run, system: str, toolbox: Toolbox, budget: Budget) -> None:
        self._model = model
        self._run = run
        self._system = system
        self._toolbox = toolbox
        self._budget = budget
        self._narrator = Narrator(run.log)
        self._messages: list[MessageParam] = []
        self._spent = Usage()

    async def hold(self, opening: Sequence[MessageParam]) -> LastWord:
        """Raises Exhausted, or ModelUnavailable."""
        self._messages += opening
        deadline = asyncio.timeout(self._budget.seconds_left)
        try:
            async with deadline:
                while await self._take_turn():
                    pass
        except TimeoutError:
            if not deadline.expired():
                raise
            self._narrator.close_thought()
            if len(self._messages) == len(opening):
                raise PassingFailure(f"The model gave no reply in {self._budget.seconds:g} s. Try again.") from None
            raise Exhausted(f"{self._budget.seconds:g} seconds") from None
        return LastWord(*self._narrator.take())

    async def _take_turn(self) -> bool:
        """False once the model has finished."""
        reply = await self._reply()
        calls = [block for block in reply.content if block.type == "tool_use"]
        if reply.stop_reason in ("end_turn", "stop_sequence") or (reply.stop_reason == "tool_use" and not calls):
            return False
        self._narrator.close_thought()
        if reply.stop_reason == "model_context_window_exceeded":
            raise Exhausted("the model's context window")
        if reply.stop_reason == "max_tokens" and not calls:
            raise Exhausted("the length of one reply")
        if limit := self._budget.exhausted(self._spent):
            raise Exhausted(limit)
        self._messages.append(reply.to_param())
        if not calls:
            return True
        content: list[ToolResultBlockParam | TextBlockParam] = []
        if reply.stop_reason == "tool_use":
            content += await self._toolbox.answer(self._run, calls)
        else:
            # The last call's arguments may be only a part of what was meant.
            content += (failed(call, prompts.CUT_OFF) for call in calls)
        if self._budget.allows_one_more_only(self._spent):
            content.append({"type": "text", "text": prompts.LAST_TURN})
        self._messages.append({"role": "user", "content": content})
        return True

    async def _reply(self) -> Message:
        await self._run.before_model_call()
        failures = 0
        while True:
            try:
                return await self._model.reply(
                    self._system, self._toolbox.definitions, self._messages, self._narrator.hear, self._count
                )
            except PassingFailure as failure:
                self._narrator.close_thought()
                pause = max(failure.retry_after, _FIRST_PAUSE_SECONDS * 2**failures * random.uniform(0.5, 1))
                failures += 1
                if (
                    failures > self._run.memory.options.loops.model_retries
                    or pause > min(self._budget.seconds_left, _LONGEST_PAUSE_SECONDS)
                    or self._budget.exhausted(self._spent)
                ):
                    raise
                self._run.think("The model call failed, and is made again.")
                await asyncio.sleep(pause)

    def _count(self, usage: Usage) -> None:
        self._spent = added(self._spent, usage)
        self._run.usage = added(self._run.usage, usage)
        self._run.memory.loops.count(usage)

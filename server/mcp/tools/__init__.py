"""Runs a tool within the caller's role and the limits. Each tool translates to calls of `memory/`, and adds no rule."""

from collections.abc import Awaitable, Callable
from typing import Any

from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import LimitExceeded
from memory.loops.service import Loops
from server.mcp.access import Access
from server.mcp.catalog import Tool
from server.mcp.protocol import Progress
from server.mcp.results import Result
from server.mcp.tools.ask import ask
from server.mcp.tools.call import Call
from server.mcp.tools.correct import correct
from server.mcp.tools.forget import forget
from server.mcp.tools.history import history
from server.mcp.tools.recall import recall
from server.mcp.tools.remember import remember
from server.operations.deadlines import Deadlines
from server.operations.request import check_nesting
from server.options import Settings
from server.stopping import StopTimes
from store.threads import working_for

_HANDLERS: dict[str, Callable[[Call, Any], Awaitable[Result]]] = {
    handler.__name__: handler for handler in (remember, recall, history, ask, correct, forget)
}


class Toolbox:
    def __init__(self, loops: Loops, settings: Settings, deadlines: Deadlines) -> None:
        self._loops = loops
        self._limits = settings.requests
        self._grace = StopTimes.within(settings.serve.shutdown_seconds).cancel_requests
        self._deadlines = deadlines
        options = loops.memory.options.loops
        self._waits = {"ask": options.ask_seconds, "remember": options.ingest_wait_seconds}

    async def run(self, access: Access, tool: Tool, sent: dict[str, Any], progress: Progress) -> Result:
        memory = self._loops.memory
        access.grant.require(tool.role, memory.clock.now())
        working_for.set(access.group_id)
        lists = {name: value for name, value in sent.items() if isinstance(value, list)}
        for name in lists.keys() & tool.arguments.model_fields.keys():
            memory.limits.batch(name, lists[name])

        def read() -> object:
            check_nesting(sent, self._limits.max_json_depth, "arguments")
            return tool.arguments.read(sent)

        arguments = await run_in_thread_if_large(sum(map(len, lists.values())), read)
        seconds = self._limits.request_seconds + self._waits.get(tool.name, 0)
        try:
            async with self._deadlines.within(seconds, self._grace):
                return await _HANDLERS[tool.name](Call(self._loops, access, progress), arguments)
        except TimeoutError:
            fix = "It was stored whole or not at all: check with recall." if tool.writes else "Ask for less."
            if tool.name == "forget":
                fix = "It may be half done: call it again with the same ids to go on."
            raise LimitExceeded(f"The call was stopped after {seconds:g} s, which is the limit. {fix}") from None

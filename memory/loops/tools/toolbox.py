"""Offers a set of tools to a model, and runs the calls that it makes."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from memory.common.errors import BadInput, EverwasError, quoted
from memory.loops.findings import Findings
from memory.loops.run import Run, Tool
from memory.loops.tools.rendering import as_json, render_findings
from memory.loops.tools.schemas import schema_of
from store.records import Entity


class ToolCall(NamedTuple):
    id: str
    name: str
    # As the model sent them, not yet checked.
    arguments: Any


class ToolResult(NamedTuple):
    call_id: str
    content: str
    is_error: bool = False


class Toolbox:
    """The tools of one task. The calls of a turn run together."""

    def __init__(self, tools: Sequence[type[Tool]]) -> None:
        self._tools = {tool.NAME: tool for tool in tools}
        self.schemas = [schema_of(tool) for tool in tools]

    async def run_calls(self, run: Run, calls: Sequence[ToolCall]) -> list[ToolResult]:
        """Gives a result for each call, in their order. A bad call gets an error that the model can act on."""
        for call in calls:
            run.log_call(call.name, call.arguments)
        outcomes = await asyncio.gather(*(self._use(run, call) for call in calls), return_exceptions=True)
        return [await _result(run, call, outcome) for call, outcome in zip(calls, outcomes, strict=True)]

    async def _use(self, run: Run, call: ToolCall) -> Findings:
        if (tool := self._tools.get(call.name)) is None:
            raise BadInput(f"There is no tool {quoted(call.name)}. The tools are {', '.join(self._tools)}.")
        try:
            arguments = msgspec.convert(_without_nulls(call.arguments), tool)
        except msgspec.ValidationError as error:
            raise BadInput(f"The arguments do not fit the tool's schema: {error}.") from None
        return await arguments.use(run)


async def _result(run: Run, call: ToolCall, outcome: Findings | BaseException) -> ToolResult:
    if isinstance(outcome, EverwasError):
        run.log_failure(call.name, outcome)
        return ToolResult(call.id, outcome.message + await _candidates(run, outcome), is_error=True)
    if isinstance(outcome, BaseException):
        raise outcome
    await run.log_result(call.name, outcome)
    return ToolResult(call.id, as_json(render_findings(run, outcome)))


async def _candidates(run: Run, error: EverwasError) -> str:
    """Lists the namesakes of an ambiguous name, since only a handle can tell them apart."""
    items = error.details.get("items", (error.details,))
    uuids = [candidate["uuid"] for item in items for candidate in item.get("candidates", ())]
    if not uuids:
        return ""
    namesakes = Findings(entities=await run.records(Entity, uuids))
    await run.add_evidence(namesakes)
    return f" Use the handle of one of these: {as_json(render_findings(run, namesakes))}"


def _without_nulls(arguments: Any) -> Any:
    """Drops nulls, which models write for "not given". Inside `attributes`, null keeps its own meaning."""
    if isinstance(arguments, list):
        return [_without_nulls(item) for item in arguments]
    if not isinstance(arguments, dict):
        return arguments
    given = ((key, value) for key, value in arguments.items() if value is not None)
    return {key: value if key in ("attributes", "value") else _without_nulls(value) for key, value in given}

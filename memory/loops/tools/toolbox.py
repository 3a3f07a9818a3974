"""Offers tools to the model, and runs the calls that it makes."""

import asyncio
import inspect
from collections.abc import Sequence
from typing import Any

import msgspec
from anthropic.types import ToolParam, ToolResultBlockParam, ToolUseBlock

from memory.common.errors import BadInput, EverwasError, quoted
from memory.loops.findings import Findings
from memory.loops.run import Run, Tool
from memory.loops.tools.rendering import as_json, rendered
from store.records import Entity

# Left to the server's own check, since a strict schema may not have them.
_UNSENT_KEYWORDS = ("title", "maxItems", "default")


class Toolbox:
    """`writes` run before the turn's reads, one by one in the order given here; the reads then run together."""

    def __init__(self, reads: Sequence[type[Tool]], writes: Sequence[type[Tool]] = ()) -> None:
        self._tools = {tool.NAME: tool for tool in (*reads, *writes)}
        self._write_order = {tool.NAME: place for place, tool in enumerate(writes)}
        self.definitions = [_definition(tool) for tool in self._tools.values()]

    async def answer(self, run: Run, calls: Sequence[ToolUseBlock]) -> list[ToolResultBlockParam]:
        """A result for each call, in their order. A bad call gets an error that the model can act on."""
        results: dict[str, ToolResultBlockParam] = {}
        writes = [call for call in calls if call.name in self._write_order]
        writes.sort(key=lambda call: self._write_order[call.name])
        for batch in (*([call] for call in writes), [call for call in calls if call.name not in self._write_order]):
            for call in batch:
                run.log_call(call.name, call.input)
            outcomes = await asyncio.gather(*(self._use(run, call) for call in batch), return_exceptions=True)
            for call, outcome in zip(batch, outcomes, strict=True):
                results[call.id] = await _result(run, call, outcome)
        return [results[call.id] for call in calls]

    async def _use(self, run: Run, call: ToolUseBlock) -> Findings:
        if (tool := self._tools.get(call.name)) is None:
            raise BadInput(f"There is no tool {quoted(call.name)}. The tools are {', '.join(self._tools)}.")
        try:
            arguments = msgspec.convert(_without_nulls(call.input), tool)
        except msgspec.ValidationError as error:
            raise BadInput(f"The arguments do not fit the tool's schema: {error}.") from None
        return await arguments.use(run)


def failed(call: ToolUseBlock, message: str) -> ToolResultBlockParam:
    return {"type": "tool_result", "tool_use_id": call.id, "content": message, "is_error": True}


async def _result(run: Run, call: ToolUseBlock, outcome: Findings | BaseException) -> ToolResultBlockParam:
    if isinstance(outcome, EverwasError):
        run.log_failure(call.name, outcome)
        return failed(call, outcome.message + await _candidates(run, outcome))
    if isinstance(outcome, BaseException):
        raise outcome
    await run.log_result(call.name, outcome)
    return {"type": "tool_result", "tool_use_id": call.id, "content": as_json(rendered(run, outcome))}


async def _candidates(run: Run, error: EverwasError) -> str:
    """An ambiguous name can be mended only by a handle, so the namesakes are shown."""
    items = error.details.get("items", (error.details,))
    uuids = [candidate["uuid"] for item in items for candidate in item.get("candidates", ())]
    if not uuids:
        return ""
    namesakes = Findings(entities=await run.records(Entity, uuids))
    await run.admit(namesakes)
    return f" Use the handle of one of these: {as_json(rendered(run, namesakes))}"


def _without_nulls(arguments: Any) -> Any:
    """Models write null for "not given". Inside `attributes` it keeps its own meaning."""
    if isinstance(arguments, list):
        return [_without_nulls(item) for item in arguments]
    if not isinstance(arguments, dict):
        return arguments
    given = ((key, value) for key, value in arguments.items() if value is not None)
    return {key: value if key in ("attributes", "value") else _without_nulls(value) for key, value in given}


def _definition(tool: type[Tool]) -> ToolParam:
    (schema,), parts = msgspec.json.schema_components((tool,), ref_template="{name}")
    definition = ToolParam(name=tool.NAME, description=inspect.getdoc(tool) or "", input_schema=_inlined(schema, parts))
    if _is_closed(definition["input_schema"]):
        definition["strict"] = True
    return definition


def _inlined(schema: dict[str, Any], parts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """With no references, and with only the descriptions that arguments were given."""
    schema = dict(schema)
    if name := schema.pop("$ref", None):
        schema = {key: value for key, value in parts[name].items() if key != "description"} | schema
    if "enum" in schema:
        schema["type"] = "string"
    if "items" in schema:
        schema["items"] = _inlined(schema["items"], parts)
    if "properties" in schema:
        schema["properties"] = {name: _inlined(part, parts) for name, part in schema["properties"].items()}
    return {key: value for key, value in schema.items() if key not in _UNSENT_KEYWORDS or (key == "default" and value)}


def _is_closed(schema: Any) -> bool:
    """A strict schema has no value or object of free form."""
    if schema.get("type") == "object":
        return "properties" in schema and all(map(_is_closed, schema["properties"].values()))
    return _is_closed(schema["items"]) if "items" in schema else "type" in schema

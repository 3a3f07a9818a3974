"""Describes a tool to a model: its name, its docstring, and a JSON Schema of its arguments."""

import inspect
from typing import Any, NamedTuple

import msgspec

from memory.loops.run import Tool

# Left to the server's own check, since providers refuse them in a strict schema.
_UNSENT_KEYWORDS = ("title", "maxItems", "default")


class ToolSchema(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]


def schema_of(tool: type[Tool]) -> ToolSchema:
    (schema,), parts = msgspec.json.schema_components((tool,), ref_template="{name}")
    return ToolSchema(tool.NAME, inspect.getdoc(tool) or "", _inlined(schema, parts))


def _inlined(schema: dict[str, Any], parts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Replaces each `$ref` by what it refers to. Arguments keep their descriptions, and classes lose theirs."""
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

"""Writes JSON Schemas in the small subset that every host and model provider takes: no $ref, anyOf or null."""

from typing import Any

from pydantic import BaseModel

_UNSENT_KEYWORDS = ("title", "default", "$defs")


def flat_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    schema.pop("description", None)
    return _flattened(schema, schema.get("$defs", {}))


def _flattened(schema: dict[str, Any], definitions: dict[str, dict[str, Any]]) -> dict[str, Any]:
    schema = dict(schema)
    if choices := schema.pop("anyOf", None):
        (only,) = (choice for choice in choices if choice != {"type": "null"})
        schema |= only
    if reference := schema.pop("$ref", None):
        # A class's docstring is for programmers.
        named = definitions[reference.rpartition("/")[2]]
        schema |= {key: value for key, value in named.items() if key != "description"}
    if "items" in schema:
        schema["items"] = _flattened(schema["items"], definitions)
    if "properties" in schema:
        # Models write arguments in the order of the schema, so those that matter most come first.
        names = sorted(schema["properties"], key=lambda name: name not in schema.get("required", ()))
        schema["properties"] = {name: _flattened(schema["properties"][name], definitions) for name in names}
    return {key: value for key, value in schema.items() if key not in _UNSENT_KEYWORDS}

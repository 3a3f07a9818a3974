"""Reads an ontology file: `OntologyInput` as JSON, or Graphista's."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from memory.common.errors import BadInput, quoted
from memory.files.columns import parse_enum
from memory.files.json_text import JsonDocument
from memory.files.rows import BadFile
from memory.files.text import strip_code_fence
from store.ontology import EntityType, Ontology, Property, PropertyKind, RelationType
from store.records import ValueType

_KINDS = {kind.lower(): kind for kind in PropertyKind} | {
    "str": PropertyKind.STRING,
    "integer": PropertyKind.INT,
    "number": PropertyKind.FLOAT,
    "bool": PropertyKind.BOOLEAN,
    "date": PropertyKind.DATETIME,
    "array": PropertyKind.LIST,
    "dict": PropertyKind.OBJECT,
}
_ITEMS: dict[str, type[Struct]] = {"entity_types": EntityType, "relation_types": RelationType, "properties": Property}


class _GraphistaType(Struct):
    properties: dict[str, Any] = {}
    required: list[str] = []
    description: str | None = None


class _GraphistaOntology(Struct):
    node_types: dict[str, _GraphistaType] = {}
    edge_types: dict[str, _GraphistaType] = {}


def read_ontology(file: str, text: str) -> Ontology:
    written = JsonDocument(file, strip_code_fence(text)).read(dict[str, Any])
    try:
        if "node_types" in written or "edge_types" in written:
            return _from_graphista(msgspec.convert(written, _GraphistaOntology))
        return msgspec.convert(_normalize_keys(written, Ontology), Ontology, strict=False)
    except msgspec.ValidationError as error:
        raise BadFile(file, f"{error}. Correct it.") from None
    except BadInput as error:
        raise BadFile(file, error.message) from None


def _normalize_keys(written: Any, kind: type[Struct]) -> Any:
    """Respells keys as the fields of `kind`. An unknown key is refused, or a misspelt rule would be silently lost."""
    if not isinstance(written, dict):
        return written
    known = {field.replace("_", ""): field for field in kind.__struct_fields__}
    fields: dict[str, Any] = {}
    for key, value in written.items():
        if not (field := known.get(re.sub(r"[\W_]", "", key.lower()))):
            raise BadInput(f"The key {quoted(key)} is not known here. Use one of {', '.join(known.values())}.")
        if field in _ITEMS and isinstance(value, list):
            fields[field] = [_normalize_keys(item, _ITEMS[field]) for item in value]
        elif field == "value_type" and value is not None:
            fields[field] = parse_enum(key, value, ValueType)
        elif value is not None:
            fields[field] = _kind(value) if field == "kind" else value
    return fields


def _from_graphista(ontology: _GraphistaOntology) -> Ontology:
    return Ontology(
        entity_types=tuple(
            EntityType(name=name, description=declared.description, properties=_properties(declared))
            for name, declared in ontology.node_types.items()
        ),
        relation_types=tuple(
            RelationType(name=name, description=declared.description, properties=_properties(declared))
            for name, declared in ontology.edge_types.items()
        ),
    )


def _properties(declared: _GraphistaType) -> tuple[Property, ...]:
    written = declared.properties | {name: "str" for name in declared.required if name not in declared.properties}
    return tuple(
        Property(name=name, kind=_graphista_kind(kind), required=name in declared.required)
        for name, kind in written.items()
        # Vectors are not attributes here.
        if name != "embedding"
    )


def _graphista_kind(written: Any) -> PropertyKind:
    """Maps a Graphista type. It saves nested ones as `List[str]` and `{key: str}`, and treats unknown ones as text."""
    if isinstance(written, dict) and "type" in written:
        written = written["type"]
    name = str(written).strip().lower()
    if name.startswith(("[", "list[")):
        return PropertyKind.LIST
    return PropertyKind.OBJECT if name.startswith("{") else _KINDS.get(name, PropertyKind.STRING)


def _kind(written: Any) -> PropertyKind:
    if kind := _KINDS.get(str(written).strip().lower()):
        return kind
    raise BadInput(f"{quoted(written)} is not a kind of property. Use one of {', '.join(PropertyKind)}.")

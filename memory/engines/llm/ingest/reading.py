"""What a model reads in an episode: the form of its reply, and how that is parsed."""

import json
from typing import Any, Literal, TypeAlias, get_args

import msgspec

from memory.common.errors import BadInput
from memory.loops.tools.rendering import as_json
from store.records import ValueType

_DECODER = json.JSONDecoder(strict=False)
_MOST_LOOK_UPS = 5
_MOST_OBJECTS = 20
# The fields that hold no string, and those whose case is fixed.
_LISTS = ("aliases", "details")
_CASE = {"value_type": str.upper, "status": str.lower, "kind": str.lower}
_Flag: TypeAlias = Literal["replaces", "pinned", "another", "uncertain"]


class _Part(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The prompt describes every field. Anthropic's API takes a schema with at most 24 optional ones."""


class Detail(_Part, frozen=True, kw_only=True):
    key: str
    value: str


class ReadEntity(_Part, frozen=True, kw_only=True):
    name: str
    type: str = ""
    ref: str = ""
    status: Literal["renamed", "namesake"] | None = None
    aliases: tuple[str, ...] = ()
    about: str = ""
    external_id: str = ""
    details: tuple[Detail, ...] = ()
    turn: int = 0


class _Dated(_Part, frozen=True, kw_only=True):
    since: str = ""
    until: str = ""
    on: str = ""
    turn: int = 0


class ReadFact(_Dated, frozen=True, kw_only=True):
    quote: str = ""
    subject: str
    relation: str
    object: str
    fact: str = ""
    value_type: ValueType | None = None
    unit: str = ""
    role: str = ""
    details: tuple[Detail, ...] = ()
    flags: tuple[_Flag, ...] = ()
    ref: str = ""


class ReadChange(_Dated, frozen=True, kw_only=True):
    quote: str = ""
    fact: str
    kind: Literal["ended", "never_true", "redated"]
    wording: str = ""


Item: TypeAlias = ReadEntity | ReadFact | ReadChange


class Refusal(msgspec.Struct, frozen=True):
    # An `Item`, or whatever was sent in place of one.
    item: Any
    why: str


class Reading(msgspec.Struct, frozen=True):
    items: list[Item] = []
    malformed: list[Refusal] = []
    look_up: list[str] = []


_SECTIONS: dict[str, type[Item]] = {"entities": ReadEntity, "facts": ReadFact, "changes": ReadChange}


def _schema(kind: type[_Part], *required: str) -> dict[str, Any]:
    fields = {field.name: _field_schema(field.type) for field in msgspec.inspect.type_info(kind).fields}  # type: ignore[attr-defined]
    return object_schema({name: fields[name] for name in (*required, *fields)}, *required)


def _field_schema(kind: msgspec.inspect.Type) -> dict[str, Any]:
    match kind:
        case msgspec.inspect.UnionType(types=(given, _)):
            return _field_schema(given)
        case msgspec.inspect.VarTupleType(item_type=item):
            return {"type": "array", "items": _field_schema(item)}
        case msgspec.inspect.StructType():
            return _schema(Detail, "key", "value")
        case msgspec.inspect.LiteralType(values=values) | msgspec.inspect.EnumType(cls=values):
            return {"type": "string", "enum": list(map(str, values))}
    return {"type": "integer" if isinstance(kind, msgspec.inspect.IntType) else "string"}


def object_schema(properties: dict[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _reply_schema(*required: str) -> dict[str, Any]:
    # A quote comes first, so that a model finds its grounds before it draws its conclusion.
    items = {
        "entities": _schema(ReadEntity, *required, "name", "type"),
        "facts": _schema(ReadFact, *required, "quote", "subject", "relation", "object", "fact"),
        "changes": _schema(ReadChange, *required, "quote", "fact", "kind"),
        "look_up": {"type": "string"},
    }
    return object_schema({name: {"type": "array", "items": item} for name, item in items.items()}, *_SECTIONS)


SCHEMA, SCHEMA_FOR_TURNS = _reply_schema(), _reply_schema("turn")


def parse_reading(text: str) -> Reading:
    """Reads a reply item by item, so that one bad item costs no other. Raises BadInput if it is no reading at all."""
    reading = Reading()
    for key, value in (pair for reply in _replies(text) for pair in reply.items()):
        if key == "look_up":
            reading.look_up.extend([str(query) for query in _listed(value) if query][:_MOST_LOOK_UPS])
        elif key in _SECTIONS:
            for given in _listed(value):
                try:
                    reading.items.append(msgspec.convert(_tidied(given), _SECTIONS[key], strict=False))
                except msgspec.ValidationError as error:
                    reading.malformed.append(Refusal(given, f"It does not have the form of `{key}`: {error}."))
        elif isinstance(value, list):
            reading.malformed.extend(Refusal(given, f"It is under none of {', '.join(_SECTIONS)}.") for given in value)
    return reading


def _replies(text: str) -> list[dict[str, Any]]:
    """A server that cannot enforce a schema leaves the model free to add a code fence, remarks or a second object."""
    found: list[dict[str, Any]] = []
    faults: list[str] = []
    start = text.find("{")
    while start >= 0 and len(found) + len(faults) < _MOST_OBJECTS:
        try:
            reply, end = _DECODER.raw_decode(text, start)
            # Half of a surrogate pair cannot be stored.
            found.append(json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace")))
        except (ValueError, RecursionError) as error:
            faults.append(f"The reply is not valid JSON: {error}.")
            end = start + 1
        start = text.find("{", end)
    replies = [reply for reply in found if reply.keys() & SCHEMA["properties"].keys()]
    if replies or (found == [{}] and not faults):
        return replies
    lacking = f"The reply has none of the keys {', '.join(_SECTIONS)}." if found else "The reply is not a JSON object."
    raise BadInput(faults[0] if faults else lacking)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _tidied(item: Any) -> Any:
    """Accepts what models write for the form that was asked: null for "not given", 5 for "5", an object for a list."""
    if not isinstance(item, dict):
        return item
    given = {key: value for key, value in item.items() if value not in (None, "")}
    if isinstance(details := given.get("details"), dict):
        given["details"] = [{"key": key, "value": value} for key, value in details.items()]
    tidy: dict[str, Any] = {}
    for key, value in given.items():
        if key == "flags":
            tidy[key] = [flag for flag in get_args(_Flag) if flag in str(value).lower()]
        elif key in _LISTS:
            tidy[key] = list(map(_tidied, _listed(value)))
        elif key == "value" or isinstance(value, int | float):
            tidy[key] = value if isinstance(value, str) else as_json(value)
        else:
            tidy[key] = _CASE.get(key, str)(value).strip() if isinstance(value, str) else value
    return tidy

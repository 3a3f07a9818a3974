"""Turns JSON objects and table rows into triples. Columns are the fields of `TripleInput`, in any spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec

from memory.common.attributes import is_number
from memory.common.errors import BadInput, EverwasError, quoted
from memory.common.triple import Triple
from memory.files.dates import AmbiguousDate, DateParser
from memory.files.export_format import FORMAT
from memory.files.rows import BadFile, ParsedFiles, Problem, Row

# A line number, with the record on that line or what is wrong with it.
Records: TypeAlias = Iterable[tuple[int, Any]]

REQUIRED = ("subject", "relation", "object")
_NAMES = (*REQUIRED, "subject_type", "object_type", "subject_id", "object_id", "uuid", "sentence")
DATES = ("valid_at", "invalid_at")
# The field of a Triple that each column fills, by its name without case or separators.
_FIELDS = {field.replace("_", ""): field for field in (*_NAMES[:-1], *DATES, "confidence", "episode_uuids")} | {
    "fact": "sentence",
    "attributes": "attributes",
    "properties": "attributes",
    "factembedding": "embedding",
}
_OPTIONAL_TEXT = frozenset(_NAMES) - set(REQUIRED)
_NO_VALUE = frozenset({"", "-", "–", "—", "null", "none", "nan", "nat", "n/a", "na", "\\n"})


@lru_cache(maxsize=4096)
def field_of(column: str) -> str | None:
    """Returns the field that a column fills, such as `valid_at` for "Valid At", or None if it is an attribute."""
    return _FIELDS.get(re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", column).lower()))


def is_missing(value: Any) -> bool:
    """Whether the value is a placeholder such as "n/a". Do not use it on text fields, where "None" may be a name."""
    return value is None or (type(value) is str and len(value) < 8 and value.strip().lower() in _NO_VALUE)


def as_name(field: str, value: Any) -> str:
    """Returns text or a number as a name."""
    if isinstance(value, str):
        return value
    if is_number(value):
        return str(int(value) if value == int(value) and abs(value) < 2**53 else value)
    raise BadInput(f"{field} is {quoted(msgspec.json.encode(value).decode())}. Give text or a number.")


def add_triples(contents: ParsedFiles, file: str, records: Callable[[], Records], day_first: bool | None) -> None:
    def all_dates() -> Iterator[Any]:
        for _, record in records():
            if isinstance(record, dict):
                yield from (value for column, value in record.items() if field_of(column) in DATES)

    dates = DateParser(all_dates, day_first)
    for line, record in records():
        try:
            contents.triples.append(_parse_row(file, line, record, dates))
        except AmbiguousDate as error:
            raise BadFile(file, error.message, line) from None
        except EverwasError as error:
            if isinstance(record, dict) and record.get("format") == FORMAT:
                cause = "It is an export that was reformatted, so it cannot be checked. Import it as it was written."
                raise BadFile(file, cause, line) from None
            contents.problems.append(Problem(file, line, error.with_traceback(None)))


def _parse_row(file: str, line: int, record: Any, dates: DateParser) -> Row[Triple]:
    if isinstance(record, EverwasError):
        raise record
    if not isinstance(record, dict):
        raise BadInput('It is not an object. Write one such as {"subject": "…", "relation": "…", "object": "…"}.')
    fields: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    for column, value in record.items():
        field = field_of(column)
        if field in REQUIRED and type(value) is str and field not in fields:
            fields[field] = value
        elif value is None:
            continue
        elif field is None:
            extra["source" if column.strip().lower() == "source" else column] = value
        elif field in fields:
            raise BadInput(f"{quoted(column)} repeats another key of this row. Keep one.")
        elif field in REQUIRED:
            fields[field] = as_name(column, value)
        elif field in _OPTIONAL_TEXT:
            if (text := as_name(column, value)).strip():
                fields[field] = text
        elif not is_missing(value):
            fields[field] = _parse_field(field, value, dates)
    if extra:
        fields["attributes"] = extra | fields.get("attributes", {})
    embedding = fields.pop("embedding", None)
    try:
        return Row(file, line, Triple(**fields), embedding)
    except TypeError:
        missing = " and no ".join(field for field in REQUIRED if field not in fields)
        raise BadInput(f"It has no {missing}. Every row needs a subject, a relation and an object.") from None


def _parse_field(field: str, value: Any, dates: DateParser) -> Any:
    match field:
        case "valid_at":
            return dates.start(value)
        case "invalid_at":
            return dates.end(value)
        case "confidence":
            return _parse_confidence(value)
        case "attributes":
            return _parse_json_cell("attributes", value, dict[str, Any], 'an object such as {"key": "value"}')
        case "episode_uuids":
            return _parse_json_cell("episodeUuids", value, list[str], 'a list such as ["…", "…"]')
    return _parse_json_cell("factEmbedding", value, list[float], "a list of numbers")


def _parse_confidence(value: Any) -> Any:
    if is_number(value):
        return value
    if isinstance(value, str):
        # It is at most 1, so a comma can only be a decimal mark.
        text = unicodedata.normalize("NFKC", value).strip().replace(",", ".")
        try:
            return float(f"{text[:-1].rstrip()}e-2" if text.endswith("%") else text)
        except ValueError:
            pass
    raise BadInput(f"confidence is {quoted(value)}. Give a number from 0 to 1.")


def _parse_json_cell(column: str, value: Any, kind: Any, wanted: str) -> Any:
    """Converts the value to `kind`. Text is decoded as JSON, which is how a table's cell holds a list or an object."""
    try:
        return msgspec.json.decode(value, type=kind) if isinstance(value, str) else msgspec.convert(value, kind)
    except (msgspec.DecodeError, RecursionError):
        raise BadInput(f"{column} is {quoted(value)}. Give {wanted}.") from None

"""Parses JSON Lines and JSON documents, keeping the line on which each part starts for error messages."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec

from memory.common.errors import BadInput, EverwasError, quoted
from memory.files.rows import BadFile

T = TypeVar("T")
_decode = msgspec.json.Decoder().decode
_BYTE = re.compile(r" \(byte (\d+)\)")
_STRING_OR_NAN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|\bNaN\b')
_TOO_DEEP = "It nests too deeply to be read. Flatten it."


def nan_as_null(text: str) -> str:
    """Replaces NaN, which JSON does not have but Python's json module writes for a data frame's empty cells."""
    if "NaN" not in text:
        return text
    return _STRING_OR_NAN.sub(lambda found: "null" if found[0] == "NaN" else found[0], text)


def parse_or_error(part: str | msgspec.Raw) -> Any | EverwasError:
    try:
        return _decode(part)
    except msgspec.DecodeError as error:
        return BadInput(_invalid_json_message(error, part.encode() if isinstance(part, str) else bytes(part)))
    except RecursionError:
        return BadInput(_TOO_DEEP)


def _invalid_json_message(error: msgspec.DecodeError, data: bytes) -> str:
    cause = _BYTE.sub("", str(error)).removeprefix("JSON is malformed: ")
    if (byte := _BYTE.search(str(error))) and (rest := data[int(byte[1]) :][:20].decode(errors="ignore").split()):
        cause += f" at {quoted(rest[0])}"
    return f"It is not valid JSON: {cause}. Mend it."


def json_lines(text: str) -> Iterator[tuple[int, Any]]:
    # `splitlines` would also break at characters that a JSON string may hold.
    for number, line in enumerate(text.split("\n"), 1):
        # Files that were joined end to end leave their byte-order marks inside.
        if line := line.strip().removeprefix("\ufeff"):
            yield number, parse_or_error(line)


class JsonDocument:
    """A file that is one JSON value."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self._data = text.encode()

    def read(self, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self._data, type=kind)
        except msgspec.ValidationError as error:
            raise BadFile(self.file, f"{error}. Correct it.") from None
        except msgspec.DecodeError as error:
            byte = _BYTE.search(str(error))
            line = self._data.count(b"\n", 0, int(byte[1]) if byte else len(self._data.rstrip())) + 1
            raise BadFile(self.file, _invalid_json_message(error, self._data), line) from None
        except RecursionError:
            raise BadFile(self.file, _TOO_DEEP) from None

    def with_line_numbers(self, parts: Iterable[msgspec.Raw]) -> Iterator[tuple[int, Any]]:
        """Yields each part's line number, and its value or error. The parts must be in the document's order."""
        line, counted_to, end = 1, 0, 0
        for part in parts:
            # A repeated key can put a part before the last one, where it is not looked for.
            start = max(self._data.find(part, end), counted_to)
            line += self._data.count(b"\n", counted_to, start)
            counted_to, end = start, start + len(part)
            yield line, parse_or_error(part)

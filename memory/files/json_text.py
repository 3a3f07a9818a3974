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
_STRING_OR_NAN = re.compile(r'"(?>[^"\\\n]++|\\.)*+"?|\bNaN\b')
# Other escapes and whole pairs match too, so that the search stays in step with the backslashes.
_ESCAPE = re.compile(rb"\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(?P<half>ud[89a-f][0-9a-f]{2})|.)", re.IGNORECASE)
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
        return BadInput(_fault(error, part.encode() if isinstance(part, str) else bytes(part))[1])
    except RecursionError:
        return BadInput(_TOO_DEEP)


def _fault(error: msgspec.DecodeError, data: bytes) -> tuple[int, str]:
    """Gives the offset of the first fault, and its message."""
    byte = _BYTE.search(str(error))
    offset = int(byte[1]) if byte else len(data.rstrip())
    # The decoder gives half a character several causes, among them that the input is cut short.
    half = next((found for found in _ESCAPE.finditer(data) if found["half"]), None)
    if half and half.start() <= offset:
        return half.start(), (
            f"A string holds {half[0].decode()}, which is half of a character such as an emoji. "
            "Remove it, or add its other half."
        )
    cause = _BYTE.sub("", str(error)).removeprefix("JSON is malformed: ")
    if rest := data[offset:][:20].decode(errors="ignore").split():
        cause += f" at {quoted(rest[0])}"
    return offset, f"It is not valid JSON: {cause}. Mend it."


def opening(part: msgspec.Raw | None) -> bytes:
    """Gives the first character, which tells a value's type without parsing it."""
    return b"" if part is None else bytes(memoryview(part)[:1])


def is_array(part: msgspec.Raw | None) -> bool:
    return opening(part) == b"["


def members(part: msgspec.Raw | None) -> dict[str, msgspec.Raw]:
    """Gives an object's members unparsed. Any other value has none."""
    try:
        return msgspec.json.decode(part or b"", type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        return {}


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
            offset, message = _fault(error, self._data)
            raise BadFile(self.file, message, self._data.count(b"\n", 0, offset) + 1) from None
        except RecursionError:
            raise BadFile(self.file, _TOO_DEEP) from None

    def items(self, array: msgspec.Raw) -> Iterator[tuple[int, Any]]:
        """Yields the line number, and the value or error, of each item of one of the document's arrays."""
        return self.with_line_numbers(msgspec.json.decode(array, type=list[msgspec.Raw]), self._data.find(array))

    def with_line_numbers(self, parts: Iterable[msgspec.Raw], after: int = 0) -> Iterator[tuple[int, Any]]:
        """Yields each part's line number, and its value or error. The parts must be in the document's order."""
        line, counted_to, end = 1, 0, after
        for part in parts:
            # A repeated key can put a part before the last one, where it is not looked for.
            start = max(self._data.find(part, end), counted_to)
            line += self._data.count(b"\n", counted_to, start)
            counted_to, end = start, start + len(part)
            yield line, parse_or_error(part)

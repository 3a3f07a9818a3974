"""Finds where long JSON can be cut, and has msgspec decode each piece."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec

from store.pieces.containers import joined

T = TypeVar("T")
_Match = Callable[[bytes, int, int], re.Match[bytes] | None]
# Whatever it holds, this much is decoded within a few milliseconds.
WHOLE_BYTES = 2**18
_PIECE_BYTES = 2**13
_ROWS_PIECE_BYTES = 2**16
# Compact JSON has no line breaks.
ROW_SEPARATOR = "\n,"
_LEVELS_A_PIECE = 6

# Before 3.11.5, Python repeats a group possessively in the wrong way unless the group is atomic.
_STRING = rb'"(?>[^"\\]++|\\.)*+"'


def _balanced(levels: int, barred: bytes = b"") -> bytes:
    nested = rb"|[\[{]%b[\]}]" % _balanced(levels - 1) if levels else b""
    return rb'(?>[^"\[\]{}%b]++|%b%b)*+' % (barred, _STRING, nested)


_ITEM = _balanced(_LEVELS_A_PIECE, barred=b",")
# Whole items of a list or an object, each with the comma or the bracket after it.
_ITEMS = re.compile(rb"(?>%b,)*+(?>%b[\]}]|)" % (_ITEM, _ITEM))
# It never ends inside an escape, or between the halves of a surrogate pair.
_CHARACTERS = re.compile(rb'(?>[^"\\]++|\\u[dD][89abAB].{8}|\\u(?![dD][89abAB]).{4}|\\[^u])*+')
_SCALAR = re.compile(rb"[^,\]} \t\r\n]*+")
_BLANKS = re.compile(rb"[ \t\r\n]*+")
_PLACE = re.compile(r"(?<=\(byte )\d++")


def decode(text: bytes, kind: type[T]) -> T:
    """Does what `msgspec.json.decode` does."""
    if len(text) <= WHOLE_BYTES:
        return msgspec.json.decode(text, type=kind)
    value, end = _value(text, 0)
    if end < len(text):
        raise _malformed(text, end, "trailing characters")
    return msgspec.convert(value, kind)


def decode_rows(rows: bytes, kind: type[T]) -> list[T]:
    """Decodes documents that are joined by `ROW_SEPARATOR`."""
    found: list[T] = []
    start = 0
    while start < len(rows):
        end = rows.find(b"\n", start + _ROWS_PIECE_BYTES)
        end = len(rows) if end < 0 else end
        if end - start > WHOLE_BYTES and (before_long_row := rows.rfind(b"\n", start, start + _ROWS_PIECE_BYTES)) > 0:
            end = before_long_row
        if end - start > WHOLE_BYTES:
            found.append(msgspec.convert(_value(rows, start)[0], kind))
        else:
            found += _list_decoder(kind)(b"[%b]" % rows[start:end])  # type: ignore[arg-type]
        start = end + len(ROW_SEPARATOR)
    return found


@cache
def _list_decoder(kind: type[Any]) -> Callable[[bytes], list[Any]]:
    return msgspec.json.Decoder(list[kind]).decode  # type: ignore[valid-type]


def _value(text: bytes, start: int) -> tuple[Any, int]:
    """Gives the value that starts there, and the place after it and any blanks."""
    start = _past(_BLANKS.match, text, start)
    if text.startswith((b"[", b"{"), start):
        value, end = _container(text, start)
    elif text.startswith(b'"', start):
        value, end = _string(text, start)
    elif (end := _past(_SCALAR.match, text, start)) > start:
        value = _piece(text[start:end], start)
    else:
        raise _malformed(text, start, "invalid character")
    return value, _past(_BLANKS.match, text, end)


def _container(text: bytes, start: int) -> tuple[Any, int]:
    opening, closing = (b"[", b"]") if text.startswith(b"[", start) else (b"{", b"}")
    at = _past(_BLANKS.match, text, start + 1)
    whole: Any = [] if opening == b"[" else {}
    if text.startswith(closing, at):
        return whole, at + 1
    while True:
        if (end := _within_piece(_ITEMS.match, text, at) - 1) >= at:
            part = _piece(opening + text[at:end] + closing, at - 1)
        elif opening == b"[":
            item, end = _value(text, at)
            part = [item]
        else:
            part, end = _member(text, at)
        if not part:
            raise _malformed(text, end, "invalid character")
        if end - start > _PIECE_BYTES:
            whole = joined(whole, part)
        elif opening == b"[":
            whole += part
        else:
            whole |= part
        if text.startswith(closing, end):
            return whole, end + 1
        if not text.startswith(b",", end):
            raise _malformed(text, end, f"expected ',' or '{closing.decode()}'")
        at = end + 1


def _member(text: bytes, start: int) -> tuple[dict[str, Any], int]:
    start = _past(_BLANKS.match, text, start)
    if not text.startswith(b'"', start):
        raise _malformed(text, start, "object keys must be strings")
    key, end = _value(text, start)
    if not text.startswith(b":", end):
        raise _malformed(text, end, "expected ':'")
    value, end = _value(text, end + 1)
    return {key: value}, end


def _string(text: bytes, start: int) -> tuple[str, int]:
    parts, at = [], start + 1
    while not text.startswith(b'"', at):
        end = _within_piece(_CHARACTERS.match, text, at)
        # A character's further bytes in UTF-8 stay with its first.
        while at < end < len(text) and text[end] & 0xC0 == 0x80:
            end -= 1
        if end == at:
            raise _malformed(text, at, "invalid character in a string")
        parts.append(_piece(b'"%b"' % text[at:end], at - 1))
        at = end
    return "".join(parts), at + 1


def _within_piece(match: _Match, text: bytes, start: int) -> int:
    found = match(text, start, start + _PIECE_BYTES)
    return found.end() if found else start


def _past(match: _Match, text: bytes, start: int) -> int:
    while (end := _within_piece(match, text, start)) - start == _PIECE_BYTES:
        start = end
    return end


def _piece(piece: bytes, offset: int) -> Any:
    try:
        return msgspec.json.decode(piece)
    except msgspec.ValidationError:
        # The only such error is this one, and its path would be that within the piece.
        raise msgspec.ValidationError(f"Number out of range (after byte {offset})") from None
    except msgspec.DecodeError as error:
        raise msgspec.DecodeError(_PLACE.sub(lambda place: str(int(place[0]) + offset), str(error))) from None


def _malformed(text: bytes, place: int, cause: str) -> msgspec.DecodeError:
    is_cut_off = place >= len(text)
    return msgspec.DecodeError(
        "Input data was truncated" if is_cut_off else f"JSON is malformed: {cause} (byte {place})"
    )

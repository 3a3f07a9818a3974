"""Has msgspec encode a large value a piece at a time. The bytes are those that it would give for the whole."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

_ENCODER = msgspec.json.Encoder()
_encode = _ENCODER.encode
# The first spares most values the making of a large buffer. Filling the last takes a millisecond or two.
_BUFFER_BYTES = (2**14, 2**19)
_PIECE_BYTES = 2**16
# Holds the place of a record's attributes. Encoded JSON has this byte nowhere else.
_GAP = b"\0"


def encoded_if_small(value: Any) -> bytes | None:
    """Gives up as soon as it proves large."""
    for size in _BUFFER_BYTES:
        buffer = bytearray(size)
        # A buffer cannot grow while there is a view of it.
        with memoryview(buffer), suppress(BufferError):
            _ENCODER.encode_into(value, buffer)
            return bytes(buffer)
    return None


def encode(value: Any) -> bytes:
    # Other threads do run while bytes are joined.
    return b"".join(_pieces(value))


def encode_record(record: msgspec.Struct) -> bytes:
    """Attributes, its own and its claims', are the part of a record that may be of any size."""
    large: list[Any] = []
    encoded = _encode(_without_large(record, large))
    if not large:
        return encoded
    # Every second part is the number of the attributes that go there.
    parts = enumerate(encoded.split(_GAP))
    return b"".join(encode(large[int(part)]) if place % 2 else part for place, part in parts)


def _without_large(holder: Any, large: list[Any]) -> Any:
    if (attributes := getattr(holder, "attributes", None)) and encoded_if_small(attributes) is None:
        holder = replace(holder, attributes=msgspec.Raw(b"%b%d%b" % (_GAP, len(large), _GAP)))
        large.append(attributes)
    if (claims := getattr(holder, "claims", None)) and any(claim.attributes for claim in claims):
        holder = replace(holder, claims=tuple(_without_large(claim, large) for claim in claims))
    return holder


def _pieces(value: Any) -> Iterator[bytes]:
    if small := encoded_if_small(value):
        yield small
    elif isinstance(value, str):
        yield b'"'
        for start in range(0, len(value), _PIECE_BYTES):
            yield _encode(value[start : start + _PIECE_BYTES])[1:-1]
        yield b'"'
    elif isinstance(value, dict):
        yield from (b"{", *_items(iter(value.items()), is_object=True), b"}")
    elif isinstance(value, list | tuple):
        yield from (b"[", *_items(iter(value), is_object=False), b"]")
    else:
        yield _encode(value)


def _items(items: Iterator[Any], is_object: bool) -> Iterator[bytes]:
    """Takes as many items at a time as filled a piece last time, and halves a run that proves large."""
    count, comma = 1, b""
    waiting: list[list[Any]] = []
    while run := waiting.pop() if waiting else list(islice(items, count)):
        if small := encoded_if_small(dict(run) if is_object else run):
            count = 1 + len(run) * _PIECE_BYTES // len(small)
            yield from (comma, small[1:-1])
        elif half := len(run) // 2:
            waiting += run[half:], run[:half]
            continue
        elif is_object:
            yield from (comma, _encode(run[0][0]), b":", *_pieces(run[0][1]))
        else:
            yield from (comma, *_pieces(run[0]))
        comma = b","

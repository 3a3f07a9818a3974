"""Has msgspec encode a large value a piece at a time. The bytes are those that it would give for the whole."""

import gc
from collections.abc import Iterator
from itertools import islice
from operator import length_hint
from typing import Any

import msgspec
from msgspec.structs import replace

from store.pieces.containers import LongDict, LongList

_encode = msgspec.json.Encoder().encode
_PIECE_VALUES = 2**14
_PIECE_CHARS = 2**19
_CONTAINERS = frozenset((dict, list, tuple, LongDict, LongList))
# Holds the place of a record's attributes. Encoded JSON has this byte nowhere else.
_GAP = b"\0"


def is_small(value: Any) -> bool:
    """Whether it is encoded within a millisecond or two. Finding out takes no longer, however large it is."""
    level, values, chars = [value], _PIECE_VALUES, _PIECE_CHARS
    while level:
        chars -= sum(map(length_hint, level))
        containers = [part for part in level if type(part) in _CONTAINERS]
        values -= sum(map(len, containers))
        if chars < 0 or values < 0:
            return False
        # Keys are left out, and so is the time that adding up their lengths would cost every reply.
        level = gc.get_referents(*containers)
    return True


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
    if (attributes := getattr(holder, "attributes", None)) and not is_small(attributes):
        holder = replace(holder, attributes=msgspec.Raw(b"%b%d%b" % (_GAP, len(large), _GAP)))
        large.append(attributes)
    if (claims := getattr(holder, "claims", None)) and any(claim.attributes for claim in claims):
        holder = replace(holder, claims=tuple(_without_large(claim, large) for claim in claims))
    return holder


def _pieces(value: Any) -> Iterator[bytes]:
    if not isinstance(value, str | dict | list | tuple) or is_small(value):
        yield _encode(value)
    elif isinstance(value, str):
        yield b'"'
        for start in range(0, len(value), _PIECE_CHARS):
            yield _encode(value[start : start + _PIECE_CHARS])[1:-1]
        yield b'"'
    else:
        is_object = isinstance(value, dict)
        yield b"{" if is_object else b"["
        for place, run in enumerate(_runs(value)):
            yield b"," if place else b""
            yield from run
        yield b"}" if is_object else b"]"


def _runs(container: dict[str, Any] | list[Any] | tuple[Any, ...]) -> Iterator[Iterator[bytes]]:
    """Takes more items at a time while they prove small, and fewer when they do not."""
    is_object = isinstance(container, dict)
    items = iter(container.items() if isinstance(container, dict) else container)
    count = 1
    waiting: list[list[Any]] = []
    while run := waiting.pop() if waiting else list(islice(items, count)):
        if is_small(run):
            count = min(len(run) + len(run) // 8 + 1, _PIECE_VALUES // 4)
            yield iter((_encode(dict(run) if is_object else run)[1:-1],))
        elif half := len(run) // 2:
            waiting += run[half:], run[:half]
        else:
            count = 1
            yield _member(*run[0]) if is_object else _pieces(run[0])


def _member(key: str, value: Any) -> Iterator[bytes]:
    yield _encode(key) + b":"
    yield from _pieces(value)

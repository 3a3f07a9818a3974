"""A view as it is saved: a tree of flat arrays of numbers."""

from collections.abc import Callable, Iterator, Mapping
from hashlib import blake2b
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
# An iterator gives one array in pieces. It and a function are run only as the file is written.
Part: TypeAlias = "Array | Iterator[Array] | Parts | Callable[[], Part]"
Parts: TypeAlias = Mapping[str, Part]
# The same tree, with each array mapped from the file. Writing to one copies only the pages that it touches.
Mapped: TypeAlias = Mapping[str, Any]


def with_room(array: Array) -> Iterator[Array]:
    """Adds zeros at the end, for the restored view to append into."""
    yield array
    yield np.zeros(len(array) // 8 + 64, array.dtype)


def as_json(value: object) -> Array:
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def from_json(array: Array, kind: Any = Any) -> Any:
    return msgspec.json.decode(array.data, type=kind)


def renumbering(kept: Mask) -> NDArray[np.int32]:
    """Gives each row's number among those that are kept. A further element leaves -1, for no row, as it is."""
    return np.append(np.cumsum(kept, dtype=np.int32) - 1, np.int32(-1))


def by_kept_row(values: Mapping[int, object], kept: Mask) -> Part:
    """Saves, as JSON, a value that few rows have."""
    copied, numbers = dict(values), renumbering(kept).data
    return lambda: as_json({numbers[row]: value for row, value in copied.items() if kept[row]})


def stable_hash(text: str) -> int:
    """Unlike `hash`, it is the same in every process."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)

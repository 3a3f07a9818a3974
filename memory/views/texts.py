"""Lists of strings whose saved part stays in the mapped file."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.views.parts import Array, Mapped, Mask, Part, Parts, renumbering, stable_hash

_TEXTS_A_PIECE = 65_536
# A short string, its number and their entry in a dict.
_ADDED_BYTES = 150
_NO_TEXTS = {"bytes": np.empty(0, np.uint8), "bounds": np.zeros(1, np.int64)}
_NO_NUMBERS = {"texts": _NO_TEXTS, "hashes": np.empty(0, np.int64), "numbers": np.empty(0, np.int32)}


class Texts:
    """An append-only list, held as UTF-8 with the bounds of each text."""

    def __init__(self, saved: Mapped = _NO_TEXTS) -> None:
        self._saved, self._saved_bounds = saved["bytes"].data, saved["bounds"].data
        self._saved_count = len(self._saved_bounds) - 1
        self._added, self._added_bounds = bytearray(), array("q", [0])

    def __len__(self) -> int:
        return self._saved_count + len(self._added_bounds) - 1

    def __getitem__(self, place: int) -> str:
        if place < self._saved_count:
            return str(self._saved[self._saved_bounds[place] : self._saved_bounds[place + 1]], "utf-8")
        place -= self._saved_count
        return self._added[self._added_bounds[place] : self._added_bounds[place + 1]].decode()

    @property
    def size_bytes(self) -> int:
        return len(self._saved) + len(self._added) + 8 * len(self)

    def append(self, text: str) -> None:
        self._added += text.encode()
        self._added_bounds.append(len(self._added))

    def snapshot(self, kept: Mask) -> Parts:
        saved_bounds, added_bounds = np.asarray(self._saved_bounds), np.array(self._added_bounds)

        def pieces() -> Iterator[Array]:
            yield from _kept_bytes(self._saved, saved_bounds, kept[: self._saved_count])
            yield from _kept_bytes(self._added, added_bounds, kept[self._saved_count :])

        def bounds() -> Array:
            return np.append(0, np.append(np.diff(saved_bounds), np.diff(added_bounds))[kept].cumsum())

        return {"bytes": pieces(), "bounds": bounds}


def _kept_bytes(data: memoryview | bytearray, bounds: Array, kept: Mask) -> Iterator[Array]:
    for first, last in pairwise([*range(0, len(kept), _TEXTS_A_PIECE), len(kept)]):
        # A slice of a bytearray is a copy, so the view is free to append meanwhile.
        piece = np.frombuffer(data[bounds[first] : bounds[last]], np.uint8)
        yield piece[kept[first:last].repeat(np.diff(bounds[first : last + 1]))]


class Numbering(Mapping[str, int]):
    """Gives each text that is added the next number. The saved ones are found by a binary search of their hashes."""

    def __init__(self, saved: Mapped = _NO_NUMBERS) -> None:
        # By number, those that were dropped included.
        self.texts = Texts(saved["texts"])
        self._hashes, self._numbers = saved["hashes"], saved["numbers"]
        self._is_dropped = np.zeros(len(self._hashes), np.bool_)
        self._saved_count = len(self._hashes)
        self._added: dict[str, int] = {}

    def __len__(self) -> int:
        return self._saved_count + len(self._added)

    def __iter__(self) -> Iterator[str]:
        yield from map(self.texts.__getitem__, np.flatnonzero(~self._is_dropped).tolist())
        yield from self._added

    def __getitem__(self, text: str) -> int:
        if (number := self.find(text)) is None:
            raise KeyError(text)
        return number

    def __contains__(self, text: Any) -> bool:
        return self.find(text) is not None

    @property
    def size_bytes(self) -> int:
        return self.texts.size_bytes + 13 * len(self._hashes) + _ADDED_BYTES * len(self._added)

    def find(self, text: str) -> int | None:
        if (number := self._added.get(text)) is not None or not self._saved_count:
            return number
        place = min(self._hashes.searchsorted(key := stable_hash(text)), len(self._hashes) - 1)
        number = int(self._numbers[place])
        return number if self._hashes[place] == key and not self._is_dropped[number] else None

    def find_all(self, texts: Iterable[str]) -> NDArray[np.int32]:
        """Gives the numbers of the texts in order, skipping those that have none."""
        listed = list(texts)
        numbers = np.array([self._added.get(text, -1) for text in listed], np.int32)
        if self._saved_count and listed:
            keys = np.array([stable_hash(text) for text in listed])
            places = np.minimum(self._hashes.searchsorted(keys), len(self._hashes) - 1)
            saved = self._numbers[places]
            numbers = np.where((self._hashes[places] == keys) & ~self._is_dropped[saved], saved, numbers)
        return numbers[numbers >= 0]

    def add(self, text: str) -> int:
        """The text must have no number yet, or have been dropped."""
        number = self._added[text] = len(self.texts)
        self.texts.append(text)
        return number

    def drop(self, texts: Iterable[str]) -> NDArray[np.int32]:
        """Takes away the numbers of these distinct texts, and gives them."""
        numbers = self.find_all(listed := list(texts))
        for text in listed:
            self._added.pop(text, None)
        saved = numbers[numbers < len(self._hashes)]
        self._is_dropped[saved] = True
        self._saved_count -= len(saved)
        return numbers

    def snapshot(self, kept: Mask) -> Part:
        """`kept` must leave out every number that was dropped."""
        texts = self.texts.snapshot(kept)

        def parts() -> Parts:
            added = np.flatnonzero(kept[len(self._hashes) :]) + len(self._hashes)
            added_hashes = np.fromiter((stable_hash(self.texts[number]) for number in added.data), np.int64, len(added))
            staying = kept[self._numbers]
            hashes, numbers = np.append(self._hashes[staying], added_hashes), np.append(self._numbers[staying], added)
            order = hashes.argsort()
            return {"texts": texts, "hashes": hashes[order], "numbers": renumbering(kept)[numbers[order]]}

        return parts

"""A table of numpy columns that grows at its end, and can test a store's conditions on every row at once."""

import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memory.views.parts import Mapped, Parts, as_json, from_json, renumbering, with_room
from store.query import Compare, Condition, In

Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.integer[Any]]

# Stands for None in a column of text.
NO_CODE = -1
_CODE_BYTES = 160
_COMPARISONS: dict[str, Callable[[Any, Any], Mask]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Columns:
    """A column store. Columns of type `str` are dictionary-encoded: `codes` maps each distinct value to an integer."""

    def __init__(self, types: Mapping[str, type], saved: Mapped | None = None) -> None:
        self.codes: dict[str, dict[Any, int]] = {name: {} for name, dtype in types.items() if dtype is str}
        self._arrays: dict[str, NDArray[Any]] = {
            name: np.empty(0, np.int32 if dtype is str else dtype) for name, dtype in types.items()
        }
        self._length = 0
        if saved:
            self._length = from_json(saved["length"])
            self._arrays = {name: saved["arrays"][name] for name in types}
            for name, values in from_json(saved["values"]).items():
                self.codes[name] = {value: code for code, value in enumerate(values)}

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name][: self._length]

    @property
    def size_bytes(self) -> int:
        return sum(array.nbytes for array in self._arrays.values()) + _CODE_BYTES * sum(map(len, self.codes.values()))

    def append(self, count: int, values: Mapping[str, Any]) -> None:
        """Adds `count` rows. `values` gives each column a value for each row or, if it is numeric, one for them all."""
        start, stop = self._length, self._length + count
        for name, array in self._arrays.items():
            if stop > len(array):
                self._arrays[name] = np.concatenate((array[:start], np.empty(count + stop // 4, array.dtype)))
            self._arrays[name][start:stop] = self._encode(name, values[name]) if name in self.codes else values[name]
        self._length = stop

    def snapshot(self, kept: Mask, **replaced: NDArray[Any]) -> Callable[[], Parts]:
        """`replaced` gives some columns other values, for every row."""
        arrays = {name: replaced.get(name, self[name])[kept] for name in self._arrays}
        values = {name: list(codes) for name, codes in self.codes.items()}

        def parts() -> Parts:
            for name, own in values.items():
                # A value that only tombstones have may be a name that was erased.
                is_used = np.bincount(arrays[name] - NO_CODE, minlength=len(own) + 1)[1:] > 0
                arrays[name], values[name] = renumbering(is_used)[arrays[name]], list(compress(own, is_used))
            return {
                "length": as_json(int(np.count_nonzero(kept))),
                "values": as_json(values),
                "arrays": {name: with_room(array) for name, array in arrays.items()},
            }

        return parts

    def matching(self, condition: Condition) -> Mask | None:
        """Returns a mask of the rows that meet the condition, or None if these columns cannot evaluate it."""
        match condition:
            case In(name, values) if name in self.codes:
                return np.isin(self[name], [self.codes[name][value] for value in values if value in self.codes[name]])
            case Compare(name, op, value) if name in self._arrays and name not in self.codes and op in _COMPARISONS:
                return _COMPARISONS[op](self[name], value)
        return None

    def _encode(self, name: str, values: Sequence[str | None]) -> list[int]:
        codes = self.codes[name]
        return [NO_CODE if value is None else codes.setdefault(value, len(codes)) for value in values]

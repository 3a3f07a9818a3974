"""An inverted index whose saved part stays in the mapped file. That part has hashes in place of its keys."""

from array import array
from collections import defaultdict
from collections.abc import Collection
from functools import partial

import numpy as np
from numpy.typing import NDArray

from memory.views.parts import Mapped, Mask, Part, Parts, renumbering, stable_hash

_LIST_BYTES = 200
_ROW_BYTES = 4
_EMPTY = {"hashes": np.empty(0, np.int64), "bounds": np.zeros(1, np.int64), "rows": np.empty(0, np.int32)}


class InvertedIndex:
    """For each key, the rows that have it, in order. Rows are only ever added, so some may be tombstones."""

    def __init__(self, saved: Mapped = _EMPTY) -> None:
        self._hashes, self._bounds, self._rows = saved["hashes"], saved["bounds"], saved["rows"]
        self._added: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._count = len(self._rows)

    @property
    def size_bytes(self) -> int:
        return 16 * len(self._hashes) + _LIST_BYTES * len(self._added) + _ROW_BYTES * self._count

    def add(self, row: int, keys: Collection[str]) -> None:
        added = self._added
        for key in keys:
            added[key].append(row)
        self._count += len(keys)

    def rows(self, key: str) -> NDArray[np.int32]:
        added = np.array(self._added.get(key, ()), np.int32)
        if len(self._hashes):
            place = min(self._hashes.searchsorted(wanted := stable_hash(key)), len(self._hashes) - 1)
            if self._hashes[place] == wanted:
                return np.concatenate((self._rows[self._bounds[place] : self._bounds[place + 1]], added))
        return added

    def rows_of_any(self, keys: Collection[str]) -> NDArray[np.int32]:
        added = np.array([row for key in keys for row in self._added.get(key, ())], np.int32)
        if not len(self._hashes):
            return added
        wanted = np.fromiter(map(stable_hash, keys), np.int64, len(keys))
        first, last = (self._bounds[self._hashes.searchsorted(wanted, side)] for side in ("left", "right"))
        counts = last - first
        return np.append(self._rows[(last - counts.cumsum()).repeat(counts) + np.arange(counts.sum())], added)

    def snapshot(self, kept: Mask) -> Part:
        return partial(self._merged, dict(self._added), kept)

    def _merged(self, added: "dict[str, array[int]]", kept: Mask) -> Parts:
        keys = list(added)
        added_hashes = np.fromiter(map(stable_hash, keys), np.int64, len(keys))
        order = added_hashes.argsort()
        lists = [added[keys[place]].tobytes() for place in order.data]
        lengths = np.append(np.diff(self._bounds), np.fromiter(map(len, lists), np.int64, len(lists)) // _ROW_BYTES)
        hashes, lists_places = np.unique(np.append(self._hashes, added_hashes[order]), return_inverse=True)
        places = lists_places.astype(np.int32).repeat(lengths)
        rows = np.append(self._rows, np.frombuffer(b"".join(lists), np.int32))
        # The lists may have gained rows since the snapshot was taken.
        staying = np.append(kept, False).take(rows, mode="clip")
        places, rows = places[staying], rows[staying]
        counts = np.bincount(places, minlength=len(hashes))
        return {
            "hashes": hashes[counts > 0],
            "bounds": np.append(0, counts[counts > 0].cumsum()),
            "rows": renumbering(kept)[rows[places.argsort(kind="stable")]],
        }

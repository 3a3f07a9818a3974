"""A brute-force vector index. Vectors are quantized to int8, which takes a quarter of the memory and scan time."""

from collections.abc import Iterator, Sequence
from typing import Self

import numkong
import numpy as np
from numpy.typing import NDArray

from memory.embedding.vectors import Floats
from memory.search.columns import Columns, Mask, Rows
from memory.views.parts import Mapped, Parts, as_json, from_json

# Vectors are kept in blocks of this many, so that growing never copies more than one block.
_BLOCK_VECTORS = 16_384
# Scattered vectors are copied together this many at a time, which stay in the processor's cache.
_GATHERED_VECTORS = 2048
NO_ENTRY = -1


class VectorIndex:
    """An entry holds one record's vectors, one for each passage. Entries are never removed, only left unused."""

    def __init__(self, dimensions: int, saved: Mapped | None = None) -> None:
        self.dimensions = dimensions
        # The vectors that were saved stay in the mapped file, and later ones follow in `_blocks`.
        self._saved: NDArray[np.int8] = np.empty((0, dimensions), np.int8)
        if saved:
            self._saved = saved["numbers"].view(np.int8).reshape(-1, dimensions)
        self._blocks: list[NDArray[np.int8]] = []
        self._vectors = Columns({"scale": np.float32}, saved and saved["vectors"])
        self._entries = Columns({"start": np.int32}, saved and saved["entries"])

    @classmethod
    def restore(cls, saved: Mapped) -> Self:
        return cls(from_json(saved["dimensions"]), saved)

    def snapshot(self, kept: Mask) -> Parts:
        """`kept` has an element for each entry."""
        counts = np.diff(self._entries["start"], append=len(self._vectors))
        kept_vectors, kept_counts = kept.repeat(counts), counts * kept
        blocks = list(self._used_blocks())
        return {
            "dimensions": as_json(self.dimensions),
            "numbers": (block[kept_vectors[start : start + len(block)]] for start, block in blocks),
            "vectors": self._vectors.snapshot(kept_vectors),
            "entries": self._entries.snapshot(kept, start=(kept_counts.cumsum() - kept_counts).astype(np.int32)),
        }

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def size_bytes(self) -> int:
        return (
            sum(block.nbytes for block in (self._saved, *self._blocks))
            + self._vectors.size_bytes
            + self._entries.size_bytes
        )

    def add(self, stored: Sequence[Floats]) -> range:
        """Adds an entry for each record's stored vectors, and returns the new entries' numbers."""
        counts = np.array([len(numbers) // self.dimensions for numbers in stored])
        quantized, scales = quantize(np.concatenate(stored).reshape(-1, self.dimensions))
        self._entries.append(len(stored), {"start": len(self._vectors) + np.cumsum(counts) - counts})
        self._store(quantized)
        self._vectors.append(len(scales), {"scale": scales})
        return range(len(self) - len(stored), len(self))

    def cosines(self, query: Floats, entries: Rows) -> Floats:
        """Returns the cosine of each entry's closest vector, to about three decimals, or NaN for NO_ENTRY.

        Several queries, one to a row, give a row each.
        """
        cosines = self._all_cosines(query)
        if len(self._vectors) > len(self):
            cosines = np.maximum.reduceat(cosines, np.append(self._entries["start"], len(self._vectors)), axis=1)
        return cosines.take(entries, axis=1).reshape(*query.shape[:-1], len(entries))

    def cosines_at(self, query: Floats, entries: Rows, places: Rows) -> Floats:
        """Returns the cosine of one vector of each entry, counted from its first, or NaN for NO_ENTRY."""
        vectors = np.where(entries == NO_ENTRY, len(self._vectors), self._entries["start"][entries] + places)
        return np.asarray(self._all_cosines(query)[0, vectors])

    def cosines_among(self, query: Floats, entries: Rows) -> Floats:
        """Like `cosines`, but reads only these entries, which must have one vector each."""
        cosines = np.empty((1, len(entries)), np.float32)
        quantized, (scale,) = quantize(query[np.newaxis])
        for start in range(0, len(entries), _GATHERED_VECTORS):
            own = slice(start, start + _GATHERED_VECTORS)
            numkong.cdist(quantized, self.directions(entries[own]), "dot", out=cosines[:, own])
        return np.asarray(cosines[0] * (self._vectors["scale"][self._entries["start"][entries]] * scale))

    def directions(self, entries: Rows) -> NDArray[np.int8]:
        """Gives the first vector of each entry, at no particular length."""
        # The places of the saved vectors are negative, and so count from the end of their array.
        places = self._entries["start"][entries] - len(self._saved)
        if not self._blocks:
            return np.asarray(self._saved.take(places, axis=0))
        found, numbers = np.empty((len(places), self.dimensions), np.int8), np.maximum(places // _BLOCK_VECTORS, -1)
        for number in np.unique(numbers).tolist():
            own = numbers == number
            found[own] = self._saved[places[own]] if number < 0 else self._blocks[number][places[own] % _BLOCK_VECTORS]
        return found

    def _used_blocks(self) -> Iterator[tuple[int, NDArray[np.int8]]]:
        """Yields all the vectors a block at a time, each with the number of its first."""
        for start in range(0, len(self._saved), _BLOCK_VECTORS):
            yield start, self._saved[start : start + _BLOCK_VECTORS]
        count = len(self._vectors)
        for start, block in zip(range(len(self._saved), count, _BLOCK_VECTORS), self._blocks, strict=False):
            yield start, block[: count - start]

    def _all_cosines(self, query: Floats) -> Floats:
        """Gives a row for each query, with a column for each vector and a last one of NaN."""
        quantized, scales = quantize(np.atleast_2d(query))
        count = len(self._vectors)
        cosines = np.full((len(scales), count + 1), np.nan, np.float32)
        for start, used in self._used_blocks():
            numkong.cdist(quantized, used, "dot", out=cosines[:, start : start + len(used)])
        cosines[:, :count] *= self._vectors["scale"] * scales[:, np.newaxis]
        return cosines

    def _store(self, quantized: NDArray[np.int8]) -> None:
        position = len(self._vectors) - len(self._saved)
        while len(quantized):
            used = position % _BLOCK_VECTORS
            part, quantized = np.split(quantized, [_BLOCK_VECTORS - used])
            if not used:
                self._blocks.append(part[:0])
            if (needed := used + len(part)) > len(self._blocks[-1]):
                grown = np.empty((min(needed + used // 2, _BLOCK_VECTORS), self.dimensions), np.int8)
                grown[:used] = self._blocks[-1][:used]
                self._blocks[-1] = grown
            self._blocks[-1][used:needed] = part
            position += len(part)


def quantize(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Also gives the factor that takes each row back to its length."""
    scales = np.abs(vectors).max(axis=1) / 127
    return np.rint(vectors / np.where(scales, scales, 1)[:, np.newaxis]).astype(np.int8), scales

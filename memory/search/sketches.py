"""A few hundred bits for each row, which tell roughly how near its vector is to a query, at a fraction of the cost.

Each bit says on which side of a random plane the vector lies. A plane parts two vectors with a chance of their angle
over pi (Charikar, 2002), whatever the model. So the number of bits that differ gives the angle, with a known error.
"""

import math
from functools import cache
from typing import Self

import numkong
import numpy as np
from numpy.typing import NDArray

from memory.embedding.vectors import Floats
from memory.search.columns import Columns, Mask, Rows
from memory.search.vector_index import quantize
from memory.views.parts import Mapped, Parts

BITS = 384
_WORDS = [f"word {number}" for number in range(BITS // 64)]
_TYPES = dict.fromkeys(_WORDS, np.uint64)
# So many rows are compared at a time that the steps' results stay in the processor's cache.
_ROWS_A_STEP = 65_536
# A row is given up only if it would have to be this many standard deviations nearer than its sketch says. One that
# ties with the last hit is then lost about once in 100 times, and a better one less often.
_DEVIATIONS = 2.3


@cache
def ceilings(bits: int) -> Floats:
    """Gives, for each distance over that many bits, the highest cosine that a row is likely to have."""
    shares = np.linspace(0, 1, 16 * bits)
    farthest = np.maximum.accumulate(bits * shares + _DEVIATIONS * np.sqrt(bits * shares * (1 - shares)))
    return np.cos(math.pi * np.interp(np.arange(bits + 1), farthest, shares)).astype(np.float32)


class Sketches:
    def __init__(self, planes: NDArray[np.int8], columns: Columns) -> None:
        # One normal to a row. Whole numbers give the same bits on every processor.
        self._planes, self._packed_planes = planes, numkong.dots_pack(planes)
        self._columns = columns

    @classmethod
    def of_size(cls, dimensions: int, rows: int) -> Self:
        # Planes at right angles to each other err less than independent ones.
        shape = (math.ceil(BITS / dimensions), dimensions, min(dimensions, BITS))
        bases = np.linalg.qr(np.random.default_rng(0).standard_normal(shape)).Q
        planes = np.ascontiguousarray(bases.swapaxes(1, 2).reshape(-1, dimensions)[:BITS], np.float32)
        sketches = cls(quantize(planes)[0], Columns(_TYPES))
        sketches.add_rows(rows)
        return sketches

    @classmethod
    def restore(cls, saved: Mapped) -> Self:
        return cls(saved["planes"].reshape(BITS, -1), Columns(_TYPES, saved["columns"]))

    def snapshot(self, kept: Mask) -> Parts:
        return {"planes": self._planes, "columns": self._columns.snapshot(kept)}

    @property
    def dimensions(self) -> int:
        return int(self._planes.shape[1])

    @property
    def size_bytes(self) -> int:
        return 2 * self._planes.nbytes + self._columns.size_bytes

    def add_rows(self, count: int) -> None:
        self._columns.append(count, dict.fromkeys(_WORDS, 0))

    def draw(self, rows: Rows, vectors: NDArray[np.int8]) -> None:
        for name, words in zip(_WORDS, self._words_of(vectors).T, strict=True):
            self._columns[name][rows] = words

    def clear(self, rows: Rows) -> None:
        for name in _WORDS:
            self._columns[name][rows] = 0

    def add_distances(self, distances: NDArray[np.uint16], query: Floats, bits: range) -> None:
        """Adds in how many of these bits, which are whole words, each row differs from the query."""
        (own,) = self._words_of(quantize(query[np.newaxis])[0])
        words = [(self._columns[_WORDS[bit // 64]], own[bit // 64]) for bit in bits[::64]]
        for start in range(0, len(distances), _ROWS_A_STEP):
            rows = slice(start, start + _ROWS_A_STEP)
            for column, word in words:
                distances[rows] += np.bitwise_count(column[rows] ^ word)

    def _words_of(self, vectors: NDArray[np.int8]) -> NDArray[np.uint64]:
        return np.packbits(np.asarray(numkong.dots_packed(vectors, self._packed_planes)) > 0, axis=1).view(np.uint64)

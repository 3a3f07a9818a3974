"""Finds the best rows of a large index while reading few of its vectors.

A row's sketch gives a ceiling for its cosine, and so for its score. The rows with the highest ceilings are scored
first, and the last of the best among them sets a bar. Then every other row whose ceiling reaches the bar is scored.
So the list grows by itself when a filter or the query leaves no clear winners, up to a scan of all the vectors.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.embedding.vectors import Floats
from memory.search.columns import Mask, Rows
from memory.search.index import SearchIndex
from memory.search.relevance import Query, Relevance
from memory.search.sketches import BITS, CEILINGS
from memory.search.vector_index import NO_ENTRY

# This many more rows than are wanted set the bar, of those with the query's words and of the others.
_EXTRA_SEEDS = 300
_SAMPLE_STEP = 32
# Reading a vector out of order costs this many times as much as in a scan.
_SCATTERED_COST = 4
_NO_VECTOR = BITS + 1
_CEILINGS = np.append(CEILINGS, np.float32(np.nan))


class Shortlist:
    """`scores` and the `relevance`'s cosines hold only for the rows that `rows` has given."""

    def __init__(self, index: SearchIndex, query: Query, named: Rows, by_meaning_alone: bool) -> None:
        assert index.sketches is not None
        assert query.vector is not None
        self._index, self._vector, self._by_meaning_alone = index, query.vector, by_meaning_alone
        self.scores, cosines = np.empty((2, len(index.uuids)), np.float32)
        self.relevance = Relevance.measure(index, query, cosines)
        self.relevance.count_as_whole(named)
        self._distances = index.sketches.distances(query.vector)
        self._distances[index.columns["vector_entry"] == NO_ENTRY] = _NO_VECTOR
        self._worded = np.flatnonzero(self.relevance.keyword_scores > 0)
        self._worded_ceilings = self._blend(self._worded, _CEILINGS.take(self._distances[self._worded]))
        # By distance, for a row that has none of the query's words.
        self._ceilings = CEILINGS if by_meaning_alone else query.blend(np.zeros_like(CEILINGS), CEILINGS)
        self._is_scanned = False

    @staticmethod
    def suits(index: SearchIndex, query: Query) -> bool:
        return bool(index.sketches and query.vector is not None and len(query.vector) == index.sketches.dimensions)

    def rows(self, candidates: Mask, count: int) -> Rows:
        """Scores and gives the candidates that may be among the `count` best."""
        is_candidate = candidates[self._worded]
        worded, ceilings = self._worded[is_candidate], self._worded_ceilings[is_candidate]
        wanted = count + _EXTRA_SEEDS
        nearest = self._within(candidates, self._distance_holding(candidates, wanted))
        seeds = np.union1d(_lowest(worded, -ceilings, wanted), _lowest(nearest, self._distances[nearest], wanted))
        self._score(seeds)
        bar = np.partition(self.scores[seeds], -count)[-count] if len(seeds) >= count else -np.inf
        reaching = candidates & (self._distances < int(np.count_nonzero(self._ceilings >= bar)))
        reaching[worded[ceilings >= bar]] = reaching[seeds] = True
        self._score(rows := np.flatnonzero(reaching))
        return rows

    def _distance_holding(self, candidates: Mask, count: int) -> int:
        """Tells from a sample within what distance that many of the candidates lie."""
        sample, place = self._distances[::_SAMPLE_STEP][candidates[::_SAMPLE_STEP]], count // _SAMPLE_STEP + 1
        return min(int(np.partition(sample, place)[place]), BITS) if place < len(sample) else BITS

    def _within(self, candidates: Mask, distance: int) -> Rows:
        return np.flatnonzero(candidates & (self._distances <= distance))

    def _score(self, rows: Rows) -> None:
        cosines = self.relevance.cosines
        if not self._is_scanned and _SCATTERED_COST * len(rows) > len(cosines):
            cosines[:], self._is_scanned = self._index.cosines(self._vector), True
        if not self._is_scanned:
            cosines[rows] = self._index.cosines_of(self._vector, rows)
        self.scores[rows] = self._blend(rows, cosines[rows])

    def _blend(self, rows: Rows, cosines: Floats) -> Floats:
        relevance = self.relevance
        return cosines if self._by_meaning_alone else relevance.query.blend(relevance.keyword_scores[rows], cosines)


def _lowest(rows: Rows, values: NDArray[Any], count: int) -> Rows:
    return rows[np.argpartition(values, count)[:count]] if len(rows) > count else rows

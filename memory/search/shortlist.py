"""Finds the best rows of a large index while reading few of its vectors.

A row's sketch gives a ceiling for its cosine, and so for its score. The rows with the highest ceilings are scored
first, and the last of the best among them sets a bar. Then every other row whose ceiling reaches the bar is scored.
So the list grows by itself when a filter or the query leaves no clear winners, up to a scan of all the vectors.
"""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.embedding.vectors import Floats
from memory.search.columns import Mask, Rows
from memory.search.index import SearchIndex
from memory.search.relevance import Keywords, Query, Relevance
from memory.search.sketches import BITS, ceilings
from memory.search.vector_index import NO_ENTRY

# This many more rows than are wanted set the bar, of those with the query's words and of the others.
_EXTRA_SEEDS = 300
_SAMPLE_STEP = 32
# Reading a vector out of order costs this many times as much as in a scan.
_SCATTERED_COST = 4
# A third of each sketch is enough if the best rows stand out. The rest is read if more than this share reach the bar.
_FIRST_BITS = BITS // 3
_FEW = 0.02
# The commonest words, up to this share of the query's weight, are looked up only for the rows that are near enough.
_MINOR_WEIGHT = 0.25
# The distance of a row that has no vector.
_NO_VECTOR = BITS + 1


class Shortlist:
    """`scores` and the arrays of `relevance` hold only for the rows that `rows` has given."""

    def __init__(self, index: SearchIndex, query: Query, named: Rows, by_meaning_alone: bool) -> None:
        assert index.sketches is not None
        assert query.vector is not None
        self._index, self._sketches, self._vector = index, index.sketches, query.vector
        self._named, self._by_meaning_alone = named, by_meaning_alone
        self._keywords = keywords = Keywords.in_index(index, query)
        self.scores, coverage, keyword_scores, cosines = np.empty((4, len(index.uuids)), np.float32)
        self.relevance = Relevance(query, keywords.postings, keywords.weights, coverage, keyword_scores, cosines)
        commonest_first = [keywords.postings[place] for place in np.argsort(keywords.weights)]
        weights = [total for total in accumulate(sorted(keywords.weights)) if total <= _MINOR_WEIGHT]
        self._minor_postings, self._minor_weight = commonest_first[: len(weights)], max(weights, default=0)
        # The rows that have one of the other words.
        self._worded = np.flatnonzero(index.mask_of(named, *commonest_first[len(weights) :]))
        self._worded_scores = self._measure(self._worded)[1]
        self._distances, self._bits = np.zeros(len(index.uuids), np.uint16), 0
        self._compare_up_to(_FIRST_BITS)
        self._is_scanned = False

    @staticmethod
    def suits(index: SearchIndex, query: Query) -> bool:
        return bool(index.sketches and query.vector is not None and len(query.vector) == index.sketches.dimensions)

    def rows(self, candidates: Mask, count: int) -> Rows:
        """Scores and gives the candidates that may be among the `count` best."""
        reaching = self._reaching(candidates, count)
        if self._bits < BITS and np.count_nonzero(reaching) > _FEW * len(reaching):
            self._compare_up_to(BITS)
            reaching = self._reaching(candidates, count)
        self._score(rows := np.flatnonzero(reaching))
        return rows

    def _compare_up_to(self, bits: int) -> None:
        self._sketches.add_distances(self._distances, self._vector, range(self._bits, bits))
        self._distances[self._index.columns["vector_entry"] == NO_ENTRY], self._bits = _NO_VECTOR, bits

    def _reaching(self, candidates: Mask, count: int) -> Mask:
        distances, cosines, wanted = self._distances, ceilings(self._bits), count + _EXTRA_SEEDS
        worded = self._worded[is_candidate := candidates.take(self._worded)]
        own_cosines = np.append(cosines, np.float32(np.nan)).take(distances.take(worded), mode="clip")
        worded_ceilings = self._blend(self._worded_scores[is_candidate], own_cosines)
        nearest = np.flatnonzero(candidates & (distances <= self._distance_holding(candidates, wanted)))
        seeds = np.union1d(_lowest(worded, -worded_ceilings, wanted), _lowest(nearest, distances[nearest], wanted))
        self._score(seeds)
        bar = np.partition(self.scores[seeds], -count)[-count] if len(seeds) >= count else -np.inf

        def too_far(keyword_score: float) -> int:
            return int(np.count_nonzero(self._blend(np.full_like(cosines, keyword_score), cosines) >= bar))

        reaching = distances < too_far(0)
        for rows in self._minor_postings:
            own = distances.take(rows)
            is_near = own < too_far(self._minor_weight)
            reaching[rows[is_near | (own == _NO_VECTOR) if self._minor_weight >= bar else is_near]] = True
        reaching[worded[worded_ceilings >= bar]] = reaching[seeds] = True
        reaching &= candidates
        return reaching

    def _distance_holding(self, candidates: Mask, count: int) -> int:
        """Tells from a sample within what distance that many of the candidates lie."""
        sample, place = self._distances[::_SAMPLE_STEP][candidates[::_SAMPLE_STEP]], count // _SAMPLE_STEP + 1
        return min(int(np.partition(sample, place)[place]), BITS) if place < len(sample) else BITS

    def _score(self, rows: Rows) -> None:
        cosines = self.relevance.cosines
        if not self._is_scanned and _SCATTERED_COST * len(rows) > len(cosines):
            cosines[:], self._is_scanned = self._index.cosines(self._vector), True
        if not self._is_scanned:
            cosines[rows] = self._index.cosines_of(self._vector, rows)
        coverage, keyword_scores = self._measure(rows)
        self.relevance.coverage[rows], self.relevance.keyword_scores[rows] = coverage, keyword_scores
        self.scores[rows] = self._blend(keyword_scores, cosines[rows])

    def _measure(self, rows: Rows) -> Floats:
        measures = self._keywords.measure(rows)
        measures[:, np.isin(rows, self._named)] = 1
        return measures

    def _blend(self, keyword_scores: Floats, cosines: Floats) -> Floats:
        return cosines if self._by_meaning_alone else self.relevance.query.blend(keyword_scores, cosines)


def _lowest(rows: Rows, values: NDArray[Any], count: int) -> Rows:
    return rows[np.argpartition(values, count)[:count]] if len(rows) > count else rows

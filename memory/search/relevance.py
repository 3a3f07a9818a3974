"""Scores each row of an index against a query, by keywords (BM25-style) and by embedding similarity.

Scores run from 0 to 1, so that those of different groups can be compared. For example, a row with a keyword score of
0.8 and a cosine of 0.6, from a model whose baseline is 0.2, has a semantic score of (0.6 - 0.2) / (1 - 0.2) = 0.5 and a
hybrid score of (0.8 + 0.5) / 2 = 0.65.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from memory.embedding.passages import PASSAGE_BYTES
from memory.embedding.vectors import Floats
from memory.search.columns import Mask, Rows
from memory.search.index import SearchIndex

_KEYWORD_WEIGHT = 0.5
# A text of twice the mean length loses roughly this share of its keyword score.
_LENGTH_PENALTY = 0.2
_MIN_LONG_TEXT_FACTOR = 0.5
# A hit counts as a match if its coverage or its semantic score reaches these.
_MATCH_COVERAGE = 0.6
_MATCH_SIMILARITY = 0.5


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    # Empty in a purely semantic search.
    terms: Sequence[str] = ()
    # None in a keyword-only search.
    vector: Floats | None = None
    # The model's cosine for unrelated texts.
    baseline: float = 0

    def blend(self, keyword_scores: Floats, cosines: Floats) -> Floats:
        """Gives the hybrid scores. A row that has no vector gets its keyword score."""
        semantic = np.maximum(cosines - self.baseline, 0) / (1 - self.baseline)
        hybrid = _KEYWORD_WEIGHT * keyword_scores + (1 - _KEYWORD_WEIGHT) * semantic
        return np.where(np.isnan(hybrid), keyword_scores, hybrid)

    def is_match(self, coverage: float, cosine: float | None) -> bool:
        close = self.baseline + _MATCH_SIMILARITY * (1 - self.baseline)
        return coverage >= _MATCH_COVERAGE or (cosine is not None and cosine >= close)


def idf(matching_count: int, total_count: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (total_count - matching_count + 0.5) / (matching_count + 0.5))


@dataclass(frozen=True, slots=True)
class Keywords:
    """A query's terms in one index. Its two measures, coverage and keyword scores, are those of `Relevance`."""

    # For each term: the live rows that have it, in order, its IDF, and that as a share of all the terms' IDF.
    postings: list[Rows]
    idfs: list[float]
    weights: list[float]
    lengths: Floats
    mean_length: float

    @classmethod
    def in_index(cls, index: SearchIndex, query: Query) -> Self:
        postings: list[Rows] = list(map(index.words.rows, query.terms))
        return cls.of(postings, index.columns["alive"], index.columns["length"], index.mean_length)

    @classmethod
    def of(cls, postings: list[Rows], alive: Mask, lengths: Floats, mean_length: float) -> Self:
        total = int(np.count_nonzero(alive))
        live = [rows[alive.take(rows)] for rows in postings] if total < len(alive) else postings
        idfs = [idf(len(rows), total) for rows in live]
        return cls(live, idfs, [one / sum(idfs) for one in idfs], lengths, mean_length)

    def measure_all(self) -> Floats:
        # numpy would convert narrower indices at each use.
        return self._measure(self.lengths, (rows.astype(np.intp) for rows in self.postings))

    def measure(self, rows: Rows) -> Floats:
        """Gives the measures of these rows alone, which must be in order."""
        narrow = rows.astype(np.int32)
        return self._measure(self.lengths.take(rows), (_places_of(own, narrow) for own in self.postings))

    def _measure(self, lengths: Floats, places: Iterable[Rows]) -> Floats:
        coverage, keyword_scores = measures = np.zeros((2, len(lengths)), np.float32)
        for own, weight, term_idf in zip(places, self.weights, self.idfs, strict=True):
            coverage[own] += weight
            keyword_scores[own] += weight * _length_factor(lengths[own], self.mean_length, term_idf)
        return measures


def _places_of(wanted: Rows, rows: Rows) -> Rows:
    """Tells where in `rows` those are that are wanted. Both are in order, and the shorter is sought in the longer."""
    if len(wanted) > len(rows):
        return np.flatnonzero(wanted.take(wanted.searchsorted(rows), mode="clip") == rows)
    places = rows.searchsorted(wanted)
    return np.asarray(places[rows.take(places, mode="clip") == wanted])


@dataclass(slots=True)
class Relevance:
    """The measures of one query against one index. Each array has an element for each row."""

    query: Query
    # For each query term: the live rows that have it, and its IDF as a share of all the terms' IDF.
    postings: list[Rows]
    term_weights: list[float]
    # The summed weights of the terms that the row has.
    coverage: Floats
    # The coverage, normalized for the length of the text.
    keyword_scores: Floats
    # NaN where there is no vector.
    cosines: Floats
    # The rows that are scored by a past revision's text, and not by the indexed one.
    reworded: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, query: Query, keywords: Keywords, cosines: Floats) -> Self:
        coverage, keyword_scores = keywords.measure_all()
        return cls(query, keywords.postings, keywords.weights, coverage, keyword_scores, cosines)

    def rescore_keywords(self, row: int, terms: set[str]) -> None:
        """Scores the row as if its text had these terms."""
        self.reworded.add(row)
        coverage = sum(
            weight for term, weight in zip(self.query.terms, self.term_weights, strict=True) if term in terms
        )
        self.coverage[row], self.keyword_scores[row] = coverage, coverage * (1 - _LENGTH_PENALTY)

    def term_bits(self) -> NDArray[np.uint64]:
        """Gives each row a bit for each of the query's terms that it has. A query has at most 64."""
        bits = np.zeros(len(self.coverage), np.uint64)
        for place, rows in enumerate(self.postings):
            bits[rows] |= np.uint64(1 << place)
        return bits

    def hybrid_scores(self, keyword_factors: Floats | float = 1) -> Floats:
        keyword = self.keyword_scores * keyword_factors
        return keyword if self.query.vector is None else self.query.blend(keyword, self.cosines)


def _length_factor(lengths: Floats, mean_length: float, term_idf: float) -> Floats:
    """Returns the length normalization of one term's score.

    It is like BM25's up to the length of one passage. A longer text is as good as its best passage, but is likelier to
    have the term by chance, so the term's IDF is reduced by log(passages).
    """
    short = (1 - _LENGTH_PENALTY) / (1 + _LENGTH_PENALTY * (np.minimum(lengths, PASSAGE_BYTES) / mean_length - 1))
    if lengths.max(initial=0) <= PASSAGE_BYTES:
        return np.asarray(short, np.float32)
    by_chance = np.log(np.maximum(lengths / PASSAGE_BYTES, 1)) / term_idf
    return np.asarray(short * np.maximum(1 - by_chance, _MIN_LONG_TEXT_FACTOR), np.float32)

"""How well each row of a catalog fits a query. Every measure runs from 0 to 1, so that groups can be compared."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.common.indexing import Facet, token
from memory.embedding.passages import PASSAGE_BYTES
from memory.embedding.vectors import Floats
from memory.search.columns import Rows
from memory.search.index import Catalog
from store.protocol import GraphStore

_WORDS_SHARE = 0.5
# How much a text of twice the usual length loses, roughly.
_LENGTH_PENALTY = 0.2
_LEAST_SHARE_IN_LONG_TEXT = 0.5
_MATCH_COVERAGE = 0.6
_MATCH_MEANING = 0.5


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    # Empty for a search by meaning alone.
    terms: Sequence[str] = ()
    # None for a search by words alone.
    vector: Floats | None = None
    # The model's cosine for unrelated texts.
    baseline: float = 0

    def is_match(self, coverage: float, cosine: float | None) -> bool:
        close = self.baseline + _MATCH_MEANING * (1 - self.baseline)
        return coverage >= _MATCH_COVERAGE or (cosine is not None and cosine >= close)


def rarity(having: int, among: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (among - having + 0.5) / (having + 0.5))


@dataclass(slots=True)
class Relevance:
    query: Query
    # For each term: the rows that have it, and its share of the query.
    postings: list[Rows]
    shares: list[float]
    coverage: Floats
    # Coverage, less for a wordy text.
    words: Floats
    # NaN where there is no vector.
    cosines: Floats
    # Rows that are judged by another text than the catalog's.
    reworded: set[int] = field(default_factory=set)

    @classmethod
    async def measure(cls, store: GraphStore, catalog: Catalog, query: Query) -> Self:
        tokens = [token(catalog.group_id, Facet.WORD, term) for term in query.terms]
        postings = await asyncio.gather(*(catalog.having(store, one) for one in tokens))
        return await run_in_thread_if_large(catalog.effort, lambda: cls._measured(catalog, query, postings))

    @classmethod
    def _measured(cls, catalog: Catalog, query: Query, postings: Sequence[Rows]) -> Self:
        alive, lengths = catalog.columns["alive"], catalog.columns["length"]
        live = [rows[alive[rows]] for rows in postings]
        rarities = [rarity(len(rows), len(catalog.rows)) for rows in live]
        shares = [one / sum(rarities) for one in rarities]
        coverage, words = np.zeros((2, len(alive)), np.float32)
        usual = np.minimum(lengths, PASSAGE_BYTES).mean(where=alive) if live else 1
        for rows, share, own_rarity in zip(live, shares, rarities, strict=True):
            coverage[rows] += share
            words[rows] += share * _brevity(lengths[rows], usual, own_rarity)
        return cls(query, live, shares, coverage, words, catalog.cosines(query.vector))

    def restate_words(self, row: int, terms: set[str]) -> None:
        self.reworded.add(row)
        coverage = sum(share for term, share in zip(self.query.terms, self.shares, strict=True) if term in terms)
        self.coverage[row], self.words[row] = coverage, coverage * (1 - _LENGTH_PENALTY)

    def fused(self) -> Floats:
        """A record that waits for its vector is judged by its words."""
        if self.query.vector is None:
            return self.words.copy()
        meaning = np.maximum(self.cosines - self.query.baseline, 0) / (1 - self.query.baseline)
        both = _WORDS_SHARE * self.words + (1 - _WORDS_SHARE) * meaning
        return np.where(np.isnan(both), self.words, both)


def _brevity(lengths: Floats, usual: float, term_rarity: float) -> Floats:
    """A long text is as good as its best passage, but has words by chance: their rarity falls by log(passages)."""
    short = (1 - _LENGTH_PENALTY) / (1 + _LENGTH_PENALTY * (np.minimum(lengths, PASSAGE_BYTES) / usual - 1))
    by_chance = np.log(np.maximum(lengths / PASSAGE_BYTES, 1)) / term_rarity
    return np.asarray(short * np.maximum(1 - by_chance, _LEAST_SHARE_IN_LONG_TEXT), np.float32)

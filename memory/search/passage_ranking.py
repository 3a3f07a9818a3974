"""Ranks the passages of one group's documents and long messages, on the scale on which short episodes are ranked."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.embedding.passages import EpisodePassage, passages_of
from memory.embedding.vectors import Floats
from memory.search.columns import Mask, Rows
from memory.search.conversation import score_alone
from memory.search.episode_index import EpisodeIndex
from memory.search.graph_distance import weight_by_distance
from memory.search.hits import Hit, PassageHit
from memory.search.index import mean_length
from memory.search.passage_index import PassageIndex
from memory.search.relevance import Keywords, Query, Relevance
from memory.search.top_k import MAX_PER_READ, Read
from store.records import Episode

# A passage under a heading that has all of the query's words gains this share of what its score lacks of 1.
_HEADING_GAIN = 0.3
# Each further passage with the same words of the query is worth this much of the one before. So a long chapter on one
# of the things asked about does not crowd out the others.
_DECAY = 0.9
_MOST_DECAYS = 8
_ROWS_PER_RECORD = 100


@dataclass(frozen=True, slots=True)
class PassageScores:
    """Each array has an element for each row of the index's passages."""

    index: EpisodeIndex
    relevance: Relevance
    scores: Floats

    @classmethod
    async def measure(cls, index: EpisodeIndex, query: Query, by_meaning_alone: bool, factors: Floats | None) -> Self:
        """`factors` weigh the passages of each episode."""

        def measured() -> tuple[Relevance, Floats]:
            passages = index.passages
            alive = index.columns["alive"][passages.columns["episode"]]
            postings: list[Rows] = list(map(passages.words.rows, query.terms))
            cosines = index.passage_cosines(query.vector)
            lengths = passages.columns["length"]
            relevance = Relevance.of(query, Keywords.of(postings, alive, lengths, mean_length(lengths, alive)), cosines)
            scores = np.nan_to_num(cosines, nan=-1) if by_meaning_alone else _scores(passages, relevance)
            if factors is not None:
                scores = weight_by_distance(scores, factors[passages.columns["episode"]])
            return relevance, scores

        return cls(index, *await run_in_thread_if_large(_cost(index), measured))

    def best_of(self, hit: Hit[Episode]) -> PassageHit:
        """Gives the best passage of an episode that was found, which gains what the episode gained."""
        episode = hit.record
        if not (rows := self.index.passage_rows(episode)):
            return opening_of(hit)
        own = slice(rows.start, rows.stop)
        row = rows[int(np.where(self.index.passages.columns["has_words"][own], self.scores[own], -np.inf).argmax())]
        return self._hit(episode, row, float(self.scores[row]) + hit.gain)

    async def top_k(self, allowed: Mask, count: int, read: Read[Episode]) -> list[PassageHit]:
        """Gives the best passages of the `allowed` episodes. `read` leaves out the episodes that fail a filter."""
        index, columns = self.index, self.index.passages.columns
        owners, relevance = columns["episode"], self.relevance
        candidates = allowed[owners] & columns["has_words"] & ((relevance.coverage > 0) | ~np.isnan(relevance.cosines))
        ranked, scores = await run_in_thread_if_large(_cost(index), lambda: self._ranked(np.flatnonzero(candidates)))
        hits: list[PassageHit] = []
        start, size = 0, count
        while len(hits) < count and start < len(ranked):
            rows = {row: index.uuids[owners[row]] for row in ranked[start : start + size].tolist()}
            episodes = await read(list(dict.fromkeys(rows.values())))
            current = {uuid: episode for uuid, episode in episodes.items() if index.passage_rows(episode)}
            found = ((row, current[uuid]) for row, uuid in rows.items() if uuid in current)
            hits += (self._hit(episode, row, float(scores[row])) for row, episode in found)
            start, size = start + size, min(size * 4, MAX_PER_READ)
        return hits[:count]

    def _ranked(self, rows: Rows) -> tuple[Rows, Floats]:
        columns, scores = self.index.passages.columns, self.scores
        if self.relevance.query.terms:
            words = self.relevance.term_bits()
            rows = rows[np.lexsort((-scores[rows], words[rows]))]
            better = np.arange(len(rows)) - np.searchsorted(words[rows], words[rows])
            scores = scores.copy()
            scores[rows] *= _DECAY ** np.minimum(better, _MOST_DECAYS)
        arrivals = self.index.columns["tie_breaker"][columns["episode"][rows]]
        return rows[np.lexsort((rows, -arrivals, -scores[rows]))], scores

    def _hit(self, episode: Episode, row: int, score: float) -> PassageHit:
        cosine, coverage = float(self.relevance.cosines[row]), min(float(self.relevance.coverage[row]), 1)
        part = EpisodePassage(episode, self.index.passages.passages[row])
        is_match = self.relevance.query.is_match(coverage, None if math.isnan(cosine) else cosine)
        return PassageHit(part, round(min(score, 1), 6), coverage, is_match)


def opening_of(hit: Hit[Episode]) -> PassageHit:
    """Gives all of a whole episode. It also serves for a long one that has changed since it was read."""
    part = EpisodePassage(hit.record, passages_of(hit.record)[0])
    return PassageHit(part, hit.score, hit.coverage, hit.is_match)


def _scores(passages: PassageIndex, relevance: Relevance) -> Floats:
    scores = score_alone(relevance.hybrid_scores(), relevance.coverage)
    in_heading = np.zeros(len(scores), np.float32)
    for term, weight in zip(relevance.query.terms, relevance.term_weights, strict=True):
        in_heading[passages.heading_words.rows(term)] += weight
    return scores + _HEADING_GAIN * in_heading * (1 - scores)


def _cost(index: EpisodeIndex) -> int:
    return index.scan_cost + len(index.passages) // _ROWS_PER_RECORD

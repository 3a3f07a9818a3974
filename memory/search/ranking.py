"""Ranks one kind of record in one group. Every filter applies before the top k are taken."""

import math
from collections.abc import Awaitable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.common.indexing import Facet, having, token
from memory.common.names import fold
from memory.common.postponing import fetching_outside
from memory.core import Memory
from memory.embedding.vectors import Floats
from memory.read.filters import Test
from memory.read.history import facts_by_uuid
from memory.read.reader import Reader
from memory.search.columns import Mask, Rows
from memory.search.conversation import score_alone, score_episodes, without_repeats
from memory.search.episode_index import EpisodeIndex
from memory.search.graph_distance import Neighbourhood, weight_by_distance
from memory.search.hits import Hit, best_first
from memory.search.hops import Hops
from memory.search.index import EntityIndex, SearchIndex
from memory.search.known_at import match_as_known_at
from memory.search.passage_choice import FoundPassages
from memory.search.passage_ranking import PassageScores, opening_of
from memory.search.query_hints import TIME_TERMS, QueryHints
from memory.search.relevance import Keywords, Query, Relevance
from memory.search.shortlist import Shortlist
from memory.search.top_k import RESCORE_EXTRA_CANDIDATES, Read, exact_cosines, top_k_records
from memory.search.versions import VersionTime
from memory.views.texts import Texts
from memory.write.conditions import matcher
from store.bookkeeping import Group
from store.instants import Instant
from store.query import Condition, HasToken
from store.records import Episode


@dataclass(frozen=True, slots=True)
class HopScope:
    """The links to follow between episodes."""

    # Mentions that were stored later are left out.
    known_at: Instant | None
    # A link leads only to an episode that has one of the query's words.
    needs_word: bool


@dataclass(frozen=True, slots=True)
class Scope:
    """The records to search among."""

    index_type: type[SearchIndex]
    conditions: Sequence[Condition] = ()
    test: Test = None
    # Only facts can be searched as of an earlier moment.
    known_at: Instant | None = None
    # Of the episodes in which one speaker says the same words, only the best is a hit.
    without_repeats: bool = False
    hops: HopScope | None = None
    # Which version of each document counts.
    versions: VersionTime | None = None


class _Best(NamedTuple):
    """The best records by row. The arrays have an element for each row of the index."""

    records: dict[int, Any]
    relevance: Relevance
    scores: Floats
    factors: Floats | None = None
    via: Mapping[int, Episode] = {}


@dataclass(frozen=True, slots=True)
class Ranker:
    memory: Memory
    reader: Reader
    query: Query
    # Without hints the search is purely semantic, and the score is the cosine.
    hints: QueryHints | None = None
    near: Neighbourhood | None = None
    # A context may rank the episodes again, without repeats. That takes no second scoring while the index stands.
    _episode_scores: dict[Hashable, tuple[Texts, Relevance, Mask, Floats]] = field(default_factory=dict)

    async def rank(self, group: Group, scope: Scope, count: int) -> list[Hit[Any]]:
        return await fetching_outside(lambda: self._rank(group, scope, count))

    async def _rank(self, group: Group, scope: Scope, count: int) -> list[Hit[Any]]:
        async with self.memory.views.open(scope.index_type, group) as index:
            if not index.rows:
                return []
            size = count if self.hints else count + RESCORE_EXTRA_CANDIDATES
            read = _once_each(lambda uuids: self._read(scope, uuids), {})
            # Past revisions and distances change scores in ways that the sketches know nothing of.
            is_plain = scope.known_at is None and not self.near
            best = self._best_by_sketches if is_plain and Shortlist.suits(index, self.query) else self._best_of_all
            if not (found := await best(index, scope, size, read)):
                return []
            records, relevance, scores, factors, via = found
            if not self.hints and self.query.vector is not None:
                rows = [row for row in records if row not in relevance.reworded]
                for row, cosine in (await exact_cosines(self.memory.store, index, self.query.vector, rows)).items():
                    scores[row] = relevance.cosines[row] = cosine
            rows = list(records)
            gains = np.zeros(len(rows), np.float32)
            if self.hints and isinstance(index, EpisodeIndex) and any(row in index.passages.rows for row in rows):
                gains = scores[rows] - score_alone(relevance.hybrid_scores()[rows], relevance.coverage[rows])
        final = scores[rows] if factors is None else weight_by_distance(scores[rows], factors[rows])
        measures = (final.tolist(), relevance.coverage[rows].tolist(), relevance.cosines[rows].tolist())
        return best_first(map(self._hit, records.values(), *measures, map(via.get, rows), gains.tolist()))[:count]

    async def _best_of_all(self, index: SearchIndex, scope: Scope, count: int, read: Read[Any]) -> _Best | None:
        if not (scored := await self._scored(index, scope)):
            return None
        relevance, allowed, scores = scored
        if scope.without_repeats:
            allowed = await run_in_thread_if_large(index.scan_cost, lambda: without_repeats(index, scores, allowed))
        factors = await self.near.score_factors(self.reader, index) if self.near else None
        candidates = allowed & ((relevance.keyword_scores > 0) | ~np.isnan(relevance.cosines))

        def best(size: int) -> Awaitable[dict[int, Any]]:
            weighted = scores if factors is None else weight_by_distance(scores, factors)
            return top_k_records(index, weighted, candidates, size, read)

        if scope.hops and self.hints and isinstance(index, EpisodeIndex):
            reachable = candidates if scope.hops.needs_word else allowed
            hops = Hops(index, relevance, reachable, scope.hops.known_at, scores, candidates)
            return _Best(await hops.top_k(count, best), relevance, scores, factors, hops.via)
        return _Best(await best(count), relevance, scores, factors)

    async def _best_by_sketches(self, index: SearchIndex, scope: Scope, count: int, read: Read[Any]) -> _Best:
        allowed, named = await self._allowed(index, scope), await self._named(index)
        shortlist = await run_in_thread_if_large(
            index.scan_cost, lambda: Shortlist(index, self.query, named, by_meaning_alone=not self.hints)
        )
        records = await top_k_records(index, shortlist.scores, allowed, count, read, shortlist.rows)
        return _Best(records, shortlist.relevance, shortlist.scores)

    async def rank_passages(
        self, group: Group, scope: Scope, hits: Sequence[Hit[Episode]], count: int
    ) -> FoundPassages:
        """Finds the best passage of each of the group's `hits`, and the `count` best of the episodes in scope."""
        async with self.memory.views.open(EpisodeIndex, group) as index:
            if not index.passages:
                return FoundPassages(list(map(opening_of, hits)))
            factors = await self.near.score_factors(self.reader, index) if self.near else None
            scores = await PassageScores.measure(index, self.query, not self.hints, factors)
            read = _once_each(lambda uuids: self._read(scope, uuids), {hit.record.uuid: hit.record for hit in hits})
            others = await scores.top_k(await self._allowed(index, scope), count, read) if count else ()
            return FoundPassages(list(map(scores.best_of, hits)), others)

    async def _scored(self, index: SearchIndex, scope: Scope) -> tuple[Relevance, Mask, Floats] | None:
        """Gives the rows' relevance, those that are in scope, and their scores. With none in scope, it gives None."""
        key = index.group_id, len(index.uuids), len(index.rows), repr(scope.conditions), scope.versions
        if scope.without_repeats and (known := self._episode_scores.get(key)) and known[0] is index.uuids:
            return known[1:]
        relevance = await run_in_thread_if_large(
            index.scan_cost,
            lambda: Relevance.of(self.query, Keywords.in_index(index, self.query), index.cosines(self.query.vector)),
        )
        if scope.known_at is None:
            allowed = await self._allowed(index, scope)
        else:
            allowed = await match_as_known_at(self.memory, index, relevance, scope.conditions, scope.known_at)
        if not allowed.any():
            return None
        scores = await self._scores(index, relevance, allowed) if self.hints else relevance.cosines.copy()
        if self.hints and isinstance(index, EpisodeIndex):
            self._episode_scores[key] = index.uuids, relevance, allowed, scores.copy()
        return relevance, allowed, scores

    async def _allowed(self, index: SearchIndex, scope: Scope) -> Mask:
        allowed = await index.matching(self.memory.store, scope.conditions)
        if scope.versions and isinstance(index, EpisodeIndex):
            allowed &= index.in_force(scope.versions)
        return allowed

    async def _scores(self, index: SearchIndex, relevance: Relevance, allowed: Mask) -> Floats:
        store, group_id, hints = self.memory.store, index.group_id, self.hints
        named = await self._named(index)
        relevance.coverage[named] = relevance.keyword_scores[named] = 1
        if isinstance(index, EpisodeIndex) and hints:
            has_time_word = None
            if hints.asks_when:
                has_time_word = await index.matching(store, [having([group_id], Facet.WORD, TIME_TERMS)])
            return await run_in_thread_if_large(
                index.scan_cost, lambda: score_episodes(index, relevance, allowed, hints, has_time_word)
            )
        return await run_in_thread_if_large(index.scan_cost, relevance.hybrid_scores)

    async def _named(self, index: SearchIndex) -> Rows:
        """Gives the entities whose name or alias is the whole query."""
        if not self.hints or not isinstance(index, EntityIndex):
            return np.empty(0, np.int32)
        return await index.rows_with_token(self.memory.store, token(index.group_id, Facet.NAME, fold(self.query.text)))

    async def _read(self, scope: Scope, uuids: Sequence[str]) -> Mapping[str, Any]:
        found: Mapping[str, Any] = await (
            self.reader.get(scope.index_type.KIND, uuids)
            if scope.known_at is None
            else facts_by_uuid(self.reader, uuids, scope.known_at)
        )
        # A record may have changed since the index caught up, so the conditions are checked again.
        still_matches = matcher(condition for condition in scope.conditions if not isinstance(condition, HasToken))
        return {
            uuid: record
            for uuid in uuids
            if (record := found.get(uuid)) and still_matches(record) and (not scope.test or scope.test(record))
        }

    def _hit(
        self, record: Any, score: float, coverage: float, cosine: float, via: Episode | None, gain: float
    ) -> Hit[Any]:
        similarity = None if math.isnan(cosine) else min(cosine, 1)
        coverage = min(coverage, 1)
        is_match = self.query.is_match(coverage, similarity)
        return Hit(record, round(min(score, 1), 6), coverage, similarity, is_match, via, max(gain, 0))


def _once_each(read: Read[Any], at_hand: Mapping[str, Any]) -> Read[Any]:
    """Remembers what was read, since most of the best records are still the best after a hop."""
    known = dict(at_hand)

    async def read_new(uuids: Sequence[str]) -> Mapping[str, Any]:
        if new := [uuid for uuid in uuids if uuid not in known]:
            known.update(dict.fromkeys(new), **await read(new))
        return {uuid: known[uuid] for uuid in uuids if known[uuid] is not None}

    return read_new

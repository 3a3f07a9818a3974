"""Ranks one kind of record in one group. Every filter applies before the cut."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from memory.common.attributes import AttributeFilter
from memory.common.concurrency import run_in_thread_if_large
from memory.common.indexing import Facet, having, token
from memory.common.names import fold
from memory.core import Memory
from memory.embedding.vectors import Floats
from memory.read.filters import accepts
from memory.read.history import facts_by_uuid
from memory.read.reader import Reader
from memory.search.columns import Mask
from memory.search.conversation import EpisodeCatalog, in_setting
from memory.search.graph_distance import Surroundings
from memory.search.hits import Hit, best_first
from memory.search.index import Catalog, EntityCatalog
from memory.search.past import as_known
from memory.search.query_hints import TIME_TERMS, Cues
from memory.search.relevance import Query, Relevance
from memory.search.top_k import RESCORED_SPARES, best_records, exact_cosines
from memory.write.conditions import matcher
from store.bookkeeping import Group
from store.instants import Instant
from store.query import Condition, HasToken


@dataclass(frozen=True, slots=True)
class Scope:
    """The records to search among."""

    catalog: type[Catalog]
    conditions: Sequence[Condition] = ()
    attributes: Sequence[AttributeFilter] = ()
    # For facts alone.
    known_at: Instant | None = None


@dataclass(frozen=True, slots=True)
class Ranker:
    memory: Memory
    reader: Reader
    query: Query
    # None ranks by cosine alone, and makes that the score.
    cues: Cues | None = None
    near: Surroundings | None = None

    async def rank(self, group: Group, scope: Scope, count: int) -> list[Hit[Any]]:
        async with self.memory.views.open(scope.catalog, group) as catalog:
            if not catalog.rows:
                return []
            relevance = await Relevance.measure(self.memory.store, catalog, self.query)
            if scope.known_at is None:
                admitted = await catalog.meeting(self.memory.store, scope.conditions)
            else:
                admitted = await as_known(self.memory, catalog, relevance, scope.conditions, scope.known_at)
            if not admitted.any():
                return []
            scores = await self._scores(catalog, relevance, admitted) if self.cues else relevance.cosines.copy()
            nearness = await self.near.factors(self.reader, catalog) if self.near else None
            records = await best_records(
                catalog,
                scores if nearness is None else _favoured(scores, nearness),
                admitted & ((relevance.words > 0) | ~np.isnan(relevance.cosines)),
                count if self.cues else count + RESCORED_SPARES,
                lambda uuids: self._read(scope, uuids),
            )
            if not self.cues and self.query.vector is not None:
                rows = [row for row in records if row not in relevance.reworded]
                for row, cosine in (await exact_cosines(self.memory.store, catalog, self.query.vector, rows)).items():
                    scores[row] = relevance.cosines[row] = cosine
        rows = list(records)
        final = scores[rows] if nearness is None else _favoured(scores[rows], nearness[rows])
        measures = (final.tolist(), relevance.coverage[rows].tolist(), relevance.cosines[rows].tolist())
        return best_first(map(self._hit, records.values(), *measures))[:count]

    async def _scores(self, catalog: Catalog, relevance: Relevance, admitted: Mask) -> Floats:
        store, group_id, cues = self.memory.store, catalog.group_id, self.cues
        if isinstance(catalog, EntityCatalog):
            named = await catalog.having(store, token(group_id, Facet.NAME, fold(self.query.text)))
            relevance.coverage[named] = relevance.words[named] = 1
        if isinstance(catalog, EpisodeCatalog) and cues:
            time_terms = TIME_TERMS if cues.asks_when else ()
            says_when = await catalog.meeting(store, [having([group_id], Facet.WORD, time_terms)])
            return await run_in_thread_if_large(
                catalog.effort, lambda: in_setting(catalog, relevance, admitted, cues, says_when)
            )
        return await run_in_thread_if_large(catalog.effort, relevance.fused)

    async def _read(self, scope: Scope, uuids: Sequence[str]) -> Mapping[str, Any]:
        found: Mapping[str, Any] = await (
            self.reader.get(scope.catalog.KIND, uuids)
            if scope.known_at is None
            else facts_by_uuid(self.reader, uuids, scope.known_at)
        )
        # A record may have changed since the catalog caught up.
        still_meets = matcher(condition for condition in scope.conditions if not isinstance(condition, HasToken))
        return {
            uuid: record
            for uuid in uuids
            if (record := found.get(uuid))
            and still_meets(record)
            and (not scope.attributes or accepts(scope.attributes, record.attributes))
        }

    def _hit(self, record: Any, score: float, coverage: float, cosine: float) -> Hit[Any]:
        similarity = None if math.isnan(cosine) else min(cosine, 1)
        coverage = min(coverage, 1)
        return Hit(record, round(min(score, 1), 6), coverage, similarity, self.query.is_match(coverage, similarity))


def _favoured(scores: Floats, nearness: Floats) -> Floats:
    # A cosine may be below 0, where a smaller factor would raise it.
    return np.where(scores > 0, scores * nearness, scores)

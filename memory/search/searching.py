"""Runs one search request. Each kind of record is ranked only when it is asked for, and then only once."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, Self

from memory.common.errors import BadInput, NotFound, quoted
from memory.common.limits import check_first, check_fraction
from memory.common.terms import query_terms
from memory.common.when import When
from memory.core import Memory
from memory.read.reader import Reader
from memory.search.context import episode_line, fact_line, fit_sections, node_line
from memory.search.conversation import EpisodeIndex
from memory.search.excerpts import best_passage
from memory.search.graph_distance import find_neighbourhood
from memory.search.hits import Hit, best_first
from memory.search.index import CommunityIndex, EntityIndex, FactIndex
from memory.search.mmr import MMR_EXTRA_CANDIDATES, mmr_rerank
from memory.search.prepare_query import embed_query, existing_groups
from memory.search.query_hints import QueryHints
from memory.search.ranking import Ranker, Scope
from memory.search.relevance import Query
from memory.search.request import SearchMode, SearchRequest
from store.bookkeeping import Group
from store.instants import Instant
from store.records import AnyFact, Community, Entity, Episode

# Each term costs a look-up. The rest of a longer query is left out of keyword matching only.
MAX_TERMS = 64


class Search:
    def __init__(self, ranker: Ranker, request: SearchRequest, groups: Sequence[Group], now: Instant) -> None:
        self._ranker = ranker
        self._memory, self._reader = ranker.memory, ranker.reader
        self._request = request
        self._groups = groups
        self._now = now
        self._rankings: dict[str, asyncio.Future[list[Hit[Any]]]] = {}

    @classmethod
    async def begin(cls, memory: Memory, reader: Reader, request: SearchRequest) -> Self:
        text = memory.limits.query("query", request.query)
        check_first(request.first)
        check_fraction("diversity", request.diversity)
        groups = await existing_groups(reader, request.group_ids)
        now = memory.clock.now(at_least=max((group.clock for group in groups), default=0))
        by_keyword = request.mode is not SearchMode.SEMANTIC
        query = Query(text, query_terms(text)[:MAX_TERMS] if by_keyword else ())
        if request.mode is not SearchMode.KEYWORD:
            query = await embed_query(memory, query, groups, required=not by_keyword)
        when = request.facts.time(request.when)
        near = None
        if request.near is not None:
            centre = await reader.entity(memory.limits.identifier("near", request.near))
            if centre is None or centre.group_id not in request.group_ids:
                raise NotFound(f"near is {quoted(request.near)}, and no entity in these groups has that uuid.")
            near = await find_neighbourhood(reader, centre, when, now)
        asked_at = next(at for at in (when.valid_at, when.known_at, now) if at is not None)
        return cls(
            Ranker(memory, reader, query, QueryHints(text, asked_at) if by_keyword else None, near),
            request,
            groups,
            now,
        )

    @property
    def notices(self) -> list[str]:
        """Messages that say why a hybrid search fell back to keywords, in all groups or in some."""
        embeddings = self._memory.embeddings
        if self._request.mode is not SearchMode.HYBRID or embeddings.is_off:
            return []
        found = [embeddings.problem] if embeddings.problem and self._ranker.query.vector is None else []
        return found + [embeddings.mismatch(group) for group in self._groups if not embeddings.fits(group)]

    def facts(self) -> Awaitable[list[Hit[AnyFact]]]:
        async def scope(_: str) -> Scope:
            wanted = self._request.facts
            when = wanted.time(self._request.when)
            conditions = (*when.fact_conditions(self._now), *await wanted.conditions(self._reader))
            return Scope(FactIndex, conditions, wanted.attributes, when.known_at)

        return self._ranking("facts", scope)

    def entities(self) -> Awaitable[list[Hit[Entity]]]:
        async def scope(group_id: str) -> Scope:
            wanted = self._request.entities
            return Scope(EntityIndex, wanted.conditions([group_id]), wanted.attributes)

        return self._ranking("entities", scope)

    def episodes(self) -> Awaitable[list[Hit[Episode]]]:
        async def scope(group_id: str) -> Scope:
            in_time = (self._request.when or When()).episode_conditions()
            return Scope(EpisodeIndex, (*in_time, *await self._request.episodes.conditions(self._reader, [group_id])))

        return self._ranking("episodes", scope)

    def communities(self) -> Awaitable[list[Hit[Community]]]:
        async def scope(_: str) -> Scope:
            return Scope(CommunityIndex)

        return self._ranking("communities", scope)

    async def excerpt(self, episode: Episode) -> str:
        group = next(group for group in self._groups if group.group_id == episode.group_id)
        return await best_passage(self._memory.store, episode, self._ranker_for(group).query)

    async def context(self, max_chars: int) -> str:
        if max_chars < 0:
            raise BadInput(f"maxChars is {max_chars}. Give a number that is 0 or more.")
        facts, episodes, entities, communities = await asyncio.gather(
            self.facts(), self.episodes(), self.entities(), self.communities()
        )
        sections = {
            "Facts": [fact_line(hit.record) for hit in facts],
            "Episodes": [episode_line(hit.record, await self.excerpt(hit.record)) for hit in episodes],
            # A bare name tells a reader nothing, unless it is what they asked for.
            "Entities": [node_line(hit.record) for hit in entities if hit.is_match or hit.record.summary],
            "Communities": [node_line(hit.record) for hit in communities],
        }
        return await asyncio.to_thread(fit_sections, sections, max_chars)

    def _ranking(self, name: str, scope: Callable[[str], Awaitable[Scope]]) -> Awaitable[list[Hit[Any]]]:
        if name not in self._rankings:
            self._rankings[name] = asyncio.ensure_future(self._rank(scope))
        return self._rankings[name]

    async def _rank(self, scope: Callable[[str], Awaitable[Scope]]) -> list[Hit[Any]]:
        first, diversity = self._request.first, self._request.diversity
        if not first or not self._request.query.strip():
            return []
        count = first + MMR_EXTRA_CANDIDATES if diversity else first
        hits: list[Hit[Any]] = []
        for group in self._groups:
            found = await self._ranker_for(group).rank(group, await scope(group.group_id), count)
            hits = best_first([*hits, *found])[:count]
        return await mmr_rerank(self._memory, self._ranker.query, hits, first, diversity) if diversity else hits

    def _ranker_for(self, group: Group) -> Ranker:
        if self._memory.embeddings.fits(group):
            return self._ranker
        return replace(self._ranker, query=replace(self._ranker.query, vector=None))

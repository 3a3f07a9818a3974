"""The path queries. Each finds its entities in the store, walks the adjacency, and reads what it found."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from memory.common.limits import check_first
from memory.common.names import fold
from memory.common.when import Span, When
from memory.core import Memory
from memory.paths.adjacency import Adjacency, Mask
from memory.paths.best_first import best_walks
from memory.paths.filters import PathFilter
from memory.paths.reach import reachable_nodes
from memory.paths.results import PathResult, Trail, read_trails, trails_of
from memory.paths.route import Facts, Hop, Route, intersect
from memory.read.filters import EntityFilter
from memory.read.paging import Listing
from memory.read.reader import Reader
from memory.read.selectors import EntitySelector, select_entities
from store.instants import Instant
from store.query import In, Select
from store.records import Entity

T = TypeVar("T")


async def traverse(
    memory: Memory,
    reader: Reader,
    group_id: str,
    start: EntitySelector,
    path: PathFilter | None = None,
    when: When | None = None,
    first: int = 20,
) -> PathResult:
    """Finds paths from `start`, ordered by score and then by fewer hops."""
    return await _Query(memory, reader, group_id, start, None, path or PathFilter(), when or When()).best(first)


async def paths(
    memory: Memory,
    reader: Reader,
    group_id: str,
    start: EntitySelector,
    to: EntitySelector,
    path: PathFilter | None = None,
    when: When | None = None,
    first: int = 20,
) -> PathResult:
    """Finds paths from `start` to `to`, ordered by fewer hops and then by score."""
    return await _Query(memory, reader, group_id, start, to, path or PathFilter(), when or When()).best(first)


async def between(
    memory: Memory,
    reader: Reader,
    group_id: str,
    starts: Sequence[Entity],
    ends: Sequence[Entity] | None,
    path: PathFilter,
    when: When,
    first: int,
) -> PathResult:
    """As `paths`, or `traverse` with no `ends`, between entities or stand-ins that were found before."""
    return await _Query(memory, reader, group_id, starts, ends, path, when).best(first)


async def reachable(
    memory: Memory,
    reader: Reader,
    group_id: str,
    start: EntitySelector,
    path: PathFilter | None = None,
    when: When | None = None,
) -> Listing[Entity]:
    """Lists every entity at which a matching path ends."""
    query = _Query(memory, reader, group_id, start, None, path or PathFilter(), when or When())
    uuids = await query.walk(
        lambda graph, routes: [graph.entity_uuids[node] for node in reachable_nodes(routes).tolist()]
    )
    return Listing(reader, Select(Entity, (group_id,), (In("uuid", uuids or []),)))


@dataclass(frozen=True, slots=True)
class _Query:
    memory: Memory
    reader: Reader
    group_id: str
    start: EntitySelector | Sequence[Entity]
    to: EntitySelector | Sequence[Entity] | None
    path: PathFilter
    when: When

    async def best(self, first: int) -> PathResult:
        check_first(first)

        def search(graph: Adjacency, routes: Sequence[Route]) -> tuple[list[Trail], bool]:
            walks, truncated = best_walks(routes, first, shortest_first=self.to is not None)
            return trails_of(graph, walks), truncated

        trails, truncated = await self.walk(search) or ([], False)
        return await read_trails(self.reader, trails, self.when.known_at, truncated)

    async def walk(self, search: Callable[[Adjacency, Sequence[Route]], T]) -> T | None:
        """Runs `search` in a thread. Returns None if the group has just been deleted."""
        groups = self.reader.groups([self.group_id])
        starts = await self._uuids(self.start)
        ends = None if self.to is None else set(await self._uuids(self.to))
        if self.path.end and self.path.end != EntityFilter():
            accepted = await self.path.end.uuids(self.reader, groups)
            ends = accepted if ends is None else ends & accepted
        labelled = [
            await EntityFilter(step.labels).uuids(self.reader, groups) if step.labels else None
            for step in self.path.hops
        ]
        if (group := await self.reader.group(self.group_id)) is None:
            return None
        now = self.memory.clock.now(group.clock)
        async with self.memory.views.open(Adjacency, group) as graph:
            return await asyncio.to_thread(lambda: search(graph, self._routes(graph, now, starts, labelled, ends)))

    async def _uuids(self, given: EntitySelector | Sequence[Entity]) -> Collection[str]:
        if isinstance(given, EntitySelector):
            return await select_entities(self.reader, self.group_id, given)
        return {entity.uuid for entity in given}

    def _routes(
        self,
        graph: Adjacency,
        now: Instant,
        start_uuids: Collection[str],
        labelled: Sequence[Collection[str] | None],
        end_uuids: Collection[str] | None,
    ) -> list[Route]:
        def mask(uuids: Collection[str] | None) -> Mask | None:
            return None if uuids is None else graph.mask(graph.nodes(uuids))

        path, starts, ends = self.path, graph.nodes(start_uuids), mask(end_uuids)
        windows = [(step.when or self.when).window(now) for step in path.hops]
        if path.simultaneous:
            windows = [window or Span() for window in windows]
        facts = Facts(graph, self.when.known_at, path.min_confidence)
        # Spans that overlap each other and the window also overlap inside it. A window of one instant needs no check.
        check_overlap = path.simultaneous and any(window and window.end - window.start > 1 for window in windows)
        hops = tuple(
            Hop(step.direction, window, _relations(graph, step.relations))
            for step, window in zip(path.hops, windows, strict=True)
        )
        # A simple path never returns to its only start, or passes through its only end.
        not_start = ~graph.mask(starts) if len(starts) == 1 else None
        not_end = ~ends if ends is not None and np.count_nonzero(ends) == 1 else None
        allowed_nodes = [intersect(mask(uuids), not_start) for uuids in labelled]
        inner = [intersect(graph.mask(starts), not_end), *(intersect(stop, not_end) for stop in allowed_nodes[:-1])]
        return [
            Route(
                facts,
                starts,
                hops[:length],
                (*inner[:length], intersect(allowed_nodes[length - 1], ends)),
                check_overlap,
            )
            for length in path.lengths
        ]


def _relations(graph: Adjacency, names: Sequence[str]) -> Mask | None:
    if not names:
        return None
    chosen = np.zeros(len(graph.relations), np.bool_)
    chosen[[graph.relations[key] for key in map(fold, names) if key in graph.relations]] = True
    return chosen

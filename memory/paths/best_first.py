"""Best-first (A*) search for the simple paths with the highest mean confidence.

A partial path is ranked by its confidence so far plus an upper bound on the rest (see `bounds`). So paths come out in
their final order, and a search can stop at the last one that is wanted.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from memory.paths.adjacency import Ints
from memory.paths.bounds import CONFIDENCE_SCALE, Bound, loose_bound, tight_bound, weights
from memory.paths.route import Route
from store.instants import BEGINNING, FOREVER, Instant

# Work is counted in arcs looked at, not in seconds, so that a query ends the same way on every machine.
WORK_BUDGET = 3_000_000
_PUSH_COST = 5
_EXPANSION_COST = 30
_ARCS_PER_COST_UNIT = 16
_CHUNK = 32
# This is divisible by every path length up to MAX_HOPS, so that means compare as whole numbers.
_LENGTHS_LCM = 60


class Walk(NamedTuple):
    """A simple path, or the first part of one."""

    nodes: tuple[int, ...] = ()
    rows: tuple[int, ...] = ()
    # The arcs' keys order paths of equal score. A walk sorts before its own extensions.
    keys: tuple[int, ...] = ()
    # The sum of its facts' scaled confidences.
    total: int = 0
    # The time in which all of its facts held.
    start: Instant = BEGINNING
    end: Instant = FOREVER

    @property
    def score(self) -> float:
        return self.total / (CONFIDENCE_SCALE * len(self.rows))


class _RankedArcs:
    """The arcs out of some nodes, best estimate first. They are unpacked lazily, since a hub may have thousands."""

    def __init__(self, route: Route, bound: Bound, depth: int, nodes: Ints) -> None:
        arcs = route.arcs_from(depth, nodes)
        gains = weights(arcs.facts["confidence"])
        estimates = gains + bound(depth + 1, arcs.to)
        keys = arcs.facts["key"] & -2 | arcs.ids & 1
        times = arcs.facts["start"], arcs.facts["end"]
        self._columns = np.array((estimates, keys, nodes[arcs.origins], arcs.to, arcs.ids >> 1, gains, *times))
        self._order = np.lexsort((keys, -estimates))[: np.count_nonzero(estimates >= 0)]
        self._unpacked: list[list[int]] = []
        self.cost = _EXPANSION_COST + len(gains) // _ARCS_PER_COST_UNIT

    def __iter__(self) -> Iterator[list[int]]:
        for position in range(len(self._order)):
            if position == len(self._unpacked):
                self._unpacked += self._columns[:, self._order[position : 2 * position + _CHUNK]].T.tolist()
            yield self._unpacked[position]


class BestFirstSearch:
    """Yields paths best first, until there are no more or the budget is spent.

    For each walk that has been expanded, the heap holds only its best untried extension, with an iterator of the rest.
    """

    def __init__(
        self, routes: Sequence[Route], bound_for: Callable[[Route], Bound], budget: int, shortest_first: bool = False
    ) -> None:
        self.budget = budget
        self._routes = {len(route.hops): route for route in routes}
        self._bound_for = bound_for
        self._shortest_first = shortest_first
        self._bounds: dict[int, Bound] = {}
        self._ranked_arcs: dict[tuple[int, int, int], _RankedArcs] = {}
        self._heap: list[tuple[tuple[int, int], tuple[int, ...], int, Walk, Iterator[tuple[int, Walk]]]] = []
        for length in self._routes:
            self._push(length, iter([(CONFIDENCE_SCALE * length, Walk())]))

    def __iter__(self) -> Iterator[Walk]:
        while self._heap and self.budget > 0:
            _, _, length, walk, siblings = heapq.heappop(self._heap)
            self._push(length, siblings)
            if len(walk.rows) == length:
                yield walk
            else:
                self._push(length, self._extensions(length, walk))

    @property
    def finished(self) -> bool:
        return not self._heap

    def unproven_paths(self) -> Iterator[Walk]:
        """Returns the complete paths that are still in the heap. Better ones may exist."""
        return (walk for _, _, length, walk, _ in sorted(self._heap) if len(walk.rows) == length)

    def _push(self, length: int, walks: Iterator[tuple[int, Walk]]) -> None:
        for estimate, walk in islice(walks, 1):
            self.budget -= _PUSH_COST
            mean = estimate * (_LENGTHS_LCM // length)
            rank = (length, -mean) if self._shortest_first else (-mean, length)
            heapq.heappush(self._heap, (rank, walk.keys, length, walk, walks))

    def _extensions(self, length: int, walk: Walk) -> Iterator[tuple[int, Walk]]:
        check_overlap = self._routes[length].check_overlap
        nodes, rows, keys, total, since, until = walk
        for estimate, key, source, target, row, gain, start, end in self._next_arcs(length, walk):
            self.budget -= 1
            if target not in nodes and (not check_overlap or (start < until and end > since)):
                visited = (*nodes, target) if nodes else (source, target)
                span = max(since, start), min(until, end)
                yield total + estimate, Walk(visited, (*rows, row), (*keys, key), total + gain, *span)

    def _next_arcs(self, length: int, walk: Walk) -> _RankedArcs:
        route, depth = self._routes[length], len(walk.rows)
        state = length, depth, walk.nodes[-1] if depth else -1
        if state not in self._ranked_arcs:
            if length not in self._bounds:
                self._bounds[length] = self._bound_for(route)
            nodes = np.array(walk.nodes[-1:]) if depth else route.starts
            self._ranked_arcs[state] = _RankedArcs(route, self._bounds[length], depth, nodes)
            self.budget -= self._ranked_arcs[state].cost
        return self._ranked_arcs[state]


def best_walks(routes: Sequence[Route], first: int, shortest_first: bool) -> tuple[list[Walk], bool]:
    """Returns the `first` best paths, and whether the budget ran out before they were proved to be the best."""
    for bound_for, budget in ((loose_bound, _loose_bound_budget(first)), (tight_bound, WORK_BUDGET)):
        search = BestFirstSearch(routes, bound_for, budget, shortest_first)
        found = list(islice(search, first))
        if len(found) == first or search.finished:
            return found, False
    if len(routes) > 1 and not shortest_first:
        # One length can spend the whole budget on estimates that prove too high, so each also gets its own search.
        per_length = [BestFirstSearch([route], tight_bound, WORK_BUDGET // _LENGTHS_LCM) for route in routes]
        candidates = {*found, *search.unproven_paths(), *(walk for one in per_length for walk in islice(one, first))}
        return sorted(candidates, key=lambda walk: (-walk.score, len(walk.rows), walk.keys))[:first], True
    return [*found, *search.unproven_paths()][:first], True


def _loose_bound_budget(first: int) -> int:
    """Returns the work that a search may do with the loose bound, before it pays for the tight one."""
    return 4000 + 100 * first

"""Finds every entity at which a simple path ends, without listing the paths.

A sweep advances a whole frontier one hop at a time. It keeps one walk to each node, or several if their times differ. A
simple walk, which repeats no node, proves that its end is reachable. The sweep never returns to a node that every walk
to the current one has passed, so it does not re-enter a hub from the hub's own neighbours. The few ends that only
non-simple walks have reached are then checked by a backward search from each.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memory.common.errors import LimitExceeded
from memory.paths import best_first
from memory.paths.adjacency import Ints, Mask
from memory.paths.bounds import CONFIDENCE_SCALE, Bound
from memory.paths.route import Route, intersect
from store.instants import BEGINNING, FOREVER

# One hop of a sweep may follow this many arcs, beyond reading each fact once from each end.
SWEEP_BUDGET = 4_000_000


class _Frontier(NamedTuple):
    # Node numbers, with a column for each walk and a row for each position along it.
    walks: Ints
    # Like `walks`, but -1 unless all the walks to that end, kept or not, have the same node there.
    shared: Ints
    simple: Mask
    # The time in which all the facts of each walk held.
    start: Ints
    end: Ints


def reachable_nodes(routes: Sequence[Route]) -> Ints:
    """Returns the nodes at which a simple path ends. The routes must differ only in length, with the longest last."""
    longest, graph = routes[-1], routes[-1].facts.graph
    by_length = {len(route.hops): route for route in routes}
    starts = longest.starts
    always = np.full(len(starts), BEGINNING), np.full(len(starts), FOREVER)
    frontier = _Frontier(starts[None], starts[None], starts >= 0, *always)
    # When any length will do, the shortest walk from a lone start is simple, and no node need be met twice.
    breadth_first = 1 in by_length and len(starts) == 1 and not longest.check_overlap and len(routes) > 1
    layers, proven = [graph.mask(starts)], graph.mask(starts[:0])
    for hop in range(len(longest.hops)):
        onward, final = longest.allowed_nodes[hop + 1], by_length.get(hop + 1, longest).allowed_nodes[hop + 1]
        allowed = None if onward is None or final is None else onward | final
        frontier = _advance(longest, hop, frontier, intersect(allowed, ~proven) if breadth_first else allowed)
        layers.append(graph.mask(frontier.walks[-1]))
        if hop + 1 in by_length:
            proven[frontier.walks[-1][frontier.simple]] = True
    budget = best_first.WORK_BUDGET
    for length, route in by_length.items():
        swept = replace(route, allowed_nodes=tuple(layers[: length + 1]))
        wanted = route.allowed_nodes[-1]
        for node in np.flatnonzero(layers[length] & ~proven & (True if wanted is None else wanted)):
            search = best_first.BestFirstSearch([swept.reversed(np.array([node]))], _depth_first_bound, budget)
            proven[node] = next(iter(search), None) is not None
            if not (proven[node] or search.finished):
                raise _too_many_paths()
            budget = search.budget
    ends = longest.allowed_nodes[-1]
    return np.flatnonzero(proven if ends is None else proven & ends)


def _advance(route: Route, hop: int, frontier: _Frontier, allowed: Mask | None) -> _Frontier:
    graph, nodes = route.facts.graph, frontier.walks[-1]
    if graph.degree(nodes, route.hops[hop].direction) > SWEEP_BUDGET + 2 * len(graph.rows):
        raise _too_many_paths()
    arcs = route.facts.leaving(nodes, route.hops[hop], allowed)
    if not (onward := (frontier.shared[:-1, arcs.origins] != arcs.to).all(axis=0)).all():
        arcs = arcs.where(onward)
    origins, to, size = arcs.origins, arcs.to, len(graph.entity_uuids)
    simple = frontier.simple[origins]
    for visited in frontier.walks[:-1]:
        simple &= visited[origins] != to
    start = np.maximum(frontier.start[origins], arcs.facts["start"])
    end = np.minimum(frontier.end[origins], arcs.facts["end"])
    kept = _maximal_spans(to, simple, start, end) if route.check_overlap else _one_arc_per_node(to, simple, size)
    walks = np.vstack((frontier.walks[:, origins[kept]], to[kept]))
    shared = np.vstack([*(_common_value(to, row[origins], size)[to[kept]] for row in frontier.shared), to[kept]])
    return _Frontier(walks, shared, simple[kept], start[kept], end[kept])


def _common_value(to: Ints, values: Ints, size: int) -> Ints:
    """Returns, for each node, the value that all the arcs into it share, or -1."""
    agreed = np.full(size, -1)
    agreed[to] = values
    agreed[to[agreed[to] != values]] = -1
    return agreed


def _one_arc_per_node(to: Ints, simple: Mask, size: int) -> Ints:
    """Picks one arc into each node, from a simple walk if there is one."""
    chosen = np.full(size, -1)
    chosen[to] = np.arange(len(to))
    chosen[to[simple]] = np.flatnonzero(simple)
    return chosen[chosen >= 0]


def _maximal_spans(to: Ints, simple: Mask, start: Ints, end: Ints) -> Ints:
    """Picks the arcs whose time span is not empty, and is not inside that of another arc into the same node."""
    order = np.lexsort((~simple, -end, start, to))
    order = order[start[order] < end[order]]
    # The height grows with the node, and then with the span's end, so one running maximum serves every node.
    height = to[order].astype(np.int64) * len(order) + np.unique(end[order], return_inverse=True)[1]
    return order[np.diff(np.maximum.accumulate(height), prepend=-1) > 0]


def _depth_first_bound(_: Route) -> Bound:
    """Makes the search depth-first, since any path will do: each hop made outweighs any confidence."""
    return lambda depth, _: 2 * CONFIDENCE_SCALE * depth


def _too_many_paths() -> LimitExceeded:
    return LimitExceeded(
        "There are too many paths to be sure of every entity that they reach. "
        "Ask for fewer hops, name the relations, or narrow the start or the time."
    )

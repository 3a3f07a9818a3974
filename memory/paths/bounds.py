"""Upper bounds on the confidence that the rest of a path can add. They are the heuristics of the best-first search."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memory.paths.adjacency import Ints
from memory.paths.route import Route

# Confidences are added as whole numbers, so that equal means tie exactly, in whatever order they were added.
CONFIDENCE_SCALE = 10**15
UNREACHABLE = -(2**62)

# Takes the number of hops made and some nodes, and gives the bound from each. A negative bound marks a dead end.
Bound: TypeAlias = Callable[[int, Ints], Ints | int]


def weights(confidences: NDArray[Any]) -> Ints:
    return np.asarray(np.rint(confidences * CONFIDENCE_SCALE), np.int64)


def loose_bound(route: Route) -> Bound:
    """Gives every remaining hop the graph's highest confidence. It is free, and enough where good paths are many."""
    top = round(route.facts.graph.max_confidence * CONFIDENCE_SCALE)
    return lambda depth, _: top * (len(route.hops) - depth)


def tight_bound(route: Route) -> Bound:
    """Computes the best walk from each node to an end, by dynamic programming from the last hop backward.

    This is only a bound: unlike a path, a walk may revisit a node, or use facts that never held at the same time.
    """
    size = len(route.facts.graph.entity_uuids)
    tables = [np.zeros(size, np.int64)]
    # Each node's sole successor, or -1. An arc from that successor into the node is useless: the walk must turn back.
    only_successor = np.full(size, -1)
    for sources, targets, gains in reversed(_arcs_by_hop(route)):
        usable = (tables[0][targets] >= 0) & (only_successor[targets] != sources)
        sources, targets = sources[usable], targets[usable]
        best, only_successor = np.full(size, UNREACHABLE), np.full(size, -1)
        np.maximum.at(best, sources, gains[usable] + tables[0][targets])
        only_successor[sources] = targets
        only_successor[sources[only_successor[sources] != targets]] = -1
        tables.insert(0, best)
    return lambda depth, nodes: tables[depth][nodes]


def _arcs_by_hop(route: Route) -> list[tuple[Ints, Ints, Ints]]:
    """Returns each hop's arcs as sources, targets and weights.

    If the ends are known it searches from both sides, and always expands the frontier that has fewer arcs.
    """
    graph, ends = route.facts.graph, route.allowed_nodes[-1]
    sides = [route] if ends is None else [route, route.reversed(np.flatnonzero(ends))]
    frontiers = [side.starts for side in sides]
    grown: list[list[tuple[Ints, Ints, Ints]]] = [[], []]
    for _ in route.hops:
        side_index = min(
            range(len(sides)), key=lambda s: graph.degree(frontiers[s], sides[s].hops[len(grown[s])].direction)
        )
        arcs = sides[side_index].arcs_from(len(grown[side_index]), frontiers[side_index])
        near, gains = frontiers[side_index][arcs.origins], weights(arcs.facts["confidence"])
        grown[side_index].append((arcs.to, near, gains) if side_index else (near, arcs.to, gains))
        frontiers[side_index] = np.flatnonzero(graph.mask(arcs.to))
    return grown[0] + grown[1][::-1]

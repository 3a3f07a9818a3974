"""Upper bounds on the confidence that the rest of a path can add, which steer the search for the best paths."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memory.paths.adjacency import Ints
from memory.paths.route import Route

# Confidences are added as whole numbers, so that equal means tie exactly, in whatever order they were added.
CONFIDENCE_SCALE = 10**15
UNREACHABLE = -(2**62)

# For a path that has made so many hops and stands at each of the nodes. Negative where it cannot be finished.
Bound: TypeAlias = Callable[[int, Ints], Ints | int]


def weights(confidences: NDArray[Any]) -> Ints:
    return np.asarray(np.rint(confidences * CONFIDENCE_SCALE), np.int64)


def loose_bound(route: Route) -> Bound:
    """Costs nothing, and is enough where good paths are many."""
    top = round(route.facts.graph.max_confidence * CONFIDENCE_SCALE)
    return lambda depth, _: top * (len(route.hops) - depth)


def tight_bound(route: Route) -> Bound:
    """The best walk to an end, which may be better than any path: it can revisit a node, or mix times."""
    size = len(route.facts.graph.entity_uuids)
    tables = [np.zeros(size, np.int64)]
    # For a node with only one way on, that way: to come from there would be to turn back.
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
    """Each hop's arcs as sources, targets and weights, grown from whichever side has fewer until the two meet."""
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

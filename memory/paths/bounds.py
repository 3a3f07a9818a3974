"""Upper bounds on the confidence that the rest of a path can add, which steer the search for the best paths."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memory.paths.adjacency import Ints
from memory.paths.route import Route

# Confidences are added as whole numbers, so that equal means tie exactly, in whatever order they were added.
UNIT = 10**15
NO_WAY = -(2**62)

# For a path that has made so many hops and stands at each of the nodes. Negative where it cannot be finished.
Bound: TypeAlias = Callable[[int, Ints], Ints | int]


def weights(confidences: NDArray[Any]) -> Ints:
    return np.asarray(np.rint(confidences * UNIT), np.int64)


def loose_bound(route: Route) -> Bound:
    """Costs nothing, and is enough where good paths are many."""
    top = round(route.facts.graph.top_confidence * UNIT)
    return lambda made, _: top * (len(route.hops) - made)


def tight_bound(route: Route) -> Bound:
    """The best walk to an end, which may be better than any path: it can revisit a node, or mix times."""
    size = len(route.facts.graph.entity_uuids)
    tables = [np.zeros(size, np.int64)]
    # For a node with only one way on, that way: to come from there would be to turn back.
    only_way = np.full(size, -1)
    for sources, targets, gains in reversed(_layers(route)):
        open_ = (tables[0][targets] >= 0) & (only_way[targets] != sources)
        sources, targets = sources[open_], targets[open_]
        best, only_way = np.full(size, NO_WAY), np.full(size, -1)
        np.maximum.at(best, sources, gains[open_] + tables[0][targets])
        only_way[sources] = targets
        only_way[sources[only_way[sources] != targets]] = -1
        tables.insert(0, best)
    return lambda made, nodes: tables[made][nodes]


def _layers(route: Route) -> list[tuple[Ints, Ints, Ints]]:
    """Each hop's arcs as sources, targets and weights, grown from whichever side has fewer until the two meet."""
    graph, ends = route.facts.graph, route.stops[-1]
    sides = [route] if ends is None else [route, route.reversed(np.flatnonzero(ends))]
    fronts = [side.starts for side in sides]
    grown: list[list[tuple[Ints, Ints, Ints]]] = [[], []]
    for _ in route.hops:
        turn = min(range(len(sides)), key=lambda s: graph.degree(fronts[s], sides[s].hops[len(grown[s])].direction))
        arcs = sides[turn].forward(len(grown[turn]), fronts[turn])
        near, gains = fronts[turn][arcs.places], weights(arcs.facts["confidence"])
        grown[turn].append((arcs.to, near, gains) if turn else (near, arcs.to, gains))
        fronts[turn] = np.flatnonzero(graph.mask(arcs.to))
    return grown[0] + grown[1][::-1]

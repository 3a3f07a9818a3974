"""Path queries over a group's facts: the best paths from a start, the shortest between two, and reachability.

Start at `queries`. It compiles a filter into a `route.Route` for each path length, and runs `best_first` or `reach`
over the in-memory graph in `adjacency`. There a node is an entity's number, and an arc is a fact followed one way.
"""

from memory.common.direction import Direction
from memory.paths.filters import MAX_HOPS, PathFilter, PathStep
from memory.paths.queries import between, paths, reachable, traverse
from memory.paths.results import Path, PathResult

__all__ = [
    "MAX_HOPS",
    "Direction",
    "Path",
    "PathFilter",
    "PathResult",
    "PathStep",
    "between",
    "paths",
    "reachable",
    "traverse",
]

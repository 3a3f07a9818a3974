"""Walks over a group's facts: the best paths from a start, the shortest between two, and everything within reach."""

from memory.common.direction import Direction
from memory.paths.filters import MAX_HOPS, PathFilter, PathStep
from memory.paths.queries import paths, reachable, traverse
from memory.paths.results import Path, PathResult

__all__ = ["MAX_HOPS", "Direction", "Path", "PathFilter", "PathResult", "PathStep", "paths", "reachable", "traverse"]

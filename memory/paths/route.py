"""A path filter and a time filter, compiled to the node and relation numbers of an adjacency."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.common.direction import Direction
from memory.common.when import Span
from memory.paths.adjacency import Adjacency, Ints, Mask
from store.instants import FOREVER, Instant

_OPPOSITE = {Direction.OUT: Direction.IN, Direction.IN: Direction.OUT, Direction.BOTH: Direction.BOTH}


class Arcs(NamedTuple):
    """The arcs that leave some nodes, as parallel arrays."""

    # Twice the fact's row, plus one if the arc runs from target to source.
    ids: Ints
    # The position of each arc's start among the nodes that were asked about.
    origins: Ints
    to: Ints
    facts: NDArray[np.void]

    def where(self, chosen: Mask | Ints) -> "Arcs":
        kept = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
        return Arcs(self.ids[kept], self.origins[kept], self.to[kept], self.facts.take(kept))


class Hop(NamedTuple):
    direction: Direction
    # A fact must hold at some moment of it. None allows every fact, even one that holds at no time.
    window: Span | None
    # A mask by relation number. None allows every relation.
    relations: Mask | None = None


@dataclass(frozen=True, slots=True)
class Facts:
    """The facts that a walk may use."""

    graph: Adjacency
    known_at: Instant | None = None
    min_confidence: float | None = None

    def leaving(self, nodes: Ints, hop: Hop, into: Mask | None = None) -> Arcs:
        """Returns the usable arcs that leave `nodes`, match the hop, and end at a node of `into`."""
        ids, origins = self.graph.arcs(nodes, hop.direction)
        facts = self.graph.rows.take(ids >> 1)
        to = np.where(ids & 1, facts["source"], facts["target"])
        if self.known_at is None:
            usable = facts["replaced_at"] == FOREVER
        else:
            usable = (facts["recorded_at"] <= self.known_at) & (facts["replaced_at"] > self.known_at)
        usable &= facts["source"] != facts["target"]
        if hop.window:
            usable &= (facts["start"] < hop.window.end) & (facts["end"] > hop.window.start)
        if self.min_confidence:
            usable &= facts["confidence"] >= self.min_confidence
        if hop.relations is not None:
            usable &= hop.relations[facts["relation"]]
        if into is not None:
            usable &= into[to]
        arcs = Arcs(ids, origins, to, facts)
        return arcs if usable.all() else arcs.where(usable)


@dataclass(frozen=True, slots=True)
class Route:
    """The constraints on the paths of one length."""

    facts: Facts
    starts: Ints
    hops: tuple[Hop, ...]
    # A mask for each position of a path, the start included. None allows every node.
    allowed_nodes: tuple[Mask | None, ...]
    # Whether a path's facts must be checked against each other for a moment in common.
    check_overlap: bool

    def arcs_from(self, hop: int, nodes: Ints) -> Arcs:
        return self.facts.leaving(nodes, self.hops[hop], self.allowed_nodes[hop + 1])

    def reversed(self, ends: Ints) -> "Route":
        hops = tuple(hop._replace(direction=_OPPOSITE[hop.direction]) for hop in self.hops[::-1])
        return replace(self, starts=ends, hops=hops, allowed_nodes=self.allowed_nodes[::-1])


def intersect(first: Mask | None, second: Mask | None) -> Mask | None:
    """Intersects two masks, where None stands for all nodes."""
    return second if first is None else first if second is None else first & second

"""Filters that say which paths a caller wants. An empty or omitted list allows everything."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.common.direction import Direction
from memory.common.errors import BadInput, LimitExceeded
from memory.common.limits import check_fraction
from memory.common.when import When
from memory.read.filters import EntityFilter

MAX_HOPS = 6


@dataclass(frozen=True, slots=True)
class PathStep:
    relations: Sequence[str] = ()
    direction: Direction = Direction.OUT
    # The entity that the hop arrives at must have one of these.
    labels: Sequence[str] = ()
    # Replaces the query's valid time for this hop.
    when: When | None = None


@dataclass(frozen=True, slots=True)
class PathFilter:
    min_hops: int = 1
    max_hops: int = 2
    direction: Direction = Direction.OUT
    relations: Sequence[str] = ()
    # If given, it replaces the four fields above, and a path has exactly one hop for each step.
    steps: Sequence[PathStep] = ()
    min_confidence: float | None = None
    end: EntityFilter | None = None
    # Whether all the facts of a path must have held at one moment.
    simultaneous: bool = True

    def __post_init__(self) -> None:
        fewest, most = (len(self.steps),) * 2 if self.steps else (self.min_hops, self.max_hops)
        if max(fewest, most) > MAX_HOPS:
            raise LimitExceeded(f"The path has {max(fewest, most)} hops, and the limit is {MAX_HOPS}. Ask for fewer.")
        if min(fewest, most) < 1:
            raise BadInput(f"minHops is {fewest} and maxHops is {most}. Give each a number from 1 to {MAX_HOPS}.")
        if fewest > most:
            raise BadInput(f"minHops is {fewest}, more than maxHops, which is {most}. Raise maxHops.")
        if self.min_confidence is not None:
            check_fraction("minConfidence", self.min_confidence)

    @property
    def hops(self) -> Sequence[PathStep]:
        """The steps of the longest path."""
        return self.steps or [PathStep(self.relations, self.direction)] * self.max_hops

    @property
    def lengths(self) -> range:
        return range(len(self.steps) or self.min_hops, len(self.hops) + 1)

"""Paths, and the inputs that say which are wanted."""

import strawberry
from strawberry import Parent

from memory import paths
from schema.enums import Direction
from schema.facts import EntityEdge
from schema.fields import described
from schema.filters import EntityFilter, to_entity_filter
from schema.nodes import EntityNode
from schema.scalars import DateTime
from store.instants import Instant, end_or_none, start_or_none


@strawberry.input(description="What one hop of a path must be.")
class PathStep:
    relations: list[str] | None = described("Its fact's relation is one of these, ignoring case.")
    direction: Direction = described("OUT goes from subject to object, and IN goes back.", default=Direction.OUT)
    labels: list[str] | None = described("The entity that it arrives at has one of these labels.")


@strawberry.input(description="Which paths to follow. No path visits an entity twice.")
class PathFilter:
    min_hops: int = described("The fewest facts in a path.", default=1)
    max_hops: int = described(f"The most facts in a path, up to {paths.MAX_HOPS}.", default=2)
    direction: Direction = described("OUT goes from subject to object, and IN goes back.", default=Direction.OUT)
    relations: list[str] | None = described("Every fact's relation is one of these, ignoring case.")
    steps: list[PathStep] | None = described(
        "One entry for each hop, so a path has exactly this many. "
        "It replaces `minHops`, `maxHops`, `direction` and `relations`."
    )
    min_confidence: float | None = described("Every fact's confidence is at least this, from 0 to 1.")
    end: EntityFilter | None = described("The last entity passes this filter.")
    simultaneous: bool = described(
        "There is a moment, within `time`, at which all of the path's facts held. "
        "With false, each need only hold at some moment within it.",
        default=True,
    )


def to_path_filter(given: PathFilter | None) -> paths.PathFilter:
    if given is None:
        return paths.PathFilter()
    return paths.PathFilter(
        min_hops=given.min_hops,
        max_hops=given.max_hops,
        direction=given.direction,
        relations=given.relations or (),
        steps=[paths.PathStep(step.relations or (), step.direction, step.labels or ()) for step in given.steps or ()],
        min_confidence=given.min_confidence,
        end=to_entity_filter(given.end),
        simultaneous=given.simultaneous,
    )


@strawberry.type(description="A chain of facts that visits no entity twice.")
class Path:
    entities: list[EntityNode] = described("Its entities, from the start.", name="nodes")
    facts: list[EntityEdge] = described("Its facts: the first joins the first two entities, and so on.", name="edges")
    score: float = described("The mean confidence of its facts.")

    @strawberry.field(
        graphql_type=DateTime | None,
        description="The start of the span in which all of its facts held; null if it has none.",
    )
    @staticmethod
    def valid_at(path: Parent[paths.Path]) -> Instant | None:
        return start_or_none(path.span.start) if path.span else None

    @strawberry.field(
        graphql_type=DateTime | None,
        description="The end of the span in which all of its facts held; null if it has none.",
    )
    @staticmethod
    def invalid_at(path: Parent[paths.Path]) -> Instant | None:
        return end_or_none(path.span.end) if path.span else None

    @strawberry.field(description="Whether its facts ever held together. If not, `validAt` and `invalidAt` are null.")
    @staticmethod
    def simultaneous(path: Parent[paths.Path]) -> bool:
        return path.span is not None


@strawberry.type(description="The best paths, in order.")
class PathResult:
    paths: list[Path] = described("Two facts between the same entities give two paths.")
    truncated: bool = described("The search ran out of its work budget, so better or further paths may exist.")

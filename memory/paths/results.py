"""Turns the walks that a search found into paths of records."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memory.common.when import Span
from memory.paths.adjacency import Adjacency
from memory.paths.best_first import Walk
from memory.read.history import facts_by_uuid
from memory.read.reader import Reader
from store.instants import Instant
from store.records import AnyFact, Entity


@dataclass(frozen=True, slots=True)
class Path:
    entities: Sequence[Entity]
    facts: Sequence[AnyFact]
    # The mean confidence of its facts.
    score: float

    @property
    def span(self) -> Span | None:
        """The time in which all of its facts held; None if they never did."""
        start, end = max(fact.start for fact in self.facts), min(fact.end for fact in self.facts)
        return Span(start, end) if start < end and all(fact.holds for fact in self.facts) else None


@dataclass(frozen=True, slots=True)
class PathResult:
    paths: Sequence[Path]
    # Whether the search stopped early, so that better paths may exist.
    truncated: bool = False


class Trail(NamedTuple):
    """A walk as uuids, which stay valid after the adjacency is released and its numbers may change."""

    entities: list[str]
    facts: list[str]
    score: float


def trails_of(graph: Adjacency, walks: Sequence[Walk]) -> list[Trail]:
    return [
        Trail([graph.entity_uuids[node] for node in walk.nodes], list(map(graph.fact_uuid, walk.rows)), walk.score)
        for walk in walks
    ]


async def read_trails(reader: Reader, trails: Sequence[Trail], known_at: Instant | None, truncated: bool) -> PathResult:
    entities, facts = await asyncio.gather(
        reader.get(Entity, {uuid for trail in trails for uuid in trail.entities}),
        facts_by_uuid(reader, {uuid for trail in trails for uuid in trail.facts}, known_at),
    )
    whole = [
        Path([entities[uuid] for uuid in trail.entities], [facts[uuid] for uuid in trail.facts], trail.score)
        for trail in trails
        if all(uuid in entities for uuid in trail.entities) and all(uuid in facts for uuid in trail.facts)
    ]
    # If a record was deleted after the search, its path is gone and the next best was not looked for.
    return PathResult(whole, truncated or len(whole) < len(trails))

"""The tools that follow facts from an entity."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta

from memory import paths
from memory.common.direction import Direction
from memory.common.names import fold
from memory.common.when import When
from memory.loops.findings import Findings
from memory.loops.run import Run, Tool
from memory.loops.tools.arguments import (
    MOST_GATHERED,
    Labels,
    Limit,
    Node,
    NodeOrValue,
    Relations,
    Time,
    bounded,
    entities_of,
    nodes_of,
    when_of,
)
from memory.loops.tools.other_times import count_at_other_times, ended_before, has_happened
from memory.loops.tools.searching import has_label
from memory.read.listings import around
from store.query import Condition, In, RowIn, Select
from store.records import AnyFact, Entity, Fact

Way = Annotated[Direction, Meta(description="OUT for facts with the entity as subject, IN as object, or BOTH.")]
# Read before a label filter cuts them down.
_MOST_SCANNED = 5000


class GetEdges(Tool, frozen=True, kw_only=True):
    """Lists an entity's facts, latest start first. With time 'all' it gives their history."""

    NAME = "get_edges"

    node: Node
    other: Annotated[str, Meta(description="Only facts with this entity at the other end.")] = ""
    relations: Relations = ()
    direction: Way = Direction.BOTH
    time: Time = ""
    limit: Limit = 30

    async def use(self, run: Run) -> Findings:
        own = [entity.uuid for entity in await entities_of(run, self.node)]
        where: list[Condition] = [around(own, self.direction)]
        if self.other:
            others = [entity.uuid for entity in await entities_of(run, self.other)]
            pairs = [pair for one in own for other in others for pair in ((one, other), (other, one))]
            where.append(RowIn(("source", "target"), pairs))
        limit = bounded(self.limit)
        facts, elsewhen = await _facts(run, where, self.relations, self.time, limit + 1)
        return Findings(facts=facts[:limit], is_partial=len(facts) > limit, more_at_other_times={"facts": elsewhen})


class GetConnectedNodes(Tool, frozen=True, kw_only=True):
    """Lists the entities one fact away from an entity, with those facts. Without labels, it lists its values too."""

    NAME = "get_connected_nodes"

    node: Node
    relations: Relations = ()
    direction: Way = Direction.BOTH
    labels: Labels = ()
    time: Time = ""
    limit: Limit = 30

    async def use(self, run: Run) -> Findings:
        own, limit = {entity.uuid for entity in await entities_of(run, self.node)}, bounded(self.limit)
        scanned = _MOST_SCANNED if self.labels else limit + 1
        facts, elsewhen = await _facts(run, [around(own, self.direction)], self.relations, self.time, scanned)
        far_ends = [fact.target if fact.source in own else fact.source for fact in facts]
        wanted = {
            entity.uuid: entity for entity in await run.records(Entity, far_ends) if has_label(entity, self.labels)
        }
        links = [
            (fact, wanted.get(end))
            for fact, end in zip(facts, far_ends, strict=True)
            if end in wanted or (fact.is_value and not self.labels)
        ]
        return Findings(
            entities=list({entity.uuid: entity for _, entity in links[:limit] if entity}.values()),
            facts=[fact for fact, _ in links[:limit]],
            is_partial=len(links) > limit or len(facts) == scanned,
            more_at_other_times={"facts": elsewhen},
        )


class Hop(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    relations: Annotated[tuple[str, ...], Meta(description="The relations to follow; empty for any.")]
    direction: Way
    time: Annotated[str, Meta(description="A time for this hop alone.")] = ""


class Traverse(Tool, frozen=True, kw_only=True):
    """Finds chains of facts that held at the same time: from an entity along given hops, or between two entities."""

    NAME = "traverse"

    start: NodeOrValue
    to: Annotated[str, Meta(description="The entity or value at which the paths must end; shortest come first.")] = ""
    steps: Annotated[tuple[Hop, ...], Meta(description="One for each hop, in order.")] = ()
    max_hops: Annotated[int, Meta(description="Without steps: the most hops, in any direction, up to 6.")] = 2
    time: Time = ""
    simultaneous: Annotated[bool, Meta(description="False also finds chains whose facts never held together.")] = True
    limit: Limit = 20

    async def use(self, run: Run) -> Findings:
        when, limit = when_of(run, self.time), bounded(self.limit, MOST_GATHERED)
        results = await self._walk(run, when, limit)
        found = [path for result in results for path in result.paths]
        elsewhen = 0
        if run.has_model and not found and when != (always := when_of(run, "all")):
            elsewhen = sum(len(result.paths) for result in await self._walk(run, always, limit))
        last = [path.entities[-1] for path in found]
        return Findings(
            entities=list({entity.uuid: entity for entity in last if not entity.is_value}.values()),
            facts=list({fact.fact_uuid: fact for path in found for fact in path.facts}.values()),
            paths=found,
            is_partial=any(result.truncated or len(result.paths) == limit for result in results),
            more_at_other_times={"paths": elsewhen},
        )

    async def _walk(self, run: Run, when: When, limit: int) -> list[paths.PathResult]:
        steps = [
            paths.PathStep(hop.relations, hop.direction, when=when_of(run, hop.time) if hop.time else None)
            for hop in self.steps
        ]
        shape = paths.PathFilter(
            max_hops=self.max_hops, direction=Direction.BOTH, steps=steps, simultaneous=self.simultaneous
        )
        starts = await nodes_of(run, self.start)
        ends = await nodes_of(run, self.to) if self.to else None
        return [
            await paths.between(run.memory, run.reader, group_id, starts, ends, shape, when, limit)
            for group_id in dict.fromkeys(start.group_id for start in starts)
        ]


async def _facts(
    run: Run, where: Sequence[Condition], relations: Sequence[str], time: str, limit: int
) -> tuple[Sequence[AnyFact], int]:
    """Gives the facts of that time, then for a model the events before it, and how many facts other times have."""
    when = when_of(run, time)
    if relations:
        where = (*where, In("name_key", set(map(fold, relations))))

    async def latest(dates: Sequence[Condition]) -> Sequence[AnyFact]:
        query = Select(Fact, run.groups, (*where, *dates), ("start", "uuid"), descending=True, limit=limit)
        return await run.versions(query)

    facts = await latest(when.fact_conditions(run.now))
    if not run.has_model:
        return facts, 0
    earlier = await latest(ended_before(when, run.now)) if len(facts) < limit else ()
    events = [fact for fact in earlier if has_happened(fact, when, run.now)]
    return [*facts, *events][:limit], await count_at_other_times(run, where, when) - len(events)

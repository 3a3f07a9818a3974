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
        facts = await _facts(run, where, self.relations, self.time, limit + 1)
        return Findings(facts=facts[:limit], is_partial=len(facts) > limit)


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
        facts = await _facts(run, [around(own, self.direction)], self.relations, self.time, scanned)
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
        when, limit = when_of(run, self.time) or When(), bounded(self.limit, MOST_GATHERED)
        steps = [paths.PathStep(hop.relations, hop.direction, when=self._when(run, hop)) for hop in self.steps]
        shape = paths.PathFilter(
            max_hops=self.max_hops, direction=Direction.BOTH, steps=steps, simultaneous=self.simultaneous
        )
        starts = await nodes_of(run, self.start)
        ends = await nodes_of(run, self.to) if self.to else None
        results = [
            await paths.between(run.memory, run.reader, group_id, starts, ends, shape, when, limit)
            for group_id in dict.fromkeys(start.group_id for start in starts)
        ]
        staged = {fact.uuid: fact for fact in run.staged(Fact)}
        found = [
            path
            for result in results
            for path in result.paths
            if all(when.admits(staged[fact.uuid], run.now) for fact in path.facts if fact.uuid in staged)
        ]
        facts = {fact.fact_uuid: staged.get(fact.uuid, fact) for path in found for fact in path.facts}
        # The path index knows only what is committed, so staged facts are listed beside the paths that they touch.
        reached = {entity.uuid for entity in (*starts, *(entity for path in found for entity in path.entities))}
        for fact in staged.values():
            if not reached.isdisjoint((fact.source, fact.target)) and when.admits(fact, run.now):
                facts[fact.uuid] = fact
        last = [path.entities[-1] for path in found]
        return Findings(
            entities=list({entity.uuid: entity for entity in last if not entity.is_value}.values()),
            facts=list(facts.values()),
            paths=found,
            is_partial=any(result.truncated or len(result.paths) == limit for result in results),
        )

    @staticmethod
    def _when(run: Run, hop: Hop) -> When | None:
        return when_of(run, hop.time) if hop.time else None


async def _facts(
    run: Run, where: Sequence[Condition], relations: Sequence[str], time: str, limit: int
) -> Sequence[AnyFact]:
    conditions = (*where, *(when_of(run, time) or When()).fact_conditions(run.now))
    if relations:
        conditions = (*conditions, In("name_key", set(map(fold, relations))))
    return await run.versions(Select(Fact, run.groups, conditions, ("start", "uuid"), descending=True, limit=limit))

"""The tools with which a model stages what an episode says."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from memory.common.errors import BadItems, ItemErrors
from memory.common.times import Moment, parse_moment
from memory.common.triple import Triple
from memory.edit.entities import EntityUpsert
from memory.loops.evidence import HANDLE
from memory.loops.findings import Findings
from memory.loops.ingest_run import IngestRun
from memory.loops.run import Tool
from memory.loops.tools import endings
from memory.loops.tools.arguments import unknown_handle
from memory.loops.writes import Change, EntityChange, FactChange
from store.records import Entity

_Labels = Annotated[tuple[str, ...], Meta(description="Its types, such as Person, Organization or Place.")]
_Aliases = Annotated[tuple[str, ...], Meta(description="Other names that the text gives it. No pronouns.")]
_Summary = Annotated[str, Meta(description="One to three sentences on what is known of it. Replaces its summary.")]
_Attributes = Annotated[dict[str, Any], Meta(description="Plain values that the text states, by key.")]
_End = Annotated[str, Meta(description="The handle of a known entity, or a name. A new name makes an entity.")]
_DATE = "YYYY, YYYY-MM, YYYY-MM-DD or an RFC 3339 time"


class CreateNode(Tool, frozen=True, kw_only=True):
    """Records one entity. If one has this name already, this adds to it."""

    NAME = "create_node"

    name: Annotated[str, Meta(description="Its fullest name, as written.")]
    labels: _Labels = ()
    aliases: _Aliases = ()
    summary: _Summary = ""
    attributes: _Attributes = {}
    external_id: Annotated[
        str, Meta(description="An id that the text gives it. A new id keeps it apart from a namesake with another.")
    ] = ""

    async def use(self, run: IngestRun) -> Findings:
        return await _stage_entities(run, [self])


class BatchCreateNodes(Tool, frozen=True, kw_only=True):
    """Records several entities, new or known, in one call. Prefer it to create_node."""

    NAME = "batch_create_nodes"

    nodes: tuple[CreateNode, ...]

    async def use(self, run: IngestRun) -> Findings:
        return await _stage_entities(run, self.nodes)


class UpdateNode(Tool, frozen=True, kw_only=True):
    """Adds labels, aliases or attributes to a known entity, or brings its summary up to date."""

    NAME = "update_node"

    node: Annotated[str, Meta(description="Its handle.")]
    labels: _Labels = ()
    aliases: _Aliases = ()
    summary: _Summary = ""
    attributes: _Attributes = {}

    async def use(self, run: IngestRun) -> Findings:
        if (entity := run.evidence.entities.find(self.node)) is None:
            raise unknown_handle(self.node, "entity")
        return await _stage(run, "node", EntityChange([_upsert(self, entity.name, uuid=entity.uuid)]))


class CreateEdge(Tool, frozen=True, kw_only=True):
    """Records one fact. Stating a known fact again adds this episode to its sources."""

    NAME = "create_edge"

    source: _End
    relation: Annotated[str, Meta(description="In UPPER_SNAKE_CASE, such as WORKS_AT. Reuse one that is known.")]
    target: _End
    fact: Annotated[str, Meta(description="The fact as a sentence that stands alone, with full names.")] = ""
    valid_at: Annotated[str, Meta(description=f"When it became true, if the text says: {_DATE}.")] = ""
    invalid_at: Annotated[str, Meta(description=f"When it stopped or will stop, if the text says: {_DATE}.")] = ""
    confidence: Annotated[float | None, Meta(description="Below 1 if the text hedges.")] = None
    attributes: _Attributes = {}

    async def use(self, run: IngestRun) -> Findings:
        return await _stage_facts(run, [self])


class BatchCreateEdges(Tool, frozen=True, kw_only=True):
    """Records several facts in one call. Prefer it to create_edge."""

    NAME = "batch_create_edges"

    edges: tuple[CreateEdge, ...]

    async def use(self, run: IngestRun) -> Findings:
        return await _stage_facts(run, self.edges)


class EndEdge(Tool, frozen=True, kw_only=True):
    """Ends a fact that you were shown, because the episode says that it stopped being true.

    Either a fact that you record replaces it (the same relation, and one end in common), or the episode names both of
    its ends and you give invalid_at.
    """

    NAME = "end_edge"

    edge: Annotated[str, Meta(description="The fact's handle.")]
    reason: Annotated[str, Meta(description="What in the episode ends it, briefly.")]
    invalid_at: Annotated[
        str, Meta(description=f"When it stopped: {_DATE}. By default, when its replacement starts.")
    ] = ""

    async def use(self, run: IngestRun) -> Findings:
        if (fact := run.evidence.facts.find(self.edge)) is None:
            raise unknown_handle(self.edge, "fact")
        return await run.stage(endings.checked_ending(run, fact.uuid, _moment(self.invalid_at), self.reason))


async def _stage_entities(run: IngestRun, nodes: Sequence[CreateNode]) -> Findings:
    items = [_upsert(node, node.name, external_id=node.external_id or None) for node in nodes]
    return await _stage(run, "nodes", EntityChange(items))


async def _stage_facts(run: IngestRun, edges: Sequence[CreateEdge]) -> Findings:
    triples, errors = [], ItemErrors("edges")
    for index, edge in enumerate(edges):
        with errors.at(index):
            triples.append(_triple(run, edge))
    errors.raise_any()
    return await _stage(run, "edges", FactChange(triples))


async def _stage(run: IngestRun, argument: str, change: Change) -> Findings:
    try:
        return await run.stage(change, lambda draft, uuids: endings.check_stated_ends(run, change, draft, uuids))
    except BadItems as error:
        raise BadItems(argument, error.errors) from None


def _upsert(
    node: CreateNode | UpdateNode, name: str, uuid: str | None = None, external_id: str | None = None
) -> EntityUpsert:
    return EntityUpsert(
        name=name,
        uuid=uuid,
        external_id=external_id,
        labels=node.labels,
        aliases=node.aliases,
        summary=node.summary or None,
        attributes=node.attributes,
    )


def _triple(run: IngestRun, edge: CreateEdge) -> Triple:
    source, target = _shown(run, edge.source), _shown(run, edge.target)
    return Triple(
        subject=source.name if source else edge.source,
        subject_id=source.uuid if source else None,
        relation=edge.relation,
        object=target.name if target else edge.target,
        object_id=target.uuid if target else None,
        sentence=edge.fact or None,
        confidence=edge.confidence,
        valid_at=_moment(edge.valid_at),
        invalid_at=_moment(edge.invalid_at),
        attributes=edge.attributes,
    )


def _shown(run: IngestRun, reference: str) -> Entity | None:
    """Gives the entity of a handle, or None for a name. N95 looks like a handle, but is a name if the text has it."""
    entity = run.evidence.entities.find(reference)
    if entity is None and HANDLE.fullmatch(reference) and reference not in run.episode.content:
        raise unknown_handle(reference, "entity")
    return entity


def _moment(text: str) -> Moment | None:
    return parse_moment(text) if text else None

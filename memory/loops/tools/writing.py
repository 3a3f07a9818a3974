"""The tools with which a model stages what an episode says."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import replace

from memory.common.blanking import BLANK
from memory.common.errors import BadInput, BadItems, ItemErrors, quoted
from memory.common.times import Moment, parse_moment, said
from memory.common.triple import Triple
from memory.edit.entities import EntityUpsert
from memory.loops.evidence import HANDLE
from memory.loops.findings import Findings
from memory.loops.ingest_run import IngestRun
from memory.loops.local_time import as_stored
from memory.loops.run import Tool
from memory.loops.tools import endings
from memory.loops.tools.arguments import unknown_handle
from memory.loops.tools.quoting import find_quote
from memory.loops.writes import Change, EntityChange, FactChange
from store.records import Entity, ValueType

_Labels = Annotated[tuple[str, ...], Meta(description="Its types, such as Person, Organization or Place.")]
_Aliases = Annotated[tuple[str, ...], Meta(description="Other names that the text gives it. No pronouns.")]
_Summary = Annotated[str, Meta(description="One sentence on what it is. Replaces its summary.")]
_Attributes = Annotated[
    dict[str, Any], Meta(description="Plain data that never changes, by key. A job has its `role`.")
]
_END = "The handle of a known entity, or a name. A new name makes an entity."
_DATE = "YYYY, YYYY-MM, YYYY-MM-DD, an RFC 3339 time, or 'said' for when the episode was said"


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

    source: Annotated[str, Meta(description=_END)]
    relation: Annotated[str, Meta(description="In UPPER_SNAKE_CASE, such as WORKS_AT. Reuse one that is known.")]
    target: Annotated[str, Meta(description=f"{_END} With value_type, it is the value: peanuts, 82000, true, 2025-03.")]
    value_type: Annotated[ValueType, Meta(description="Makes target a value, and no entity.")] | UnsetType = UNSET
    unit: Annotated[str, Meta(description="The currency or measure of a NUMBER, such as EUR or kg.")] = ""
    fact: Annotated[str, Meta(description="This one fact alone as a short sentence, with names for pronouns.")] = ""
    quote: Annotated[str, Meta(description="The fewest words of the episode that say it, copied exactly.")] = ""
    replaces: Annotated[bool, Meta(description="It ends all of its source's earlier facts of this relation.")] = False
    pinned: Annotated[bool, Meta(description="It is an allergy, condition, diet or standing instruction.")] = False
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
    reason: Annotated[str, Meta(description="Why it ends, in a few words of your own, such as 'moved away'.")]
    quote: Annotated[str, Meta(description="The episode's words that say it is over, if they name it.")] = ""
    invalid_at: Annotated[
        str, Meta(description=f"When it stopped: {_DATE}. By default, when its replacement starts.")
    ] = ""

    async def use(self, run: IngestRun) -> Findings:
        if (fact := run.evidence.facts.find(self.edge)) is None:
            raise unknown_handle(self.edge, "fact")
        ending = endings.checked_ending(run, fact.uuid, _moment(run, self.invalid_at))
        quote = find_quote(await run.readable_content(), self.quote, run.part_start) if self.quote.strip() else None
        return await run.stage(dataclasses.replace(ending, reason=self.reason or None, quote=quote))


async def _stage_entities(run: IngestRun, nodes: Sequence[CreateNode]) -> Findings:
    items = [_upsert(node, _not_forgotten(node.name), external_id=node.external_id or None) for node in nodes]
    return await _stage(run, "nodes", EntityChange(items))


async def _stage_facts(run: IngestRun, edges: Sequence[CreateEdge]) -> Findings:
    triples, errors = [], ItemErrors("edges")
    text = await run.readable_content()
    # A fact that is sent again with the same quote means the next place where those words stand.
    quoted_to: dict[tuple[str, ...], int] = {}
    for index, edge in enumerate(edges):
        with errors.at(index):
            triple = _triple(run, edge)
            if edge.quote.strip():
                key = edge.source, edge.relation, edge.target, edge.quote
                start, quoted_to[key] = find_quote(text, edge.quote, quoted_to.get(key, run.part_start))
                triple = replace(triple, quote=text[start : quoted_to[key]], quote_from=start)
            triples.append(triple)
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
    source = _shown(run, _not_forgotten(edge.source))
    target = None if edge.value_type else _shown(run, edge.target)
    start = _moment(run, edge.valid_at)
    return Triple(
        subject=source.name if source else edge.source,
        subject_id=source.uuid if source else None,
        relation=edge.relation,
        object=target.name if target else _not_forgotten(edge.target),
        object_id=target.uuid if target else None,
        sentence=edge.fact or None,
        confidence=edge.confidence,
        # Undated, it starts when it was said anyway, and may restate a fact that holds.
        valid_at=None if start and start.is_said and not edge.invalid_at else start,
        invalid_at=_moment(run, edge.invalid_at),
        value_type=edge.value_type or None,
        unit=edge.unit or None,
        replaces=edge.replaces or None,
        pinned=edge.pinned or None,
        attributes=edge.attributes,
    )


def _shown(run: IngestRun, reference: str) -> Entity | None:
    """Gives the entity of a handle, or None for a name. N95 looks like a handle, but is a name if the text has it."""
    entity = run.evidence.entities.find(reference)
    if entity is None and HANDLE.fullmatch(reference) and reference not in run.episode.content:
        raise unknown_handle(reference, "entity")
    return entity


def _not_forgotten(name: str) -> str:
    if BLANK in name:
        raise BadInput(f"{quoted(name)} has words that were forgotten ({BLANK}). Record nothing from them.")
    return name


def _moment(run: IngestRun, text: str) -> Moment | None:
    if not text:
        return None
    moment = said(run.episode.valid_at) if text.strip().lower() == "said" else parse_moment(text)
    # A model that copies `said_at` has read no date.
    is_copied = moment.period_end is None and moment.at == run.episode.valid_at
    return said(moment.at) if is_copied else as_stored(moment, run.episode)

"""What corrections, merges and deletes take and give."""

from collections.abc import Collection

import strawberry
from msgspec import UNSET
from strawberry import ID, Maybe

from memory.edit.corrections import Patch
from schema.connections import Connection, Paged
from schema.context import Info
from schema.facts import EntityEdge
from schema.fields import described
from schema.nodes import CommunityNode, EntityNode, EpisodicNode
from schema.scalars import JSON, Moment
from store.records import Entity, Episode, Fact


@strawberry.input(description="A correction to a fact. What you leave out stays as it was.")
class EntityEdgePatch:
    fact: str | None = described("Its new wording. An empty one brings back the sentence made from its names.")
    confidence: float | None = described("Its new confidence, from 0 to 1.")
    valid_at: Maybe[Moment | None] = described("Its new start; null takes the start away.")
    invalid_at: Maybe[Moment | None] = described("Its new end; null takes it away, and undoes `invalidateEdges`.")
    attributes: JSON | None = described("An object to merge into its attributes; null removes a key.")
    retracted: bool | None = described("false undoes `retractEdges`.")
    replaces: bool | None = described("Whether it ends its subject's earlier facts of this relation.")
    pinned: bool | None = described("Whether it heads its subject's profile.")


def to_patch(given: EntityEdgePatch) -> Patch:
    return Patch(
        sentence=given.fact,
        confidence=given.confidence,
        valid_at=given.valid_at.value if given.valid_at else UNSET,
        invalid_at=given.invalid_at.value if given.invalid_at else UNSET,
        attributes=given.attributes,
        retracted=given.retracted,
        replaces=given.replaces,
        pinned=given.pinned,
    )


@strawberry.type(description="The facts that a correction touched.")
class EdgesPayload:
    edges: list[Fact] = described(
        "Those that you named, then others whose end moved as a result.", graphql_type=list[EntityEdge]
    )


@strawberry.type(description="What a delete erased, and what it left.")
class DeletePayload:
    deleted_ids: list[str] = described(
        "The `id` of each record that is gone, for a client to drop from its cache.", graphql_type=list[ID]
    )
    reopened: list[Fact] = described("Facts that a deleted record had cut short.", graphql_type=list[EntityEdge])
    sources: strawberry.Private[Collection[str]]

    @strawberry.field(
        graphql_type=list[EpisodicNode],
        description="Sources of the deleted records that search can still find. Delete them too to erase their words.",
    )
    async def remaining_episodes(self, info: Info) -> list[Episode]:
        found = await info.context.reader.get(Episode, self.sources)
        return sorted(found.values(), key=lambda episode: episode.arrival)


@strawberry.type(description="What `deleteGroup` erased.")
class DeleteGroupPayload:
    deleted_count: int = described("How many nodes and edges the group had.")


@strawberry.type(description="What `mergeEntities` did.")
class MergePayload:
    entity: Entity = described("The entity that was kept, as it now is.", graphql_type=EntityNode)
    merge_id: str = described("What `undoMerge` takes.", graphql_type=ID)
    deleted_ids: list[str] = described(
        "The `id` of each merged entity, and of each edge that was folded into another.", graphql_type=list[ID]
    )


@strawberry.type(description="What `buildCommunities` found.")
class CommunitiesPayload:
    communities: Paged = described(
        "The first page of the group's communities; `communityNodes` takes its cursors.",
        graphql_type=Connection[CommunityNode],
    )

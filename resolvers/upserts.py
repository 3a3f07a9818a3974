"""Stores facts, entities, sagas, communities and links that the caller states outright."""

from typing import Annotated

import strawberry
from strawberry import argument

from memory.edit.containers import upsert_container
from memory.edit.entities import upsert_entities
from memory.edit.facts import UpsertCounts, upsert_triples
from memory.edit.links import upsert_links
from memory.write.revisions import ended
from schema.arguments import GroupId
from schema.context import Info
from schema.nodes import CommunityNode, SagaNode
from schema.upserts import (
    ContainerInput,
    EntityInput,
    LinkInput,
    LinksPayload,
    TripleInput,
    UpsertEntitiesPayload,
    UpsertTriplesPayload,
    to_entity_upsert,
    to_link_upsert,
    to_triples,
)
from store.records import Community, Fact, Saga


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Stores facts, and the entities that they name. Sending them again is harmless.")
    async def upsert_triples(
        self, info: Info, group_id: GroupId, triples: Annotated[list[TripleInput], argument("The facts to store.")]
    ) -> UpsertTriplesPayload:
        items = await to_triples(triples, info.context.memory.embeddings)
        uuids, draft = await info.context.write(group_id, lambda draft: upsert_triples(draft, items), ticks=len(items))
        tally = UpsertCounts.of(draft, uuids)
        return UpsertTriplesPayload(
            edges=[draft.loaded(Fact, uuid) for uuid in uuids],
            invalidated=ended(draft),
            created=tally.created,
            updated=tally.updated,
            unchanged=tally.unchanged,
        )

    @strawberry.mutation(description="Creates, changes or renames entities.")
    async def upsert_entities(
        self, info: Info, group_id: GroupId, entities: Annotated[list[EntityInput], argument("The entities to store.")]
    ) -> UpsertEntitiesPayload:
        items = [to_entity_upsert(entity) for entity in entities]
        stored, _ = await info.context.write(group_id, lambda draft: upsert_entities(draft, items))
        return UpsertEntitiesPayload(entities=stored)

    @strawberry.mutation(graphql_type=SagaNode, description="Creates, changes or renames a saga.")
    async def upsert_saga(
        self, info: Info, group_id: GroupId, saga: Annotated[ContainerInput, argument("The saga to store.")]
    ) -> Saga:
        stored, _ = await info.context.write(
            group_id, lambda draft: upsert_container(draft, Saga, saga.name, saga.uuid, saga.summary)
        )
        return stored

    @strawberry.mutation(
        graphql_type=CommunityNode, description="Creates, changes or renames a community; `upsertLinks` adds members."
    )
    async def upsert_community(
        self, info: Info, group_id: GroupId, community: Annotated[ContainerInput, argument("The community to store.")]
    ) -> Community:
        stored, _ = await info.context.write(
            group_id,
            lambda draft: upsert_container(draft, Community, community.name, community.uuid, community.summary),
        )
        return stored

    @strawberry.mutation(description="Links stored nodes of one group: mentions, members, and episodes in order.")
    async def upsert_links(
        self, info: Info, group_id: GroupId, links: Annotated[list[LinkInput], argument("The links to store.")]
    ) -> LinksPayload:
        items = [to_link_upsert(link) for link in links]
        stored, _ = await info.context.write(group_id, lambda draft: upsert_links(draft, items))
        return LinksPayload(edges=stored)

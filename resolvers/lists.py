"""Pages of what groups hold."""

from typing import Annotated, Any

import strawberry
from strawberry import argument

from memory.read import listings
from memory.read.paging import Listing
from memory.read.selectors import select_entities
from schema.arguments import PAGE_SIZE, After, First, GroupId, GroupIds, OrderBy, Time, Way, WhichEntities, WhichFacts
from schema.connections import Connection, Paged
from schema.context import Info
from schema.enums import Direction
from schema.facts import EntityEdge
from schema.filters import (
    EntitySelector,
    EpisodeFilter,
    to_entity_filter,
    to_episode_filter,
    to_fact_filter,
    to_order,
    to_selector,
    to_when,
)
from schema.links import CommunityEdge, EpisodicEdge, HasEpisodeEdge, NextEpisodeEdge
from schema.nodes import CommunityNode, EntityNode, EpisodicNode, SagaNode
from schema.scalars import Moment
from store.query import Select
from store.records import Community, LinkType, Record, Saga


def _all_of(kind: type[Record], connection: Any, description: str) -> Any:
    def resolve(info: Info, group_ids: GroupIds, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(Listing(info.context.reader, Select(kind, group_ids)), first, after)

    return strawberry.field(resolve, graphql_type=connection, description=description)


def _links_of(link_type: LinkType, connection: Any) -> Any:
    def resolve(info: Info, group_ids: GroupIds, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(listings.links(info.context.reader, group_ids, link_type), first, after)

    return strawberry.field(resolve, graphql_type=connection, description=f"The groups' {link_type} links.")


@strawberry.type
class Query:
    @strawberry.field(graphql_type=Connection[EntityNode], description="The groups' entities.")
    def entity_nodes(
        self,
        info: Info,
        group_ids: GroupIds,
        filter: WhichEntities = None,
        order_by: OrderBy = None,
        first: First = PAGE_SIZE,
        after: After = None,
    ) -> Paged:
        found = listings.entities(info.context.reader, group_ids, to_entity_filter(filter), to_order(order_by))
        return Paged(found, first, after)

    @strawberry.field(graphql_type=Connection[EpisodicNode], description="The groups' episodes.")
    async def episodic_nodes(
        self,
        info: Info,
        group_ids: GroupIds,
        filter: Annotated[EpisodeFilter | None, argument("Keeps only the episodes that pass.")] = None,
        order_by: OrderBy = None,
        first: First = PAGE_SIZE,
        after: After = None,
        known_at: Annotated[Moment | None, argument("Leave out those that were stored after this moment.")] = None,
    ) -> Paged:
        wanted, moment = to_episode_filter(filter), known_at.at if known_at else None
        found = await listings.episodes(info.context.reader, group_ids, wanted, to_order(order_by), moment)
        return Paged(found, first, after)

    @strawberry.field(
        graphql_type=Connection[EntityEdge], description="The groups' facts: those true now, unless `time` is given."
    )
    async def entity_edges(
        self,
        info: Info,
        group_ids: GroupIds,
        filter: WhichFacts = None,
        time: Time = None,
        order_by: OrderBy = None,
        first: First = PAGE_SIZE,
        after: After = None,
    ) -> Paged:
        context = info.context
        found = await listings.facts(
            context.reader, group_ids, to_fact_filter(filter), to_when(time), context.now(), to_order(order_by)
        )
        return Paged(found, first, after)

    @strawberry.field(
        graphql_type=Connection[EntityEdge], description="The facts about an entity, or about all with a label."
    )
    async def neighbors(
        self,
        info: Info,
        group_id: GroupId,
        of: Annotated[EntitySelector, argument("Whose facts. If nothing matches, the error has the nearest names.")],
        direction: Way = Direction.BOTH,
        filter: WhichFacts = None,
        time: Time = None,
        first: First = PAGE_SIZE,
        after: After = None,
    ) -> Paged:
        context = info.context
        around = listings.around(await select_entities(context.reader, group_id, to_selector(of)), direction)
        found = await listings.facts(
            context.reader, (group_id,), to_fact_filter(filter), to_when(time), context.now(), where=(around,)
        )
        return Paged(found, first, after)

    community_nodes = _all_of(Community, Connection[CommunityNode], "The groups' communities.")
    saga_nodes = _all_of(Saga, Connection[SagaNode], "The groups' sagas.")
    episodic_edges = _links_of(LinkType.MENTIONS, Connection[EpisodicEdge])
    community_edges = _links_of(LinkType.HAS_MEMBER, Connection[CommunityEdge])
    has_episode_edges = _links_of(LinkType.HAS_EPISODE, Connection[HasEpisodeEdge])
    next_episode_edges = _links_of(LinkType.NEXT_EPISODE, Connection[NextEpisodeEdge])

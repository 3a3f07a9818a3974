"""Single records, by id, uuid or name."""

from typing import Annotated, Any

import strawberry
from strawberry import ID, argument

from memory.common.errors import BadInput
from memory.read import lookups
from memory.read.selectors import find_entity
from schema.arguments import GroupId, Uuid
from schema.context import Info
from schema.facts import EntityEdge
from schema.filters import to_instant
from schema.ids import KINDS, decode_id, type_name
from schema.interfaces import GraphEdge, GraphNode, Node
from schema.links import CommunityEdge, EpisodicEdge, HasEpisodeEdge, NextEpisodeEdge
from schema.nodes import CommunityNode, EntityNode, EpisodicNode, SagaNode
from schema.scalars import Moment
from store.records import AnyFact, Community, Entity, Episode, Link, LinkType, Record, Saga

Uuids = Annotated[list[ID], argument("The records' uuids.")]


def _node_by_uuid(kind: type[Record], graphql_type: Any, noun: str) -> Any:
    async def resolve(info: Info, uuid: Uuid) -> Record | None:
        return await info.context.reader.one(kind, uuid)

    return strawberry.field(resolve, graphql_type=graphql_type | None, description=f"The {noun} with this uuid.")


def _link_by_uuid(link_type: LinkType, graphql_type: Any) -> Any:
    async def resolve(info: Info, uuid: Uuid) -> Link | None:
        return await lookups.link(info.context.reader, link_type, uuid)

    description = f"The {link_type} link with this uuid."
    return strawberry.field(resolve, graphql_type=graphql_type | None, description=description)


@strawberry.type
class Query:
    @strawberry.field(graphql_type=Node | None, description="The record with this `id`; null if it is gone.")
    async def node(self, info: Info, id: Annotated[ID, argument("An `id`, not a uuid.")]) -> Record | None:
        address, reader = decode_id(id), info.context.reader
        found: Record | None
        if address.recorded_at is not None:
            found = await lookups.revision(reader, address.uuid, address.recorded_at)
        elif (kind := KINDS[address.type_name]) is Entity:
            found = await reader.entity(address.uuid)
        else:
            found = await lookups.in_group(reader, kind, address.group_id, address.uuid)
        return found if found and (type_name(found), found.group_id) == (address.type_name, address.group_id) else None

    @strawberry.field(
        graphql_type=list[GraphNode | None], description="A node of any kind for each uuid, or null if there is none."
    )
    async def graph_nodes(self, info: Info, uuids: Uuids) -> list[Record | None]:
        info.context.memory.limits.batch("uuids", uuids)
        return await lookups.nodes(info.context.reader, uuids)

    @strawberry.field(
        graphql_type=list[GraphEdge | None], description="A fact or link for each uuid, or null if there is none."
    )
    async def graph_edges(self, info: Info, uuids: Uuids) -> list[Record | None]:
        info.context.memory.limits.batch("uuids", uuids)
        return await lookups.edges(info.context.reader, uuids)

    @strawberry.field(
        graphql_type=EntityNode | None, description="The entity with this uuid, or the one that it was merged into."
    )
    async def entity_node(self, info: Info, uuid: Uuid) -> Entity | None:
        return await info.context.reader.entity(uuid)

    @strawberry.field(graphql_type=EntityEdge | None, description="The fact with this uuid, whether or not it holds.")
    async def entity_edge(
        self,
        info: Info,
        uuid: Uuid,
        known_at: Annotated[Moment | None, argument("Read it as the server had it then; null if it had not.")] = None,
    ) -> AnyFact | None:
        return await lookups.fact(info.context.reader, uuid, to_instant(known_at))

    @strawberry.field(
        graphql_type=EntityNode | None, description="An entity by name or by your own id. A shared name is AMBIGUOUS."
    )
    async def entity(
        self,
        info: Info,
        group_id: GroupId,
        name: Annotated[str | None, argument("Its name or an alias, ignoring case.")] = None,
        external_id: Annotated[str | None, argument("Your own id for it. If given, `name` is not used.")] = None,
    ) -> Entity | None:
        if name is None and external_id is None:
            raise BadInput("entity needs a name or an externalId. Give one.")
        return await find_entity(info.context.reader, group_id, name, external_id)

    @strawberry.field(graphql_type=SagaNode | None, description="A saga by name.")
    async def saga(
        self, info: Info, group_id: GroupId, name: Annotated[str, argument("Its name, ignoring case.")]
    ) -> Saga | None:
        return await lookups.saga(info.context.reader, group_id, name)

    episodic_node = _node_by_uuid(Episode, EpisodicNode, "episode")
    community_node = _node_by_uuid(Community, CommunityNode, "community")
    saga_node = _node_by_uuid(Saga, SagaNode, "saga")
    episodic_edge = _link_by_uuid(LinkType.MENTIONS, EpisodicEdge)
    community_edge = _link_by_uuid(LinkType.HAS_MEMBER, CommunityEdge)
    has_episode_edge = _link_by_uuid(LinkType.HAS_EPISODE, HasEpisodeEdge)
    next_episode_edge = _link_by_uuid(LinkType.NEXT_EPISODE, NextEpisodeEdge)

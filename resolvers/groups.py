"""What concerns a group as a whole, the server and the caller."""

from functools import partial
from importlib.metadata import version
from typing import Annotated

import strawberry
from graphql import GRAPHQL_MAX_INT
from strawberry import argument

from memory.common.access import Role
from memory.communities import build_communities
from memory.edit.timelines import set_ontology
from memory.read import counts, listings
from memory.read.paging import Listing
from schema.arguments import PAGE_SIZE, After, First, GroupId, GroupIds, WhichEntities
from schema.connections import Connection, Paged
from schema.context import Info
from schema.edits import CommunitiesPayload
from schema.filters import to_entity_filter
from schema.groups import Aggregate, Group, ServerInfo
from schema.ontology import OntologyInput, to_ontology
from schema.scalars import DateTime
from schema.viewer import Viewer
from store import bookkeeping
from store.query import Select
from store.records import Community

_VERSION = version("everwas")


@strawberry.type
class Query:
    @strawberry.field(description="The server's version, store and models.")
    def server_info(self, info: Info) -> ServerInfo:
        memory, engine = info.context.memory, info.context.loops.engine
        return ServerInfo(
            version=_VERSION,
            store=memory.store.name,
            engine=engine.kind,
            model=engine.model,
            embedding_model=memory.embeddings.model,
            max_body_bytes=min(info.context.max_body_bytes, GRAPHQL_MAX_INT),
        )

    @strawberry.field(description="What your key or token may do. With no credentials configured, that is everything.")
    def viewer(self, info: Info) -> Viewer:
        grant = info.context.require(Role.READ)
        return Viewer(
            name=grant.actor,
            role=grant.role,
            group_ids=None if grant.groups is None else sorted(grant.groups),
            own_group_id=grant.own_group,
            expires_at=None if grant.expires_at is None else DateTime(grant.expires_at),
        )

    @strawberry.field(graphql_type=Group | None, description="A group; null until something is written to it.")
    async def group(self, info: Info, group_id: GroupId) -> bookkeeping.Group | None:
        return await info.context.reader.group(group_id)

    @strawberry.field(graphql_type=Connection[Group], description="The groups that you may read, in order of id.")
    def groups(self, info: Info, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(listings.groups(info.context.reader), first, after)

    @strawberry.field(graphql_type=Aggregate, description="Counts entities, and sums up one of their attributes.")
    async def aggregate_entities(
        self,
        info: Info,
        group_ids: GroupIds,
        filter: WhichEntities = None,
        attribute: Annotated[str | None, argument("The key of a numeric attribute. Left out, it only counts.")] = None,
    ) -> counts.Aggregate:
        return await counts.aggregate(info.context.reader, group_ids, to_entity_filter(filter), attribute)


@strawberry.type
class Mutation:
    @strawberry.mutation(
        graphql_type=Group,
        description="Replaces the group's ontology. Later writes must obey it. Of what is stored, only the ends of "
        "facts change, where a relation becomes single-valued or stops being so.",
    )
    async def set_ontology(
        self, info: Info, group_id: GroupId, ontology: Annotated[OntologyInput, argument("The whole new ontology.")]
    ) -> bookkeeping.Group:
        declared = to_ontology(ontology)
        _, draft = await info.context.write(group_id, lambda draft: set_ontology(draft, declared))
        return draft.group

    @strawberry.mutation(description="Clusters entities by their current facts, and replaces the group's communities.")
    async def build_communities(self, info: Info, group_id: GroupId) -> CommunitiesPayload:
        context = info.context
        charge = partial(context.loops.engine.charge, context.require(Role.WRITE))
        await build_communities(context.memory, group_id, context.actor, context.loops.describe_community, charge)
        built = Listing(context.reader, Select(Community, (group_id,)))
        return CommunitiesPayload(communities=Paged(built, PAGE_SIZE, None))

"""Erases records for good."""

from typing import Annotated

import strawberry
from strawberry import ID, argument

from memory.common.access import Role
from memory.edit.erase.erase import delete_edges, delete_group, delete_nodes
from memory.edit.erase.forget import forget_edges
from schema.arguments import GroupId
from schema.context import Info
from schema.edits import DeleteGroupPayload, DeletePayload, delete_payload
from store.kinds import EDGE_KINDS, NODE_KINDS
from store.records import Fact


@strawberry.type
class Mutation:
    @strawberry.mutation(
        description="Erases facts or links, history and all. To keep the history, use `invalidateEdges` or "
        "`retractEdges`."
    )
    async def delete_edges(
        self,
        info: Info,
        uuids: Annotated[list[ID], argument("The edges' uuids, all from one group.")],
        with_episodes: Annotated[bool, argument("Also erase the episodes that are their sources.")] = False,
    ) -> DeletePayload:
        group_id = await info.context.group_of("uuids", uuids, EDGE_KINDS, "edge")
        erased, _ = await info.context.write(group_id, lambda draft: delete_edges(draft, uuids, with_episodes))
        return delete_payload(erased)

    @strawberry.mutation(
        description="Erases facts as `deleteEdges` does, and blanks the words of their episodes that said them. "
        "The rest of each episode stays."
    )
    async def forget_edges(
        self, info: Info, uuids: Annotated[list[ID], argument("The facts' uuids, all from one group.")]
    ) -> DeletePayload:
        group_id = await info.context.group_of("uuids", uuids, (Fact,), "fact")
        erased, _ = await info.context.write(group_id, lambda draft: forget_edges(draft, uuids))
        return delete_payload(erased)

    @strawberry.mutation(
        description="Erases nodes with their edges. With an episode go the facts and entities that came from it alone."
    )
    async def delete_nodes(
        self, info: Info, uuids: Annotated[list[ID], argument("The nodes' uuids, all from one group.")]
    ) -> DeletePayload:
        group_id = await info.context.group_of("uuids", uuids, NODE_KINDS, "node")
        erased, _ = await info.context.write(group_id, lambda draft: delete_nodes(draft, uuids))
        return delete_payload(erased)

    @strawberry.mutation(description="Erases a group and all that it holds. It needs the role admin.")
    async def delete_group(self, info: Info, group_id: GroupId) -> DeleteGroupPayload:
        deleted, _ = await info.context.write(group_id, delete_group, role=Role.ADMIN)
        return DeleteGroupPayload(deleted_count=deleted)

"""Erases records for good."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated

import strawberry
from strawberry import ID, argument
from strawberry.types.nodes import FragmentSpread, SelectedField, Selection

from memory.common.access import Role
from memory.edit.erase.erase import delete_group
from memory.edit.erase.parts import erase_in_parts
from schema.arguments import GroupId
from schema.context import Info
from schema.edits import DeleteGroupPayload, DeletePayload
from schema.ids import global_id
from store.bookkeeping import Erasing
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
        return await _erase(info, group_id, Erasing(edges=tuple(uuids), with_episodes=with_episodes))

    @strawberry.mutation(
        description="Erases facts as `deleteEdges` does, and blanks the words of their episodes that said them. "
        "The rest of each episode stays."
    )
    async def forget_edges(
        self, info: Info, uuids: Annotated[list[ID], argument("The facts' uuids, all from one group.")]
    ) -> DeletePayload:
        group_id = await info.context.group_of("uuids", uuids, (Fact,), "fact")
        return await _erase(info, group_id, Erasing(forgotten=tuple(uuids)))

    @strawberry.mutation(
        description="Erases nodes with their edges. With an episode go the facts and entities that came from it alone."
    )
    async def delete_nodes(
        self, info: Info, uuids: Annotated[list[ID], argument("The nodes' uuids, all from one group.")]
    ) -> DeletePayload:
        group_id = await info.context.group_of("uuids", uuids, NODE_KINDS, "node")
        return await _erase(info, group_id, Erasing(nodes=tuple(uuids)))

    @strawberry.mutation(description="Erases a group and all that it holds. It needs the role admin.")
    async def delete_group(self, info: Info, group_id: GroupId) -> DeleteGroupPayload:
        deleted, _ = await info.context.write(group_id, delete_group, role=Role.ADMIN)
        return DeleteGroupPayload(deleted_count=deleted)


async def _erase(info: Info, group_id: str, request: Erasing) -> DeletePayload:
    """The payload's lists grow with what is erased, so only those that were selected are gathered."""
    selected = {name for field in info.selected_fields for name in _field_names(field.selections, set())}
    deleted: list[str] = []
    reopened: dict[str, Fact] = {}
    sources: set[str] = set()
    async for part in erase_in_parts(partial(info.context.write, group_id), request, "remainingEpisodes" in selected):
        if "deletedIds" in selected:
            deleted += map(global_id, part.deleted)
        if "reopened" in selected:
            part.update_reopened(reopened)
        if "remainingEpisodes" in selected:
            sources |= part.sources
    return DeletePayload(deleted_ids=deleted, reopened=list(reopened.values()), sources=sources)


def _field_names(selections: Iterable[Selection], fragments_seen: set[str]) -> Iterator[str]:
    for selection in selections:
        if isinstance(selection, SelectedField):
            yield selection.name
        elif not isinstance(selection, FragmentSpread):
            yield from _field_names(selection.selections, fragments_seen)
        elif selection.name not in fragments_seen:
            fragments_seen.add(selection.name)
            yield from _field_names(selection.selections, fragments_seen)

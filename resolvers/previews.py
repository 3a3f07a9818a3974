"""Tells what an erasure would take with it."""

from typing import Annotated

import strawberry
from strawberry import argument

from memory.common.access import Role
from memory.edit.erase.preview import Preview, preview_erasure
from schema.context import Info
from schema.previews import ErasureInput, ErasurePreview
from store.bookkeeping import Erasing
from store.kinds import EDGE_KINDS, NODE_KINDS
from store.records import Fact
from store.threads import working_for


@strawberry.type
class Query:
    @strawberry.field(
        graphql_type=ErasurePreview,
        description="A dry run of `deleteNodes`, `deleteEdges` or `forgetEdges`. It changes nothing, "
        "but needs the role write.",
    )
    async def preview_erasure(self, info: Info, of: Annotated[ErasureInput, argument("What to erase.")]) -> Preview:
        info.context.require(Role.WRITE)
        group_id, request = await _request(info, of)
        working_for.set(group_id)
        return await preview_erasure(await info.context.memory.writer.draft(group_id), request)


async def _request(info: Info, of: ErasureInput) -> tuple[str, Erasing]:
    group_of = info.context.group_of
    if of.delete_nodes:
        uuids = tuple(of.delete_nodes.value)
        return await group_of("deleteNodes", uuids, NODE_KINDS, "node"), Erasing(nodes=uuids)
    if of.forget_edges:
        uuids = tuple(of.forget_edges.value)
        return await group_of("forgetEdges", uuids, (Fact,), "fact"), Erasing(forgotten=uuids)
    edges = of.delete_edges or of.delete_edges_with_episodes
    assert edges
    uuids, name = tuple(edges.value), "deleteEdges" if of.delete_edges else "deleteEdgesWithEpisodes"
    return await group_of(name, uuids, EDGE_KINDS, "edge"), Erasing(edges=uuids, with_episodes=not of.delete_edges)

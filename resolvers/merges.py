"""Merges entities that turn out to be one, and undoes that."""

from typing import Annotated

import strawberry
from strawberry import ID, argument

from memory.edit.erase.erase import deleted_records
from memory.edit.merge.merge import merge_entities, undo_merge
from schema.context import Info
from schema.edits import MergePayload
from schema.ids import global_id
from schema.upserts import UpsertEntitiesPayload
from store.bookkeeping import Merge
from store.records import Entity


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Makes several entities one, which takes over their names, ids and edges.")
    async def merge_entities(
        self,
        info: Info,
        keep: Annotated[ID, argument("The uuid of the entity that remains.")],
        merge: Annotated[list[ID], argument("The uuids of the entities to merge into it.")],
    ) -> MergePayload:
        group_id = await info.context.group_of("keep", (keep,), (Entity,), "entity")
        merged, draft = await info.context.write(group_id, lambda draft: merge_entities(draft, keep, merge))
        return MergePayload(
            entity=draft.loaded(Entity, merged.kept),
            merge_id=merged.uuid,
            deleted_ids=list(map(global_id, deleted_records(draft))),
        )

    @strawberry.mutation(description="Reverses a merge. Gives the kept entity, then those that came back.")
    async def undo_merge(
        self, info: Info, merge_id: Annotated[ID, argument("From `mergeEntities`, or from an entity's `merges`.")]
    ) -> UpsertEntitiesPayload:
        group_id = await info.context.group_of("mergeId", (merge_id,), (Merge,), "merge")
        entities, _ = await info.context.write(group_id, lambda draft: undo_merge(draft, merge_id))
        return UpsertEntitiesPayload(entities=entities)

"""Corrects, ends and retracts facts. Each keeps the fact's history."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated

import strawberry
from strawberry import ID, argument

from memory.edit.corrections import invalidate_facts, retract_facts, update_fact
from memory.write.draft import Draft
from memory.write.revisions import revised
from schema.arguments import Uuid
from schema.context import Info
from schema.edits import EdgesPayload, EntityEdgePatch, to_patch
from schema.scalars import Moment
from store.records import Fact

FactUuids = Annotated[list[ID], argument("The facts' uuids, all from one group.")]
Reason = Annotated[str | None, argument("Why; it is kept with the revision.")]


async def _correct(
    info: Info, named_in: str, uuids: Sequence[str], change: Callable[[Draft], Awaitable[None]]
) -> EdgesPayload:
    group_id = await info.context.group_of(named_in, uuids, (Fact,), "fact")
    _, draft = await info.context.write(group_id, change)
    touched = dict.fromkeys([*uuids, *(fact.uuid for fact in revised(draft))])
    return EdgesPayload(edges=[draft.loaded(Fact, uuid) for uuid in touched])


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Corrects a fact's wording, confidence, dates or attributes.")
    async def update_edge(
        self,
        info: Info,
        uuid: Uuid,
        patch: Annotated[EntityEdgePatch, argument("What to change.")],
        reason: Reason = None,
    ) -> EdgesPayload:
        return await _correct(info, "uuid", (uuid,), lambda draft: update_fact(draft, uuid, to_patch(patch), reason))

    @strawberry.mutation(description="Ends facts that are no longer true. It never makes a fact last longer.")
    async def invalidate_edges(
        self,
        info: Info,
        uuids: FactUuids,
        invalid_at: Annotated[Moment | None, argument("When they stopped being true; now, if left out.")] = None,
        reason: Reason = None,
    ) -> EdgesPayload:
        return await _correct(info, "uuids", uuids, lambda draft: invalidate_facts(draft, uuids, invalid_at, reason))

    @strawberry.mutation(description="Withdraws facts that were wrong all along. `allTime` still lists them.")
    async def retract_edges(self, info: Info, uuids: FactUuids, reason: Reason = None) -> EdgesPayload:
        return await _correct(info, "uuids", uuids, lambda draft: retract_facts(draft, uuids, reason))

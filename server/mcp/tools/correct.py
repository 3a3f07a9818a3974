"""`correct`: new dates for a fact, or its retraction."""

from msgspec import UNSET, UnsetType

from memory.common.errors import BadInput
from memory.common.times import Moment, said
from memory.edit.corrections import Patch, update_fact
from memory.write.revisions import revised
from server.mcp.arguments import Correct
from server.mcp.results import Corrected
from server.mcp.tools.call import Call, ending, stated, unknown_ids
from server.mcp.tools.showing import shown_facts
from store.records import Fact

_NO_DATE = ("none", "null")


async def correct(call: Call, arguments: Correct) -> Corrected:
    uuid = call.memory.limits.identifier("id", arguments.id.strip())
    if await call.reader.one(Fact, uuid) is None:
        raise unknown_ids("fact", [uuid])
    patch = _patch(call, arguments)
    try:
        _, draft = await call.write(lambda draft: update_fact(draft, uuid, patch))
    except BadInput as error:
        if patch.invalid_at and patch.valid_at is UNSET:
            raise BadInput(f'{error.message} If it began earlier, also send valid_at: that date, or "none".') from None
        raise
    others = [fact for fact in revised(draft) if fact.uuid != uuid]
    shown = await shown_facts(call, [draft.loaded(Fact, uuid), *others])
    if not shown or shown[0].id != uuid:
        raise unknown_ids("fact", [uuid])
    return Corrected(fact=shown[0], also_changed=shown[1:])


def _patch(call: Call, arguments: Correct) -> Patch:
    start: Moment | UnsetType | None = UNSET
    end: Moment | UnsetType | None = UNSET
    if text := arguments.valid_at:
        start = None if text.lower() in _NO_DATE else stated("valid_at", text) or said(call.now())
    if text := arguments.invalid_at:
        end = None if text.lower() in _NO_DATE else ending("invalid_at", text, start or None, call.now())
    if start is UNSET and end is UNSET and arguments.never_true is None:
        raise BadInput("Nothing to correct was given. Send valid_at, invalid_at or never_true.")
    return Patch(valid_at=start, invalid_at=end, retracted=arguments.never_true)

"""Goes on with an erasure that left more behind than one write should hold in memory."""

from msgspec.structs import replace

from memory.edit.erase.echoes import blank_echoes
from memory.edit.erase.parts import erase_part
from memory.edit.erase.scrub_text import scrub_derived_text
from memory.write.draft import Draft
from memory.write.leftovers import held
from memory.write.shelving import clear_shelves


async def sweep(draft: Draft) -> None:
    """Erases a further part of the group's `leftovers`, or else of a request that has stopped."""
    request = draft.group.erasing
    is_held = request is not None and request.held_until > draft.now
    if left := draft.group.leftovers:
        # Its caller is waiting for these, however long they take.
        draft.group = replace(
            draft.group, leftovers=None, erasing=held(draft, request) if request and is_held else request
        )
        blanked = await blank_echoes(draft, left.echoed, left.echoed_after)
        await scrub_derived_text(draft, set(), {*left.read_by_jobs, *blanked})
        await clear_shelves(draft, left.shelves)
    elif request and not is_held:
        await erase_part(draft, request)

"""Notes in a group what an erasure leaves to further writes, so that none of them holds it all in memory."""

from collections.abc import Iterable

from msgspec.structs import replace

from memory.common.errors import Conflict
from memory.write.draft import Draft
from store.bookkeeping import Erasing, Leftovers
from store.instants import SECOND

# How many records of one kind a write erases, where there may be any number.
MOST_AT_ONCE = 500
# A request whose erasure has not written for this long is taken to have stopped.
_HELD_FOR = 30 * SECOND


def leave(draft: Draft, read_by_jobs: Iterable[str] = (), shelves: Iterable[str] = ()) -> None:
    left = draft.group.leftovers or Leftovers()
    jobs, rows = sorted({*left.read_by_jobs, *read_by_jobs}), sorted({*left.shelves, *shelves})
    draft.group = replace(draft.group, leftovers=replace(left, read_by_jobs=tuple(jobs), shelves=tuple(rows)))


def leave_echoes(draft: Draft, phrases: Iterable[str], after: str) -> None:
    left = draft.group.leftovers or Leftovers()
    echoed, after = tuple(sorted({*left.echoed, *phrases})), min(after, left.echoed_after or after)
    draft.group = replace(draft.group, leftovers=replace(left, echoed=echoed, echoed_after=after))


def is_left_unfinished(draft: Draft) -> bool:
    """Tells whether the group has an erasure that any writer should go on with."""
    erasing = draft.group.erasing
    return draft.group.leftovers is not None or (erasing is not None and erasing.held_until <= draft.now)


def held(draft: Draft, request: Erasing) -> Erasing:
    return replace(request, held_until=draft.now + _HELD_FOR)


def being_erased(draft: Draft) -> set[str]:
    """Gives the uuids that the group's erasure names, if it has one under way."""
    request = draft.group.erasing
    return {*request.forgotten, *request.edges, *request.nodes} if request else set()


def refuse_if_being_erased(draft: Draft, uuids: Iterable[str]) -> None:
    """Keeps a change from moving what is left of a record out of its erasure's reach."""
    if met := being_erased(draft).intersection(uuids):
        raise Conflict(f"{min(met)} is being erased. Send this again once that has finished.")


async def release_erasing(draft: Draft) -> None:
    """Lets any writer go on with the erasure that the group has under way."""
    if erasing := draft.group.erasing:
        draft.group = replace(draft.group, erasing=replace(erasing, held_until=0))

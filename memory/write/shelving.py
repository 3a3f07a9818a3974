"""Stores a write's claims and revisions as what changed, so that repeating a fact costs the same each time.

A fact or entity with many claims has a shelf, with a `ShelvedClaim` for each, and holds only a few itself. A revision
of such a fact that changed only its sources is kept as a `Restatement`, and the `PastFact` before it runs on.
"""

from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter

from msgspec.structs import replace

from memory.common import shelves
from memory.common.attributes import same_json
from memory.common.concurrency import paced, run_in_thread_if_large
from memory.common.shelves import Claim, places_of, shelved, trimmed, with_claim
from memory.read.history import standing_at
from memory.write import leftovers
from memory.write.draft import Draft
from store.bookkeeping import Merge
from store.query import Compare, In, Select
from store.records import Entity, Fact, FactVersion, PastFact, Record, RevisionCause, Shelf
from store.shelves import Restatement, ShelvedClaim

_OF_ONE_REVISION = {"uuid", "episode_uuids", "claims", "shelf", "recorded_at", "replaced_at", "known_at", "attributes"}
_NOTE = {"cause", "actor", "reason", "cause_episode", "caused_by"}
_state = attrgetter(*(name for name in PastFact.__struct_fields__ if name not in _OF_ONE_REVISION | _NOTE))


def needs_shelf(record: Entity | FactVersion) -> bool:
    return record.shelf is not None or len(record.claims) > shelves.MOST_UNSHELVED


async def close_shelves(draft: Draft) -> None:
    """Call it last, after `close_revisions`."""
    for entity in filter(needs_shelf, draft.staged(Entity)):
        await _put_back(draft, entity)
    for fact in filter(needs_shelf, draft.staged(Fact)):
        await _put_back(draft, fact)
    for past in draft.staged(PastFact):
        if past.shelf:
            draft.put(trimmed(past))
    for past in draft.staged(PastFact):
        if past.shelf and past.replaced_at == draft.now and not draft.stored(PastFact, past.uuid):
            await _join_to_earlier(draft, past)
    if any(before for before, _ in draft.changes()):
        await _clear_abandoned(draft)


def restatement(earlier: PastFact, later: PastFact, uuid: str) -> Restatement | None:
    """Gives what is left to store of the later revision, if the earlier one can run on in its place."""
    is_next = earlier.shelf and later.shelf and earlier.replaced_at == later.recorded_at
    is_plain = later.cause is RevisionCause.UPDATED and later.reason is None and later.caused_by is None
    if not (
        is_next and is_plain and _state(earlier) == _state(later) and same_json(earlier.attributes, later.attributes)
    ):
        return None
    assert later.shelf
    return Restatement(
        uuid=uuid,
        group_id=later.group_id,
        created_at=later.recorded_at,
        shelf_uuid=later.shelf.uuid,
        episode_uuid=later.cause_episode,
        actor=later.actor,
    )


async def _put_back(draft: Draft, record: Fact | Entity) -> None:
    shelf = record.shelf or Shelf(uuid=next(draft.fresh_uuids))
    rows = await _changed_rows(draft, record)
    await run_in_thread_if_large(len(record.claims), lambda: _stage(draft, replace(record, shelf=shelf), rows))


async def _changed_rows(draft: Draft, record: Fact | Entity) -> list[ShelvedClaim]:
    """Gives the rows of the claims that this write may have edited or removed."""
    if not record.shelf:
        return []
    own = Compare("shelf_uuid", "=", record.shelf.uuid), *standing_at(None)
    if not record.claims:
        return await draft.select(ShelvedClaim, *own)
    stored = draft.stored(type(record), record.uuid)
    before, after = _by_place(stored), _by_place(record)
    places = {place for place in (*before, *after) if before.get(place) != after.get(place)}
    places.update(record.shelf.taken_down)
    return await draft.select(ShelvedClaim, *own, In("place", places)) if places else []


def _stage(draft: Draft, record: Fact | Entity, rows: list[ShelvedClaim]) -> None:
    assert record.shelf
    # A claim that comes or goes without a revision counts from the latest one.
    at = record.recorded_at if isinstance(record, Fact) else draft.now
    staying = _by_place(record)
    for row in rows:
        if row.place in staying:
            draft.put(with_claim(row, staying[row.place]))
        elif isinstance(record, Fact):
            draft.put(replace(row, removed_at=at))
        else:
            draft.remove(row)
    claims: Sequence[Claim] = record.claims
    places = places_of(record)
    placed = tuple(replace(claim, place=place) for claim, place in zip(claims, places, strict=True))
    for claim, with_place in zip(claims, placed, strict=True):
        if claim.place is None:
            draft.put(shelved(record, with_place, next(draft.fresh_uuids), at))
    shelf = replace(record.shelf, last_place=max((record.shelf.last_place, *places)))
    draft.put(trimmed(replace(record, claims=placed, shelf=shelf)))


def _by_place(record: Fact | Entity | None) -> dict[int, Claim]:
    claims: Sequence[Claim] = record.claims if record else ()
    return {claim.place: claim for claim in claims if claim.place is not None}


async def _join_to_earlier(draft: Draft, past: PastFact) -> None:
    where = Compare("fact_uuid", "=", past.fact_uuid), Compare("recorded_at", "<", past.recorded_at)
    stored = await draft.read(Select(PastFact, (draft.group_id,), where, ("recorded_at",), descending=True, limit=1))
    staged = draft.staged_matching(PastFact, *where)
    candidates = filter(None, (*staged, *(draft.peek(PastFact, one.uuid) for one in stored)))
    earlier = max(candidates, key=attrgetter("recorded_at"), default=None)
    if earlier and (kept := restatement(earlier, past, next(draft.fresh_uuids))):
        draft.put(replace(earlier, replaced_at=past.replaced_at))
        draft.put(kept)
        draft.remove(past)


async def _clear_abandoned(draft: Draft) -> None:
    """Empties the shelves whose fact or entity is neither stored any more, nor kept for the undoing of a merge."""
    had: set[str] = set()
    have: set[str] = set()
    async for before, after in paced(draft.changes()):
        had.update(_shelves_of(before))
        have.update(_shelves_of(after))
    await clear_shelves(draft, had - have)


async def clear_shelves(draft: Draft, uuids: Collection[str]) -> None:
    for kind in (ShelvedClaim, Restatement) if uuids else ():
        rows = await draft.read(
            Select(kind, (draft.group_id,), (In("shelf_uuid", uuids),), limit=leftovers.MOST_AT_ONCE)
        )
        for row in (*rows, *draft.staged_matching(kind, In("shelf_uuid", uuids))):
            draft.remove(row)
        if len(rows) == leftovers.MOST_AT_ONCE:
            leftovers.leave(draft, shelves=uuids)


def _shelves_of(record: Record | None) -> Iterator[str]:
    if isinstance(record, Fact | Entity) and record.shelf:
        yield record.shelf.uuid
    elif isinstance(record, Merge):
        for held in (*record.merged, *(fact for fold in record.folds for fact in fold[1:])):
            yield from _shelves_of(held)

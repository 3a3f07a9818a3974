"""Shrinks the history that format 1 stored, on any backend. Each commit leaves a store that reads the same."""

from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from memory.write.draft import Draft
from memory.write.leftovers import release_erasing
from memory.write.old_history import (
    ShelfBuilder,
    has_unshelved_folds,
    is_unshelved,
    run_on,
    shelved_merge,
    shelved_record,
)
from memory.write.writer import Writer
from store.bookkeeping import Group, Merge
from store.format_1 import keeps_shelves
from store.instants import BEGINNING, Instant
from store.protocol import ChangeSet, GraphStore, StaleVersion
from store.query import Compare, R, Select
from store.records import Entity, Fact, PastFact
from store.shelves import ShelvedClaim

_PAGE = 500
# Revisions are read in parts that hold about this many claims.
_CLAIMS_AT_ONCE = 20_000


async def upgrade_history(store: GraphStore, writer: Writer) -> bool:
    """Gives shelves to the groups that format 1 wrote. True if that left free space in the store.

    It also finishes the erasures that a process was stopped in.
    """
    has_shrunk = False
    async for group in _each(store, Group, None):
        if group.erasing:
            await writer.write(group.group_id, None, release_erasing)
        if group.leftovers or group.erasing:
            await writer.finish_erasing(group.group_id)
        if group.erased or group.has_shelves or not keeps_shelves(store):
            continue
        async for entity in _each(store, Entity, (group.group_id,)):
            if is_unshelved(entity):
                await writer.write(group.group_id, None, partial(_shelve_entity, uuid=entity.uuid))
        async for fact in _each(store, Fact, (group.group_id,)):
            if fact.shelf or is_unshelved(fact):
                await _upgrade_fact(writer, fact)
                has_shrunk = True
        # One merge may hold a whole history.
        async for merge in _each(store, Merge, (group.group_id,), size=1):
            if has_unshelved_folds(merge):
                await writer.write(group.group_id, None, partial(_shelve_folds, uuid=merge.uuid))
                has_shrunk = True
        await _mark_done(store, group.group_id)
    return has_shrunk


async def _each(store: GraphStore, kind: type[R], groups: tuple[str] | None, size: int = _PAGE) -> AsyncIterator[R]:
    after = None
    while page := (await store.select([Select(kind, groups, (), ("uuid",), after=after, limit=size)]))[0]:
        for record in page:
            yield record
        after = (page[-1].uuid,)


async def _shelve_entity(draft: Draft, uuid: str) -> None:
    for entity in (await draft.get(Entity, (uuid,))).values():
        draft.put(entity)


async def _shelve_folds(draft: Draft, uuid: str) -> None:
    for merge in (await draft.get(Merge, (uuid,))).values():
        for record in shelved_merge(merge):
            draft.put(record)


async def _upgrade_fact(writer: Writer, fact: Fact) -> None:
    size = min(max(_CLAIMS_AT_ONCE // max(fact.source_count, len(fact.claims), 1), 1), _PAGE)
    await writer.write(fact.group_id, None, partial(_shelve_fact, uuid=fact.uuid, size=size))
    done: Instant | None = BEGINNING
    while done is not None:
        part = partial(_shrink_revisions, uuid=fact.uuid, done=done, size=size)
        done, _ = await writer.write(fact.group_id, None, part)


async def _shelve_fact(draft: Draft, uuid: str, size: int) -> None:
    """Fills the shelf from all the fact's revisions. They still hold their own claims, and so stay readable."""
    for fact in filter(is_unshelved, (await draft.get(Fact, (uuid,))).values()):
        builder, done = ShelfBuilder(fact), BEGINNING
        while part := (await draft.store.select([_revisions(fact, done, size)]))[0]:
            for past in filter(is_unshelved, part):
                builder.add(past)
            done = part[-1].recorded_at
        for record in shelved_record(fact, builder):
            draft.put(record)


async def _shrink_revisions(draft: Draft, uuid: str, done: Instant, size: int) -> Instant | None:
    """Shrinks the revisions that follow `done`. Gives the recorded time of the last, or None if there were none."""
    fact = (await draft.get(Fact, (uuid,))).get(uuid)
    if not (fact and fact.shelf and (part := await draft.read(_revisions(fact, done, size)))):
        return None
    where = Compare("fact_uuid", "=", uuid), Compare("recorded_at", "<=", done)
    before = await draft.read(Select(PastFact, (draft.group_id,), where, ("recorded_at",), descending=True, limit=1))
    own = Select(ShelvedClaim, (draft.group_id,), (Compare("shelf_uuid", "=", fact.shelf.uuid),), ("place",))
    (rows,) = await draft.store.select([own])
    running = before[0] if before else None
    for past in part:
        if not is_unshelved(past):
            running = past
            continue
        standing = (row for row in rows if row.created_at <= past.recorded_at < row.removed_at)
        running, kept = run_on(running, past, fact.shelf, standing)
        draft.put(running)
        if kept:
            draft.put(kept)
            draft.remove(past)
    return part[-1].recorded_at


def _revisions(fact: Fact, after: Instant, size: int) -> Select[PastFact]:
    where = Compare("fact_uuid", "=", fact.uuid), Compare("recorded_at", ">", after)
    return Select(PastFact, (fact.group_id,), where, ("recorded_at",), limit=size)


async def _mark_done(store: GraphStore, group_id: str) -> None:
    """It is no news, so it bypasses the writer, which would move the group's clock."""
    ((group,),) = await store.select([Select(Group, None, (Compare("uuid", "=", group_id),))])
    # If another process has just written, the next start looks at the group again.
    with suppress(StaleVersion):
        await store.commit(group.version, ChangeSet(replace(group, version=group.version + 1, has_shelves=True)))

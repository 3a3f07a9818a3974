"""Takes claims down from a shelf, for a change that needs more of them than the record holds itself.

The record is staged with them, and `shelving` puts them back when the write ends.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from memory.common.indexing import Facet, having
from memory.common.shelves import LATEST_HELD, LATEST_OF_A_SHAPE, Claim, Holder, shape_of, turn_of, with_shelved
from memory.read.history import standing_at
from memory.read.shelves import BY_EPISODE, SUPPORTS, by_owner
from memory.write.draft import Draft
from store.instants import Instant
from store.query import Compare, Condition, In, Select
from store.records import Entity, Fact, FactClaim, PastFact
from store.shelves import ShelvedClaim

Owner = TypeVar("Owner", Fact, Entity)


async def with_all_claims(draft: Draft, records: Iterable[Owner]) -> list[Owner]:
    """Gives the records, as they stand in the draft, with every claim at hand. This grows with their sources."""
    return await _take_down(draft, records)


async def with_claims_of(draft: Draft, records: Iterable[Owner], episodes: Collection[str]) -> list[Owner]:
    """Gives the records, as they stand in the draft, with these episodes' claims at hand."""
    return await _take_down(draft, records, In("episode_uuid", episodes))


async def with_sayings_around(draft: Draft, facts: Sequence[Fact], moments: Collection[Instant]) -> list[Fact]:
    """Gives the facts, with the claims of every shape at hand that were said just before and after each moment."""
    queries = []
    for shelf, claims in ((fact.shelf, fact.claims) for fact in facts if fact.shelf):
        own = Compare("shelf_uuid", "=", shelf.uuid), *standing_at(None)
        for shape, at in {(shape_of(claim), at) for claim in claims for at in moments if at < turn_of(claim)}:
            for side, descending in ((Compare("turn", ">", at), False), (Compare("turn", "<=", at), True)):
                where = *own, Compare("shape", "=", shape), side
                queries.append(Select(ShelvedClaim, (draft.group_id,), where, ("turn", "place"), descending, limit=1))
    if not queries:
        return list(facts)
    rows = (row for found in await draft.store.select(queries) for row in found)
    return await with_claims_of(draft, facts, {row.episode_uuid for row in rows if row.episode_uuid})


async def claimed_by(draft: Draft, kind: type[Owner], episodes: Collection[str]) -> list[Owner]:
    """Gives the facts or entities that the episodes have spoken of, each with those episodes' claims at hand."""
    if not episodes:
        return []
    found = {one.uuid: one for one in await draft.select(kind, having((draft.group_id,), Facet.SOURCE, episodes))}
    rows = by_owner(await _rows(draft, In("episode_uuid", episodes), *standing_at(None)))
    found |= await draft.get(kind, rows)
    records = [take_down(draft, record, rows.get(uuid, ())) for uuid, record in found.items()]
    return [record for record in records if any(claim.episode in episodes for claim in record.claims)]


async def owners_of_shelved(draft: Draft, episodes: Collection[str]) -> set[str]:
    """Gives the uuids of the facts and entities whose shelves have claims by the episodes, without reading those."""
    query = Select(ShelvedClaim, (draft.group_id,), (In("episode_uuid", episodes), *standing_at(None)))
    return set(await draft.store.tally(query, "owner_uuid"))


async def sources_of(draft: Draft, facts: Collection[Fact]) -> set[str]:
    """Gives the uuids of all the episodes that support the facts, without reading their claims."""
    return {*await _shelved_episodes(draft, facts, SUPPORTS), *(uuid for fact in facts for uuid in fact.episode_uuids)}


async def claimants_of(draft: Draft, facts: Collection[Fact]) -> set[str]:
    """Like `sources_of`, with the episodes that only ended or corrected the facts."""
    held = (claim.episode for fact in facts for claim in fact.claims if claim.episode)
    return {*await _shelved_episodes(draft, facts, BY_EPISODE), *held}


async def _shelved_episodes(draft: Draft, facts: Collection[Fact], which: Condition) -> Iterable[str]:
    shelves = {fact.shelf.uuid for fact in facts if fact.shelf}
    query = Select(ShelvedClaim, (draft.group_id,), (In("shelf_uuid", shelves), which, *standing_at(None)))
    return await draft.store.tally(query, "episode_uuid") if shelves else ()


async def with_stand_ins(draft: Draft, record: Owner, episodes: Collection[str]) -> Owner:
    """Gives the record with the claims at hand that count once those of the episodes are gone, or say less."""
    return take_down(draft, record, await standing_in(draft, record, episodes, None))


async def standing_in(draft: Draft, record: Holder, leaving: Collection[str], at: Instant | None) -> list[ShelvedClaim]:
    """Gives the claims that the record must hold once those of the `leaving` episodes are gone, as known `at`."""
    lost: list[Claim] = [claim for claim in record.claims if claim.episode in leaving]
    if not (record.shelf and lost):
        return []
    groups, own = (draft.group_id,), Compare("shelf_uuid", "=", record.shelf.uuid)
    known = own, *standing_at(at)
    (passed,) = await draft.store.count([Select(ShelvedClaim, groups, (In("episode_uuid", leaving), own))])
    # A condition on when they came would have the store pass over all that came later, so the last read drops those.
    first = known if at is None else (own, Compare("removed_at", ">", at))
    queries: list[Select[ShelvedClaim]] = []

    def ask(where: tuple[Condition, ...], order: tuple[str, ...], most: int, descending: bool = False) -> None:
        queries.append(Select(ShelvedClaim, groups, where, order, descending, limit=most + passed))

    if at is None:
        ask(known, ("place",), LATEST_HELD, descending=True)
    else:
        ask(first, ("place",), LATEST_HELD)
        ask((*first, SUPPORTS), ("place",), 1)
    if isinstance(record, PastFact) and any(map(_latest_sets_text, lost)):
        # Its restatements may have shapes that it has not.
        latest = draft.peek(Fact, record.fact_uuid)
        lost += filter(_latest_sets_text, latest.claims if latest else ())
    for shape, claim in {shape_of(claim): claim for claim in lost}.items():
        same = Compare("shape", "=", shape)
        ask((*first, same), ("place",), 1)
        # An earlier revision keeps its dates, so only its text needs claims to stand in.
        if at is None or _latest_sets_text(claim):
            ask((*known, same), ("place",), LATEST_OF_A_SHAPE, descending=True)
            ask((*known, same), ("turn", "place"), 1)
            ask((*known, same), ("turn", "place"), 1, descending=True)
    rows = [row for found in await draft.store.select(queries) for row in found]
    by_callers = [row for row in rows if row.episode_uuid is None]
    return by_callers + await _rows(draft, In("episode_uuid", {row.episode_uuid or "" for row in rows}), *known)


def _latest_sets_text(claim: Claim) -> bool:
    return not isinstance(claim, FactClaim) or bool(claim.attributes) or claim.pinned is not None or not claim.supports


def take_down(draft: Draft, record: Owner, rows: Sequence[ShelvedClaim]) -> Owner:
    # A claim that this write has removed must not come back.
    stored = draft.stored(type(record), record.uuid)
    held = [claim.place for claim in stored.claims] if stored else []
    fuller = with_shelved(record, rows, but=held)
    if fuller is record:
        return record
    if isinstance(record, Fact) and isinstance(stored, Fact) and stored.recorded_at != record.recorded_at:
        # The two are compared when the write ends, and must not differ by what was only taken down.
        for replaced in filter(None, (draft.peek(PastFact, f"{record.uuid}@{stored.recorded_at}"),)):
            draft.put(with_shelved(replaced, rows, but=held))
    return draft.put(fuller)


async def _take_down(draft: Draft, records: Iterable[Any], *where: Condition) -> list[Any]:
    records = [draft.peek(type(record), record.uuid) or record for record in records]
    shelves = {record.shelf.uuid for record in records if record.shelf and draft.peek(type(record), record.uuid)}
    if not shelves:
        return records
    rows = by_owner(await _rows(draft, *where, In("shelf_uuid", shelves), *standing_at(None)))
    return [take_down(draft, record, rows.get(record.uuid, ())) for record in records]


async def _rows(draft: Draft, *where: Condition) -> list[ShelvedClaim]:
    (rows,) = await draft.store.select([Select(ShelvedClaim, (draft.group_id,), where)])
    return rows

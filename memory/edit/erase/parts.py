"""Erases in several writes what one should not hold in memory.

While the named records have too much that depends on them, each write takes a part of that away: revisions, sources,
facts or links. The last write is the plain delete. The request is noted in the group from the first write to the last,
so that another can go on with it if its process stops.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from typing import TypeAlias

from msgspec.structs import replace

from memory.common.indexing import Facet, having
from memory.edit.erase.erase import Erased, Erasure, find_records, load_edges, load_records, with_sources
from memory.edit.erase.forget import forget_edges, forget_words
from memory.edit.erase.withdrawing import withdraw_from_history
from memory.read.history import standing_at
from memory.read.shelves import BY_EPISODE, SUPPORTS
from memory.write import leftovers
from memory.write.draft import Draft
from store.bookkeeping import Erasing
from store.kinds import EDGE_KINDS, NODE_KINDS
from store.query import Condition, In, R, Select, Touches
from store.records import Entity, Episode, Fact, Link, PastFact, Record
from store.shelves import ShelvedClaim

_Part: TypeAlias = Callable[[Draft], Awaitable[Erased | None]]
_POLL_SECONDS = 0.1


async def erase_in_parts(
    write: Callable[[_Part], Awaitable[tuple[Erased | None, Draft]]],
    request: Erasing,
    lists_sources: bool = False,
    check: Callable[[Draft], Awaitable[None]] | None = None,
) -> AsyncIterator[Erased]:
    """Yields what each write erased. It first waits for any other that the group has under way.

    `check` may refuse the request before anything is erased.
    """
    begun: Erasing | None = None

    async def part(draft: Draft) -> Erased | None:
        under_way = draft.group.erasing
        if begun and not (under_way and under_way.began_at == begun.began_at):
            # Another has finished it, or the group is gone.
            return Erasure(draft).erased()
        if not under_way:
            await load_records(draft, request.forgotten, (Fact,), "fact")
            await load_edges(draft, request.edges)
            await load_records(draft, request.nodes, NODE_KINDS, "node")
            if check:
                await check(draft)
        elif replace(under_way, began_at=0, held_until=0) != request:
            return None
        began_at = under_way.began_at if under_way else draft.now
        return await erase_part(draft, leftovers.held(draft, replace(request, began_at=began_at)), lists_sources)

    while True:
        erased, committed = await write(part)
        if not erased:
            await asyncio.sleep(_POLL_SECONDS)
            continue
        yield erased
        going_on = committed.group.erasing
        if not going_on or (begun and going_on.began_at != begun.began_at):
            return
        begun = going_on


async def erase_part(draft: Draft, request: Erasing, lists_sources: bool = False) -> Erased:
    """Stages the next part. The request stays in the group's `erasing` unless this is the last."""
    forgotten = list((await draft.get(Fact, request.forgotten)).values())
    edges = list((await find_records(draft, request.edges, EDGE_KINDS)).values())
    nodes = list((await find_records(draft, request.nodes, NODE_KINDS)).values())
    erasure = Erasure(draft, lists_sources, {record.uuid for record in (*forgotten, *edges, *nodes)})
    if await _pare(erasure, forgotten, edges, nodes, request.with_episodes):
        draft.group = replace(draft.group, erasing=request)
        return erasure.erased()
    draft.group = replace(draft.group, erasing=None)
    if forgotten:
        erased = await forget_edges(draft, [fact.uuid for fact in forgotten])
        if not (nodes := list((await find_records(draft, request.nodes, NODE_KINDS)).values())):
            return erased
    records = await with_sources(draft, edges) if request.with_episodes else edges
    return await Erasure(draft, lists_sources).run([*records, *nodes])


async def _pare(
    erasure: Erasure, forgotten: list[Fact], edges: list[Record], nodes: list[Record], with_episodes: bool
) -> bool:
    """Erases a part of what depends on the records. False if there is so little that it can go with them."""
    draft = erasure.draft
    facts = [edge for edge in edges if isinstance(edge, Fact)]
    entities = [node.uuid for node in nodes if isinstance(node, Entity)]
    episodes = {node.uuid for node in nodes if isinstance(node, Episode)}
    linked = [node.uuid for node in nodes if not isinstance(node, Episode)]
    touching = await _page(draft, Fact, Touches(entities)) if entities else []
    doomed = [fact.uuid for fact in (*forgotten, *facts, *touching)]

    if doomed and _is_full(history := await _page(draft, PastFact, In("fact_uuid", doomed))):
        for past in history:
            draft.remove(past)
    elif _is_full(touching):
        await erasure.run(touching)
    elif linked and _is_full(links := await _page(draft, Link, Touches(linked))):
        await erasure.unlink(links)
    elif sources := await _shelved_episodes(draft, forgotten, BY_EPISODE):
        await forget_words(erasure, forgotten, sources)
        await _drop_claims(draft, forgotten, sources)
    elif with_episodes and (sources := await _shelved_episodes(draft, facts, SUPPORTS)):
        if not await _pare_revisions(draft, sources):
            await erasure.run(list((await draft.get(Episode, sources)).values()))
            await _drop_claims(draft, facts, sources)
    else:
        return bool(episodes) and await _pare_revisions(draft, episodes)
    return True


async def _pare_revisions(draft: Draft, episodes: set[str]) -> bool:
    """Takes the episodes' text out of some revisions, if too many have it."""
    history = await _page(draft, PastFact, having((draft.group_id,), Facet.SOURCE, episodes))
    if _is_full(history):
        await withdraw_from_history(draft, history, episodes)
    return _is_full(history)


async def _shelved_episodes(draft: Draft, facts: Collection[Fact], which: Condition) -> set[str]:
    """Gives some episodes that spoke of the facts, if there are many. Those that a fact holds itself go last."""
    if not (shelves := {fact.shelf.uuid for fact in facts if fact.shelf}):
        return set()
    held = [claim.episode for fact in facts for claim in fact.claims]
    where = In("shelf_uuid", shelves), which, *standing_at(None)
    query = Select(ShelvedClaim, (draft.group_id,), where, limit=leftovers.MOST_AT_ONCE + len(held))
    rows = await draft.store.project(query, ("episode_uuid",))
    return {uuid for (uuid,) in rows}.difference(held) if len(rows) == query.limit else set()


async def _drop_claims(draft: Draft, facts: Collection[Fact], episodes: set[str]) -> None:
    """So the facts' shelves list what is left to do. The claims that they hold themselves still add up to them."""
    uuids = {fact.uuid for fact in facts}
    for row in await draft.select(ShelvedClaim, In("episode_uuid", episodes)):
        if row.owner_uuid in uuids:
            draft.remove(row)


async def _page(draft: Draft, kind: type[R], where: Condition) -> list[R]:
    return await draft.read(Select(kind, (draft.group_id,), (where,), limit=leftovers.MOST_AT_ONCE))


def _is_full(page: Collection[Record]) -> bool:
    return len(page) == leftovers.MOST_AT_ONCE

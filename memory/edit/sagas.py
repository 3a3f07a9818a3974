"""Keeps a saga's episodes linked to it, and chained in the order in which they were said."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import pairwise

from memory.common.names import new_uuid
from memory.write.draft import Draft
from store.query import Compare, Condition, Select, Touches
from store.records import Episode, Link, LinkType

SAGA_ORDER = ("valid_at", "arrival")


def new_link(draft: Draft, kind: LinkType, source: str, target: str, uuid: str | None = None) -> Link:
    link = Link(
        uuid=uuid or new_uuid(), group_id=draft.group_id, created_at=draft.now, type=kind, source=source, target=target
    )
    return draft.put(link)


async def rechain(draft: Draft, moved: Iterable[Episode]) -> None:
    """Repairs the NEXT_EPISODE chain where these episodes joined or left a saga. It reads only that stretch."""
    by_saga: defaultdict[str, list[Episode]] = defaultdict(list)
    for episode in moved:
        if episode.saga_uuid:
            by_saga[episode.saga_uuid].append(episode)
    for saga_uuid, episodes in by_saga.items():
        await _rechain(draft, saga_uuid, episodes)


async def _rechain(draft: Draft, saga_uuid: str, moved: Collection[Episode]) -> None:
    async def said(*where: Condition, descending: bool = False, limit: int | None = None) -> list[str]:
        conditions = (Compare("saga_uuid", "=", saga_uuid), *where)
        query = Select(Episode, (draft.group_id,), conditions, SAGA_ORDER, descending, limit=limit)
        return [episode.uuid for episode in await draft.query(query)]

    first, last = min(episode.valid_at for episode in moved), max(episode.valid_at for episode in moved)
    before = await said(Compare("valid_at", "<", first), descending=True, limit=1)
    within = await said(Compare("valid_at", ">=", first), Compare("valid_at", "<=", last))
    after = await said(Compare("valid_at", ">", last), limit=1)

    inner = {*within, *(episode.uuid for episode in moved)}
    wanted = dict.fromkeys(pairwise([*before, *within, *after]))
    for link in await draft.select(Link, Compare("type", "=", LinkType.NEXT_EPISODE), Touches([*inner, *before])):
        if (link.source, link.target) in wanted:
            del wanted[link.source, link.target]
        elif link.target not in before:
            draft.remove(link)
    for source, target in wanted:
        new_link(draft, LinkType.NEXT_EPISODE, source, target)

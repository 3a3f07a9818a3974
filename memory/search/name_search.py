"""Finds entities by a name that may be partial or misspelt."""

import asyncio
from collections.abc import Sequence
from functools import partial

from memory.common.concurrency import run_in_thread_if_large
from memory.common.indexing import Facet, having
from memory.common.limits import check_first
from memory.common.names import fold
from memory.core import Memory
from memory.read.filters import EntityFilter
from memory.read.reader import Reader
from memory.search.hits import Hit
from memory.search.name_index import MIN_SUBSTRING_SCORE, NameIndex
from memory.search.prepare_query import existing_groups
from store.query import Select
from store.records import Entity


async def search_entities(
    memory: Memory,
    reader: Reader,
    group_ids: Sequence[str],
    query: str,
    filter: EntityFilter | None = None,
    first: int = 5,
) -> list[Hit[Entity]]:
    """Finds entities by name. An exact name, alias or id scores 1, a substring 0.8 or more, and a fuzzy match less."""
    check_first(first)
    key = fold(memory.limits.query("query", query))
    groups = await existing_groups(reader, group_ids)
    # Nothing longer can be a name, and comparing it with each would take long.
    if not groups or not key or len(query.strip()) > memory.limits.max_name_chars:
        return []
    stored_ids = [group.group_id for group in groups]
    among = await filter.uuids(reader, stored_ids) if filter and filter != EntityFilter() else None
    scores: dict[str, float] = {}
    for group in groups:
        async with memory.views.open(NameIndex, group) as index:
            scores |= await run_in_thread_if_large(len(index) // 10, partial(index.search, key, first, among))
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:first]
    named, by_external_id, by_uuid = await asyncio.gather(
        reader.many(Entity, best),
        reader.select(Select(Entity, stored_ids, (having(stored_ids, Facet.EXTERNAL_ID, (query, query.strip())),))),
        reader.entity(query.strip()),
    )
    hits = {entity.uuid: _hit(entity, scores[entity.uuid]) for entity in named}
    for entity in (*by_external_id, by_uuid):
        is_wanted = entity and not entity.is_value and (among is None or entity.uuid in among)
        if entity and is_wanted and entity.group_id in stored_ids:
            hits[entity.uuid] = _hit(entity, 1)
    return sorted(hits.values(), key=partial(_order, key))[:first]


def _hit(entity: Entity, score: float) -> Hit[Entity]:
    return Hit(entity, round(score, 6), is_match=score >= MIN_SUBSTRING_SCORE)


def _order(key: str, hit: Hit[Entity]) -> tuple[float, bool, str, int]:
    return -hit.score, hit.record.name_key != key, hit.record.name_key, hit.record.created_at

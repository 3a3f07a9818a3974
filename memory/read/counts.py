"""Counts and sums over what groups hold."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from heapq import nsmallest
from math import fsum
from typing import NamedTuple

from memory.common.attributes import is_number
from memory.common.errors import LimitExceeded, quoted
from memory.common.limits import check_first
from memory.common.names import distinct, fold
from memory.common.values import is_stand_in
from memory.read import listings
from memory.read.filters import EntityFilter
from memory.read.paging import DEFAULT_ORDER
from memory.read.reader import Reader
from store.query import Compare, Select
from store.records import Entity, Fact, Record


class NameCount(NamedTuple):
    name: str
    records: int


class Connected(NamedTuple):
    entity: Entity
    facts: int


class Aggregate(NamedTuple):
    entities: int
    sum: float | None = None
    mean: float | None = None
    min: float | None = None
    max: float | None = None


async def stored(reader: Reader, kind: type[Record], group_id: str) -> int:
    return await reader.count(Select(kind, (group_id,)))


async def labels(reader: Reader, group_id: str) -> list[NameCount]:
    combinations = await reader.store.tally(Select(Entity, (group_id,)), "label_lines")
    counts: Counter[str] = Counter()
    spellings: list[str] = []
    for lines, entities in sorted(combinations.items()):
        for label in filter(None, lines.split("\n")):
            counts[fold(label)] += entities
            spellings.append(label)
    return _commonest_first({label: counts[fold(label)] for label in distinct(spellings)})


async def relations(reader: Reader, group_id: str) -> list[NameCount]:
    counts = await reader.store.tally(Select(Fact, (group_id,)), "name_key")
    # Only the folded name is a column, so one fact of each relation is read for its spelling.
    queries = [Select(Fact, (group_id,), (Compare("name_key", "=", key),), limit=1) for key in counts]
    samples = await asyncio.gather(*map(reader.select, queries))
    return _commonest_first({fact.name: counts[fact.name_key] for found in samples for fact in found})


async def best_connected(reader: Reader, group_id: str, first: int) -> list[Connected]:
    """Gives the entities that are an end of the most facts. A fact from an entity to itself counts twice."""
    check_first(first)
    facts = Select(Fact, (group_id,))
    ends = await asyncio.gather(reader.store.tally(facts, "source"), reader.store.tally(facts, "target"))
    counts = await asyncio.to_thread(_most_named, ends, first)
    return [Connected(entity, counts[entity.uuid]) for entity in await reader.many(Entity, list(counts))]


async def aggregate(
    reader: Reader, group_ids: Collection[str], wanted: EntityFilter, attribute: str | None
) -> Aggregate:
    """Counts the matching entities, and sums up `attribute` over those in which it is a number."""
    matching = listings.entities(reader, group_ids, wanted, DEFAULT_ORDER)
    if attribute is None:
        return Aggregate(await matching.count())
    values = [entity.attributes.get(attribute) async for entity in matching.scan()]
    try:
        numbers = [float(value) for value in values if value is not None and is_number(value)]
        total = fsum(numbers)
    except OverflowError:
        raise LimitExceeded(f"The sum of {quoted(attribute)} is too large for a Float. Narrow the filter.") from None
    if not numbers:
        return Aggregate(len(values))
    return Aggregate(len(values), total, total / len(numbers), min(numbers), max(numbers))


def _most_named(tallies: Iterable[Mapping[str, int]], first: int) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for tally in tallies:
        counts.update(tally)
    entities = (uuid for uuid in counts if not is_stand_in(uuid))
    return {uuid: counts[uuid] for uuid in nsmallest(first, entities, key=lambda uuid: (-counts[uuid], uuid))}


def _commonest_first(counts: Mapping[str, int]) -> list[NameCount]:
    return [NameCount(name, counts[name]) for name in sorted(counts, key=lambda name: (-counts[name], fold(name)))]

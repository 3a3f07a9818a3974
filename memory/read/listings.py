"""The lists that callers page through: what a group holds, and what surrounds one record."""

from collections.abc import Collection
from operator import attrgetter
from typing import Any, Literal

from memory.common.direction import Direction
from memory.common.when import When
from memory.read import lookups
from memory.read.document_versions import stored_versions
from memory.read.filters import EntityFilter, EpisodeFilter, FactFilter
from memory.read.paging import DEFAULT_ORDER, Listing, Order, OrderField
from memory.read.reader import Reader
from store.bookkeeping import Group, Merge
from store.instants import Instant
from store.query import Compare, Condition, In, R, Select, Touches
from store.records import AnyFact, Entity, Episode, Fact, Link, LinkType, PastFact, Record, Saga

OLDEST_FIRST = Order(OrderField.VALID_AT)


def _ordered(reader: Reader, query: Select[R], order: Order, *rest: Any) -> Listing[R]:
    """Refuses an order that the kind lacks, even if the list is only counted."""
    order.columns(query.kind)
    return Listing(reader, query, order, *rest)


def groups(reader: Reader) -> Listing[Group]:
    return Listing(reader, Select(Group, reader.granted, (Compare("erased", "=", False),)), Order())


def entities(reader: Reader, group_ids: Collection[str], wanted: EntityFilter, order: Order) -> Listing[Entity]:
    return _ordered(reader, Select(Entity, group_ids, wanted.conditions(group_ids)), order, wanted.test)


async def episodes(
    reader: Reader, group_ids: Collection[str], wanted: EpisodeFilter, order: Order, known_at: Instant | None = None
) -> Listing[Episode]:
    """An external id stands for its current version, unless the filter also has a span of time."""
    known = When(known_at=known_at).episode_conditions()
    conditions = (*await wanted.conditions(reader, group_ids), *known)
    if wanted.external_id is not None and not wanted.valid_at:
        found = [await stored_versions(reader.store, group_id, (wanted.external_id,), *known) for group_id in group_ids]
        conditions += (In("uuid", [versions[-1].uuid for of_group in found for versions in of_group.values()]),)
    return _ordered(reader, Select(Episode, group_ids, conditions), order, wanted.test)


async def facts(
    reader: Reader,
    group_ids: Collection[str],
    wanted: FactFilter,
    when: When | None,
    now: Instant,
    order: Order = DEFAULT_ORDER,
    where: tuple[Condition, ...] = (),
) -> Listing[Fact]:
    when = wanted.time(when)
    conditions = (*where, *await wanted.conditions(reader), *when.fact_conditions(now))
    return _ordered(reader, Select(Fact, group_ids, conditions), order, wanted.test, when.known_at)


def around(uuids: Collection[str], direction: Direction) -> Condition:
    """Gives the condition that a fact leads in that direction from one of the entities."""
    if direction is Direction.BOTH:
        return Touches(uuids)
    return In("source" if direction is Direction.OUT else "target", uuids)


def links(reader: Reader, group_ids: Collection[str], link_type: LinkType) -> Listing[Link]:
    return Listing(reader, Select(Link, group_ids, (Compare("type", "=", link_type),)))


def among(
    reader: Reader, kind: type[R], group_id: str, uuids: Collection[str], order: Order = DEFAULT_ORDER
) -> Listing[R]:
    return _ordered(reader, Select(kind, (group_id,), (In("uuid", uuids),)), order)


async def linked_uuids(
    reader: Reader, node: Record, end: Literal["source", "target"], link_type: LinkType
) -> list[str]:
    """Gives the uuids at the other end of the links that have the node as that `end`, oldest link first."""
    where = (Compare(end, "=", node.uuid), Compare("type", "=", link_type))
    found = await reader.select(Select(Link, (node.group_id,), where))
    found.sort(key=attrgetter("created_at", "uuid"))
    return [link.target if end == "source" else link.source for link in found]


async def chained(reader: Reader, episode: Episode, end: Literal["source", "target"]) -> Episode | None:
    """Gives the next episode of the chain if `end` is "source", and the previous one if it is "target"."""
    uuids = await linked_uuids(reader, episode, end, LinkType.NEXT_EPISODE)
    return await reader.one(Episode, uuids[0]) if uuids else None


def saga_episodes(reader: Reader, saga: Saga) -> Listing[Episode]:
    return Listing(reader, Select(Episode, (saga.group_id,), (Compare("saga_uuid", "=", saga.uuid),)), OLDEST_FIRST)


async def merges_into(reader: Reader, entity: Entity) -> list[Merge]:
    found = await reader.select(Select(Merge, (entity.group_id,), (Compare("kept", "=", entity.uuid),)))
    return sorted(found, key=attrgetter("created_at", "uuid"))


def known_at(fact: AnyFact) -> Instant | None:
    """Gives the recorded time that the fact was read at. None is the present."""
    return fact.known_at if isinstance(fact, PastFact) else None


async def fact_as_known_with(reader: Reader, fact: AnyFact, uuid: str | None) -> AnyFact | None:
    """Reads another fact as it was known at the moment that this one was read at."""
    return None if uuid is None else await lookups.fact(reader, uuid, known_at(fact))

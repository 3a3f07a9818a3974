"""Reads facts as the server had them at an earlier moment."""

from collections.abc import Collection, Sequence
from dataclasses import replace as with_fields
from typing import Any

from msgspec.structs import asdict, replace

from memory.read.reader import Reader
from store.instants import FOREVER, Instant
from store.query import Compare, Condition, In, Select
from store.records import AnyFact, Fact, PastFact


def as_past(fact: Fact, replaced_at: Instant = FOREVER) -> PastFact:
    fields: dict[str, Any] = asdict(fact) | {"uuid": f"{fact.uuid}@{fact.recorded_at}"}
    return PastFact(**fields, fact_uuid=fact.uuid, replaced_at=replaced_at)


def as_known(version: AnyFact, known_at: Instant) -> PastFact:
    """Marks a revision as read at `known_at`. Even the latest becomes a PastFact, so it cannot pass for today's."""
    return replace(as_past(version) if isinstance(version, Fact) else version, known_at=known_at)


def known_queries(query: Select[Fact], known_at: Instant) -> tuple[Select[Fact], Select[PastFact]]:
    """Gives two queries that together find each fact's last revision at that moment. Run them in this order.

    A commit moves a revision from the first's results to the second's, so one in between repeats a fact and loses none.
    """
    recorded = Compare("recorded_at", "<=", known_at)
    where = (*map(_of_past, query.where), recorded, Compare("replaced_at", ">", known_at))
    order = tuple("fact_uuid" if column == "uuid" else column for column in query.order)
    return (
        with_fields(query, where=(*query.where, recorded)),
        Select(PastFact, query.groups, where, order, query.descending, query.after, query.limit),
    )


async def versions(reader: Reader, query: Select[Fact], known_at: Instant | None) -> Sequence[AnyFact]:
    """Gives the facts that the query finds: as they are, or as they were known at `known_at`."""
    if known_at is None:
        return await reader.select(query)
    latest, earlier = known_queries(query, known_at)
    both: list[AnyFact] = [*await reader.select(latest), *await reader.select(earlier)]
    found = list({version.fact_uuid: version for version in both}.values())
    found.sort(key=lambda version: [getattr(version, column) for column in earlier.order], reverse=query.descending)
    return [as_known(version, known_at) for version in found[: query.limit]]


async def facts_by_uuid(reader: Reader, uuids: Collection[str], known_at: Instant | None) -> dict[str, AnyFact]:
    if known_at is None:
        return {fact.uuid: fact for fact in await reader.many(Fact, list(uuids))}
    found = await versions(reader, Select(Fact, reader.granted, (In("uuid", uuids),)), known_at)
    return {version.fact_uuid: version for version in found}


def _of_past(condition: Condition) -> Condition:
    if isinstance(condition, Compare | In) and condition.column == "uuid":
        return condition._replace(column="fact_uuid")
    return condition

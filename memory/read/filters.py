"""A caller's filters. Each gives the conditions that a store applies, and a `test` for the rest.

A list that is left out takes everything, and so does an empty one.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from memory.common.attributes import AttributeFilter
from memory.common.indexing import Facet, having
from memory.common.names import fold
from memory.common.when import Span, When
from memory.read.reader import Reader
from memory.read.value_filter import ValueFilter
from store.query import Compare, Condition, In, Select
from store.records import Attributes, Entity, Episode, EpisodeSource, FactVersion, Saga

# Tells whether to keep a record. None keeps them all, which spares reading them to count them.
Test: TypeAlias = Callable[[Any], bool] | None


def accepts(filters: Sequence[AttributeFilter], attributes: Attributes) -> bool:
    return all(attribute.accepts(attributes) for attribute in filters)


def attribute_test(filters: Sequence[AttributeFilter]) -> Test:
    return (lambda record: accepts(filters, record.attributes)) if filters else None


@dataclass(frozen=True, slots=True)
class EntityFilter:
    # Any one of them is enough.
    labels: Sequence[str] = ()
    name_contains: str | None = None
    attributes: Sequence[AttributeFilter] = ()
    created_at: Span | None = None

    @property
    def test(self) -> Test:
        return attribute_test(self.attributes)

    def conditions(self, groups: Collection[str]) -> tuple[Condition, ...]:
        conditions: list[Condition] = []
        if self.labels:
            conditions.append(having(groups, Facet.LABEL, map(fold, self.labels)))
        if self.name_contains:
            conditions.append(Compare("name_key", "contains", fold(self.name_contains)))
        if self.created_at:
            conditions += self.created_at.contains("created_at")
        return tuple(conditions)

    async def uuids(self, reader: Reader, groups: Collection[str]) -> set[str]:
        query = Select(Entity, groups, self.conditions(groups))
        if not self.attributes:
            return {uuid for (uuid,) in await reader.store.project(query, ("uuid",))}
        return {entity.uuid for entity in await reader.select(query) if accepts(self.attributes, entity.attributes)}


@dataclass(frozen=True, slots=True)
class FactFilter:
    relations: Sequence[str] = ()
    source: str | None = None
    target: str | None = None
    min_confidence: float | None = None
    attributes: Sequence[AttributeFilter] = ()
    valid_at: Span | None = None
    invalid_at: Span | None = None
    created_at: Span | None = None
    expired_at: Span | None = None
    is_value: bool | None = None
    values: Sequence[ValueFilter] = ()
    pinned: bool | None = None

    @property
    def test(self) -> Test:
        return self._accepts if self.attributes or self.values else None

    def _accepts(self, fact: FactVersion) -> bool:
        return all(test.accepts(fact.value) for test in self.values) and accepts(self.attributes, fact.attributes)

    @property
    def _dates(self) -> dict[str, Span | None]:
        return {
            "start": self.valid_at,
            "end": self.invalid_at,
            "created_at": self.created_at,
            "expired_at": self.expired_at,
        }

    def time(self, when: When | None) -> When:
        """With no time given, a filter on one of the four dates looks at all time."""
        return when or When(all_time=any(self._dates.values()))

    async def conditions(self, reader: Reader) -> tuple[Condition, ...]:
        conditions: list[Condition] = []
        if self.relations:
            conditions.append(In("name_key", set(map(fold, self.relations))))
        for column, uuid in (("source", self.source), ("target", self.target)):
            if uuid is not None:
                entity = await reader.entity(uuid)
                conditions.append(Compare(column, "=", entity.uuid if entity else uuid))
        if self.min_confidence is not None:
            conditions.append(Compare("confidence", ">=", self.min_confidence))
        for column, flag in (("is_value", self.is_value), ("pinned", self.pinned)):
            if flag is not None:
                conditions.append(Compare(column, "=", flag))
        if not all(test.accepts(None) for test in self.values):
            conditions.append(Compare("is_value", "=", True))
        for column, dates in self._dates.items():
            conditions += dates.contains(column) if dates else ()
        return tuple(conditions)


@dataclass(frozen=True, slots=True)
class EpisodeFilter:
    source_types: Sequence[EpisodeSource] = ()
    saga: str | None = None
    external_id: str | None = None
    valid_at: Span | None = None
    speakers: Sequence[str] = ()
    attributes: Sequence[AttributeFilter] = ()

    @property
    def test(self) -> Test:
        return attribute_test(self.attributes)

    async def conditions(self, reader: Reader, groups: Collection[str]) -> tuple[Condition, ...]:
        conditions: list[Condition] = []
        if self.source_types:
            conditions.append(In("source_type", self.source_types))
        if self.saga is not None:
            sagas = await reader.select(Select(Saga, groups, (Compare("name_key", "=", fold(self.saga)),)))
            conditions.append(In("saga_uuid", [saga.uuid for saga in sagas]))
        if self.speakers:
            # A speaker is stored as it was spelled.
            spellings, wanted = (
                await reader.store.tally(Select(Episode, groups), "speaker"),
                set(map(fold, self.speakers)),
            )
            conditions.append(In("speaker", [name for name in spellings if name and fold(name) in wanted]))
        if self.external_id is not None:
            conditions.append(Compare("external_id", "=", self.external_id))
        if self.valid_at:
            conditions += self.valid_at.contains("valid_at")
        return tuple(conditions)

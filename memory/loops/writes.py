"""An episode's writes as data, so that they can be tried on one draft and committed with another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from memory.common.names import fold
from memory.common.ontology import OntologyRules
from memory.common.times import Moment
from memory.common.triple import Triple
from memory.edit.entities import EntityUpsert
from store.records import TextSpan


class EntityReference(NamedTuple):
    """How a write refers to an entity."""

    name: str
    # A uuid or an external id.
    given_id: str | None
    labels: Sequence[str]

    @property
    def key(self) -> tuple[str, str | None]:
        return fold(self.name), self.given_id


@dataclass(frozen=True, slots=True)
class EntityChange:
    items: Sequence[EntityUpsert]

    @property
    def references(self) -> list[EntityReference]:
        return [EntityReference(item.name or "", item.uuid or item.external_id, item.labels) for item in self.items]


@dataclass(frozen=True, slots=True)
class FactChange:
    triples: Sequence[Triple]
    # For each triple that made a new fact when it was tried, the uuid by which the run's steps know that fact.
    uuids: dict[int, str] = field(default_factory=dict)

    @property
    def references(self) -> list[EntityReference]:
        return [reference for triple in self.triples for reference in references_of(triple)]

    def with_value_types(self, rules: OntologyRules) -> "FactChange":
        """Marks the objects that the ontology declares to be values, so that no entity is made for them."""
        return FactChange([triple if triple.value_type else rules.with_value_type(triple) for triple in self.triples])


def references_of(triple: Triple) -> list[EntityReference]:
    """Gives the triple's subject, then its object if that is an entity."""
    ends = [(triple.subject, triple.subject_id, triple.subject_type)]
    if not triple.value_type:
        ends.append((triple.object, triple.object_id, triple.object_type))
    return [EntityReference(name, given_id, (label,) if label else ()) for name, given_id, label in ends]


@dataclass(frozen=True, slots=True)
class Ending:
    fact_uuid: str
    # None retracts the fact: it was never true.
    at: Moment | None
    reason: str | None = None
    # The words that end it, which forgetting the fact blanks.
    quote: TextSpan | None = None

    @property
    def references(self) -> list[EntityReference]:
        return []


@dataclass(frozen=True, slots=True)
class Redating:
    """Corrects a fact's dates. One that is None stays."""

    fact_uuid: str
    start: Moment | None
    end: Moment | None
    quote: TextSpan
    # For a fact whose sentence had the wrong date in it.
    sentence: str | None = None

    @property
    def references(self) -> list[EntityReference]:
        return []


@dataclass(frozen=True, slots=True)
class Succession:
    """The episode's replacing facts of these folded relations give way to whatever is known to have come next."""

    relation_keys: frozenset[str]

    @property
    def references(self) -> list[EntityReference]:
        return []


Change: TypeAlias = EntityChange | FactChange | Ending | Redating | Succession

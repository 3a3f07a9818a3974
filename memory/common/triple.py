"""A triple as it is sent, and which stored fact it means."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from memory.common.errors import BadInput
from memory.common.limits import Limits, check_fraction
from memory.common.times import Moment, span
from memory.common.values import parse_value
from store.instants import BEGINNING, FOREVER, Instant
from store.records import Fact, FactValue, Value, ValueType


class Triple(Value, frozen=True, kw_only=True):
    """A fact as a caller sends it. A field that is left out stays as it was."""

    subject: str
    relation: str
    object: str
    subject_type: str | None = None
    object_type: str | None = None
    subject_id: str | None = None
    object_id: str | None = None
    uuid: str | None = None
    sentence: str | None = None
    confidence: float | None = None
    valid_at: Moment | None = None
    invalid_at: Moment | None = None
    attributes: Any = None
    episode_uuids: Sequence[str] = ()
    vector: bytes | None = None
    value_type: ValueType | None = None
    unit: str | None = None
    replaces: bool | None = None
    pinned: bool | None = None
    # The words of its episode that support it: their first occurrence at or after `quote_from`.
    quote: str | None = None
    quote_from: int = 0
    # Its episode tells of a further occurrence, so it restates no fact.
    is_another: bool = False

    @property
    def value(self) -> FactValue | None:
        return parse_value(self.value_type, self.object, self.unit) if self.value_type else None


def check_triple(triple: Triple, limits: Limits) -> Triple:
    """Checks all that needs no store, and gives the triple with trimmed names and an exact end."""
    _, end = span(triple.valid_at, invalid_at := triple.invalid_at)
    if invalid_at and end is not None and end != invalid_at.at:
        # It ends where the next period starts, and is as precise as it was written.
        invalid_at = Moment(end, 2 * end - invalid_at.at)
    for field, value in (("subjectId", triple.subject_id), ("objectId", triple.object_id), ("uuid", triple.uuid)):
        if value is not None:
            limits.identifier(field, value)
    for uuid in triple.episode_uuids:
        limits.identifier("An episode's uuid", uuid)
    checked = replace(
        triple,
        subject=limits.name("subject", triple.subject),
        relation=limits.name("relation", triple.relation),
        object=limits.name("object", triple.object),
        subject_type=limits.name("subjectType", triple.subject_type) if triple.subject_type else None,
        object_type=limits.name("objectType", triple.object_type) if triple.object_type else None,
        sentence=triple.sentence and limits.text("fact", triple.sentence),
        confidence=None if triple.confidence is None else check_fraction("confidence", triple.confidence),
        invalid_at=invalid_at,
        attributes=limits.attributes(triple.attributes),
        unit=limits.name("unit", triple.unit) if triple.unit else None,
    )
    if checked.value:
        if checked.object_type or checked.object_id:
            raise BadInput("A value is no entity, so it takes no objectType or objectId. Leave them out.")
    elif checked.unit:
        raise BadInput("unit needs a valueType. Add one, such as NUMBER, or leave the unit out.")
    return checked


def meant_by_start(facts: Sequence[Fact], start: Instant) -> Fact | None:
    """Picks the triple's fact with this start, or else one with no dates, which the start then fills in."""
    return _latest([fact for fact in facts if fact.start == start]) or _latest(
        # One that a later value has ended by then is history, and is not moved.
        [f for f in facts if f.start == BEGINNING and f.own_end == FOREVER and start < f.end and not f.retracted]
    )


def meant_by_end(facts: Sequence[Fact], end: Instant) -> Fact | None:
    return _latest([fact for fact in facts if end in (fact.stated_end, fact.cut) and fact.start < end]) or _latest(
        [fact for fact in facts if fact.start < end]
    )


def holding_at(facts: Sequence[Fact], at: Instant) -> Fact | None:
    return _latest([fact for fact in facts if fact.holds and fact.start <= at < fact.end])


def meant_by_import(facts: Sequence[Fact]) -> Fact | None:
    """Picks any fact of the triple for an undated row, so that a file imported again adds nothing."""
    return _latest(facts)


def _latest(facts: Sequence[Fact]) -> Fact | None:
    return max(facts, key=lambda fact: (not fact.retracted, fact.start, fact.arrival)) if facts else None

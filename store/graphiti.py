"""Records in Graphiti's layout, which the Neo4j and FalkorDB stores keep beside their own."""

import re
from typing import Any, NamedTuple, Protocol, runtime_checkable

import msgspec

from store.instants import to_datetime
from store.protocol import GraphStore
from store.records import Attributes, Community, Entity, Episode, Fact, Link, LinkType, Record, Saga

NODE_LABELS: dict[type[Record], str] = {Entity: "Entity", Episode: "Episodic", Community: "Community", Saga: "Saga"}
FACT_TYPE = "RELATES_TO"
# The labels of an edge's source, and of each kind of target that it may have.
EDGE_ENDS: dict[str, tuple[str, tuple[str, ...]]] = {
    FACT_TYPE: ("Entity", ("Entity",)),
    LinkType.MENTIONS: ("Episodic", ("Entity",)),
    LinkType.HAS_MEMBER: ("Community", ("Entity", "Community")),
    LinkType.HAS_EPISODE: ("Saga", ("Episodic",)),
    LinkType.NEXT_EPISODE: ("Episodic", ("Episodic",)),
}

# Their model is recorded nowhere, so they are neither read nor written.
FACT_VECTOR = "fact_embedding"
VECTORS = ("name_embedding", FACT_VECTOR)
# Some of Graphiti's writers repeat an edge's ends in its properties.
REPEATED_ENDS = ("source_uuid", "target_uuid", "source_node_uuid", "target_node_uuid")
# Every other property of an entity or a fact is an attribute.
_COMMON = ("uuid", "group_id", "created_at", "name", *VECTORS)
_FACT_TIMES = ("valid_at", "invalid_at", "expired_at", "reference_time")
CORE_PROPERTIES: dict[type[Record], frozenset[str]] = {
    Entity: frozenset((*_COMMON, "summary", "labels")),
    Fact: frozenset((*_COMMON, *_FACT_TIMES, *REPEATED_ENDS, "fact", "episodes")),
}

_PLAIN_LABEL = re.compile(r"(?!Everwas)[A-Za-z_][A-Za-z0-9_]{0,199}")
_LONGEST_KEY = 100


class Native(NamedTuple):
    """A node, or an edge with its ends. Times are datetimes or ISO text."""

    properties: dict[str, Any]
    # An entity's own types.
    labels: tuple[str, ...] = ()
    source: str | None = None
    target: str | None = None


class Holding(NamedTuple):
    """How many of a group's records Graphiti has."""

    records: int
    # On FalkorDB, those in other graphs than the one that the group is read from.
    strays: int = 0


@runtime_checkable
class GraphitiStore(Protocol):
    async def native_groups(self) -> dict[Any, Holding]: ...

    async def natives(self, group_id: str, label: str) -> list[Native]:
        """The group's nodes with the label, or its edges of that type."""

    async def unadopted(self) -> int:
        """At least this many of Graphiti's records have no side record. It counts, and so notices no edits."""

    def side_only(self) -> GraphStore:
        """The same store, with commits that leave Graphiti's layout alone. It needs no closing."""


def native_label(record: Record) -> str | None:
    """Its label or edge type, or None if it has no place in the layout."""
    if isinstance(record, Fact) and record.is_value:
        # Graphiti's edges join two entities.
        return None
    if isinstance(record, Fact | Link):
        label = record.type if isinstance(record, Link) else FACT_TYPE
        return label if all(map(is_findable, (record.uuid, record.source, record.target))) else None
    return NODE_LABELS.get(type(record)) if is_findable(record.uuid) else None


def is_findable(uuid: str) -> bool:
    """FalkorDB's index loses an id with a control character, or with white space around it."""
    return bool(uuid) and uuid.isprintable() and uuid == uuid.strip()


def to_native(record: Record) -> Native:
    properties = {"uuid": record.uuid, "group_id": record.group_id, "created_at": to_datetime(record.created_at)}
    match record:
        case Entity():
            own = {"name": record.name, "summary": record.summary, **native_attributes(Entity, record.attributes)}
            return Native(properties | own, native_labels(record.labels))
        case Episode():
            said = {"content": record.content, "valid_at": to_datetime(record.valid_at)}
            source = {"source": record.source_type.lower(), "source_description": record.source_description}
            return Native({**properties, "name": record.name, **said, **source})
        case Community() | Saga():
            return Native(properties | {"name": record.name, "summary": record.summary})
        case Fact():
            stated = {"name": record.name, "fact": record.sentence, "episodes": list(record.episode_uuids)}
            more = _fact_times(record) | native_attributes(Fact, record.attributes)
            return Native(properties | stated | more, (), record.source, record.target)
        case Link():
            return Native(properties, (), record.source, record.target)
    raise ValueError(f"Graphiti has no {type(record).__name__}")


def native_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Graphiti cannot read a node with a label that is no plain identifier, so those stay on the side record."""
    return tuple(label for label in labels if _PLAIN_LABEL.fullmatch(label) and label not in NODE_LABELS.values())


def native_attributes(kind: type[Record], attributes: Attributes) -> Attributes:
    """Those whose keys can name a property. A value that no property can hold becomes JSON text."""
    return {
        key: value if _fits(value) else msgspec.json.encode(value).decode()
        for key, value in attributes.items()
        if 0 < len(key) <= _LONGEST_KEY and key.isprintable() and not {"`", "\\"} & set(key)
        if key not in CORE_PROPERTIES[kind] and value is not None
    }


def _fits(value: Any) -> bool:
    if isinstance(value, list):
        return len(set(map(type, value))) <= 1 and all(not isinstance(item, list) and _fits(item) for item in value)
    return -(2**63) <= value < 2**63 if isinstance(value, int) else isinstance(value, str | float)


def _fact_times(fact: Fact) -> dict[str, Any]:
    start, end, expired_at = fact.valid_at, fact.invalid_at, fact.expired_at
    if fact.retracted:
        # Graphiti knows no retraction. A fact that ends as it starts holds at no time there either.
        start = end = fact.created_at if start is None else start
        expired_at = expired_at or fact.recorded_at
    times = {"valid_at": start, "invalid_at": end, "expired_at": expired_at}
    return {name: to_datetime(at) for name, at in times.items() if at is not None}

"""Converts a Graphiti node or edge to an Everwas record, with no history and no claims yet."""

from datetime import datetime
from typing import Any

from memory.common.errors import quoted
from memory.common.names import distinct, fold
from memory.edit.episodes import speaker_in
from store.graphiti import CORE_PROPERTIES, FACT_TYPE, NODE_LABELS, Native
from store.instants import BEGINNING, FIRST_INSTANT, FOREVER, LAST_INSTANT, Instant, to_instant
from store.records import Attributes, Community, Entity, Episode, EpisodeSource, Fact, Link, LinkType, Record, Saga

_KINDS = {label: kind for kind, label in NODE_LABELS.items()}


class Unreadable(Exception):
    """A Graphiti record is malformed. The message continues a sentence that starts with the record's label and uuid."""


def read_native(label: str, native: Native) -> Record:
    given = _Properties(native.properties)
    common: dict[str, Any] = {
        "uuid": given.text("uuid"),
        "group_id": given.text("group_id"),
        "created_at": given.time("created_at"),
    }
    if label not in _KINDS:
        common |= {"source": native.source, "target": native.target}
        return _fact(given, common) if label == FACT_TYPE else Link(**common, type=LinkType(label))
    common |= given.name_fields()
    if _KINDS[label] is Episode:
        return _episode(given, common)
    summary = given.text("summary", "")
    if _KINDS[label] is Entity:
        # Older releases of Graphiti also labelled each entity with its group.
        own_labels = distinct(native.labels, without=(label, f"Entity_{common['group_id'].replace('-', '')}"))
        return Entity(**common, summary=summary, labels=own_labels, attributes=given.attributes(Entity))
    return (Community if _KINDS[label] is Community else Saga)(**common, summary=summary)


def _episode(given: "_Properties", common: dict[str, Any]) -> Episode:
    content, source = given.text("content", ""), given.text("source", "text").upper()
    source_type = EpisodeSource.__members__.get(source, EpisodeSource.TEXT)
    return Episode(
        **common,
        content=content,
        valid_at=given.time("valid_at", common["created_at"]),
        arrival=0,
        source_type=source_type,
        source_description=given.text("source_description", ""),
        speaker=speaker_in(content) if source_type is EpisodeSource.MESSAGE else None,
    )


def _fact(given: "_Properties", common: dict[str, Any]) -> Fact:
    end, is_expired = given.time("invalid_at", FOREVER), given.has("expired_at")
    return Fact(
        **common,
        **given.name_fields(),
        recorded_at=common["created_at"],
        sentence=given.text("fact"),
        worded=True,
        attributes=given.attributes(Fact),
        episode_uuids=given.texts("episodes"),
        start=given.time("valid_at", BEGINNING),
        end=end,
        # Graphiti marks a fact as expired when it learns of its end later.
        stated_end=FOREVER if is_expired else end,
        cut=end if is_expired else FOREVER,
        expired_at=given.time("expired_at") if is_expired else None,
    )


class _Properties:
    """Reads a record's properties by type. A missing one raises Unreadable, unless it has a default."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def has(self, name: str) -> bool:
        return self._values.get(name) is not None

    def text(self, name: str, default: str | None = None) -> str:
        value = self._values[name] if self.has(name) else default
        if not isinstance(value, str):
            raise Unreadable(f"has no text as its {name}")
        return value

    def texts(self, name: str) -> tuple[str, ...]:
        values = self._values.get(name) or []
        if not isinstance(values, list):
            raise Unreadable(f"has no list as its {name}")
        return tuple(dict.fromkeys(map(str, values)))

    def time(self, name: str, default: Instant | None = None) -> Instant:
        if not self.has(name) and default is not None:
            return default
        value = self._values.get(name)
        try:
            moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
        except ValueError:
            raise Unreadable(f"has {quoted(value)} as its {name}, which is not a time") from None
        return max(FIRST_INSTANT, min(to_instant(moment), LAST_INSTANT))

    def name_fields(self) -> dict[str, Any]:
        return {"name": self.text("name"), "name_key": fold(self.text("name"))}

    def attributes(self, kind: type[Record]) -> Attributes:
        return {key: value for key, value in self._values.items() if key not in CORE_PROPERTIES[kind]}

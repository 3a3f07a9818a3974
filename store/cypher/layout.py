"""The side nodes: their labels, their properties, and the keys that find them."""

import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import msgspec

from store.bookkeeping import Commit, Group, Merge, Redirect
from store.jobs import Job
from store.kinds import ALL_KINDS, EMBEDDED_KINDS
from store.records import Episode, Fact, Link, PastFact, Record, Saga
from store.shelves import Restatement, ShelvedClaim

SIDE_PREFIX = "Everwas"
# A second label on the node of a value fact, by which they are counted, and found in a caller's Cypher.
VALUE_LABEL = f"{SIDE_PREFIX}Value"
# It opens a group's body, which a server of format 1 then cannot read. Such a server, left running, would drop the new
# fields of any record that it rewrote, but every write starts by reading its group.
GROUP_SEAL = "format 2 "

Key = tuple[str, ...]
UUID: Key = ("uuid",)
# Only a record that waits for its vector has this key.
PENDING: Key = ("embedded",)

# A key is indexed as a digest of its columns' values, because neither database indexes every string:
# Neo4j refuses long ones, and FalkorDB also trims and splits them. The most selective come first.
_ENDS: tuple[Key, ...] = (("source",), ("target",))
_OWN_KEYS: dict[type[Record], tuple[Key, ...]] = {
    Episode: (("external_id",), ("saga_uuid",)),
    Saga: (("group_id", "name_key"),),
    Fact: (
        ("source", "name_key", "target"),
        ("source", "name_key", "replaces"),
        ("source", "name_key"),
        *_ENDS,
        ("group_id", "name_key"),
    ),
    PastFact: (("fact_uuid",), *_ENDS),
    ShelvedClaim: (("episode_uuid",), ("shelf_uuid", "place"), ("shelf_uuid",)),
    Restatement: (("episode_uuid",), ("shelf_uuid",)),
    Link: (("source", "type", "target"), *_ENDS),
    Job: (("episode_uuid",), ("group_id", "status"), ("status",)),
    Merge: (("kept",),),
    Redirect: (("target",),),
}
KEYS = {kind: (UUID, *_OWN_KEYS.get(kind, ())) for kind in ALL_KINDS}

# The columns by which a group's records can be walked in order, where the database has ordered indexes.
_OWN_WALKS: dict[type[Record], tuple[str, ...]] = {
    Episode: ("uuid", "valid_at"),
    PastFact: ("uuid", "fact_uuid"),
    Commit: ("version",),
    Group: ("version",),
}
WALKS = {kind: _OWN_WALKS.get(kind, ("uuid",)) for kind in ALL_KINDS}

# These are stored only when true, and so is a key that has one. So the nodes of format 1 need no rewriting.
FLAGS = frozenset(Fact.FLAGS)
# FalkorDB returns 15 digits of a float, so these are also kept as text.
FLOAT_COLUMNS = frozenset({"confidence"})

_encode = msgspec.json.Encoder().encode
_ESCAPED = re.compile("\1([\1\2])")


def side_label(kind: type[Record]) -> str:
    return SIDE_PREFIX + kind.__name__


def key_property(key: Key) -> str:
    return "by_" + "_".join(key)


def indexed_keys(kind: type[Record]) -> tuple[Key, ...]:
    return (*KEYS[kind], PENDING) if kind in EMBEDDED_KINDS else KEYS[kind]


def digest(kind: type[Record], values: Iterable[Any]) -> str:
    return blake2b(_encode((kind.__name__, *values)), digest_size=16).hexdigest()


def pending(kind: type[Record]) -> str:
    return digest(kind, (False,))


def stored(value: Any) -> Any:
    """A column's value as the database has it. FalkorDB ends a string at NUL; this escape keeps the order."""
    return value.replace("\1", "\1\2").replace("\0", "\1\1") if isinstance(value, str) else value


def unstored(value: Any) -> Any:
    if isinstance(value, str) and "\1" in value:
        return _ESCAPED.sub(lambda match: chr(ord(match[1]) - 1), value)
    return value


def terms(tokens: Iterable[str]) -> list[str]:
    """Tokens as the full-text index has them. A digit at the end keeps a stemmer and a stop list off them."""
    return [f"{token}0" for token in tokens]


def side_properties(record: Record, tokens: str) -> dict[str, Any]:
    """All but the vector, which an update leaves alone."""
    kind = type(record)
    columns = {column: getattr(record, column) for column in kind.all_columns()}
    for flag in FLAGS.intersection(columns):
        columns[flag] = columns[flag] or None
    properties = {column: stored(value) for column, value in columns.items()}
    for column in FLOAT_COLUMNS.intersection(columns):
        properties[f"{column}_text"] = repr(columns[column])
    for key in KEYS[kind]:
        values = [columns[column] for column in key]
        properties[key_property(key)] = None if None in values else digest(kind, values)
    if isinstance(record, Fact) and record.value:
        properties["value"] = stored(record.value.text)
    properties["tokens"] = " ".join(terms(tokens.split())) or None
    properties["body"] = (GROUP_SEAL if kind is Group else "") + _encode(record).decode()
    return properties

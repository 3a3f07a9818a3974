"""The indexes that the migrations make, as a statement must spell them.

PostgreSQL chooses among indexes by statistics, which know nothing of a group that has just been imported. So each index
here is on expressions that no other index of its table has, and a statement can use only the one that it spells.
"""

from collections.abc import Callable
from typing import NamedTuple

from store.bookkeeping import Commit, Group, Merge, Redirect
from store.jobs import Job
from store.records import Community, Entity, Episode, Fact, Link, PastFact, Record, Saga
from store.shelves import Restatement, ShelvedClaim


class Key(NamedTuple):
    column: str
    # Gives the indexed expression, of the column or of a value to compare it with.
    spell: Callable[[str], str]
    is_ordered: bool = True


class Index(NamedTuple):
    name: str
    keys: tuple[Key, ...]
    # It holds only the rows that have this flag set.
    only: str | None = None


def _plain(column: str) -> Key:
    return Key(column, str)


def _hashed(seed: int, *columns: str) -> list[Key]:
    """Eight bytes, however long the text is."""
    return [
        Key(column, f"hashtextextended(encode({{}}, 'hex'), {seed})".format, is_ordered=False) for column in columns
    ]


def _numbers(offset: int, *columns: str) -> list[Key]:
    return [Key(column, f"({{}} + {offset})".format) for column in columns]


def _id(column: str, length: int = 4096) -> Key:
    """No index entry is as long as `length`, so all of the id is kept. A second index of it takes another length."""
    return Key(column, f"substr({{}}, 1, {length})".format)


def _index(name: str, *keys: Key, only: str | None = None) -> Index:
    return Index(name, keys, only)


# A name may be longer than an index entry, so its start stands for it.
NAME_START = Key("name_key", "substr({}, 1, 200)".format)
_BY_UUID = _index("pkey", _plain("uuid"))
_PAGE = _index("page", _plain("group_id"), _id("uuid"))
_BY_NAME = _index("name", *_hashed(1, "group_id"), NAME_START)

# The first of each is the primary key. Of two that serve a query equally well, the earlier is used.
INDEXES: dict[type[Record], tuple[Index, ...]] = {
    Group: (_BY_UUID, _PAGE),
    Commit: (_index("pkey", _plain("group_id"), _plain("version")),),
    Entity: (_BY_UUID, _PAGE, _BY_NAME, _index("created", *_hashed(2, "group_id"), *_numbers(2, "created_at"))),
    Episode: (
        _BY_UUID,
        _PAGE,
        _index("time", *_hashed(1, "group_id"), *_numbers(1, "valid_at", "arrival")),
        _index("created", *_hashed(2, "group_id"), *_numbers(2, "created_at", "arrival")),
        _index("external_id", *_hashed(3, "external_id", "group_id")),
        _index("saga", *_hashed(4, "saga_uuid"), *_numbers(4, "valid_at", "arrival")),
    ),
    Community: (_BY_UUID, _PAGE),
    Saga: (_BY_UUID, _PAGE, _BY_NAME),
    Fact: (
        _BY_UUID,
        _PAGE,
        _index("relation", *_hashed(1, "group_id", "name_key"), _id("uuid", 4097)),
        _index("created", *_hashed(2, "group_id"), *_numbers(2, "created_at")),
        _index("timeline", *_hashed(3, "source", "name_key"), *_numbers(3, "end")),
        _index("triple", *_hashed(4, "source", "name_key", "target"), *_numbers(4, "end")),
        _index("target", *_hashed(5, "target", "name_key"), *_numbers(5, "end")),
        _index("replacing", *_hashed(6, "source", "name_key"), *_numbers(6, "end"), only="replaces"),
    ),
    PastFact: (
        _BY_UUID,
        _PAGE,
        _index("facts", *_hashed(1, "group_id"), _id("fact_uuid"), *_numbers(1, "recorded_at")),
        _index("history", *_hashed(2, "fact_uuid"), *_numbers(2, "recorded_at")),
        _index("source", *_hashed(3, "source", "name_key")),
        _index("target", *_hashed(4, "target", "name_key")),
    ),
    Link: (
        _BY_UUID,
        _index("page", _plain("group_id"), *_hashed(1, "type"), _id("uuid")),
        _index("source", *_hashed(2, "source", "type"), _id("target")),
        _index("target", *_hashed(3, "target", "type"), _id("source")),
    ),
    Job: (
        _BY_UUID,
        _PAGE,
        _index("episode", *_hashed(1, "episode_uuid")),
        _index("queue", *_hashed(2, "status", "group_id"), *_numbers(2, "arrival")),
    ),
    Merge: (_BY_UUID, _PAGE, _index("kept", *_hashed(1, "kept"))),
    Redirect: (_BY_UUID, _PAGE, _index("target", *_hashed(1, "target"))),
    ShelvedClaim: (
        _BY_UUID,
        _PAGE,
        _index("episode", *_hashed(1, "episode_uuid")),
        _index("place", *_hashed(2, "shelf_uuid"), *_numbers(2, "place")),
        _index("sources", *_hashed(3, "shelf_uuid"), _id("episode_uuid")),
        _index("shape", *_hashed(4, "shelf_uuid", "shape"), *_numbers(4, "place")),
        _index("turn", *_hashed(5, "shelf_uuid", "shape"), *_numbers(5, "turn", "place")),
    ),
    Restatement: (
        _BY_UUID,
        _PAGE,
        _index("episode", *_hashed(1, "episode_uuid")),
        _index("history", *_hashed(2, "shelf_uuid"), *_numbers(2, "created_at")),
    ),
}

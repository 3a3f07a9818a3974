"""Chooses the index for a query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import prod

from store.postgres.indexes import INDEXES, NAME_START, Index, Key
from store.query import Compare, Condition, RowIn, Select
from store.records import Record

# An index that starts with one of these may lead to most of a table.
_BROAD = frozenset(("group_id", "status"))
# Two lists are sought in every combination, up to this many.
_MOST_COMBINATIONS = 10_000


@dataclass(frozen=True, slots=True)
class Seek:
    index: Index
    # The conditions that give values for the index's first keys.
    driving: tuple[RowIn, ...]
    sought: tuple[Key, ...]
    # The keys after those that give the query's order, or its start.
    ordering: tuple[Key, ...]

    @property
    def rest(self) -> tuple[Key, ...]:
        return self.index.keys[len(self.sought) :]

    @property
    def ranged(self) -> tuple[Key, ...]:
        """The keys that can serve a comparison."""
        return tuple(takewhile(lambda key: key.is_ordered and key is not NAME_START, self.rest))

    @property
    def is_narrow(self) -> bool:
        return self.index.keys[0].column not in _BROAD


def best_seek(query: Select[Record], where: Sequence[Condition]) -> Seek | None:
    """In `where`, every equality is a `RowIn`, that of the groups too."""
    comparisons = [condition for condition in where if isinstance(condition, Compare)]

    def merit(seek: Seek) -> tuple[int, ...]:
        is_unique = seek.sought[0].column == "uuid"
        bounds = {one.operator[0] for key in seek.ranged[:1] for one in comparisons if one.column == key.column}
        # A stretch with two ends may be a tiny part of a group, which reading in order would be slow to find.
        is_enclosed = bounds >= {"<", ">"}
        keys = len(seek.sought) + bool(seek.index.only)
        descents = _combinations(seek.driving)
        return is_unique, seek.is_narrow, keys, is_enclosed, len(seek.ordering), len(bounds), -descents

    return max(_seeks(query, [one for one in where if isinstance(one, RowIn)]), key=merit, default=None)


def _seeks(query: Select[Record], equalities: Sequence[RowIn]) -> Iterator[Seek]:
    longest_first = sorted(equalities, key=lambda equality: len(equality.rows), reverse=True)
    giving = {column: equality for equality in longest_first for column in equality.columns}
    for index in INDEXES[query.kind]:
        if index.keys[0].column not in giving or (index.only and not _is_set(index.only, giving.get(index.only))):
            continue
        driving: list[RowIn] = []
        sought: list[Key] = []
        for key in takewhile(lambda key: key.column in giving, index.keys):
            equality = giving[key.column]
            if not any(equality is taken for taken in driving):
                so_far, more = _combinations(driving), len(equality.rows)
                if min(so_far, more) > 1 and so_far * more > _MOST_COMBINATIONS:
                    break
                driving.append(equality)
            sought.append(key)
        yield Seek(index, tuple(driving), tuple(sought), tuple(_ordering(index.keys[len(sought) :], query.order)))


def _ordering(keys: Sequence[Key], order: Sequence[str]) -> Iterator[Key]:
    for key, column in zip(keys, order, strict=False):
        if not key.is_ordered or key.column != column:
            return
        yield key


def _is_set(flag: str, equality: RowIn | None) -> bool:
    return equality is not None and all(row[equality.columns.index(flag)] is True for row in equality.rows)


def _combinations(equalities: Sequence[RowIn]) -> int:
    return prod(len(equality.rows) for equality in equalities)

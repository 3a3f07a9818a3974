"""Turns a query into Cypher. Names come from the record classes; every value is a parameter."""

from collections.abc import Collection, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from store.cypher.dialect import Dialect
from store.cypher.layout import (
    FLAGS,
    FLOAT_COLUMNS,
    KEYS,
    PENDING,
    WALKS,
    Key,
    digest,
    key_property,
    side_label,
    stored,
    terms,
)
from store.kinds import EMBEDDED_KINDS
from store.query import Compare, Condition, HasToken, In, RowIn, Scalar, Select, Touches
from store.records import Record

# Lucene takes 1024 clauses.
_TERMS_IN_A_SEARCH = 500
# A key of several columns is not sought when their values have more combinations than this.
_MOST_COMBINATIONS = 1000


class Read(NamedTuple):
    """Its clauses return one row, with the list `found`. They may use `$limit`."""

    clauses: str
    parameters: dict[str, Any]
    limit: int | None = None


class _Seek(NamedTuple):
    key: Key
    rows: Collection[tuple[Scalar, ...]]
    # The conditions that everything it finds must meet.
    settles: Sequence[Condition]


def column(kind: type[Record], name: str) -> str:
    if kind in EMBEDDED_KINDS and name in ("vector", "embedded"):
        return "n.vector" if name == "vector" else "(n.vector IS NOT NULL)"
    if name not in kind.all_columns():
        raise ValueError(f"{kind.__name__} has no column {name!r}")
    return f"coalesce(n.`{name}`, false)" if name in FLAGS else f"n.`{name}`"


def result_column(kind: type[Record], name: str) -> str:
    return f"n.{name}_text" if name in FLOAT_COLUMNS and name in kind.all_columns() else column(kind, name)


def allowed_values(condition: Condition, name: str) -> Collection[Scalar] | None:
    """The values that the condition lets the column have, if it lists them."""
    if isinstance(condition, Compare) and (condition.column, condition.operator) == (name, "="):
        return (condition.value,)
    return condition.values if isinstance(condition, In) and condition.column == name else None


def finds_nothing(query: Select[Record]) -> bool:
    lists = [query.groups, *(condition[-1] for condition in query.where if not isinstance(condition, Compare))]
    return query.limit == 0 or any(values is not None and not values for values in lists)


def is_walk(query: Select[Record]) -> bool:
    """Whether no key or token leads to its records. A walk covers one group, or all."""
    return not any(isinstance(condition, HasToken | Touches) for condition in query.where) and not _seek(query)


def read(dialect: Dialect, query: Select[Record], result: str) -> Read:
    """`result` is the clauses that make `found` of the nodes `n`."""
    builder = _Builder(dialect, query)
    clauses = builder.match()
    if query.order:
        # Neo4j takes the order from an index only if the whole index is named.
        names = ("group_id", *query.order) if builder.walks_a_group else query.order
        direction = " DESC" if query.descending else ""
        clauses += " WITH n ORDER BY " + ", ".join(column(query.kind, name) + direction for name in names)
    if query.limit is not None:
        clauses += " LIMIT $limit" if query.order else " WITH n LIMIT $limit"
    return Read(f"{clauses} {result}", builder.parameters, query.limit)


def _conditions(query: Select[Record]) -> list[Condition]:
    return [*query.where, *(() if query.groups is None else (In("group_id", query.groups),))]


def _seek_by(key: Key, conditions: Sequence[Condition]) -> _Seek | None:
    for condition in conditions:
        if isinstance(condition, RowIn) and set(key) <= set(condition.columns):
            places = [condition.columns.index(name) for name in key]
            rows = {tuple(row[place] for place in places) for row in condition.rows}
            return _Seek(key, rows, [condition] if len(key) == len(condition.columns) else [])
    given = {name: (c, set(values)) for c in conditions for name in key if (values := allowed_values(c, name))}
    if len(given) == len(key):
        settles, lists = zip(*(given[name] for name in key), strict=True)
        if prod(map(len, lists)) <= max(_MOST_COMBINATIONS, *map(len, lists)):
            return _Seek(key, list(product(*lists)), settles)
    return None


def _seek(query: Select[Record]) -> _Seek | None:
    conditions = _conditions(query)
    for key in KEYS[query.kind]:
        flags = [place for place, name in enumerate(key) if name in FLAGS]
        if (seek := _seek_by(key, conditions)) and all(row[place] is True for place in flags for row in seek.rows):
            return seek
    if (waiting := Compare("embedded", "=", False)) in conditions:
        return _Seek(PENDING, [(False,)], [waiting])
    return None


class _Builder:
    def __init__(self, dialect: Dialect, query: Select[Record]) -> None:
        self._dialect = dialect
        self._carrier = dialect.carrier
        self._query = query
        self._kind = query.kind
        self._unsettled = _conditions(query)
        self.parameters: dict[str, Any] = {}
        self.walks_a_group = False

    def match(self) -> str:
        start = self._start()
        filters = [self._filter(condition) for condition in self._unsettled]
        if self._query.after is not None:
            filters += self._after(self._query.after)
        return " AND ".join([start, *filters])

    def _start(self) -> str:
        """Clauses that bind `n`, and end in an open WHERE."""
        seek = _seek(self._query)
        touches = next((condition for condition in self._unsettled if isinstance(condition, Touches)), None)
        tokens = next((condition for condition in self._unsettled if isinstance(condition, HasToken)), None)
        # A relation, a status or the lack of a vector may be shared by most of a group.
        is_narrow = seek and not {"group_id", "status", "embedded"}.intersection(seek.key)
        if touches and not is_narrow:
            self._unsettled.remove(touches)
            clauses = self._touching(touches)
        elif tokens and not is_narrow:
            self._unsettled.remove(tokens)
            clauses = self._searching(tokens)
        elif seek:
            self._unsettled = [condition for condition in self._unsettled if condition not in seek.settles]
            clauses = self._seeking(seek.key, self._digests(seek.rows)) + " WITH n"
        else:
            return self._walking()
        carried = f", {self._carrier}" if self._carrier else ""
        return f"{clauses}{carried} WHERE n:{side_label(self._kind)}"

    def _seeking(self, key: Key, digests: str) -> str:
        return f"UNWIND {digests} AS sought {self._dialect.seek(self._kind, key_property(key), 'sought')}"

    def _touching(self, touches: Touches) -> str:
        digests = self._digests([(uuid,) for uuid in set(touches.uuids)])
        opening = f"WITH {self._carrier} " if self._carrier else ""
        sides = [f"{opening}{self._seeking((end,), digests)} RETURN n" for end in ("source", "target")]
        return f"CALL {{ {' UNION '.join(sides)} }} WITH n"

    def _searching(self, condition: HasToken) -> str:
        wanted = terms(set(condition.tokens))
        starts = range(0, len(wanted), _TERMS_IN_A_SEARCH)
        texts = [self._dialect.any_term(wanted[start : start + _TERMS_IN_A_SEARCH]) for start in starts]
        return f"UNWIND {self._parameter(texts)} AS text {self._dialect.search(self._kind, 'text')} WITH DISTINCT n"

    def _walking(self) -> str:
        if self._query.groups is None:
            # Neo4j's notices of the format have a side label, and no group.
            return f"MATCH (n:{side_label(self._kind)}) WHERE n.group_id IS NOT NULL"
        (group_id,) = self._query.groups
        self._unsettled.pop()
        self.walks_a_group = True
        compared = [condition.column for condition in self._unsettled if isinstance(condition, Compare)]
        walks = WALKS[self._kind]
        by = next((name for name in (*self._query.order[:1], *compared) if name in walks), walks[0])
        return self._dialect.walk(self._kind, by, self._parameter(group_id))

    def _filter(self, condition: Condition) -> str:
        match condition:
            case Compare(name, operator, value):
                return f"{column(self._kind, name)} {operator.upper()} {self._parameter(stored(value))}"
            case In(name, values):
                return f"{column(self._kind, name)} IN {self._list(values)}"
            case RowIn(names, rows):
                listed = self._parameter([list(map(stored, row)) for row in rows])
                return f"[{', '.join(column(self._kind, name) for name in names)}] IN {listed}"
            case HasToken(tokens):
                return f"any(term IN split(n.tokens, ' ') WHERE term IN {self._parameter(terms(tokens))})"
            case Touches(uuids):
                listed = self._list(uuids)
                return f"(n.source IN {listed} OR n.target IN {listed})"

    def _after(self, values: Sequence[Scalar]) -> list[str]:
        sign = "<" if self._query.descending else ">"
        bounds = [
            (column(self._kind, name), self._parameter(stored(value)))
            for name, value in zip(self._query.order, values, strict=True)
        ]
        beyond = f" {sign} ".join(bounds[-1])
        for left, right in reversed(bounds[:-1]):
            beyond = f"({left} {sign} {right} OR ({left} = {right} AND {beyond}))"
        # An index can serve the plain bound on the first column.
        return [beyond] if len(bounds) == 1 else [f" {sign}= ".join(bounds[0]), beyond]

    def _digests(self, rows: Collection[tuple[Scalar, ...]]) -> str:
        return self._parameter([digest(self._kind, row) for row in rows])

    def _list(self, values: Collection[Scalar]) -> str:
        return self._parameter(list(map(stored, values)))

    def _parameter(self, value: Any) -> str:
        name = f"v{len(self.parameters)}"
        self.parameters[name] = value
        return f"{self._carrier}.{name}" if self._carrier else f"${name}"

"""Turns a query into SQL. Names come from the record classes; every value is a parameter."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress
from typing import Any

import msgspec

from store.query import Compare, Condition, HasToken, In, RowIn, Scalar, Select, Touches
from store.records import Record

# A condition on one of these finds few rows. Without statistics SQLite would rather walk the group's index,
# to save a sort, so the group is then written in a way that no index can serve.
_SELECTIVE = frozenset(
    {"uuid", "source", "target", "fact_uuid", "saga_uuid", "shelf_uuid", "episode_uuid", "external_id", "kept"}
)


@cache
def table(kind: type[Record], suffix: str = "") -> str:
    return f'"{kind.__name__}{suffix}"'


@cache
def column(kind: type[Record], name: str) -> str:
    if name == "vector":
        return f"(SELECT vector FROM {table(kind, 'Vector')} AS v WHERE v.id = r.id)"
    if name not in kind.all_columns() and name != "embedded":
        raise ValueError(f"{kind.__name__} has no column {name!r}")
    return f'r."{name}"'


def statement(query: Select[Record], result: str) -> tuple[str, list[Any]]:
    parameters: list[Any] = []
    ranges = [one for one in query.where if isinstance(one, Compare) and one.column == "end"]
    clauses = [_clause(query.kind, condition, parameters, ranges) for condition in query.where]
    if query.groups is not None:
        unindexed = "+" if any(map(_is_selective, query.where)) else ""
        clauses.append(_among(f"{unindexed}r.group_id", query.groups, parameters))
    order = [column(query.kind, name) for name in query.order]
    if query.after is not None:
        clauses.append(f"({', '.join(order)}) {'<' if query.descending else '>'} ({', '.join('?' * len(order))})")
        parameters += query.after
    sql = f"SELECT {result} FROM {table(query.kind)} AS r WHERE {' AND '.join(clauses) or 1}"
    if order:
        sql += " ORDER BY " + ", ".join(f"{name} DESC" if query.descending else name for name in order)
    if query.limit is not None:
        sql += " LIMIT ?"
        parameters.append(query.limit)
    return sql, parameters


def _is_selective(condition: Condition) -> bool:
    if isinstance(condition, Compare):
        return condition.operator == "=" and condition.column in _SELECTIVE
    if isinstance(condition, In):
        return condition.column in _SELECTIVE
    return True


def _clause(kind: type[Record], condition: Condition, parameters: list[Any], ranges: Sequence[Compare] = ()) -> str:
    match condition:
        case Compare("embedded", "=", value):
            # A partial index is used only when the value is written out.
            return f"r.embedded = {int(bool(value))}"
        case Compare(name, operator, value):
            parameters.append(value)
            left = column(kind, name)
            return f"instr({left}, ?)" if operator == "contains" else f"{left} {operator} ?"
        case In(name, values):
            return _among(column(kind, name), values, parameters)
        case RowIn(names, rows) if len(rows) == 1:
            # Equalities let the rest of an index serve a range or an order. As in `_cell`, a flag is written out.
            cells = dict(zip(names, *rows, strict=True))
            parameters += (value for value in cells.values() if value is not True)
            return " AND ".join(
                f"{column(kind, name)} = {1 if value is True else '?'}" for name, value in cells.items()
            )
        case RowIn(names, rows):
            parameters.append(_json(rows))
            # A join, because a row-value IN uses only the first column of an index.
            equal = " AND ".join(f"{column(kind, name)} = {_cell(rows, place)}" for place, name in enumerate(names))
            # The query's bounds on a fact's end are repeated here, where the rest of the index can serve them.
            equal += "".join(f" AND {_clause(kind, one, parameters)}" for one in ranges)
            return f"r.id IN (SELECT r.id FROM json_each(?) AS j CROSS JOIN {table(kind)} AS r ON {equal})"
        case HasToken(tokens):
            parameters.append(_json(tokens))
            index = table(kind, "Token")
            return f"r.id IN (SELECT {index}.rowid FROM json_each(?) AS j CROSS JOIN {index}(j.value))"
        case Touches(uuids):
            return f"({_among('r.source', uuids, parameters)} OR {_among('r.target', uuids, parameters)})"


def _cell(rows: Collection[tuple[Scalar, ...]], place: int) -> str:
    """A flag that every row sets is written out, since only then can a partial index serve it."""
    return "1" if all(row[place] is True for row in rows) else f"json_extract(j.value, '$[{place}]')"


def _among(left: str, values: Collection[Any], parameters: list[Any]) -> str:
    if len(values) == 1:
        # An equality lets the rest of an index give the order.
        parameters.extend(values)
        return f"{left} = ?"
    parameters.append(_json(values))
    return f"{left} IN (SELECT value FROM json_each(?))"


def _json(values: Collection[Any]) -> str:
    encoded = msgspec.json.encode(list(values))
    if b"\\u0000" in encoded:
        # SQLite's JSON cuts a string at a NUL, which would match another key. No stored key holds one.
        parts = (value if isinstance(value, tuple) else (value,) for value in values)
        whole = [not any(isinstance(part, str) and "\0" in part for part in row) for row in parts]
        encoded = msgspec.json.encode(list(compress(values, whole)))
    return encoded.decode()

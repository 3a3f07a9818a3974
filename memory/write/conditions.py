"""Tests a query's conditions on a record in memory, as a store would."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from memory.common.indexing import tokens_of
from store.query import Compare, Condition, HasToken, In, RowIn, Touches
from store.records import Record

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "contains": operator.contains,
}


def matcher(conditions: Iterable[Condition]) -> Callable[[Record], bool]:
    tests = [_test(condition) for condition in conditions]
    return lambda record: all(test(record) for test in tests)


def _test(condition: Condition) -> Callable[[Any], bool]:
    match condition:
        case Compare(column, sign, value):
            return lambda record: (own := getattr(record, column)) is not None and _OPERATORS[sign](own, value)
        case In(column, values):
            allowed = set(values)
            return lambda record: getattr(record, column) in allowed
        case RowIn(columns, rows):
            allowed_rows = set(rows)
            return lambda record: tuple(getattr(record, column) for column in columns) in allowed_rows
        case HasToken(tokens):
            wanted = set(tokens)
            return lambda record: not wanted.isdisjoint(tokens_of(record).split())
        case Touches(uuids):
            ends = set(uuids)
            return lambda record: record.source in ends or record.target in ends

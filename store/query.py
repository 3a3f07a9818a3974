"""Queries as data, which each backend translates. Columns are a record's `all_columns()`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

from store.records import Record

Scalar: TypeAlias = str | int | float | bool
Operator: TypeAlias = Literal["=", "<>", "<", "<=", ">", ">=", "contains"]
R = TypeVar("R", bound=Record)
R_co = TypeVar("R_co", bound=Record, covariant=True)


class Compare(NamedTuple):
    """Never true of a column that is None."""

    column: str
    operator: Operator
    value: Scalar


class In(NamedTuple):
    column: str
    values: Collection[Scalar]


class RowIn(NamedTuple):
    """The columns together equal one of the rows."""

    columns: tuple[str, ...]
    rows: Collection[tuple[Scalar, ...]]


class HasToken(NamedTuple):
    """The record was stored with at least one of the tokens, each a word of lower-case ASCII letters and digits."""

    tokens: Collection[str]


class Touches(NamedTuple):
    """An edge's source or target is one of the nodes."""

    uuids: Collection[str]


Condition: TypeAlias = Compare | In | RowIn | HasToken | Touches


@dataclass(frozen=True, slots=True)
class Select(Generic[R_co]):
    """The records of one kind that meet every condition."""

    kind: type[R_co]
    # None is every group: for look-ups by uuid and for background work.
    groups: Collection[str] | None
    where: tuple[Condition, ...] = ()
    # Columns that are never None, all in one direction. With none, the order is the backend's.
    order: tuple[str, ...] = ()
    descending: bool = False
    # Values of the `order` columns; only what comes after them is returned.
    after: tuple[Scalar, ...] | None = None
    limit: int | None = None

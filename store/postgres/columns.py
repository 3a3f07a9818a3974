"""The tables' names and column types, and statements with their values in binary form.

Text is kept as UTF-8 in `bytea`. So it may hold NUL, and sorts by code point, whatever the database's encoding and
collation.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from psycopg import pq
from psycopg.abc import Buffer
from psycopg.adapt import PyFormat, Transformer
from psycopg.postgres import types
from psycopg.sql import Identifier

from store.kinds import ALL_KINDS
from store.records import Record

_INSTANTS = "created_at valid_at start end expired_at recorded_at replaced_at due_at turn removed_at"
_TYPES = {
    **dict.fromkeys((*_INSTANTS.split(), "version", "size", "arrival", "place"), "int8"),
    **dict.fromkeys(("erased", "holds", "is_value", "replaces", "pinned", "supports", "embedded"), "bool"),
    "confidence": "float8",
    "tokens": "text",
}
_NAMES = {kind: "everwas" + re.sub("[A-Z]", r"_\g<0>", kind.__name__).lower() for kind in ALL_KINDS}


class Schema:
    """Every name is written in full, since a pooler keeps no `search_path`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._quoted = Identifier(name).as_string()

    def __str__(self) -> str:
        return self._quoted

    def table(self, kind: type[Record]) -> str:
        return f"{self}.{_NAMES[kind]}"

    def vectors(self, kind: type[Record]) -> str:
        return f"{self.table(kind)}_vector"


class Statement(NamedTuple):
    sql: bytes
    values: Sequence[Buffer | None] = ()
    oids: Sequence[int] = ()


class Parameters:
    """Gathers the values of one statement, and gives the placeholder of each."""

    def __init__(self) -> None:
        self._values: list[Any] = []
        self._oids: list[int] = []

    def one(self, column: str, value: Any) -> str:
        # A cursor may compare whole numbers with a fraction.
        name = "float8" if isinstance(value, float) else _TYPES.get(column, "bytea")
        return self._add(_stored(name, [value])[0], types[name].oid)

    def many(self, column: str, values: Iterable[Any]) -> str:
        name = _TYPES.get(column, "bytea")
        return self._add(_stored(name, values), types[name].array_oid)

    def statement(self, sql: str) -> Statement:
        adapter = Transformer()
        adapter.set_dumper_types(self._oids, pq.Format.BINARY)
        dumped = adapter.dump_sequence(self._values, [PyFormat.BINARY] * len(self._values))
        return Statement(sql.encode(), dumped, self._oids)

    def _add(self, value: Any, oid: int) -> str:
        self._values.append(value)
        self._oids.append(oid)
        return f"${len(self._values)}"


def _stored(type_name: str, values: Iterable[Any]) -> list[Any]:
    if type_name != "bytea":
        return list(values)
    return [value.encode("utf-8", "surrogatepass") if isinstance(value, str) else value for value in values]


def rows_of(result: pq.abc.PGresult, columns: Sequence[str] = ()) -> list[tuple[Any, ...]]:
    """Those of the named columns that hold text come back as `str`."""
    adapter = Transformer()
    adapter.set_pgresult(result, format=pq.Format.BINARY)
    rows: list[tuple[Any, ...]] = adapter.load_rows(0, result.ntuples, tuple)
    texts = [place for place, name in enumerate(columns) if name not in _TYPES and name != "vector"]
    if not (rows and texts):
        return rows
    cells: list[Sequence[Any]] = list(zip(*rows, strict=True))
    for place in texts:
        cells[place] = [None if cell is None else cell.decode() for cell in cells[place]]
    return list(zip(*cells, strict=True))

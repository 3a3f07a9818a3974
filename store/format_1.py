"""Serves a plug-in backend that knows only the kinds and columns of format 1.

Records are JSON to it, so it keeps their later fields. It gets no shelves, and a fact's flags are found by tokens.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

from msgspec import structs

from store.kinds import SHELF_KINDS
from store.protocol import ChangeSet, GraphStore, Put
from store.query import Compare, Condition, HasToken, In, R, RowIn, Select
from store.records import Record


class Format1Store:
    keeps_shelves = False

    def __init__(self, backend: GraphStore) -> None:
        self._backend = backend
        self.name = backend.name
        # Optional protocols, such as `CypherStore`, are recognized by their methods.
        for name in dir(type(backend)):
            if not hasattr(self, name) and callable(getattr(type(backend), name)):
                setattr(self, name, getattr(backend, name))

    async def select(self, queries: Sequence[Select[R]]) -> list[list[R]]:
        plain = iter(await self._backend.select(list(filter(_is_plain, queries))))
        return [next(plain) if _is_plain(query) else await self._sift(query) for query in queries]

    async def count(self, queries: Sequence[Select[Record]]) -> list[int]:
        plain = iter(await self._backend.count(list(filter(_is_plain, queries))))
        return [next(plain) if _is_plain(query) else len(await self._sift(query)) for query in queries]

    async def project(self, query: Select[Record], columns: Sequence[str]) -> list[tuple[Any, ...]]:
        if _is_plain(query) and set(columns).isdisjoint(query.kind.FLAGS):
            return await self._backend.project(query, columns)
        records = await self._sift(query)
        rows = {record.uuid: {name: getattr(record, name, None) for name in columns} for record in records}
        # A record does not hold its own vector.
        if rows and (apart := [name for name in columns if name not in query.kind.all_columns()]):
            same = Select(query.kind, query.groups, (In("uuid", list(rows)),))
            for uuid, *values in await self._backend.project(same, ("uuid", *apart)):
                rows[uuid].update(zip(apart, values, strict=True))
        return [tuple(row[name] for name in columns) for row in rows.values()]

    async def tally(self, query: Select[Record], column: str, /) -> dict[Any, int]:
        if _is_plain(query) and column not in query.kind.FLAGS:
            return await self._backend.tally(query, column)
        return Counter(value for (value,) in await self.project(query, (column,)))

    async def commit(self, expected_version: int, changes: ChangeSet) -> None:
        stored = replace(
            changes,
            # So the group's history is shrunk once its backend has learnt to keep shelves.
            group=structs.replace(changes.group, has_shelves=False),
            inserts=list(map(_with_flag_tokens, changes.inserts)),
            updates=list(map(_with_flag_tokens, changes.updates)),
        )
        await self._backend.commit(expected_version, stored)

    async def close(self) -> None:
        await self._backend.close()

    async def _sift(self, query: Select[R]) -> list[R]:
        """Reads ever more of what the other conditions find, until enough of it has the flags."""
        if query.kind in SHELF_KINDS:
            return []
        tests = [_as_rows(condition) for condition in query.where if _has_flag(query, condition)]
        others = [condition for condition in query.where if not _has_flag(query, condition)]
        wider = replace(query, where=(*others, *(one for test in tests for one in _implied(query, test))))
        while True:
            (read,) = await self._backend.select([wider])
            found = [record for record in read if all(_passes(record, test) for test in tests)]
            if query.limit is None or wider.limit is None or len(read) < wider.limit or len(found) >= query.limit:
                return found[: query.limit]
            wider = replace(wider, limit=4 * wider.limit)


def keeps_shelves(store: GraphStore) -> bool:
    return getattr(store, "keeps_shelves", True)


def _is_plain(query: Select[Record]) -> bool:
    return query.kind not in SHELF_KINDS and not any(_has_flag(query, condition) for condition in query.where)


def _has_flag(query: Select[Record], condition: Condition) -> bool:
    if isinstance(condition, RowIn):
        return any(name in query.kind.FLAGS for name in condition.columns)
    return isinstance(condition, Compare | In) and condition.column in query.kind.FLAGS


def _as_rows(condition: Condition) -> RowIn:
    match condition:
        case RowIn(columns, rows):
            return RowIn(columns, set(rows))
        case In(column, values):
            return RowIn((column,), {(value,) for value in values})
        case Compare(column, "=", value):
            return RowIn((column,), {(value,)})
    raise ValueError(f"A flag cannot be tested by {condition}")


def _passes(record: Record, test: RowIn) -> bool:
    return tuple(getattr(record, name) for name in test.columns) in test.rows


def _implied(query: Select[Record], test: RowIn) -> Iterator[Condition]:
    """Yields conditions that the backend knows, and that every record which passes the test meets."""
    known = [name not in query.kind.FLAGS for name in test.columns]
    if any(known):
        yield RowIn(tuple(compress(test.columns, known)), {tuple(compress(row, known)) for row in test.rows})
    for place, name in enumerate(test.columns):
        if not known[place] and all(row[place] for row in test.rows):
            yield HasToken((_token(name),))


def _with_flag_tokens(put: Put) -> Put:
    tokens = [_token(flag) for flag in put.record.FLAGS if getattr(put.record, flag)]
    return Put(put.record, " ".join((*put.tokens.split(), *tokens))) if tokens else put


def _token(flag: str) -> str:
    return f"flag{flag.replace('_', '')}"

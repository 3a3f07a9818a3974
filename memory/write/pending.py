"""Lets a draft read what the writes ahead of it have drafted, before that is committed."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from memory.write.changesets import Plan
from memory.write.draft import Draft
from store.bookkeeping import Commit, Group
from store.protocol import ChangeSet, GraphStore
from store.query import Compare, R, Select
from store.records import Record


class _Changes(Draft):
    """It knows its records' tokens from their plans."""

    tokens: dict[tuple[type[Record], str], str]

    def tokens_of(self, record: Record) -> str:
        return self.tokens[type(record), record.uuid]


class PendingStore:
    """The store as it will be once some plans, which delete nothing, are committed.

    Its answers are the same whether or not those commits have landed. What it cannot work out, it asks after `landing`.
    """

    def __init__(self, store: GraphStore, first: Plan, landing: Callable[[], Awaitable[object]]) -> None:
        self.name = store.name
        self._store = store
        self._landing = landing
        self._changes = _Changes(store, first.draft.limits, first.base, first.draft.now, None)
        self._changes.tokens = {}

    def add(self, plan: Plan) -> None:
        for record, tokens in (*plan.inserts, *plan.updates):
            self._changes.put(record)
            self._changes.tokens[type(record), record.uuid] = tokens

    async def select(self, queries: Sequence[Select[R]]) -> list[list[R]]:
        if all(map(self._can_answer, queries)):
            return await self._changes.query_all(queries)
        await self._landing()
        return await self._store.select(queries)

    async def count(self, queries: Sequence[Select[Record]]) -> list[int]:
        await self._landing()
        return await self._store.count(queries)

    async def project(self, query: Select[Record], columns: Sequence[str]) -> list[tuple[Any, ...]]:
        await self._landing()
        return await self._store.project(query, columns)

    async def tally(self, query: Select[Record], column: str, /) -> dict[Any, int]:
        await self._landing()
        return await self._store.tally(query, column)

    async def commit(self, expected_version: int, changes: ChangeSet) -> None:
        raise TypeError("A draft only reads its store.")

    async def close(self) -> None:
        raise TypeError("A draft only reads its store.")

    def _can_answer(self, query: Select[Record]) -> bool:
        """The feed, the group's state and the vectors are settled only by the commit."""
        return (
            query.kind not in (Group, Commit)
            and query.after is None
            and (query.groups is None or self._changes.group_id in query.groups)
            and not any(isinstance(one, Compare) and one.column == "embedded" for one in query.where)
        )

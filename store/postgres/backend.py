"""The GraphStore over PostgreSQL. Each call is one transaction and one round trip."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from secrets import token_bytes
from typing import Any, TypeVar

from store.pieces.decoding import ROW_SEPARATOR, decode_rows
from store.postgres import migrating, reads, writes
from store.postgres.address import Address
from store.postgres.columns import Schema, Statement, rows_of
from store.postgres.connection import Results
from store.postgres.failures import failures
from store.postgres.notices import Notices
from store.postgres.pool import ConnectionLost, Pool
from store.protocol import ChangeSet, StaleVersion, StoreUnavailable
from store.query import Compare, R, Select
from store.records import Record

T = TypeVar("T")
# Work on more rows or values than this leaves the event loop.
_INLINE_SIZE = 500
_STATEMENT_SIZE = 10
_BYTES_A_ROW = 400


class PostgresStore:
    name = "postgresql"
    format_version = 2

    def __init__(self, address: Address, schema: Schema) -> None:
        self.schema = schema
        self._address = address
        self._pool = Pool(address)
        self._notices = Notices(address)

    async def select(self, queries: Sequence[Select[R]]) -> list[list[R]]:
        found = [[body for (body,) in rows_of(result)] for result in await self._read(queries, reads.bodies)]
        size = sum(sum(map(len, bodies)) for bodies in found) // _BYTES_A_ROW
        return await _off_the_loop_if_large(size, lambda: list(map(_decoded, queries, found)))

    async def count(self, queries: Sequence[Select[Record]]) -> list[int]:
        return [rows_of(result)[0][0] for result in await self._read(queries, reads.count)]

    async def project(self, query: Select[Record], columns: Sequence[str]) -> list[tuple[Any, ...]]:
        (result,) = await self._read([query], lambda schema, query: reads.projection(schema, query, columns))
        return await _off_the_loop_if_large(result.ntuples, lambda: rows_of(result, columns))

    async def tally(self, query: Select[Record], column: str, /) -> dict[Any, int]:
        (result,) = await self._read([query], lambda schema, query: reads.tally(schema, query, column))
        return await _off_the_loop_if_large(result.ntuples, lambda: dict(rows_of(result, (column,))))

    async def commit(self, expected_version: int, changes: ChangeSet) -> None:
        group_id, mark = changes.group.group_id, token_bytes(writes.MARK_BYTES)
        size = len(changes.deletes) + len(changes.inserts) + len(changes.updates) + len(changes.vectors)
        statements = await _off_the_loop_if_large(
            size, lambda: writes.commit(self.schema, expected_version, changes, mark)
        )
        notice = self._notices.of_commit(group_id)
        with suppress(ConnectionLost):
            await self._try(statements, notice)
            return
        try:
            await self._transact(statements, notice)
        except StaleVersion:
            if not await self._has_landed(group_id, expected_version, mark):
                raise

    async def listen(self, hear: Callable[[str], None]) -> None:
        await self._notices.listen(hear)

    async def close(self) -> None:
        await self._pool.close()

    async def _has_landed(self, group_id: str, expected_version: int, mark: bytes) -> bool:
        """Whether the commit that made this one stale was its own first try, whose reply was lost."""
        (result,) = await self._transact([writes.latest_marks(self.schema, group_id)])
        for version, marks in rows_of(result):
            if mark in marks:
                return True
            if version - expected_version > writes.MARKS_KEPT:
                raise StoreUnavailable(f"{self._address} was lost during a write, which is stored whole or not at all.")
        return False

    async def _read(
        self, queries: Sequence[Select[Record]], translate: Callable[[Schema, Select[Record]], Statement]
    ) -> Results:
        if not queries:
            return []
        async with self._pool.share():
            statements = await _off_the_loop_if_large(
                sum(map(_size, queries)), lambda: [translate(self.schema, query) for query in queries]
            )
            return await self._transact(statements)

    async def _transact(self, statements: Sequence[Statement], notice: Statement | None = None) -> Results:
        with suppress(ConnectionLost):
            return await self._try(statements, notice)
        try:
            return await self._try(statements, notice)
        except ConnectionLost as lost:
            raise StoreUnavailable(f"{self._address} keeps dropping the connection: {lost}. See its log.") from lost

    async def _try(self, statements: Sequence[Statement], notice: Statement | None) -> Results:
        with failures(self._address):
            async with self._pool.connection() as connection:
                return await connection.transact(statements, notice)


def _decoded(query: Select[R], bodies: list[bytes]) -> list[R]:
    return decode_rows(ROW_SEPARATOR.encode().join(bodies), query.kind)


def _size(query: Select[Record]) -> int:
    lists: list[Collection[Any]] = [one[-1] for one in query.where if not isinstance(one, Compare)]
    return _STATEMENT_SIZE + sum(map(len, lists))


async def _off_the_loop_if_large(size: int, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if size > _INLINE_SIZE else work()


async def open_store(url: str) -> PostgresStore:
    address = Address.parse(url)
    with failures(address):
        async with await address.connect() as connection:
            schema = await migrating.find_schema(connection, address)
            await migrating.migrate(connection, address, schema)
            await migrating.warn_if_not_durable(connection, address)
    return PostgresStore(address, schema)


async def needs_migration(url: str) -> bool:
    address = Address.parse(url)
    with failures(address):
        async with await address.connect() as connection:
            schema = await migrating.find_schema(connection, address)
            return await migrating.steps_done(connection, address, schema) < migrating.STEPS

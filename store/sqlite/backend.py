"""The GraphStore over SQLite: one writing thread and a few reading ones, each with its own connection."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from store.pieces.decoding import ROW_SEPARATOR, decode_rows
from store.protocol import ChangeSet, StoreUnavailable
from store.query import R, Select
from store.records import Record
from store.sqlite import maintenance, writes
from store.sqlite.database import connect, migrate
from store.sqlite.quick_reads import QuickReads
from store.sqlite.statements import column, statement
from store.sqlite.turns import writing_turn
from store.threads import SharedThreads

T = TypeVar("T")
_READERS = 12
_READERS_A_GROUP = 4


class SqliteStore:
    name = "sqlite"
    format_version = 2

    def __init__(self, path: Path) -> None:
        self.path = path
        self._readers = SharedThreads("sqlite-read", _READERS, _READERS_A_GROUP, self._interrupt)
        self._quick_reads = QuickReads(path)
        self._writer = ThreadPoolExecutor(1, "sqlite-write")
        self._connections: dict[int, sqlite3.Connection] = {}

    async def select(self, queries: Sequence[Select[R]]) -> list[list[R]]:
        def read(connection: sqlite3.Connection) -> list[list[R]]:
            return [decode_rows(_bodies(connection, query), query.kind) for query in queries]

        return await self._read(queries, read)

    async def count(self, queries: Sequence[Select[Record]]) -> list[int]:
        def read(connection: sqlite3.Connection) -> list[int]:
            statements = (statement(query, "1") for query in queries)
            return [connection.execute(f"SELECT count(*) FROM ({sql})", args).fetchone()[0] for sql, args in statements]

        return await self._read(queries, read)

    async def project(self, query: Select[Record], columns: Sequence[str]) -> list[tuple[Any, ...]]:
        sql, parameters = statement(query, ", ".join(column(query.kind, name) for name in columns))
        return await self._read([query], lambda connection: connection.execute(sql, parameters).fetchall())

    async def tally(self, query: Select[Record], column_name: str, /) -> dict[Any, int]:
        rows, parameters = statement(query, f"{column(query.kind, column_name)} AS value")
        sql = f"SELECT value, count(*) FROM ({rows}) GROUP BY value"
        return await self._read([query], lambda connection: dict(connection.execute(sql, parameters)))

    async def commit(self, expected_version: int, changes: ChangeSet) -> None:
        abandoned = threading.Event()

        def write(connection: sqlite3.Connection) -> None:
            with writing_turn(self.path, abandoned.is_set):
                writes.commit(connection, expected_version, changes)

        try:
            await self._run(self._writer, write)
        finally:
            abandoned.set()

    async def migrate(self) -> None:
        await self._run(self._writer, lambda connection: migrate(connection, self.path))

    async def close(self) -> None:
        def drain() -> None:
            self._readers.shutdown()
            self._writer.shutdown()
            while self._connections:
                self._connections.popitem()[1].close()

        self._quick_reads.close()
        await asyncio.to_thread(drain)

    async def _read(self, queries: Sequence[Select[Any]], read: Callable[[sqlite3.Connection], T]) -> T:
        # A task that reads again and again must still let the others run, and be open to cancelling.
        await asyncio.sleep(0)
        found = self._quick_reads.attempt(queries, read)
        return await self._run(self._readers, read) if found is None else found

    async def _run(self, threads: ThreadPoolExecutor, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(threads, lambda: work(self._connection()))
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            # The low byte is the code's family.
            may_be_full = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
            fix = " Check that its disk has free space." if may_be_full else ""
            raise StoreUnavailable(f"The SQLite store {self.path.name} cannot be used: {error}.{fix}") from error

    def _interrupt(self, thread: int) -> None:
        if connection := self._connections.get(thread):
            connection.interrupt()

    def _connection(self) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            self._connections[thread] = connect(self.path)
        return self._connections[thread]


def _bodies(connection: sqlite3.Connection, query: Select[Any]) -> bytes:
    """All rows in one, since Python's sqlite3 waits for the GIL again after each row, and others may be busy."""
    rows, parameters = statement(query, "body")
    sql = f"SELECT CAST(group_concat(body, ?) AS BLOB) FROM ({rows})"
    return connection.execute(sql, (ROW_SEPARATOR, *parameters)).fetchone()[0] or b""


def file_path(address: str) -> Path:
    path = Path(address.removeprefix("sqlite://")).expanduser().absolute()
    if not path.parent.is_dir():
        raise StoreUnavailable(f"The folder {path.parent} does not exist. Create it, or choose another --store.")
    return path


def is_missing_file(address: str) -> bool:
    """Whether the address, of any store, names a SQLite file that opening would create."""
    return "://" not in address.removeprefix("sqlite://") and not file_path(address).exists()


async def open_store(address: str) -> SqliteStore:
    store = SqliteStore(file_path(address))
    try:
        await store.migrate()
    except BaseException:
        await store.close()
        raise
    return store


async def needs_migration(address: str) -> bool:
    return not await asyncio.to_thread(maintenance.check, file_path(address))

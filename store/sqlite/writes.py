"""Applies a change set in one transaction."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec

from store.bookkeeping import Group
from store.kinds import ALL_KINDS, INDEXED_KINDS
from store.pieces.encoding import encode_record
from store.protocol import ChangeSet, Put, StaleVersion, VectorPut
from store.records import Record
from store.sqlite.statements import table

_encode = msgspec.json.Encoder().encode
_LISTED = "uuid IN (SELECT value FROM json_each(?))"
# Few sizes, so that each statement is compiled once.
_ROWS_A_STATEMENT = (512, 64, 8, 1)


def commit(connection: sqlite3.Connection, expected_version: int, changes: ChangeSet) -> None:
    group_id = changes.group.group_id
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        stored = connection.execute('SELECT version FROM "Group" WHERE uuid = ?', (group_id,)).fetchone()
        if (stored[0] if stored else 0) != expected_version:
            raise StaleVersion
        if changes.erase_group:
            for kind in ALL_KINDS:
                if kind is not Group:
                    _delete(connection, kind, "group_id = ?", group_id)
        for kind, puts in _by_kind(map(Put, changes.deletes)).items():
            _delete(connection, kind, _LISTED, _uuids(puts))
        for kind, puts in _by_kind(changes.inserts).items():
            insert(connection, kind, puts)
        for kind, puts in _by_kind(changes.updates).items():
            _update(connection, kind, puts)
        (_update if stored else insert)(connection, Group, [Put(changes.group)])
        for vector in changes.vectors:
            _set_vector(connection, vector)


def _by_kind(puts: Iterable[Put]) -> dict[type[Record], list[Put]]:
    grouped: dict[type[Record], list[Put]] = defaultdict(list)
    for put in puts:
        grouped[type(put.record)].append(put)
    return grouped


def _uuids(puts: list[Put]) -> str:
    return _encode([put.record.uuid for put in puts]).decode()


def _rows(kind: type[Record], puts: list[Put]) -> tuple[str, str, list[tuple[Any, ...]]]:
    """The column list, its placeholders, and a row for each record, with the uuid first."""
    values = attrgetter(*kind.all_columns())
    if kind in INDEXED_KINDS:
        names = (*kind.all_columns(), "tokens", "body")
        rows = [(*values(record), tokens, encode_record(record)) for record, tokens in puts]
    else:
        names = (*kind.all_columns(), "body")
        rows = [(*values(record), encode_record(record)) for record, _ in puts]
    return ", ".join(f'"{name}"' for name in names), "?, " * (len(names) - 1) + "CAST(? AS TEXT)", rows


def insert(connection: sqlite3.Connection, kind: type[Record], puts: list[Put]) -> None:
    names, places, rows = _rows(kind, puts)
    (last,) = connection.execute(f"SELECT coalesce(max(id), 0) FROM {table(kind)}").fetchone()
    try:
        _insert_rows(connection, f"{table(kind)} ({names})", places, rows)
    except sqlite3.IntegrityError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_CONSTRAINT_UNIQUE:
            raise StaleVersion from error
        raise
    _index(connection, kind, "id > ?", last)


def _insert_rows(connection: sqlite3.Connection, into: str, places: str, rows: list[tuple[Any, ...]]) -> None:
    """Many rows share a statement, since Python's sqlite3 waits for the GIL after each, and others may be busy."""
    done = 0
    for size in _ROWS_A_STATEMENT:
        if starts := range(done, len(rows) - size + 1, size):
            # The whole transaction is undone on a failure, and OR FAIL spares SQLite a journal for the statement alone.
            statement = f"INSERT OR FAIL INTO {into} VALUES " + ", ".join([f"({places})"] * size)
            connection.executemany(statement, (list(chain(*rows[start : start + size])) for start in starts))
            done += size * len(starts)


def _update(connection: sqlite3.Connection, kind: type[Record], puts: list[Put]) -> None:
    names, places, rows = _rows(kind, puts)
    uuids = _uuids(puts)
    _unindex(connection, kind, _LISTED, uuids)
    # Python 3.12.1 takes a numbered placeholder for a named one and warns, so the uuid is passed again.
    update = f"UPDATE {table(kind)} SET ({names}) = ({places}) WHERE uuid = ?"
    connection.executemany(update, ((*row, row[0]) for row in rows))
    _index(connection, kind, _LISTED, uuids)


def _delete(connection: sqlite3.Connection, kind: type[Record], where: str, value: str) -> None:
    _unindex(connection, kind, where, value)
    connection.execute(f"DELETE FROM {table(kind)} WHERE {where}", (value,))


def _index(connection: sqlite3.Connection, kind: type[Record], where: str, value: str | int) -> None:
    if kind in INDEXED_KINDS:
        # FTS5 starts a new segment whenever a row id is lower than the last.
        rows = f"SELECT id, tokens FROM {table(kind)} WHERE {where} ORDER BY id"
        connection.execute(f"INSERT INTO {table(kind, 'Token')} (rowid, tokens) {rows}", (value,))


def _unindex(connection: sqlite3.Connection, kind: type[Record], where: str, value: str) -> None:
    if kind in INDEXED_KINDS:
        index = table(kind, "Token")
        rows = f"SELECT 'delete', id, tokens FROM {table(kind)} WHERE {where} ORDER BY id"
        connection.execute(f"INSERT INTO {index} ({index}, rowid, tokens) {rows}", (value,))


def _set_vector(connection: sqlite3.Connection, put: VectorPut) -> None:
    records, vectors = table(put.kind), table(put.kind, "Vector")
    connection.execute(f"UPDATE {records} SET embedded = ? WHERE uuid = ?", (put.vector is not None, put.uuid))
    if put.vector is None:
        connection.execute(f"DELETE FROM {vectors} WHERE id = (SELECT id FROM {records} WHERE uuid = ?)", (put.uuid,))
    else:
        connection.execute(f"REPLACE INTO {vectors} SELECT id, ? FROM {records} WHERE uuid = ?", (put.vector, put.uuid))

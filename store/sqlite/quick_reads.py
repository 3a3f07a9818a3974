"""Tries a small read on the caller's own thread, since handing it to another takes several times as long."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from store.query import Compare, Select
from store.sqlite.database import connect

T = TypeVar("T")
# The event loop waits meanwhile. So a read that passes one of these limits, or meets a lock, is given up.
_LONGEST_SECONDS = 0.001
_LONGEST_VALUE_BYTES = 2**17
_STEPS_BETWEEN_CHECKS = 200
# Queries with more values and conditions than this are not tried.
_MOST_TERMS = 128


class QuickReads:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._is_closed = False
        self._deadline = 0.0

    def attempt(self, queries: Sequence[Select[Any]], read: Callable[[sqlite3.Connection], T]) -> T | None:
        """Gives None if the read needs a thread, which will also meet and report any fault of the store."""
        if self._is_closed or len(queries) > _MOST_TERMS or sum(map(_terms, queries)) > _MOST_TERMS:
            return None
        try:
            self._connection = self._connection or self._connect()
            self._deadline = time.monotonic() + _LONGEST_SECONDS
            return read(self._connection)
        except sqlite3.Error:
            return None

    def close(self) -> None:
        self._is_closed = True
        if self._connection:
            self._connection.close()

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self._path, lock_wait_seconds=0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE_BYTES)
        connection.set_progress_handler(lambda: time.monotonic() > self._deadline, _STEPS_BETWEEN_CHECKS)
        return connection


def _terms(query: Select[Any]) -> int:
    """The last field of any condition but `Compare` is its collection of values."""
    return len(query.groups or ()) + sum(1 if isinstance(one, Compare) else len(one[-1]) for one in query.where)

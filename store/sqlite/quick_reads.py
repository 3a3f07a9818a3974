"""Tries a small read on the caller's own thread, since handing it to another takes several times as long."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from store.query import Compare, Select
from store.sqlite.database import connect

T = TypeVar("T")
# The event loop waits meanwhile. So a read that passes one of these limits, or meets a lock, is given up.
# The time is for all the reads of one turn of the loop, since thousands of tasks may be ready in it.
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
        self._spent_seconds = 0.0
        self._deadline = 0.0

    def attempt(self, queries: Sequence[Select[Any]], read: Callable[[sqlite3.Connection], T]) -> T | None:
        """Gives None if the read needs a thread, which will also meet and report any fault of the store."""
        if self._is_closed or self._spent_seconds >= _LONGEST_SECONDS or not _are_small(queries):
            return None
        if not self._spent_seconds:
            asyncio.get_running_loop().call_soon(self._begin_turn)
        began = time.perf_counter()
        self._deadline = began + _LONGEST_SECONDS - self._spent_seconds
        try:
            self._connection = self._connection or self._connect()
            return read(self._connection)
        except sqlite3.Error:
            return None
        finally:
            self._spent_seconds += time.perf_counter() - began

    def close(self) -> None:
        self._is_closed = True
        if self._connection:
            self._connection.close()

    def _begin_turn(self) -> None:
        self._spent_seconds = 0

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self._path, lock_wait_seconds=0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE_BYTES)
        connection.set_progress_handler(lambda: time.perf_counter() > self._deadline, _STEPS_BETWEEN_CHECKS)
        return connection


def _are_small(queries: Sequence[Select[Any]]) -> bool:
    return len(queries) <= _MOST_TERMS and sum(map(_terms, queries)) <= _MOST_TERMS


def _terms(query: Select[Any]) -> int:
    """The last field of any condition but `Compare` is its collection of values."""
    return len(query.groups or ()) + sum(1 if isinstance(one, Compare) else len(one[-1]) for one in query.where)

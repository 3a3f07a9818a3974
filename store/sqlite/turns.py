"""Keeps one connection's commit apart from another's checkpoint, on the releases of SQLite that need it.

There, a commit that restarts the write-ahead log just as a checkpoint begins makes a later checkpoint skip pages:
see "The WAL-Reset Bug" at https://sqlite.org/wal.html. A commit may run a checkpoint after SQLite's own lock is gone.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path

from store.protocol import StoreUnavailable

LOCK_WAIT_SECONDS = 30
_POLL_SECONDS = 0.002
# The file is empty, and a command that root has run must not shut the server's user out of it.
_ANY_USER = 0o666


def has_reset_bug(version: tuple[int, int, int]) -> bool:
    return not (version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45))


@contextmanager
def writing_turn(path: Path, is_abandoned: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """Whatever writes to the file or checkpoints it does so inside this block. Blocks cannot be nested.

    The wait for a turn ends when its thread's work is cancelled, or once `is_abandoned` says so.
    """
    if not has_reset_bug(sqlite3.sqlite_version_info):
        yield
        return
    # It is slow to import, and a command that only reads needs no lock.
    from filelock import FileLock, Timeout

    lock = FileLock(f"{path.resolve()}-lock", mode=_ANY_USER, blocking=False)

    def is_taken() -> bool:
        try:
            lock.acquire()
        except Timeout:
            return False
        except OSError as error:
            fix = "Check its permissions, and its disk's free space."
            raise StoreUnavailable(f"{path.name}-lock cannot be written: {error.strerror}. {fix}") from error
        return True

    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    try:
        # The waiting is done here, since a thread is never stopped inside a library.
        while not is_taken():
            if is_abandoned():
                raise CancelledError
            if time.monotonic() > deadline:
                raise StoreUnavailable(f"Another process keeps the SQLite store {path.name} locked. Try again.")
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        lock.release()

"""Cancelled work stops even if it swallows the exception, or waits for SQLite's lock file."""

import asyncio
import sqlite3
import time
from pathlib import Path

import filelock
import pytest

from store.sqlite import maintenance, turns
from tests.store.test_threads import signal, soon

pytestmark = pytest.mark.stores("sqlite")
STUBBORN = """
def work():
    try:
        for _ in range(3):
            try:
                while True:
                    begun()
            except BaseException:
                swallowed.append(True)
        while True:
            begun()
    finally:
        for _ in range(20):
            sleep(0.005)
        ended()
"""


async def test_work_that_swallows_the_exception_gets_another_and_may_still_clean_up(memory):
    (begun, begin), (ended, end) = signal(), signal()
    variables = {"__name__": "memory.stubborn", "begun": begin, "ended": end, "swallowed": [], "sleep": time.sleep}
    exec(STUBBORN, variables)
    task = asyncio.create_task(asyncio.to_thread(variables["work"]))
    await soon(begun.wait())
    task.cancel()
    await soon(ended.wait())
    assert len(variables["swallowed"]) == 3


@pytest.mark.parametrize("waiter", ["a commit", "compacting"])
async def test_the_wait_for_the_lock_file_ends_when_it_is_cancelled(api, store_address, monkeypatch, waiter):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 40, 1))
    monkeypatch.setattr(turns, "LOCK_WAIT_SECONDS", 600)
    path, (waiting, wait), (ended, end) = Path(store_address), signal(), signal()

    class Watched(filelock.FileLock):
        def acquire(self):
            wait()
            return super().acquire()

        def release(self, force=False):
            if not force:
                end()
            super().release(force)

    with turns.writing_turn(path), monkeypatch.context() as patch:
        patch.setattr(filelock, "FileLock", Watched)
        is_commit = waiter == "a commit"
        task = asyncio.create_task(
            api.upsert("g", ("a", "b", "c")) if is_commit else asyncio.to_thread(maintenance.compact, path)
        )
        await soon(waiting.wait())
        task.cancel()
        await soon(ended.wait())
    assert await api.one("{ groups { totalCount } }") == {"totalCount": 0}
    assert await api.upsert("g", ("a", "b", "c"))

"""Counts what some work costs, in ways that do not depend on how busy the machine is."""

import sys
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

import msgspec

_INSTRUCTIONS_A_TICK = 10


@dataclass
class Effort:
    rows: int = 0
    bytes_written: int = 0
    # The instructions that SQLite ran for reads, which also count the rows that it only looked at.
    sql_steps: int = 0
    calls: int = 0


@contextmanager
def store_effort(store):
    effort = Effort()
    select, project, commit = store.select, store.project, store.commit

    async def selecting(queries):
        found = await select(queries)
        effort.rows += sum(map(len, found))
        return found

    async def projecting(query, columns):
        found = await project(query, columns)
        effort.rows += len(found)
        return found

    async def committing(version, changes):
        effort.bytes_written += len(msgspec.json.encode([changes.group, changes.inserts, changes.updates]))
        await commit(version, changes)

    with patch.multiple(store, select=selecting, project=projecting, commit=committing), _sql_steps(store, effort):
        yield effort


@contextmanager
def _sql_steps(store, effort):
    if store.name != "sqlite":
        yield
        return
    run = store._run

    def tick():
        effort.sql_steps += _INSTRUCTIONS_A_TICK

    async def running(threads, work, *rest, **named):
        def counted(connection):
            connection.set_progress_handler(tick, _INSTRUCTIONS_A_TICK)
            try:
                return work(connection)
            finally:
                connection.set_progress_handler(None, 0)

        return await run(threads, work if threads is store._writer else counted, *rest, **named)

    # Quick reads have a progress handler of their own, so every read is sent to a thread.
    with patch.object(store, "_run", running), patch.object(store._quick_reads, "attempt", return_value=None):
        yield


@contextmanager
def python_effort():
    """Counts the calls of functions, and each step of a generator. All work stays on the calling thread."""
    effort = Effort()

    def count(frame, event, argument):
        effort.calls += event in ("call", "c_call")

    with patch("memory.common.concurrency.INLINE_RECORDS", sys.maxsize):
        sys.setprofile(count)
        try:
            yield effort
        finally:
            sys.setprofile(None)

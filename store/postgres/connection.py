"""Runs a transaction in one round trip, through libpq's pipeline mode. Nothing is left in the session afterwards."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import psycopg
from psycopg.errors import error_from_result
from psycopg.pq import ConnStatus, ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult

from store.postgres.columns import Statement

Results: TypeAlias = list[PGresult]

_SETTINGS = {
    # With these off, a statement's own spelling decides its plan: see indexes.py.
    **dict.fromkeys(("enable_seqscan", "enable_sort", "enable_hashjoin", "enable_mergejoin", "jit"), "'off'"),
    "max_parallel_workers_per_gather": "'0'",
    "lock_timeout": "'30s'",
    # Every other value waits for the disk, and some for a standby too.
    "synchronous_commit": "replace(current_setting('synchronous_commit'), 'off', 'on')",
}
_OPENING = (
    Statement(b"BEGIN ISOLATION LEVEL READ COMMITTED"),
    Statement(f"SELECT {', '.join(f'''set_config('{n}', {v}, true)''' for n, v in _SETTINGS.items())}".encode()),
)
_COMMIT, _ROLLBACK = Statement(b"COMMIT"), Statement(b"ROLLBACK")
_CANCEL_EVERY_SECONDS = 0.1
_RECHECK_SECONDS = 0.1
_STOP_SECONDS = 5


class Connection:
    def __init__(self, opened: psycopg.AsyncConnection[Any]) -> None:
        self._opened = opened
        self._libpq = opened.pgconn
        self._libpq.enter_pipeline_mode()
        self._is_reusable = True
        self._is_writing = False
        self.is_waiting = False

    @property
    def is_lost(self) -> bool:
        return self._libpq.status != ConnStatus.OK

    @property
    def is_ready(self) -> bool:
        return self._is_reusable and not self.is_waiting and self._libpq.transaction_status == TransactionStatus.IDLE

    async def transact(self, statements: Sequence[Statement], notice: Statement | None = None) -> Results:
        """Gives a result for each statement. A write has a `notice`, which follows its commit and may fail unseen."""
        self._is_writing = notice is not None
        transaction = (*_OPENING, *statements, _COMMIT)
        results = await self._exchange((*transaction, notice) if notice else transaction)
        if error := _first_error(results[: len(transaction)]):
            # After a failover, a new connection may reach a server that can write.
            self._is_reusable = not isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
            with suppress(psycopg.OperationalError):
                await self._exchange([_ROLLBACK])
            raise error
        return results[len(_OPENING) : len(transaction) - 1]

    async def wind_up(self) -> None:
        """Finishes a write, or stops a read, that is no longer awaited. Closing would leave either one running."""
        with suppress(TimeoutError, psycopg.Error):
            await (self._receive() if self._is_writing else asyncio.wait_for(self._stop(), _STOP_SECONDS))

    def close(self) -> None:
        self._libpq.finish()

    async def _stop(self) -> None:
        # A request to cancel is ignored between two statements, so it is repeated.
        while self.is_waiting:
            try:
                await asyncio.wait_for(self._receive(), _CANCEL_EVERY_SECONDS)
            except TimeoutError:
                # One that comes late would hit the connection's next user.
                self._is_reusable = False
                await self._opened.cancel_safe()

    async def _exchange(self, statements: Sequence[Statement]) -> Results:
        self.is_waiting = True
        for sql, values, oids in statements:
            self._libpq.send_query_params(sql, values, oids, [Format.BINARY] * len(values), Format.BINARY)
        self._libpq.pipeline_sync()
        return await self._receive()

    async def _receive(self) -> Results:
        libpq, results = self._libpq, Results()
        while True:
            while not libpq.is_busy():
                result = libpq.get_result()
                if self.is_lost:
                    raise psycopg.OperationalError(libpq.get_error_message() or "the connection was lost")
                if result and result.status == ExecStatus.PIPELINE_SYNC:
                    self.is_waiting = False
                    return results
                if result:
                    results.append(result)
            has_more_to_send = bool(libpq.flush())
            # Sending may also have read the reply.
            if libpq.is_busy():
                await _ready(libpq.socket, has_more_to_send)
                libpq.consume_input()


def _first_error(results: Results) -> psycopg.Error | None:
    return next((error_from_result(result) for result in results if result.status == ExecStatus.FATAL_ERROR), None)


async def _ready(socket: int, or_writable: bool) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(socket, ready.set)
    if or_writable:
        loop.add_writer(socket, ready.set)
    # With TLS, libpq may hold the end of a reply where the socket does not show it.
    recheck = loop.call_later(_RECHECK_SECONDS, ready.set)
    try:
        await ready.wait()
    finally:
        recheck.cancel()
        loop.remove_reader(socket)
        if or_writable:
            loop.remove_writer(socket)

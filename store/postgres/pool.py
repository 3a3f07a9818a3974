"""Lends connections, of which one group's reads may take only a share.

A caller that finds none idle connects for itself. So it learns at once why that fails, and succeeds as soon as the
server is back; psycopg's own pool connects in the background, and waits ever longer between tries.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

import psycopg

from store.postgres.address import Address
from store.postgres.connection import Connection
from store.postgres.failures import cause_of
from store.protocol import StoreUnavailable
from store.threads import working_for

_IDLE_SECONDS = 60
_SHARE = 0.4


class ConnectionLost(Exception):
    """It may only have been dropped while it was idle, so another is worth a try."""


class Pool:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._slots = asyncio.Semaphore(address.pool_size)
        self._shares: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        # Each with the time of its last use, the latest last.
        self._idle: deque[tuple[Connection, float]] = deque()
        self._winding_up: set[asyncio.Task[None]] = set()
        self._is_closed = False

    def share(self) -> asyncio.Semaphore:
        """Gives what the current task's group must hold while it reads."""
        size = max(1, int(self._address.pool_size * _SHARE))
        return self._shares.setdefault(working_for.get(), asyncio.Semaphore(size))

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        await self._slots.acquire()
        try:
            if self._is_closed:
                raise StoreUnavailable("The store is closed.")
            connection = self._idle.pop()[0] if self._idle else Connection(await self._address.connect())
        except BaseException:
            self._slots.release()
            raise
        try:
            yield connection
        except psycopg.Error as error:
            if not connection.is_lost:
                raise
            # Whatever ended it has most likely ended the others.
            self._close_idle(before=time.monotonic())
            raise ConnectionLost(cause_of(error)) from error
        finally:
            if connection.is_waiting and not connection.is_lost:
                ending = asyncio.create_task(connection.wind_up())
                self._winding_up.add(ending)
                ending.add_done_callback(self._winding_up.discard)
                ending.add_done_callback(lambda _: self._take_back(connection))
            else:
                self._take_back(connection)

    async def close(self) -> None:
        self._is_closed = True
        self._close_idle(before=time.monotonic())
        if self._winding_up:
            await asyncio.wait(self._winding_up)

    def _take_back(self, connection: Connection) -> None:
        now = time.monotonic()
        if connection.is_ready and not self._is_closed:
            self._idle.append((connection, now))
        else:
            connection.close()
        self._close_idle(before=now - _IDLE_SECONDS)
        self._slots.release()

    def _close_idle(self, before: float) -> None:
        while self._idle and self._idle[0][1] <= before:
            self._idle.popleft()[0].close()

"""Ends operations when their time is up, and early when the server is stopping."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from memory.common.errors import EverwasError


class ShuttingDown(EverwasError):
    """To a client this is the same as a store that is away: worth trying again."""

    CODE = "STORE_UNAVAILABLE"


class Deadlines:
    def __init__(self) -> None:
        # With each, the seconds that it may go on for once the server is stopping.
        self._running: dict[asyncio.Timeout, float] = {}
        self._stopping = False

    @asynccontextmanager
    async def within(self, seconds: float | None, grace: float) -> AsyncIterator[None]:
        timeout = asyncio.timeout(seconds)
        try:
            async with timeout:
                self._running[timeout] = grace
                if self._stopping:
                    _hasten(timeout, grace)
                yield
        except TimeoutError:
            if self._stopping:
                raise ShuttingDown("The server is shutting down. Send this again when it is back.") from None
            raise
        finally:
            del self._running[timeout]

    def stop(self) -> None:
        self._stopping = True
        for timeout, grace in self._running.items():
            _hasten(timeout, grace)


def _hasten(timeout: asyncio.Timeout, seconds: float) -> None:
    latest, planned = asyncio.get_running_loop().time() + seconds, timeout.when()
    if not timeout.expired() and (planned is None or latest < planned):
        timeout.reschedule(latest)

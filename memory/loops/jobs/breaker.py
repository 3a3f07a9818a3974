"""A circuit breaker: in an outage, one job at a time tries the model, however many groups have jobs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from memory.common.errors import RetryableModelError
from memory.common.times import Clock
from memory.loops.jobs.retries import LONGEST_PAUSE, outage_pause
from memory.options import LoopOptions
from store.instants import SECOND, Instant
from store.jobs import Job


class Breaker:
    """It is one process's own. What it decides is written to the jobs, which is how a restart keeps it."""

    def __init__(self, clock: Clock, options: LoopOptions) -> None:
        self._clock = clock
        self._options = options
        self._trial = asyncio.Lock()
        # The groups whose jobs have met the outage since the model last answered.
        self._groups: set[str] = set()
        self._message = ""
        self._since: Instant = 0
        self._failed_at: Instant = 0
        self._until: Instant = 0

    @property
    def _is_tripped(self) -> bool:
        # One group alone may have a text that the API fails on, which must not hold up the others.
        return len(self._groups) > 1

    @asynccontextmanager
    async def turn(self, job: Job) -> AsyncIterator[RetryableModelError | None]:
        """Gives None if the job may call the model inside the block, or else the outage that it is to wait out."""
        if self._is_tripped:
            async with self._trial:
                if self._is_tripped:
                    left = self._until - self._clock.now()
                    may_try = left <= 0 or job.retried_at > self._failed_at
                    yield None if may_try else RetryableModelError(self._message, left / SECOND)
                    return
        yield None

    def note_outage(self, job: Job, error: RetryableModelError) -> None:
        now = self._clock.now()
        if not self._groups or now > self._until + 2 * LONGEST_PAUSE:
            self._groups, self._since = set(), now
        self._groups.add(job.group_id)
        self._message, self._failed_at = error.message, now
        self._until = now + outage_pause(now - self._since, error.retry_after, self._options)

    def note_answer(self) -> None:
        self._groups.clear()

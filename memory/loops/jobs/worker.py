"""Takes up queued jobs: one at a time within a group, and several groups at once."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from contextvars import Context

from memory.core import Memory
from memory.loops.engine import ChosenEngine
from memory.loops.jobs.attempt import Attempt
from memory.loops.jobs.batch import MOST_JOBS, run_batch
from memory.loops.jobs.breaker import Breaker
from store.instants import SECOND, Instant
from store.jobs import Job, JobStatus
from store.protocol import StoreUnavailable
from store.query import Compare, In, Select
from store.threads import working_for

logger = logging.getLogger(__name__)

# How soon the jobs that another process queued are noticed.
_POLL_SECONDS = 0.5


class Worker:
    def __init__(self, memory: Memory, engine: ChosenEngine) -> None:
        self._memory = memory
        self._engine = engine
        # Taken for each job and handed on in turn, so that a long queue does not starve a short one.
        self._slots = asyncio.Semaphore(max(memory.options.loops.job_concurrency, 1))
        self._breaker = Breaker(memory.clock, memory.options.loops)
        self._draining: dict[str, asyncio.Task[None]] = {}
        # The groups that have got a job since their queue was last read.
        self._woken: set[str] = set()
        self._serves: Callable[[str], bool] = lambda _: False

    def wake(self, group_id: str) -> None:
        """Has the group's queue taken up at once, if this worker runs and serves that group."""
        if self._serves(group_id):
            self._woken.add(group_id)
            self._take_up(group_id)

    async def run(self, group_ids: Collection[str] | None = None) -> None:
        pending = Select(Job, group_ids, (In("status", (JobStatus.QUEUED, JobStatus.RUNNING)),))
        self._serves = lambda group_id: group_ids is None or group_id in group_ids
        try:
            while True:
                with suppress(StoreUnavailable):
                    for group_id in await self._memory.store.tally(pending, "group_id"):
                        self._take_up(group_id)
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._serves = lambda _: False
            tasks = list(self._draining.values())
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._draining.clear()

    async def drain(self, group_id: str) -> None:
        """Runs the group's jobs in order until none is left. Another process may run some of them."""
        memory = self._memory
        with memory.notifier.watch(group_id) as changed:
            while True:
                async with self._slots:
                    changed.clear()
                    if not (jobs := await self._next(group_id)):
                        return
                    pause = (await self._due_at(jobs[0]) - memory.clock.now()) / SECOND
                    if pause <= 0 and await self._run(jobs):
                        continue
                if pause > 0:
                    await wait_for_event(changed, pause)
                elif await self._next(group_id):
                    # Another process is at this queue, and racing it for every job would only waste work.
                    await asyncio.sleep(_POLL_SECONDS)

    async def _due_at(self, job: Job) -> Instant:
        group = await self._memory.reader().group(job.group_id) if job.status is JobStatus.RUNNING else None
        return max(job.due_at, group.leased_until) if group else job.due_at

    async def _run(self, jobs: list[Job]) -> bool:
        """Runs at least the first job. Gives False if it is gone, or another process has it."""
        # A batch holds its group's lock, under which no other service is awaited.
        calls_out = self._engine.calls_model or self._memory.embeddings.is_remote
        if not calls_out and await run_batch(self._memory, self._engine, jobs):
            return True
        return await Attempt(self._memory, self._engine, self._breaker, jobs[0]).run()

    def _take_up(self, group_id: str) -> None:
        if group_id not in self._draining:
            # The queue outlives the request that wakes it, and takes nothing from it.
            self._draining[group_id] = asyncio.create_task(self._serve(group_id), context=Context())

    async def _serve(self, group_id: str) -> None:
        working_for.set(group_id)
        try:
            while True:
                self._woken.discard(group_id)
                await self.drain(group_id)
                if group_id not in self._woken:
                    break
        except StoreUnavailable:
            pass
        except Exception:
            logger.exception("The job queue of a group stopped, and will be taken up again.")
        finally:
            del self._draining[group_id]
            self._woken.discard(group_id)

    async def _next(self, group_id: str) -> list[Job]:
        running, queued = await self._memory.store.select(
            [
                Select(Job, (group_id,), (Compare("status", "=", status),), ("arrival",), limit=MOST_JOBS)
                for status in (JobStatus.RUNNING, JobStatus.QUEUED)
            ]
        )
        return running or queued


async def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()

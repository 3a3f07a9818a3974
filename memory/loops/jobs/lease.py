"""The right to write to one job. Every write checks it in the same commit, so it holds across processes."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from msgspec.structs import replace

from memory.common.concurrency import shielded_result
from memory.common.errors import Conflict
from memory.common.names import new_uuid
from memory.core import Memory
from memory.loops.ingest_run import IngestRun
from memory.loops.usage import total_usage
from memory.write.draft import Draft
from store.instants import SECOND, Instant
from store.jobs import Engine, Job, JobStatus
from store.query import Compare, Select

Update: TypeAlias = Callable[[Draft, Job], Awaitable[Job]]
_SAVED_SINGLY = 40
_GROWTH = 1.1


class LeaseLost(Exception):
    """The job is gone or cancelled, or another process has it."""


class StaleRun(Conflict):
    """The run read something that has since changed. Another attempt may work."""


class Lease:
    """One attempt's hold on a job. Its first write takes the job, if that is still as the worker found it."""

    def __init__(self, memory: Memory, engine: Engine, job: Job) -> None:
        self._memory = memory
        self._engine = engine
        self._found = job
        self._token = new_uuid()
        self._saved_steps = 0
        # The job's `due_at` as this lease last wrote it.
        self._due_at = 0
        self._writing: asyncio.Task[None] | None = None

    def has_steps_to_save(self, run: IngestRun) -> bool:
        """Each save writes all the steps again, so a long run's wait until they have grown by a share."""
        saved = self._saved_steps
        return not self._found.outage and len(run.log.steps) > (saved if saved < _SAVED_SINGLY else _GROWTH * saved)

    async def renew(self, run: IngestRun) -> None:
        """Extends the lease, and saves the run's new steps, unless it may be one more of an outage's many attempts."""
        length = round(self._memory.options.loops.job_lease_seconds * SECOND)

        async def extended(draft: Draft, job: Job) -> Job:
            return replace(job, lease=self._token, due_at=draft.now + length)

        async def extend(draft: Draft) -> None:
            await self.check()
            draft.group = replace(draft.group, leased_until=draft.now + length)

        if self._due_at and not self.has_steps_to_save(run):
            await self._memory.writer.write(self._found.group_id, self._found.actor, extend, reads_store=True)
        else:
            await self._write(None if self._found.outage else run, extended)

    async def check(self) -> None:
        """Whoever takes or ends the job changes its `due_at`, so as a rule this need not read its steps."""
        as_left = Compare("uuid", "=", self._found.uuid), Compare("due_at", "=", self._due_at)
        reader = self._memory.reader()
        if not (self._due_at and await reader.count(Select(Job, (self._found.group_id,), as_left))):
            job = await reader.one(Job, self._found.uuid)
            if job is None or job.lease != self._token:
                raise LeaseLost

    async def release(self, run: IngestRun | None, update: Update, even_if_stale: bool = False) -> None:
        """Ends the attempt with what `update` makes of the job. With no `run`, no steps or usage are saved."""
        await self._write(run, update, even_if_stale)

    async def release_untried(self, update: Update) -> None:
        """Stores what `update` makes of the job, in place of an attempt."""

        async def untried(draft: Draft, job: Job) -> Job:
            return await update(draft, replace(job, attempts=self._found.attempts, engine=self._found.engine))

        await self._write(None, untried)

    async def hand_back(self) -> None:
        """Queues the job again at a graceful stop, without counting this attempt."""

        async def queued(draft: Draft, job: Job) -> Job:
            return replace(job, status=JobStatus.QUEUED, attempts=self._found.attempts)

        if self._writing:
            await self._write(None, queued)

    async def _write(self, run: IngestRun | None, update: Update, even_if_stale: bool = False) -> None:
        # A write outlives a cancelled caller, and the next waits for it, so `_saved_steps` is always what is stored.
        if self._writing:
            await asyncio.wait((self._writing,))
        self._writing = asyncio.create_task(self._commit(run, update, even_if_stale))
        await shielded_result(self._writing)

    async def _commit(self, run: IngestRun | None, update: Update, even_if_stale: bool) -> None:
        async def change(draft: Draft) -> tuple[int, Instant]:
            job, saved = await self._as_running(draft), self._saved_steps
            if run:
                # Taken together, so that the sources cover the steps and the check covers the sources.
                steps, sources = run.log.steps[saved:], (run.episode.uuid, *run.evidence.uuids)
                job = replace(job, usage=total_usage(self._found.usage, run.usage))
                if not await run.saw_erased_text():
                    # Earlier attempts' steps come first.
                    numbered = (replace(step, index=index) for index, step in enumerate(steps, len(job.steps)))
                    sources = tuple(dict.fromkeys((*job.sources, *sources)))
                    job = replace(job, steps=(*job.steps, *numbered), sources=sources)
                    saved += len(steps)
                elif not even_if_stale:
                    raise StaleRun("Something that the job had read was deleted while it ran. Try it with retryIngest.")
            draft.group = replace(draft.group, leased_until=0)
            return saved, draft.put(await update(draft, job)).due_at

        written, _ = await self._memory.writer.write(self._found.group_id, self._found.actor, change, reads_store=True)
        self._saved_steps, self._due_at = written

    async def _as_running(self, draft: Draft) -> Job:
        """Checks the lease, and gives the job as running. It has no lease until the write gives it one."""
        found = self._found
        job = (await draft.get(Job, (found.uuid,))).get(found.uuid)
        if job is None:
            raise LeaseLost
        if job.lease != self._token:
            is_renewed = job.status is JobStatus.RUNNING and draft.group.leased_until > draft.now
            is_as_found = _state(job) == _state(found) and not is_renewed
            running = await draft.select(Job, Compare("status", "=", JobStatus.RUNNING))
            if not is_as_found or any(other.uuid != job.uuid for other in running):
                raise LeaseLost
        return replace(
            job, status=JobStatus.RUNNING, attempts=found.attempts + 1, engine=self._engine, lease=None, due_at=0
        )


def _state(job: Job) -> tuple[object, ...]:
    return job.status, job.attempts, job.lease, job.due_at, job.retried_at

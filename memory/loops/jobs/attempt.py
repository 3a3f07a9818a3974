"""One attempt at a job: run the engine under a lease, then commit its writes or record why not."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import NoReturn

from msgspec.structs import replace

from memory.common.errors import EverwasError, RetryableModelError
from memory.common.names import new_uuid
from memory.core import Memory
from memory.loops.engine import ChosenEngine
from memory.loops.ingest_run import IngestRun
from memory.loops.jobs.lease import Lease, LeaseLost, StaleRun
from memory.loops.jobs.outcome import finished
from memory.loops.staging import FactAlreadyStored
from memory.loops.steps import StepLog, TextDelta
from memory.write.draft import Draft
from store.instants import SECOND
from store.jobs import Job, JobError, JobStatus, Step
from store.protocol import StoreUnavailable
from store.records import Episode

logger = logging.getLogger(__name__)

# Steps are saved this long after they happen, so a job that ends sooner costs one commit in all.
_SAVE_AFTER_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 600
_ABANDONED = JobError(code="INTERNAL", message="The server stopped during its last attempt. Try it with retryIngest.")


class Attempt:
    def __init__(self, memory: Memory, engine: ChosenEngine, job: Job) -> None:
        self._memory = memory
        self._engine = engine
        self._options = memory.options.loops
        self._job = job
        self._lease = Lease(memory, engine.kind, job)
        # Set by a new step, and by any commit to the group.
        self._news = asyncio.Event()

    async def run(self) -> bool:
        """Runs the attempt. Gives False if the job was deleted meanwhile, or another process has it."""
        try:
            await self._run()
        except LeaseLost:
            return False
        except asyncio.CancelledError:
            with suppress(LeaseLost, StoreUnavailable):
                await self._lease.hand_back()
            raise
        return True

    async def _run(self) -> None:
        memory, job = self._memory, self._job
        if job.status is JobStatus.RUNNING and self._is_last(job.attempts):
            await self._lease.give_up(_ABANDONED)
            return
        scratch = await memory.writer.draft(job.group_id)
        if not (episode := (await scratch.get(Episode, (job.episode_uuid,))).get(job.episode_uuid)):
            raise LeaseLost
        run = IngestRun(memory, self._engine.meter, episode, scratch, StepLog(self._on_step))
        try:
            await self._commit(run, await self._extract(run))
        except (LeaseLost, StoreUnavailable):
            raise
        except Exception as error:
            await self._fail(run, error)

    async def _extract(self, run: IngestRun) -> str | None:
        driver = await self._engine.driver()
        if self._engine.calls_model:
            # No two processes may pay for the same job.
            await self._lease.renew(run)
        work, keeper = asyncio.create_task(driver.extract(run)), asyncio.create_task(self._keep_lease(run))
        try:
            done, _ = await asyncio.wait((work, keeper), return_when=asyncio.FIRST_COMPLETED)
        finally:
            work.cancel()
            keeper.cancel()
            await asyncio.gather(work, keeper, return_exceptions=True)
        return (work if work in done else keeper).result()

    async def _keep_lease(self, run: IngestRun) -> NoReturn:
        """Renews the lease and saves new steps. It ends only by raising, which is how a delete cancels the job."""
        memory, often = self._memory, self._options.job_lease_seconds / 4
        renew_at = 0.0
        with memory.notifier.watch(self._job.group_id) as self._news:
            while True:
                await asyncio.sleep(min(_SAVE_AFTER_SECONDS, often))
                self._news.clear()
                with suppress(StoreUnavailable):
                    if len(run.log.steps) > self._lease.saved_steps or time.monotonic() >= renew_at:
                        renew_at = time.monotonic() + often
                        await self._lease.renew(run)
                    else:
                        await self._lease.check()
                with suppress(TimeoutError):
                    async with asyncio.timeout(renew_at - time.monotonic()):
                        await self._news.wait()

    def _on_step(self, event: Step | TextDelta) -> None:
        if isinstance(event, Step):
            self._news.set()

    async def _commit(self, run: IngestRun, summary: str | None) -> None:
        async def finish(draft: Draft, job: Job) -> Job:
            return await finished(job, run, await run.staging.replay(draft))

        try:
            while True:
                with suppress(FactAlreadyStored):
                    return await self._lease.release(run, finish)
        except StaleRun:
            raise
        except EverwasError as error:
            raise StaleRun("The group changed, and the job's writes no longer fit. Try it with retryIngest.") from error

    async def _fail(self, run: IngestRun, error: Exception) -> None:
        attempts = self._job.attempts + 1
        is_final = self._is_last(attempts) or not isinstance(error, RetryableModelError | StaleRun)
        pause = self._options.job_backoff_seconds * 2 ** ((attempts - 1) % self._options.job_attempts)
        if isinstance(error, RetryableModelError):
            pause = max(pause, error.retry_after)
        reason = _reason(error)

        async def record(draft: Draft, job: Job) -> Job:
            if is_final:
                return replace(job, status=JobStatus.FAILED, error=reason, finished_at=draft.now)
            due_at = draft.now + round(min(pause, _LONGEST_PAUSE_SECONDS) * SECOND)
            return replace(job, status=JobStatus.QUEUED, error=reason, due_at=due_at)

        await self._lease.release(run, record, even_if_stale=True)

    def _is_last(self, attempts: int) -> bool:
        """Tells whether that attempt is the last of its round. Each `retryIngest` starts another round."""
        return attempts % self._options.job_attempts == 0


def _reason(error: Exception) -> JobError:
    if isinstance(error, EverwasError):
        return JobError(code=error.code, message=error.message)
    error_id = new_uuid()
    logger.error("An ingest job failed. Error id: %s", error_id, exc_info=error)
    return JobError(code="INTERNAL", message=f"The server failed. Its log has the id {error_id}.")

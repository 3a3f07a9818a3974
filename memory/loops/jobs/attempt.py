"""One attempt at a job: run the engine under a lease, then commit its writes or record why not."""

import asyncio
import time
from contextlib import suppress
from typing import NoReturn

from msgspec.structs import replace

from memory.common.errors import EverwasError, RetryableModelError
from memory.core import Memory
from memory.loops.engine import ChosenEngine
from memory.loops.ingest_run import IngestRun
from memory.loops.jobs import retries
from memory.loops.jobs.breaker import Breaker
from memory.loops.jobs.lease import Lease, LeaseLost, StaleRun
from memory.loops.jobs.outcome import finished
from memory.loops.staging import FactAlreadyStored
from memory.loops.steps import StepLog, TextDelta
from memory.loops.usage import total_usage
from memory.write.draft import Draft
from store.jobs import Job, JobError, JobStatus, Step
from store.protocol import StoreUnavailable
from store.records import Episode

# Steps are saved this long after they happen, so a job that ends sooner costs one commit in all.
_SAVE_AFTER_SECONDS = 0.25
_ABANDONED = JobError(code="INTERNAL", message="The server stopped during its last attempt. Try it with retryIngest.")


class Attempt:
    def __init__(self, memory: Memory, engine: ChosenEngine, breaker: Breaker, job: Job) -> None:
        self._memory = memory
        self._engine = engine
        self._breaker = breaker
        self._options = memory.options.loops
        self._job = job
        self._lease = Lease(memory, engine.kind, job)
        # Set by a new step, and by any commit to the group.
        self._news = asyncio.Event()

    async def run(self) -> bool:
        """Runs the attempt. Gives False if the job was deleted or cancelled meanwhile, or another process has it."""
        try:
            async with self._breaker.turn(self._job) as outage:
                await (self._put_off(outage) if outage else self._run())
        except LeaseLost:
            return False
        except asyncio.CancelledError:
            with suppress(LeaseLost, StoreUnavailable):
                await self._lease.hand_back()
            raise
        return True

    async def _put_off(self, outage: RetryableModelError) -> None:
        await self._lease.release_untried(lambda draft, job: retries.after_outage(draft, job, outage, self._options))

    async def _run(self) -> None:
        memory, job = self._memory, self._job
        if job.status is JobStatus.RUNNING and not retries.has_attempts_left(job, self._options):
            await self._lease.release_untried(_abandoned)
            return
        scratch = await memory.writer.draft(job.group_id)
        if not (episode := (await scratch.get(Episode, (job.episode_uuid,))).get(job.episode_uuid)):
            raise LeaseLost
        run = IngestRun(memory, self._engine.meter, episode, scratch, StepLog(self._on_step))
        try:
            await self._extract(run)
            self._breaker.note_answer()
            await self._commit(run)
        except (LeaseLost, StoreUnavailable):
            raise
        except Exception as error:
            if retries.is_outage(error, self._options):
                await self._wait_out(run, error)
            else:
                await self._fail(run, error)

    async def _extract(self, run: IngestRun) -> None:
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
        (work if work in done else keeper).result()

    async def _keep_lease(self, run: IngestRun) -> NoReturn:
        """Renews the lease and saves new steps. It ends only by raising, which is how a cancel stops the run."""
        memory, often = self._memory, self._options.job_lease_seconds / 4
        renew_at = 0.0
        with memory.notifier.watch(self._job.group_id) as self._news:
            while True:
                await asyncio.sleep(min(_SAVE_AFTER_SECONDS, often))
                self._news.clear()
                with suppress(StoreUnavailable):
                    if self._lease.has_steps_to_save(run) or time.monotonic() >= renew_at:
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

    async def _commit(self, run: IngestRun) -> None:
        async def finish(draft: Draft, job: Job) -> Job:
            return await finished(replace(job, outage=None), run, await run.staging.replay(draft))

        try:
            while True:
                with suppress(FactAlreadyStored):
                    return await self._lease.release(run, finish)
        except StaleRun:
            raise
        except EverwasError as error:
            raise StaleRun("The group changed, and the job's writes no longer fit. Try it with retryIngest.") from error

    async def _wait_out(self, run: IngestRun, outage: RetryableModelError) -> None:
        self._breaker.note_outage(self._job, outage)
        usage = total_usage(self._job.usage, run.usage)

        async def record(draft: Draft, job: Job) -> Job:
            job = replace(job, uncounted_attempts=job.uncounted_attempts + 1, usage=usage)
            return await retries.after_outage(draft, job, outage, self._options)

        # Only an outage's first attempt leaves steps, or hours of them would pile up.
        await self._lease.release(None if self._job.outage else run, record, even_if_stale=True)

    async def _fail(self, run: IngestRun, error: Exception) -> None:
        reason = retries.reason_of(error)

        async def record(draft: Draft, job: Job) -> Job:
            return retries.after_failure(job, error, reason, draft.now, self._options)

        await self._lease.release(run, record, even_if_stale=True)


async def _abandoned(draft: Draft, job: Job) -> Job:
    return retries.failed(job, _ABANDONED, draft.now)

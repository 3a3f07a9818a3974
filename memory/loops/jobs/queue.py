"""Queues episodes for extraction, and follows their jobs."""

import asyncio
import math
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from memory.common.access import Grant
from memory.common.concurrency import paced
from memory.common.names import new_uuid
from memory.core import Memory
from memory.edit.episodes import NewEpisode, add_episodes
from memory.loops.engine import ChosenEngine
from memory.loops.jobs.delay import Delay, delay_of
from memory.loops.jobs.early_vectors import EarlyVectors
from memory.loops.jobs.given_facts import match_given_names, store_given_facts
from memory.loops.jobs.retries import failed, retried
from memory.loops.jobs.worker import Worker, wait_for_event
from memory.read.ownership import group_of, not_found
from memory.read.reader import Reader
from memory.write.draft import Draft
from store.instants import SECOND, Instant
from store.jobs import Job, JobError, JobStatus, Step
from store.query import In
from store.records import Episode

ENDED = (JobStatus.SUCCEEDED, JobStatus.FAILED)
_CANCELLED = JobError(code="CANCELLED", message="The job was cancelled. Run it again with retryIngest.")
# Rather than sit through a longer pause, `wait` returns, so that its caller learns why.
_LONGEST_PAUSE_AWAITED = 10 * SECOND
# Most jobs end sooner, and a look at them meanwhile would only slow them down.
_FIRST_LOOK_SECONDS = 0.1


class JobQueue:
    """The jobs themselves are in the store, so every process that shares it has the same queue."""

    def __init__(self, memory: Memory, engine: ChosenEngine) -> None:
        self._memory = memory
        self._engine = engine
        self.worker = Worker(memory, engine)

    async def ingest(
        self, grant: Grant, group_id: str, items: Sequence[NewEpisode], extract: bool = True, wait: bool = True
    ) -> list[Job]:
        """Stores the episodes, and gives a job for each. An episode that was sent before gives its first job."""
        self._memory.reader(grant.groups).groups((group_id,))
        matches = await match_given_names(self._memory, group_id, items)
        is_charged = not extract
        # A model takes so long that embedding beside it would gain nothing.
        embeds_beside_jobs = extract and wait and not self._engine.calls_model

        async def store(draft: Draft) -> list[Job]:
            nonlocal is_charged
            jobs = await add_jobs(draft, await add_episodes(draft, items), extract)
            jobs = await store_given_facts(draft, items, jobs, matches)
            queued = [
                draft.loaded(Episode, job.episode_uuid) for job in draft.staged(Job) if job.status is JobStatus.QUEUED
            ]
            if not is_charged:
                await self._charge(grant, queued)
                is_charged = True
            if embeds_beside_jobs:
                vectors.begin(draft, queued)
            return jobs

        with EarlyVectors(self._memory) as vectors:
            jobs, _ = await self._memory.writer.write(group_id, grant.actor, store)
            return (await asyncio.gather(self._start(jobs, wait), vectors.store()))[0]

    async def retry(self, grant: Grant, uuids: Sequence[str], wait: bool = True) -> list[Job]:
        """Queues failed jobs again, and cuts short the back-off of queued ones. Any other job stays as it is."""
        group_id, reader = await self._group_of(grant, uuids), self._memory.reader()
        if self._engine.calls_model:
            again = {job.episode_uuid for job in await reader.many(Job, uuids) if job.error}
            await self._charge(grant, await reader.many(Episode, list(again)))

        def requeued(job: Job, now: Instant) -> Job:
            if job.status is JobStatus.FAILED:
                return retried(job, now)
            return replace(job, due_at=0, retried_at=now) if job.status is JobStatus.QUEUED and job.due_at else job

        return await self._start(await self._update(grant, group_id, uuids, requeued), wait)

    async def cancel(self, grant: Grant, uuids: Sequence[str]) -> list[Job]:
        """Fails the jobs that have not ended. A run loses its lease, so it stops, and can commit nothing."""

        def cancelled(job: Job, now: Instant) -> Job:
            return job if job.status in ENDED else failed(job, _CANCELLED, now)

        return await self._update(grant, await self._group_of(grant, uuids), uuids, cancelled)

    async def progress(
        self, reader: Reader, uuid: str, with_delays: bool = False
    ) -> AsyncGenerator[Step | Delay | Job, None]:
        """Yields the job's steps from the first, and each delay if asked to, then the job once it has ended."""
        if (job := await reader.one(Job, uuid)) is None:
            raise not_found("job", uuid)
        sent, announced = 0, None
        with self._memory.notifier.watch(job.group_id) as changed:
            while job := await reader.one(Job, uuid):
                for step in job.steps[sent:]:
                    yield step
                sent = len(job.steps)
                if job.status in ENDED:
                    yield job
                    return
                if with_delays and (delay := await delay_of(reader, job)) and delay != announced:
                    announced = delay
                    yield delay
                await changed.wait()
                changed.clear()
        raise not_found("job", uuid)

    async def _group_of(self, grant: Grant, uuids: Sequence[str]) -> str:
        self._memory.limits.batch("jobUuids", uuids)
        return await group_of(self._memory.reader(grant.groups), "jobUuids", uuids, (Job,), "job")

    async def _update(
        self, grant: Grant, group_id: str, uuids: Sequence[str], change: Callable[[Job, Instant], Job]
    ) -> list[Job]:
        async def update(draft: Draft) -> list[Job]:
            for job in (await draft.get(Job, uuids)).values():
                if (changed := change(job, draft.now)) != job:
                    draft.put(changed)
            return list(filter(None, (draft.peek(Job, uuid) for uuid in uuids)))

        return (await self._memory.writer.write(group_id, grant.actor, update))[0]

    async def _start(self, jobs: list[Job], wait: bool) -> list[Job]:
        """Wakes the worker. With `wait`, gives the jobs once they have ended, are long delayed, or time is up."""
        pending = sorted((job for job in jobs if job.status not in ENDED), key=lambda job: -job.arrival)
        if pending:
            self.worker.wake(pending[0].group_id)
        if not (pending and wait):
            return jobs
        reader, uuids = self._memory.reader(), [job.uuid for job in jobs]
        with suppress(TimeoutError), self._memory.notifier.watch(pending[0].group_id) as changed:
            async with asyncio.timeout(self._memory.options.loops.ingest_wait_seconds):
                await wait_for_event(changed, _FIRST_LOOK_SECONDS)
                # They end in order, so watching the last spares reading them all after every commit.
                while True:
                    changed.clear()
                    job = await reader.one(Job, pending[0].uuid)
                    if job and job.status not in ENDED:
                        delay = await delay_of(reader, job)
                        if delay and delay.next_attempt_at > self._memory.clock.now() + _LONGEST_PAUSE_AWAITED:
                            break
                        await changed.wait()
                        continue
                    current = [job] if job and len(uuids) == 1 else await reader.many(Job, uuids)
                    left = {job.uuid for job in current if job.status not in ENDED}
                    if not (pending := [job for job in pending if job.uuid in left]):
                        return current
        # A job that was deleted meanwhile is left out.
        return await reader.many(Job, uuids)

    async def _charge(self, grant: Grant, episodes: Iterable[Episode]) -> None:
        """A job counts as one model call for each chunk of its episode."""
        chunk = self._memory.options.loops.chars_a_call
        await self._engine.charge(grant, sum(math.ceil(len(episode.content) / chunk) for episode in episodes))


async def add_jobs(draft: Draft, episodes: Sequence[Episode], extract: bool) -> list[Job]:
    """Gives a job for each episode. With nothing to extract, a new job has succeeded already."""
    sent_before = {episode.uuid for episode in episodes if draft.stored(Episode, episode.uuid)}
    earlier = await draft.select(Job, In("episode_uuid", sent_before)) if sent_before else []
    jobs = {job.episode_uuid: job for job in earlier}
    async for episode in paced(episodes):
        if episode.uuid not in jobs:
            job = Job(
                uuid=new_uuid(),
                group_id=draft.group_id,
                created_at=draft.now,
                episode_uuid=episode.uuid,
                arrival=episode.arrival,
                actor=draft.actor,
                status=JobStatus.QUEUED if extract else JobStatus.SUCCEEDED,
                is_skipped=not extract,
                finished_at=None if extract else draft.now,
            )
            jobs[episode.uuid] = draft.put(job)
    return [jobs[episode.uuid] for episode in episodes]

"""Queues episodes for extraction, and follows their jobs."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from memory.common.access import Grant
from memory.common.names import new_uuid
from memory.core import Memory
from memory.edit.episodes import NewEpisode, add_episodes
from memory.loops.engine import ChosenEngine
from memory.loops.jobs.given_facts import match_given_names, store_given_facts
from memory.loops.jobs.worker import Worker
from memory.read.ownership import group_of, not_found
from memory.read.reader import Reader
from memory.write.draft import Draft
from store.jobs import Job, JobStatus, Step
from store.query import In
from store.records import Episode

ENDED = (JobStatus.SUCCEEDED, JobStatus.FAILED)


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

        async def store(draft: Draft) -> list[Job]:
            nonlocal is_charged
            jobs = await add_jobs(draft, await add_episodes(draft, items), extract)
            jobs = await store_given_facts(draft, items, jobs, matches)
            if not is_charged:
                await self._charge(grant, sum(job.status is JobStatus.QUEUED for job in draft.staged(Job)))
                is_charged = True
            return jobs

        jobs, _ = await self._memory.writer.write(group_id, grant.actor, store)
        return await self._start(jobs, wait)

    async def retry(self, grant: Grant, uuids: Sequence[str], wait: bool = True) -> list[Job]:
        """Queues failed jobs again, and cuts short the back-off of queued ones. Any other job stays as it is."""
        self._memory.limits.batch("jobUuids", uuids)
        reader = self._memory.reader(grant.groups)
        group_id = await group_of(reader, "jobUuids", uuids, (Job,), "job")
        await self._charge(grant, len({job.uuid for job in await reader.many(Job, uuids) if job.error}))

        async def requeue(draft: Draft) -> list[Job]:
            for job in (await draft.get(Job, uuids)).values():
                if job.status is JobStatus.FAILED:
                    draft.put(replace(job, status=JobStatus.QUEUED, finished_at=None, error=None, steps=(), sources=()))
                elif job.status is JobStatus.QUEUED:
                    draft.put(replace(job, due_at=0))
            return list(filter(None, (draft.peek(Job, uuid) for uuid in uuids)))

        jobs, _ = await self._memory.writer.write(group_id, grant.actor, requeue)
        return await self._start(jobs, wait)

    async def progress(self, reader: Reader, uuid: str) -> AsyncGenerator[Step | Job, None]:
        """Yields the job's steps from the first, then the job once it has ended."""
        if (job := await reader.one(Job, uuid)) is None:
            raise not_found("job", uuid)
        sent = 0
        with self._memory.notifier.watch(job.group_id) as changed:
            while job := await reader.one(Job, uuid):
                for step in job.steps[sent:]:
                    yield step
                sent = len(job.steps)
                if job.status in ENDED:
                    yield job
                    return
                await changed.wait()
                changed.clear()
        raise not_found("job", uuid)

    async def _start(self, jobs: list[Job], wait: bool) -> list[Job]:
        """Wakes the worker. With `wait`, gives the jobs once they have ended or the time to wait is over."""
        pending = sorted((job for job in jobs if job.status not in ENDED), key=lambda job: -job.arrival)
        if pending:
            self.worker.wake()
        if not (pending and wait):
            return jobs
        reader = self._memory.reader()
        with suppress(TimeoutError), self._memory.notifier.watch(pending[0].group_id) as changed:
            async with asyncio.timeout(self._memory.options.loops.ingest_wait_seconds):
                # They end in order, so watching the last spares reading them all after every commit.
                while pending:
                    job = await reader.one(Job, pending[0].uuid)
                    if job and job.status not in ENDED:
                        await changed.wait()
                        changed.clear()
                    else:
                        current = await reader.many(Job, [job.uuid for job in pending])
                        pending = [job for job in current if job.status not in ENDED]
        # A job that was deleted meanwhile is left out.
        return await reader.many(Job, [job.uuid for job in jobs])

    async def _charge(self, grant: Grant, jobs: int) -> None:
        """A job counts as one model call against the caller's rate limit."""
        if self._engine.calls_model:
            await self._engine.meter.charge(grant, jobs)


async def add_jobs(draft: Draft, episodes: Sequence[Episode], extract: bool) -> list[Job]:
    """Gives a job for each episode. With nothing to extract, a new job has succeeded already."""
    sent_before = {episode.uuid for episode in episodes if draft.stored(Episode, episode.uuid)}
    earlier = await draft.select(Job, In("episode_uuid", sent_before)) if sent_before else []
    jobs = {job.episode_uuid: job for job in earlier}
    for episode in episodes:
        if episode.uuid not in jobs:
            job = Job(
                uuid=new_uuid(),
                group_id=draft.group_id,
                created_at=draft.now,
                episode_uuid=episode.uuid,
                arrival=episode.arrival,
                actor=draft.actor,
                status=JobStatus.QUEUED if extract else JobStatus.SUCCEEDED,
                finished_at=None if extract else draft.now,
            )
            jobs[episode.uuid] = draft.put(job)
    return [jobs[episode.uuid] for episode in episodes]

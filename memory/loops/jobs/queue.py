"""Queues episodes for extraction, and follows their jobs."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from memory.common.access import Grant
from memory.common.names import new_uuid
from memory.core import Memory
from memory.edit.episodes import NewEpisode, add_episodes
from memory.read.ownership import group_of, missing
from memory.read.reader import Reader
from memory.write.draft import Draft
from store.jobs import Job, JobStatus, Step
from store.query import In
from store.records import Episode

ENDED = (JobStatus.SUCCEEDED, JobStatus.FAILED)


async def ingest(
    memory: Memory,
    grant: Grant,
    group_id: str,
    items: Sequence[NewEpisode],
    extract: bool = True,
    wait: bool = True,
) -> list[Job]:
    """One job for each item. An item that was sent before gives its first job."""
    memory.reader(grant.groups).groups((group_id,))
    is_charged = not extract

    async def store(draft: Draft) -> list[Job]:
        nonlocal is_charged
        jobs = await add_jobs(draft, await add_episodes(draft, items), extract)
        if not is_charged:
            await memory.loops.admit(grant, len(draft.staged(Job)))
            is_charged = True
        return jobs

    jobs, _ = await memory.writer.write(group_id, grant.actor, store)
    return await _started(memory, jobs, wait)


async def add_jobs(draft: Draft, episodes: Sequence[Episode], extract: bool) -> list[Job]:
    """One for each episode. With nothing to extract, a job has succeeded already."""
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


async def retry(memory: Memory, grant: Grant, uuids: Sequence[str], wait: bool = True) -> list[Job]:
    """Queues failed jobs again, and cuts short the back-off of queued ones. Any other job stays as it is."""
    memory.limits.batch("jobUuids", uuids)
    reader = memory.reader(grant.groups)
    group_id = await group_of(reader, "jobUuids", uuids, (Job,), "job")
    await memory.loops.admit(grant, len({job.uuid for job in await reader.many(Job, uuids) if job.error}))

    async def requeue(draft: Draft) -> list[Job]:
        for job in (await draft.get(Job, uuids)).values():
            if job.status is JobStatus.FAILED:
                draft.put(replace(job, status=JobStatus.QUEUED, finished_at=None, error=None, steps=(), sources=()))
            elif job.status is JobStatus.QUEUED:
                draft.put(replace(job, due_at=0))
        return list(filter(None, (draft.peek(Job, uuid) for uuid in uuids)))

    jobs, _ = await memory.writer.write(group_id, grant.actor, requeue)
    return await _started(memory, jobs, wait)


async def progress(memory: Memory, reader: Reader, uuid: str) -> AsyncGenerator[Step | Job, None]:
    """The job's steps from the first, then the job once it has ended."""
    if (job := await reader.one(Job, uuid)) is None:
        raise missing("job", uuid)
    sent = 0
    with memory.feed.watch(job.group_id) as changed:
        while job := await reader.one(Job, uuid):
            for step in job.steps[sent:]:
                yield step
            sent = len(job.steps)
            if job.status in ENDED:
                yield job
                return
            await changed.wait()
            changed.clear()
    raise missing("job", uuid)


async def _started(memory: Memory, jobs: list[Job], wait: bool) -> list[Job]:
    pending = sorted((job for job in jobs if job.status not in ENDED), key=lambda job: -job.arrival)
    if pending:
        memory.loops.worker.wake()
    if not (pending and wait):
        return jobs
    reader = memory.reader()
    with suppress(TimeoutError), memory.feed.watch(pending[0].group_id) as changed:
        async with asyncio.timeout(memory.options.loops.ingest_wait_seconds):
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

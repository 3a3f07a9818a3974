"""Runs several short jobs of an engine that calls no model in one write, which needs no lease and no replay."""

import time
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from memory.common.errors import EverwasError
from memory.core import Memory
from memory.loops.engine import ChosenEngine
from memory.loops.ingest_run import IngestRun
from memory.loops.jobs.outcome import finished
from memory.loops.steps import StepLog
from memory.write.draft import Draft
from store.jobs import Job, JobStatus
from store.query import Compare, In, Select
from store.records import Episode, Fact, Record

MOST_JOBS = 32
# The group's other writes wait for a batch, so it takes no long episode, and starts no job after this long.
_LONGEST_EPISODE_CHARS = 10_000
_LONGEST_SECONDS = 0.5
# With many more, the commit would leave their vectors to the backlog.
_MOST_FACTS = 64


async def run_batch(memory: Memory, engine: ChosenEngine, jobs: Sequence[Job]) -> int:
    """Runs as many of the jobs as can share a commit, from the first on, and counts them.

    A job that fails, or has a write refused, ends the batch and leaves nothing. An `Attempt` deals with it.
    """

    async def run_one(draft: Draft, job: Job, episode: Episode) -> bool:
        run, earlier = IngestRun(memory, engine.meter, episode, draft, StepLog(lambda _: None)), draft.staged(Fact)
        await (await engine.driver()).extract(run)
        if run.staging.trial.draft is not draft:
            return False
        sources = (episode.uuid, *run.evidence.uuids)
        job = replace(job, attempts=1, engine=engine.kind, usage=run.usage, steps=tuple(run.log.steps), sources=sources)
        draft.put(await finished(job, run, run.staging.trial, earlier))
        # A commit gives a fact one revision, and the history must show what each episode did to it.
        return all(draft.peek(Fact, fact.uuid) is fact for fact in earlier)

    async def run_all(draft: Draft) -> int:
        group = (draft.group_id,)
        queries: list[Select[Record]] = [
            Select(Job, group, (Compare("status", "=", JobStatus.RUNNING),)),
            Select(Job, group, (In("uuid", [job.uuid for job in jobs]),)),
            Select(Episode, group, (In("uuid", [job.episode_uuid for job in jobs]),)),
        ]
        running, *_ = await draft.query_all(queries)
        if running:
            return 0
        deadline = time.monotonic() + _LONGEST_SECONDS
        for done, job in enumerate(jobs):
            episode = draft.peek(Episode, job.episode_uuid)
            is_new = (
                draft.stored(Job, job.uuid) == job and not job.attempts and not job.steps and job.actor == draft.actor
            )
            is_full = time.monotonic() > deadline or len(draft.staged(Fact)) > _MOST_FACTS
            if is_full or not is_new or not episode or len(episode.content) > _LONGEST_EPISODE_CHARS:
                return done
            roll_back = draft.savepoint()
            with suppress(Exception):
                if await run_one(draft, job, episode):
                    continue
            roll_back()
            return done
        return len(jobs)

    with suppress(EverwasError):
        return (await memory.writer.write(jobs[0].group_id, jobs[0].actor, run_all, reads_store=True))[0]
    return 0

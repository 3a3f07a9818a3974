"""What a job records once its writes are in the draft."""

from collections.abc import Sequence

from msgspec.structs import replace

from memory.loops.findings import counted
from memory.loops.replay import Replay
from memory.loops.run import Run
from store.jobs import Job, JobStatus, StepKind
from store.records import Fact


async def finished(job: Job, run: Run, written: Replay, summary: str | None, earlier: Sequence[Fact] = ()) -> Job:
    """Links the mentions, and gives the job with its last step. `earlier` is what other jobs put in the draft."""
    await written.link_mentions()
    draft, others = written.draft, {fact.uuid for fact in earlier}
    own = (fact for fact in draft.staged(Fact) if fact.uuid not in others)
    ended = [fact.uuid for fact in own if fact.end < (draft.stored(Fact, fact.uuid) or fact).end]
    job = succeeded(job, written, ended, summary)
    last = run.log.make(StepKind.FINISH, job.summary or "", nodes=written.entities, edges=(*written.facts, *ended))
    return replace(job, steps=(*job.steps, replace(last, index=len(job.steps))))


def succeeded(job: Job, written: Replay, ended: Sequence[str], summary: str | None = None) -> Job:
    return replace(
        job,
        status=JobStatus.SUCCEEDED,
        finished_at=written.draft.now,
        error=None,
        summary=summary or _plain_summary(len(written.facts.keys() - ended), len(ended)),
        entity_uuids=tuple(written.entities),
        edge_uuids=tuple(written.facts),
        invalidated_uuids=tuple(ended),
        sources=tuple(dict.fromkeys((*job.sources, *written.entities, *written.facts, *ended))),
    )


def _plain_summary(stored: int, ended: int) -> str:
    if not stored and not ended:
        return "Found no fact to store. The text is searchable."
    counts = (("stored", stored), ("ended", ended))
    parts = [f"{verb} {counted(count, 'fact', 'facts')}" for verb, count in counts if count]
    return f"{' and '.join(parts).capitalize()}."

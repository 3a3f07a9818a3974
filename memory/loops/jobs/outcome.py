"""What a job records once its writes are in the draft."""

from collections.abc import Sequence

from msgspec.structs import replace

from memory.loops.findings import counted
from memory.loops.replay import Replay
from store.jobs import Job, JobStatus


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

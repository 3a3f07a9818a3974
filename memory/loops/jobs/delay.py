"""Why a queued job is not being run, which may be written only on the job at the head of its queue."""

from memory.read.reader import Reader
from store.instants import Instant, to_datetime
from store.jobs import Job, JobError, JobStatus
from store.query import Compare, Select
from store.records import Value


class Delay(Value, frozen=True, kw_only=True):
    reason: JobError
    next_attempt_at: Instant

    def __str__(self) -> str:
        return f"{self.reason.message} The next attempt is at {to_datetime(self.next_attempt_at):%Y-%m-%dT%H:%M:%SZ}."


async def delay_of(reader: Reader, job: Job) -> Delay | None:
    if job.status is not JobStatus.QUEUED:
        return None
    queued = (Compare("status", "=", JobStatus.QUEUED),)
    first = await reader.select(Select(Job, (job.group_id,), queued, ("arrival",), limit=1))
    for waiting in (*first, job):
        if waiting.error and waiting.due_at:
            return Delay(reason=waiting.error, next_attempt_at=waiting.due_at)
    return None

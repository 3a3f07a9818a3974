"""What becomes of a job whose attempt failed: when it is tried again, and when it gives up."""

import logging
import random
from typing import TypeGuard

from msgspec.structs import replace

from memory.common.errors import EverwasError, RetryableModelError
from memory.common.names import new_uuid
from memory.loops.jobs.lease import StaleRun
from memory.options import LoopOptions
from memory.write.draft import Draft
from store.instants import SECOND, Instant
from store.jobs import Job, JobError, JobStatus, Outage
from store.query import Compare

logger = logging.getLogger(__name__)

LONGEST_PAUSE = 600 * SECOND


def is_outage(error: Exception, options: LoopOptions) -> TypeGuard[RetryableModelError]:
    """Tells whether a job waits the error out, in place of using up its attempts."""
    return isinstance(error, RetryableModelError) and error.is_outage and options.job_outage_hours > 0


def has_attempts_left(job: Job, options: LoopOptions) -> bool:
    return job.attempts - job.uncounted_attempts < options.job_attempts


def reason_of(error: Exception) -> JobError:
    if isinstance(error, EverwasError):
        return JobError(code=error.code, message=error.message)
    error_id = new_uuid()
    logger.error("An ingest job failed. Error id: %s", error_id, exc_info=error)
    return JobError(code="INTERNAL", message=f"The server failed. Its log has the id {error_id}.")


def failed(job: Job, reason: JobError, now: Instant) -> Job:
    return replace(job, status=JobStatus.FAILED, error=reason, finished_at=now, lease=None, due_at=0, outage=None)


def retried(job: Job, now: Instant) -> Job:
    """Gives a failed job as queued again, with all of its attempts and hours before it."""
    job = replace(job, status=JobStatus.QUEUED, finished_at=None, error=None, steps=(), sources=(), dropped=())
    return replace(job, uncounted_attempts=job.attempts, retried_at=now)


def after_failure(job: Job, error: Exception, reason: JobError, now: Instant, options: LoopOptions) -> Job:
    """Deals with any failure but an outage."""
    if not (isinstance(error, RetryableModelError | StaleRun) and has_attempts_left(job, options)):
        return failed(job, reason, now)
    # The exponent is capped only to keep the float finite.
    seconds = options.job_backoff_seconds * 2 ** min(job.attempts - job.uncounted_attempts - 1, 64)
    if isinstance(error, RetryableModelError):
        seconds = max(seconds, error.retry_after)
    due_at = now + round(min(seconds * SECOND, LONGEST_PAUSE))
    return replace(job, status=JobStatus.QUEUED, error=reason, due_at=due_at, outage=None)


def outage_pause(lasted: int, retry_after: float, options: LoopOptions) -> int:
    """Gives a pause as long as the outage so far, so that each is about twice the last."""
    pause = min(lasted + options.job_backoff_seconds * SECOND, LONGEST_PAUSE)
    # The jitter has groups take turns at trying the model.
    return round(min(max(pause * random.uniform(0.8, 1), retry_after * SECOND), _patience(options)))


async def after_outage(draft: Draft, job: Job, error: RetryableModelError, options: LoopOptions) -> Job:
    outage = job.outage or Outage(since=draft.now)
    deadline = outage.since + _patience(options)
    if draft.now < deadline:
        due_at = min(draft.now + outage_pause(draft.now - outage.since, error.retry_after, options), deadline)
        return replace(job, status=JobStatus.QUEUED, error=reason_of(error), due_at=due_at, outage=outage)
    hours = f"{options.job_outage_hours:g} hour{'s' * (options.job_outage_hours != 1)}"
    message = f"{error.message} The queue gave up after {hours} (EVERWAS_JOB_OUTAGE_HOURS). Try it with retryIngest."
    reason = JobError(code=error.code, message=message)
    queued = await draft.select(Job, Compare("status", "=", JobStatus.QUEUED))
    behind = sorted((other for other in queued if other.uuid != job.uuid), key=lambda other: other.arrival)
    if outage.is_inherited:
        for other in behind:
            draft.put(failed(other, reason, draft.now))
    elif behind:
        # This job's text may be what the API fails on, so the next gets one more pause before they all give up.
        since = min(draft.now - _patience(options) + LONGEST_PAUSE, draft.now)
        draft.put(replace(behind[0], outage=Outage(since=since, is_inherited=True)))
    return failed(job, reason, draft.now)


def _patience(options: LoopOptions) -> int:
    # A century stands in for "inf", and still fits a stored instant.
    return round(min(options.job_outage_hours, 876_000) * 3600 * SECOND)

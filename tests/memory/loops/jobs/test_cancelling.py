import asyncio

import pytest
from msgspec.structs import replace

from memory.common.access import Role
from store.jobs import Job
from tests.support.loops import JOB, RETRY, Gate, edge, ended, entity_names, extracts, facts, ingest, job_of, reads
from tests.support.messages_api import Failure, says

CANCEL = f"mutation($uuids: [ID!]!) {{ cancelIngest(jobUuids: $uuids) {{ jobs {{ {JOB} }} }} }}"
JOINED = edge("Odile", "WORKS_AT", "Brinewick")
NOTE = "Odile joined Brinewick"


async def cancel(api, job):
    (cancelled,) = (await api.one(CANCEL, uuids=[job["uuid"]]))["jobs"]
    return cancelled


def outcome(job):
    return job["status"], job["error"] and job["error"]["code"], job["episode"]["content"]


async def test_a_queued_job_is_never_run_keeps_its_text_and_can_be_retried(process, model):
    api = process()
    job = await cancel(api, await ingest(api, NOTE, wait=False))
    assert (outcome(job), bool(job["finishedAt"])) == (("FAILED", "CANCELLED", NOTE), True)
    await api.loops.jobs.worker.drain("g")
    assert model.requests == []
    model.script(*extracts(JOINED))
    async with api.working():
        (job,) = (await api.one(RETRY, uuids=[job["uuid"]]))["jobs"]
    assert (outcome(job), await facts(api)) == (("SUCCEEDED", None, NOTE), ["Odile WORKS_AT Brinewick"])
    assert await cancel(api, job) == job


async def test_cancelling_a_waiting_job_lets_the_next_one_run(api, model):
    model.script(Failure(429, retry_after=3000), *extracts(JOINED))
    waiting, behind = await ingest(api, "First"), await ingest(api, NOTE)
    assert outcome(await cancel(api, waiting)) == ("FAILED", "CANCELLED", "First")
    assert (await ended(api, behind))["status"] == "SUCCEEDED"


async def test_another_process_stops_a_running_call_and_subscribers_see_the_end(api, process, model):
    model.script(hanging := Gate(says("Nearly", breaks_with="hang")))
    hanging.open.set()
    job = await ingest(api, NOTE, wait=False)
    await hanging.reached.wait()
    subscriber = asyncio.create_task(ended(api, job))
    await cancel(process(), job)
    await asyncio.wait_for(model.abandoned.wait(), 30)
    assert outcome(await subscriber) == ("FAILED", "CANCELLED", NOTE)


@pytest.mark.parametrize("is_retried", [False, True])
async def test_a_reply_that_comes_before_the_run_hears_of_the_cancel_writes_nothing(process, model, is_retried):
    model.script(gate := Gate(reads(edge("Odile", "OWNS", "Skiff", quote=NOTE))), *extracts(JOINED))
    # Outside `working`, it does not poll for the commits of others.
    deaf, other = process(job_lease_seconds=600), process()
    job = await ingest(deaf, NOTE, wait=False)
    working = asyncio.create_task(deaf.loops.jobs.worker.drain("g"))
    await gate.reached.wait()
    await cancel(other, job)
    if is_retried:
        await other.loops.jobs.retry(other.grant, [job["uuid"]], wait=False)
    gate.open.set()
    await working
    await deaf.loops.engine.close()
    assert await entity_names(other) == (["Brinewick", "Odile"] if is_retried else [])
    assert (await job_of(other, job))["status"] == ("SUCCEEDED" if is_retried else "FAILED")


@pytest.mark.any_store
async def test_a_retry_clears_what_was_dropped(process):
    api = process()
    job = await cancel(api, await ingest(api, NOTE, wait=False))

    async def drop(draft):
        (stored,) = await draft.select(Job)
        draft.put(replace(stored, dropped=("A fact with no quote.",)))

    await api.memory.writer.write("g", None, drop)
    retry = "mutation($u: ID!) { retryIngest(jobUuids: [$u], wait: false) { jobs { status dropped } } }"
    assert (await api.one(retry, u=job["uuid"]))["jobs"] == [{"status": "QUEUED", "dropped": []}]


@pytest.mark.any_store
async def test_a_refused_cancel_leaves_every_job_queued(process):
    api = process()
    job, elsewhere = await ingest(api, NOTE, wait=False), await ingest(api, NOTE, "h", wait=False)
    for caller, uuids, code in (
        (api.acting_as(Role.READ), [job["uuid"]], "FORBIDDEN"),
        (api.acting_as(Role.WRITE, ["h"]), [job["uuid"]], "NOT_FOUND"),
        (api, [job["uuid"], "missing"], "NOT_FOUND"),
        (api, [job["uuid"], elsewhere["uuid"]], "BAD_USER_INPUT"),
        (api, [], "BAD_USER_INPUT"),
    ):
        assert (await caller.error(CANCEL, uuids=uuids)).code == code
    assert (await job_of(api, job))["status"] == "QUEUED"

import asyncio
import json

import pytest
from msgspec.structs import replace

from memory.common.access import Role
from memory.common.errors import LimitExceeded
from store.jobs import Job, JobStatus
from tests.support.loops import (
    DONE,
    INGEST,
    PROGRESS,
    RETRY,
    Gate,
    delete,
    edge,
    ended,
    entity_names,
    extracts,
    facts,
    ingest,
    job_of,
    reads,
)
from tests.support.messages_api import Failure, Reply, says, text, thinking

JOINED = edge("Odile", "WORKS_AT", "Brinewick")
NOTE = "Odile joined Brinewick"


def half_done(*facts):
    """A turn that stages the facts, and is followed by another to mend one that it got wrong."""
    return extracts(*facts, edge("Odile", "OWNS", "Nothing", quote="not in the text"))[0]


def texts_read(model):
    return [request.opening["episode"]["text"] for request in model.requests]


async def test_with_the_model_down_the_text_stays_and_a_retry_after_a_restart_gives_one_fact(process, model):
    model.otherwise = Failure(529, "overloaded_error")
    async with (api := process(job_outage_hours=0)).working():
        job = await ingest(api, NOTE)
    assert (job["status"], job["attempts"], len(model.requests)) == ("FAILED", 5, 5)

    async with (api := process()).working():
        job = await job_of(api, job)
        assert (job["episode"]["content"], job["error"]["code"]) == (NOTE, "MODEL_UNAVAILABLE")
        model.script(Failure(500), *extracts(JOINED))
        for _ in range(2):
            (job,) = (await api.one(RETRY, uuids=[job["uuid"]]))["jobs"]
            assert (job["status"], job["error"], job["attempts"]) == ("SUCCEEDED", None, 7)
        assert await facts(api) == ["Odile WORKS_AT Brinewick"]


async def test_an_external_id_sent_twice_gives_one_extraction_and_then_a_conflict(api, model):
    model.script(*extracts(JOINED))
    first, second = await asyncio.gather(*(ingest(api, NOTE, externalId="n-1") for _ in range(2)))
    assert first == second == await ingest(api, NOTE, externalId="n-1")
    assert texts_read(model) == [NOTE]
    error = await api.error(INGEST, g="g", episodes=[{"content": "Other text", "externalId": "n-1"}])
    assert error.code == "CONFLICT"
    assert await api.one('{ episodicNodes(groupIds: ["g"]) { totalCount } }') == {"totalCount": 1}


@pytest.mark.any_store
async def test_with_nothing_to_extract_a_job_has_succeeded_at_once(api, model):
    job = await ingest(api, NOTE, extract=False, wait=False)
    assert (job["status"], job["engine"], job["attempts"], model.requests) == ("SUCCEEDED", None, 0, [])


async def test_a_groups_jobs_run_in_order_through_a_back_off_and_past_a_failure(api, model):
    model.script(Failure(529), DONE, Failure(404), DONE)
    payload = await api.one(INGEST, g="g", episodes=[{"content": letter} for letter in "abc"])
    assert texts_read(model) == list("aabc")
    assert [job["status"] for job in payload["jobs"]] == ["SUCCEEDED", "FAILED", "SUCCEEDED"]
    failed = await api.one('{ ingestJobs(groupIds: ["g"], status: FAILED) { nodes { episode { content } } } }')
    assert failed["nodes"] == [{"episode": {"content": "b"}}]


async def test_groups_run_at_once_up_to_the_limit(process, model):
    gates = [Gate(DONE) for _ in range(3)]
    model.script(*gates)
    async with (api := process(job_concurrency=2)).working():
        jobs = [await ingest(api, NOTE, group, wait=False) for group in "abc"]
        await gates[1].reached.wait()
        assert sorted([(await job_of(api, job))["status"] for job in jobs]) == ["QUEUED", "RUNNING", "RUNNING"]
        for gate in gates:
            gate.open.set()
        assert [(await ended(api, job))["status"] for job in jobs] == ["SUCCEEDED"] * 3


@pytest.mark.any_store
async def test_the_back_off_heeds_retry_after_and_waiting_has_a_limit(process, model):
    model.script(Failure(429, retry_after=300), DONE)
    async with (api := process(ingest_wait_seconds=0.1)).working():
        job = await ingest(api, NOTE)
        while not job["error"]:
            job = await job_of(api, job)
        due_at = (await api.memory.reader().one(Job, job["uuid"])).due_at
        assert (job["status"], due_at - api.memory.clock.now() > 200e6) == ("QUEUED", True)
        await api(RETRY, uuids=[job["uuid"]])
        assert (await ended(api, job))["status"] == "SUCCEEDED"


async def test_progress_streams_steps_while_the_job_runs_and_replays_them_later(api, model):
    model.script(half_done(JOINED), gate := Gate(DONE))
    job = await ingest(api, NOTE, wait=False)
    async with api.subscribe(PROGRESS, uuid=job["uuid"]) as stream:
        events = [await anext(stream), await anext(stream)]
        gate.open.set()
        events += [event async for event in stream]
    async with api.subscribe(PROGRESS, uuid=job["uuid"]) as stream:
        assert [event async for event in stream] == events
    assert [event.pop("__typename") for event in events] == ["ReasoningStep"] * 4 + ["IngestJob"]
    assert events[:-1] == events[-1]["chainOfThought"]


async def test_a_graceful_stop_hands_the_job_back(process, model):
    model.script(half_done(JOINED), gate := Gate(DONE), *extracts(JOINED))
    async with (api := process()).working():
        job = await ingest(api, NOTE, wait=False)
        await gate.reached.wait()
    job = await job_of(api, job)
    assert (job["status"], job["attempts"]) == ("QUEUED", 0)
    async with (api := process()).working():
        assert len((await ended(api, job))["edges"]) == 1


async def test_a_lease_that_ran_out_is_taken_over_and_its_holder_cannot_commit(process, model):
    model.script(half_done(edge("Odile", "OWNS", "Brinewick")), gate := Gate(DONE), *extracts(JOINED))
    stalled, other = process(job_lease_seconds=600), process()
    job = await ingest(stalled, NOTE, wait=False)
    working = asyncio.create_task(stalled.loops.jobs.worker.drain("g"))
    await gate.reached.wait()
    async with stalled.subscribe(PROGRESS, uuid=job["uuid"]) as steps:
        assert [(await anext(steps))["kind"] for _ in range(2)] == ["TOOL_CALL", "TOOL_RESULT"]
    other.memory.clock.wall = lambda: stalled.memory.clock.wall() + 700_000_000
    async with other.working():
        assert (await ended(other, job))["attempts"] == 2
    gate.open.set()
    await working
    await stalled.loops.engine.close()
    assert await facts(other) == ["Odile WORKS_AT Brinewick"]


async def test_two_processes_run_each_job_once_and_in_order(process, model):
    model.otherwise = DONE
    one, other = process(), process()
    notes = [f"Note {number}" for number in range(12)]
    jobs = (await one.one(INGEST, g="g", episodes=[{"content": note} for note in notes], wait=False))["jobs"]
    async with one.working(), other.working():
        await ended(one, jobs[-1])
    assert texts_read(model) == notes


async def test_deleting_an_episode_cancels_its_running_job(api, model):
    model.script(half_done(JOINED), hanging := Gate(says("Nearly", breaks_with="hang")))
    hanging.open.set()
    job = await ingest(api, NOTE, wait=False)
    await hanging.reached.wait()
    await delete(api, job["episode"]["uuid"])
    await asyncio.wait_for(model.abandoned.wait(), 3)
    assert (await job_of(api, job), await entity_names(api)) == (None, [])


async def test_text_that_is_erased_while_a_job_reads_it_does_not_come_back(api, model):
    model.script(*extracts(edge("Odile", "GROWS", "quillfern")))
    secret = await ingest(api, "Odile grows quillfern.")
    reading = json.dumps({"entities": [{"name": "Odile", "about": "Grows quillfern."}]})
    gate = Gate(Reply([thinking("She has quillfern."), text(reading)]))
    model.script(gate)
    model.otherwise = DONE
    job = await ingest(api, "Odile sails.", wait=False)
    await gate.reached.wait()
    await delete(api, secret["episode"]["uuid"])
    gate.open.set()
    job = await ended(api, job)
    assert (job["status"], job["attempts"]) == ("SUCCEEDED", 2)
    assert "quillfern" not in json.dumps(job)


@pytest.mark.any_store
async def test_a_fact_that_a_caller_stores_meanwhile_is_restated(api, model):
    odile = {"name": "Odile", "ref": "N1", "about": "New here."}
    model.script(half_done(JOINED), gate := Gate(reads(edge("N1", "WORKS_AT", "N2", quote=NOTE), entities=[odile])))
    job = await ingest(api, NOTE, wait=False)
    await gate.reached.wait()
    (stored,) = await api.upsert("g", ("Odile", "WORKS_AT", "Brinewick"))
    gate.open.set()
    job = await ended(api, job)
    assert ([fact["uuid"] for fact in job["edges"]], job["attempts"]) == ([stored["uuid"]], 1)
    assert await entity_names(api) == ["Brinewick", "Odile"]
    odile = await api.one('{ entity(groupId: "g", name: "Odile") { externalId summary } }')
    assert odile == {"externalId": None, "summary": "New here."}


async def test_a_job_of_another_tenant_does_not_exist(api):
    job = await ingest(api, NOTE, extract=False)
    stranger = api.acting_as(Role.WRITE, ["other"])
    assert await job_of(stranger, job) is None
    assert (await stranger.error(RETRY, uuids=[job["uuid"]])).code == "NOT_FOUND"
    with pytest.raises(Exception, match="NOT_FOUND"):
        await ended(stranger, job)


@pytest.mark.any_store
async def test_new_jobs_are_charged_before_anything_is_stored(api, model):
    charges = []

    async def charge(_, count):
        charges.append(count)
        raise LimitExceeded("Too many calls.")

    api.loops.engine.meter.rate_limit = charge
    await ingest(api, NOTE, extract=False, externalId="n-1")
    episodes = [{"content": NOTE, "externalId": "n-1"}, {"content": "a"}, {"content": "b"}]
    assert (await api.error(INGEST, g="g", episodes=episodes)).code == "LIMIT_EXCEEDED"
    assert (charges, await api.one('{ episodicNodes(groupIds: ["g"]) { totalCount } }')) == ([2], {"totalCount": 1})


async def test_a_job_that_kills_its_server_every_time_still_ends(process, model):
    api = process(job_attempts=2)
    job = await ingest(api, NOTE, wait=False)

    async def as_a_dead_server_left_it(draft):
        (stored,) = await draft.select(Job)
        draft.put(replace(stored, status=JobStatus.RUNNING, attempts=2, lease="theirs", due_at=draft.now))

    await api.memory.writer.write("g", None, as_a_dead_server_left_it)
    async with api.working():
        job = await ended(api, job)
    assert (job["status"], job["attempts"], model.requests) == ("FAILED", 2, [])


@pytest.mark.parametrize("stored_dates", [{}, {"validAt": "2019"}])
@pytest.mark.any_store
async def test_a_fact_stored_meanwhile_neither_spoils_a_later_write_nor_renames_the_other_facts(
    api, model, stored_dates
):
    joined, owns = edge("Odile", "WORKS_AT", "Brinewick", since="2019"), edge("Odile", "OWNS", "Skiff")
    backwards = edge("Tam", "LIVES_IN", "Tarn", since="2020", until="2010", quote=NOTE)
    model.script(half_done(joined, owns), gate := Gate(reads(backwards)), *extracts(edge("Tam", "OWNS", "Yawl")))
    job = await ingest(api, NOTE, wait=False)
    await gate.reached.wait()
    (stored,) = await api.upsert("g", ("Odile", "WORKS_AT", "Brinewick", stored_dates))
    gate.open.set()
    job = await ended(api, job)
    assert "is not after the start" in model.requests[2].opening["refused"][0]["why"]
    assert await facts(api) == ["Odile OWNS Skiff", "Odile WORKS_AT Brinewick", "Tam OWNS Yawl"]
    assert (job["attempts"], job["edges"][0]["uuid"]) == (1, stored["uuid"])
    assert job["edges"][1]["uuid"] == job["chainOfThought"][1]["edgeUuids"][1]

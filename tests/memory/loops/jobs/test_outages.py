"""Hours pass here by moving the clock to the next attempt."""

import asyncio
from datetime import datetime

import msgspec
import pytest

from memory.common.access import OPEN
from memory.common.errors import RetryableModelError
from memory.edit.episodes import NewEpisode
from memory.engines.llm.driver import LlmDriver
from store.bookkeeping import Commit
from store.instants import SECOND
from store.jobs import Job, JobStatus
from store.query import Select
from tests.support.loops import RETRY, edge, ended, extracts, facts, ingest, job_of
from tests.support.messages_api import Failure, says

DOWN = Failure(529, "overloaded_error")
JOINED = edge("Odile", "WORKS_AT", "Brinewick")
NOTE = "Odile joined Brinewick"
DELAY = "reason { code message } nextAttemptAt"


class Server:
    """A process whose clock stands still between attempts."""

    def __init__(self, api, now=None):
        self.api = api
        self.now = now or api.memory.clock.now()
        api.memory.clock.wall = lambda: self.now

    async def jobs(self, status=None):
        found = await self.api.memory.reader().select(Select(Job, None, (), ("group_id", "arrival")))
        return [job for job in found if status in (None, job.status)]

    async def queue(self, texts, group="g"):
        await self.api.loops.jobs.ingest(OPEN, group, [NewEpisode(content=text) for text in texts], wait=False)

    async def _next_due(self):
        """When a queue next has something to do, or None if they are all empty."""
        heads = {}
        for job in await self.jobs():
            if job.status in (JobStatus.QUEUED, JobStatus.RUNNING):
                heads.setdefault(job.group_id, job.due_at if job.status is JobStatus.QUEUED else 0)
        return min(heads.values(), default=None)

    async def work(self, seconds=0):
        """Runs the worker until nothing more is due within that time."""
        until = self.now + seconds * SECOND
        while (due := await self._next_due()) is not None and due <= until:
            self.now = max(self.now, due)
            working = asyncio.create_task(self.api.loops.jobs.worker.run())
            async with asyncio.timeout(60):
                while (due := await self._next_due()) is not None and due <= self.now:  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)
        self.now = until


@pytest.fixture
async def start(process):
    started = []

    def server(now=None, **options):
        started.append(process(**{"job_backoff_seconds": 1, **options}))
        return Server(started[-1], now)

    yield server
    for api in started:
        await api.loops.engine.close()


async def delay(api, uuid):
    return (await api.one(f"query($u: ID!) {{ ingestJob(uuid: $u) {{ delay {{ {DELAY} }} }} }}", u=uuid))["delay"]


async def test_a_job_waits_for_hours_at_a_constant_size_and_ends_after_a_restart(start, model):
    model.otherwise = says("Half a th", breaks_with="error")
    server = start()
    await server.queue([NOTE])
    await server.work()
    (first,), commits = await server.jobs(), await server.api.memory.reader().count(Select(Commit, None))
    await server.work(3 * 3600)
    (job,) = await server.jobs(JobStatus.QUEUED)
    # About ten pauses that double, and then one every eight to ten minutes.
    assert 25 <= job.attempts == job.usage.model_calls == len(model.requests) <= 36
    assert job.steps == first.steps
    assert len(msgspec.json.encode(job)) < len(msgspec.json.encode(first)) + 20
    assert await server.api.memory.reader().count(Select(Commit, None)) == commits

    restarted = start(server.now)
    await restarted.work()
    assert await restarted.jobs() == [job]
    model.script(*extracts(JOINED))
    await restarted.work(600)
    done = await job_of(restarted.api, {"uuid": job.uuid})
    assert (done["status"], done["error"], await delay(restarted.api, job.uuid)) == ("SUCCEEDED", None, None)
    assert [step["index"] for step in done["chainOfThought"]] == list(range(len(done["chainOfThought"])))
    assert await facts(restarted.api) == ["Odile WORKS_AT Brinewick"]


async def test_every_job_of_the_queue_says_why_and_until_when_and_its_text_is_searchable(start, model):
    model.otherwise = Failure(429, retry_after=7200)
    server = start()
    await server.queue(["First", NOTE])
    await server.work()
    head, behind = [await delay(server.api, job.uuid) for job in await server.jobs()]
    assert head == behind
    assert (head["reason"]["code"], "429" in head["reason"]["message"]) == ("MODEL_UNAVAILABLE", True)
    assert round(datetime.fromisoformat(head["nextAttemptAt"]).timestamp() - server.now / SECOND) == 7200
    found = await server.api.one('{ search(input: {groupIds: ["g"], query: "Brinewick"}) { context } }')
    assert NOTE in found["context"]


@pytest.mark.any_store
async def test_a_long_queue_costs_the_calls_of_one_job_and_gives_up_together(start, model):
    model.otherwise = DOWN
    server = start(job_outage_hours=1, job_backoff_seconds=600)
    await server.queue(f"Note {number}" for number in range(1000))
    await server.work(3590)
    assert await server.jobs(JobStatus.FAILED) == []
    await server.work(620)
    failed = await server.jobs(JobStatus.FAILED)
    assert (len(failed), len(model.requests) <= 12) == (1000, True)
    assert "gave up after 1 hour (EVERWAS_JOB_OUTAGE_HOURS)" in failed[-1].error.message

    await server.api.loops.jobs.retry(OPEN, [failed[0].uuid], wait=False)
    await server.work(1800)
    assert len(await server.jobs(JobStatus.QUEUED)) == 1


@pytest.mark.any_store
async def test_a_text_that_the_api_always_fails_on_takes_no_other_job_with_it(start, model):
    model.otherwise = Failure(500)
    server = start(job_outage_hours=1, job_backoff_seconds=600)
    await server.queue(["Poison", NOTE])
    await server.work(3590)
    model.script(*extracts(JOINED))
    await server.queue([NOTE], "other")
    await server.work()
    assert await facts(server.api, "other") == ["Odile WORKS_AT Brinewick"]
    # Its last attempt, and by ill luck the first of the next job.
    model.script(Failure(500), Failure(500))
    while not await server.jobs(JobStatus.FAILED):
        await server.work(5)
    model.script(*extracts(JOINED))
    await server.work(610)
    assert [job.status for job in await server.jobs()] == ["FAILED", "SUCCEEDED", "SUCCEEDED"]


async def test_many_groups_share_one_trial_and_all_recover(start, model):
    model.otherwise = Failure(429, retry_after=600)
    server = start(job_concurrency=2)
    for group in range(12):
        await server.queue([NOTE], f"user-{group}")
    await server.work()
    assert len(model.requests) <= 3
    assert all([await delay(server.api, job.uuid) for job in await server.jobs()])
    model.requests.clear()
    await server.work(1900)
    assert len(model.requests) == 3
    # One job at a time, so that the script is read in order.
    recovered = start(server.now, job_concurrency=1)
    model.script(*extracts(JOINED) * 12)
    await recovered.work(1300)
    assert len(await server.jobs(JobStatus.SUCCEEDED)) == 12


@pytest.mark.any_store
async def test_a_retry_is_tried_at_once_and_its_success_frees_the_other_groups(start, model):
    model.otherwise = Failure(429, retry_after=600)
    server = start()
    for group in "ab":
        await server.queue([NOTE], group)
    await server.work(1)
    model.script(*extracts(JOINED) * 2)
    await server.api.loops.jobs.retry(OPEN, [(await server.jobs())[0].uuid], wait=False)
    await server.work()
    await server.queue([NOTE], "c")
    await server.work()
    assert [job.status for job in await server.jobs()] == ["SUCCEEDED", "QUEUED", "SUCCEEDED"]


@pytest.mark.any_store
async def test_only_failures_that_are_no_outage_use_up_attempts(process, monkeypatch):
    outages = [True, True, True, False, True, False, False, False]

    async def extract(*_):
        raise RetryableModelError("No luck.", is_outage=outages.pop(0))

    monkeypatch.setattr(LlmDriver, "extract", extract)
    async with (api := process(job_attempts=2)).working():
        job = await ingest(api, NOTE)
        assert (job["status"], job["attempts"]) == ("FAILED", 6)
        (job,) = (await api.one(RETRY, uuids=[job["uuid"]]))["jobs"]
        assert (job["status"], job["attempts"]) == ("FAILED", 8)


@pytest.mark.any_store
async def test_waiting_callers_and_subscribers_are_told_of_a_long_pause(process, model):
    model.script(Failure(429, retry_after=3000))
    progress = f"""subscription($u: ID!) {{
        ingestProgress(jobUuid: $u, withDelays: true) {{ __typename ... on JobDelay {{ {DELAY} }} }} }}"""
    async with (api := process(ingest_wait_seconds=3000)).working(), asyncio.timeout(60):
        head, behind = await ingest(api, NOTE), await ingest(api, NOTE)
        assert (head["status"], behind["status"], behind["attempts"]) == ("QUEUED", "QUEUED", 0)
        async with api.subscribe(progress, u=behind["uuid"]) as events:
            assert await anext(events) == {"__typename": "JobDelay", **await delay(api, head["uuid"])}
            model.script(*extracts(JOINED) * 2)
            await api(RETRY, uuids=[head["uuid"]])
            kinds = [event["__typename"] async for event in events]
        assert ("JobDelay" in kinds, kinds[-1]) == (False, "IngestJob")
        assert (await ended(api, behind))["status"] == "SUCCEEDED"

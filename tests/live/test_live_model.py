"""A real server on a real model, which may cost money. docs/models.md says how to turn these on."""

import subprocess

import pytest

from tests.support.live import live_environment
from tests.support.loops import ASK_LIVE, INGEST, PROGRESS, question
from tests.support.server import client_of, command, environment

VARIABLES = live_environment()
# One at a time, since a local server has few slots and an API has rate limits.
pytestmark = [
    pytest.mark.skipif(not VARIABLES, reason="needs EVERWAS_LIVE_KEY"),
    pytest.mark.any_store,
    pytest.mark.xdist_group("live"),
]
NOTE = "Odile Marchetti works at Brinewick."


@pytest.fixture
async def client(launch):
    # A job would otherwise wait for hours on an outage.
    async with client_of(launch(variables=VARIABLES, job_outage_hours=0, job_attempts=2).url) as client:
        # The server's own limits end a slow call.
        client.http.timeout = None
        yield client


async def events_of(client, subscription, **variables):
    async with client.events(subscription, **variables) as stream:
        replies = [reply async for reply in stream]
    assert not [reply["errors"] for reply in replies if "errors" in reply]
    return [event for reply in replies for event in reply["data"].values()]


def test_doctor_finds_nothing_to_change(store_address):
    variables = environment({"store": store_address}) | VARIABLES
    done = subprocess.run(command("doctor"), env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


async def test_a_sentence_becomes_a_fact(client):
    (job,) = (await client.one(INGEST, g="g", episodes=[{"content": NOTE}], wait=False))["jobs"]
    *_, job = await events_of(client, PROGRESS, uuid=job["uuid"])
    assert (job["status"], job["error"]) == ("SUCCEEDED", None)
    assert min(job["usage"]["inputTokens"], job["usage"]["outputTokens"]) > 0
    ends = [(fact["source"]["name"], (fact["target"] or {}).get("name")) for fact in job["edges"]]
    assert ("Odile Marchetti", "Brinewick") in ends, job["chainOfThought"]


async def test_a_question_gets_a_streamed_answer_that_cites_its_fact(client):
    await client.upsert("g", "Odile Marchetti", "WORKS_AT", "Brinewick")
    await client.upsert("g", "Dana Whitlock", "WORKS_AT", "Corvid Systems")
    *events, answer = await events_of(client, ASK_LIVE, input=question("Where does Odile Marchetti work?"))
    last = answer["chainOfThought"][-1]["index"]
    deltas = [event["text"] for event in events if event["__typename"] == "TextDelta" and event["index"] == last]
    assert "".join(deltas) == answer["finalAnswer"]
    assert "Brinewick" in answer["finalAnswer"], answer["chainOfThought"]
    assert "Brinewick" in [fact["target"]["name"] for fact in answer["edges"]]

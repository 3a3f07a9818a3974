import asyncio
import re
import shlex
import subprocess

import pytest

from tests.support.loops import ASK_LIVE, INGEST, edge, extracts, question
from tests.support.messages_api import KEY, Failure, calls, says
from tests.support.server import client_of, command, environment

NOTE = "Dana Whitlock joined Corvid Systems in March 2021."
WHERE = "Where does Dana Whitlock work?"


async def everwas(store_address, *arguments, variables=None, **options):
    env = environment({"store": store_address}) | (variables or {})
    return await asyncio.to_thread(
        subprocess.run, command(*arguments), env=env, capture_output=True, text=True, timeout=120, **options
    )


def reaching(model):
    return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url}


async def test_with_no_key_a_piped_note_is_remembered_and_asked_about(store_address, model):
    # A key that merely lies in the environment is not used.
    stored = await everwas(store_address, "ingest", "-", "--group", "g", input=NOTE, variables=reaching(model))
    assert (stored.returncode, model.requests) == (0, [])
    assert "> batch_create_edges" in stored.stderr

    asked = await everwas(store_address, "ask", "Where do I work?", "--group", "g", "--speaker", "Dana Whitlock")
    answer, _, sources = asked.stdout.partition("Sources:")
    assert "Corvid Systems" in answer
    assert NOTE in sources
    assert "> " in asked.stderr

    elsewhere = await everwas(store_address, "ask", WHERE, "--group", "h")
    assert (elsewhere.returncode, elsewhere.stdout) == (1, "")
    assert 'no group "h". Name one of "g" with --group.' in elsewhere.stderr


@pytest.mark.any_store
async def test_a_failed_ingest_says_so_and_a_rerun_retries_it(store_address, model):
    arguments = ("ingest", NOTE, "--id", "n-1", "--engine", "claude")
    model.script(Failure(401), *extracts(edge("I", "WORKS_AT", "Corvid", fact="A \x1b[2Jjob")))
    failed = await everwas(store_address, *arguments, variables=reaching(model))
    assert failed.returncode == 1
    assert "Check ANTHROPIC_API_KEY. The text is stored" in failed.stderr
    again = await everwas(store_address, *arguments, "--quiet", variables=reaching(model))
    assert (again.returncode, again.stderr) == (0, "")
    assert 'Could not store 1 item. Skipped "A  [2Jjob"' in again.stdout


@pytest.mark.any_store
async def test_a_claude_server_streams_an_answer_and_finishes_the_job_of_one_that_was_killed(launch, model):
    def start():
        return asyncio.to_thread(launch, "--engine", "claude", variables=reaching(model), job_lease_seconds=1)

    reached = asyncio.Event()
    model.script(lambda _: reached.set() or says("Reading", breaks_with="hang"))
    doomed = await start()
    async with client_of(doomed.url) as client:
        (job,) = (await client.one(INGEST, g="g", episodes=[{"content": NOTE}], wait=False))["jobs"]
    await reached.wait()
    doomed.kill()

    model.script(*extracts(edge("Dana Whitlock", "WORKS_AT", "Corvid Systems", since="2021-03")))
    async with client_of((await start()).url) as client:
        progress = "subscription($u: ID!) { ingestProgress(jobUuid: $u) { ... on IngestJob { status attempts } } }"
        async with client.events(progress, u=job["uuid"]) as events:
            last = [event async for event in events][-1]
        assert last["data"]["ingestProgress"] == {"status": "SUCCEEDED", "attempts": 2}

        model.script(calls(search={"query": WHERE}), says("At Corvid Systems [F1]."))
        async with client.socket() as socket:
            await socket.subscribe("1", ASK_LIVE, input=question(WHERE))
            received = []
            while (message := await socket.receive())["type"] == "next":
                received.append(message["payload"]["data"]["ask"])
    assert {event["__typename"] for event in received[:-1]} == {"ReasoningStep", "TextDelta"}
    assert (received[-1]["finalAnswer"], received[-1]["episodes"]) == ("At Corvid Systems.", [{"content": NOTE}])


@pytest.mark.any_store
async def test_the_examples_in_the_help_give_an_answer(store_address):
    shown = (await everwas(store_address, "--help")).stdout
    remember, ask = re.findall(r"everwas ((?:ingest|ask) .*)", shown)
    assert remember in (await everwas(store_address, "ingest", "--help")).stdout
    assert (await everwas(store_address, *shlex.split(remember))).stdout == "Stored 1 fact.\n"
    assert (await everwas(store_address, *shlex.split(ask))).stdout.startswith("Corvid Systems.")


async def test_asking_a_mistyped_store_creates_none(tmp_path):
    asked = await everwas(str(tmp_path / "typo.db"), "ask", WHERE)
    assert (asked.returncode, list(tmp_path.glob("typo*"))) == (1, [])
    assert "no store at" in asked.stderr


@pytest.mark.any_store
async def test_the_encoding_of_piped_text_is_not_guessed(store_address):
    refused = await everwas(store_address, "ingest", "-", input="Søren Bæk lives in Århus.", encoding="cp1252")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "not UTF-8" in refused.stderr

"""What the command line, an MCP client and the settings make of an outage, and of an item that was dropped."""

import asyncio

import pytest

from server.settings import load_settings
from tests.support.agent import over_http
from tests.support.loops import edge, reads
from tests.support.messages_api import KEY, Failure, MessagesApi
from tests.support.server import PATIENCE_SECONDS, command, environment

pytestmark = pytest.mark.any_store


@pytest.fixture
async def model():
    async with MessagesApi() as scripted:
        scripted.otherwise = Failure(429, retry_after=3000)
        yield scripted


@pytest.fixture
def options(model):
    return model.options()


async def test_remember_returns_with_the_cause_and_the_next_attempt(client):
    async with over_http(f"{client.url}/mcp/home") as agent:
        for text in ("I live in Oslo.", "I have a cat."):
            note = (await agent("remember", text=text))["note"]
            assert all(part in note for part in ("is waiting", "429", "The next attempt is at 20"))


async def test_remember_says_what_was_dropped(client, model):
    model.otherwise = reads(edge("I", "ALLERGIC_TO", "soy", quote="not there", fact="Eve is allergic to soy"))
    async with over_http(f"{client.url}/mcp/home") as agent:
        assert 'Skipped "Eve is allergic to soy"' in (await agent("remember", text="No soy for me."))["note"]


async def test_the_command_says_that_it_is_waiting_even_when_quiet(store_address, model):
    env = environment({"store": store_address}) | {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url}
    arguments = command("ingest", "Ines lives in Porto.", "--engine", "claude", "--quiet")
    running = await asyncio.create_subprocess_exec(*arguments, env=env, stderr=asyncio.subprocess.PIPE)
    try:
        line = (await asyncio.wait_for(running.stderr.readline(), PATIENCE_SECONDS)).decode()
    finally:
        running.kill()
        await running.communicate()
    assert all(part in line for part in ("Waiting: ", "429", "The next attempt is at 20"))


@pytest.mark.parametrize(
    ("variables", "hours"), [({}, 24), ({"JOB_ATTEMPTS": "5"}, 0), ({"JOB_ATTEMPTS": "5", "JOB_OUTAGE_HOURS": "2"}, 2)]
)
def test_attempts_that_are_set_alone_also_limit_an_outage(monkeypatch, variables, hours):
    for name, value in variables.items():
        monkeypatch.setenv(f"EVERWAS_{name}", value)
    assert load_settings().memory.loops.job_outage_hours == hours

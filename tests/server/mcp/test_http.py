"""/mcp/{group} has the credentials, roles, limits and checks of /graphql."""

import asyncio
import json
import subprocess
import sys
from urllib.parse import quote

import jwt
import pytest

from tests.support.agent import over_http, triples
from tests.support.messages_api import Failure, says
from tests.support.server import PATIENCE_SECONDS

pytestmark = pytest.mark.any_store

SECRET = "a test secret, long enough to sign with"
KEYS = [
    {"key": "reader", "groups": ["north"], "role": "read"},
    {"key": "writer", "groups": ["north"], "role": "write", "name": "the agent"},
    {"key": "both", "groups": ["north", "south"], "role": "write"},
    {"key": "root", "groups": ["*"], "role": "admin"},
]
CALLS = {
    "remember": {"text": "Noor works at Corvid Systems."},
    "recall": {"query": "Noor"},
    "history": {"name": "Noor"},
    "ask": {"question": "Where does Noor live?"},
    "correct": {"id": "secret", "never_true": True},
    "forget": {"ids": ["secret"]},
}
VERSION = "query($g: String!) { group(groupId: $g) { changeCursor } }"


async def post(client, path, tool="recall", headers=None):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": CALLS[tool]}}
    headers = client.headers | {"accept": "application/json, text/event-stream"} | (headers or {})
    return await client.http.post(path, json=body, headers=headers)


def refusal(response):
    return response.status_code, response.json()["error"]["data"]["code"]


async def test_every_tool_needs_a_credential_for_the_group(serve):
    client = await serve(api_keys=KEYS, jwt_secret=SECRET)
    expired = jwt.encode({"groups": ["south"], "role": "write", "exp": 1}, SECRET)
    for tool in CALLS:
        for key in (None, "wrong", expired):
            response = await post(client.using(key), "/mcp/south", tool)
            assert (*refusal(response), response.headers["www-authenticate"]) == (401, "UNAUTHENTICATED", "Bearer")
        for key in ("reader", "writer"):
            for path in ("/mcp/south", "/mcp/"):
                assert refusal(await post(client.using(key), path, tool)) == (403, "FORBIDDEN")
    assert await client.using("root").one("{ groups { totalCount } }") == {"totalCount": 0}


async def test_a_reader_is_offered_no_tool_that_writes_and_cannot_call_one(serve, api):
    await api.upsert("north", ("Noor", "lives_in", "Oslo", {"uuid": "secret"}))
    client, before = await serve(api_keys=KEYS), await api.one(VERSION, g="north")
    async with over_http(f"{client.url}/mcp/north", "reader") as agent:
        assert list(await agent.tools()) == ["recall", "history", "ask"]
        assert "`remember`" not in agent.client.instructions
        for tool in ("recall", "history", "ask"):
            assert triples((await agent(tool, **CALLS[tool]))["facts"]) == [("Noor", "lives_in", "Oslo")]
        for tool in ("remember", "correct", "forget"):
            assert (await agent.error(tool, **CALLS[tool])).startswith("FORBIDDEN: This needs the role write")
    assert await api.one(VERSION, g="north") == before


@pytest.mark.parametrize("key", ["writer", "both", "root"])
async def test_another_groups_records_do_not_exist_even_for_a_key_that_has_both(serve, api, key):
    client = await serve(api_keys=KEYS)
    async with over_http(f"{client.url}/mcp/south", "both") as south:
        told = {"subject": "Noor", "relation": "lives_in", "object": "Oslo", "uuid": "secret"}
        episode = (await south("remember", text="Noor lives in Oslo.", facts=[told]))["episode_id"]
    noor = (await api.one('{ entity(groupId: "south", name: "Noor") { uuid } }'))["uuid"]
    before = await api.one(VERSION, g="south")
    async with over_http(f"{client.url}/mcp/north", key) as agent:
        assert len(await agent.tools()) == 6
        await agent("remember", **CALLS["remember"])
        for tool in ("recall", "history", "ask"):
            assert "Oslo" not in json.dumps(await agent(tool, **CALLS[tool])) + agent.text
        for tool, uuid, arguments in (
            ("correct", "secret", lambda uuid: {"id": uuid, "never_true": True}),
            ("forget", "secret", lambda uuid: {"ids": [uuid]}),
            ("forget", episode, lambda uuid: {"ids": [uuid]}),
            ("history", noor, lambda uuid: {"name": uuid}),
            ("remember", episode, lambda uuid: {"text": "a", "facts": [told | {"uuid": None, "episode_uuids": uuid}]}),
        ):
            unknown = await agent.error(tool, **arguments("0-0"))
            assert (await agent.error(tool, **arguments(uuid))).replace(uuid, "0-0") == unknown
        assert (await agent.error("remember", text="a", facts=[told])).startswith("CONFLICT")
    assert await api.one(VERSION, g="south") == before


async def test_changes_are_recorded_in_the_credentials_name(serve, api):
    client = await serve(api_keys=KEYS)
    async with over_http(f"{client.url}/mcp/north", "writer") as agent:
        uuid = await agent.tell("I live in Oslo", "lives_in", "Oslo")
        await agent("correct", id=uuid, valid_at="2020")
    fact = await api.one("query($u: ID!) { entityEdge(uuid: $u) { revisions { nodes { actor } } } }", u=uuid)
    assert fact["revisions"]["nodes"] == [{"actor": "the agent"}] * 2


async def test_callers_at_once_keep_their_groups_and_speakers(client):
    async def talk(group, path, speaker):
        async with over_http(f"{client.url}/mcp/{path}?speaker={quote(speaker)}", mode="legacy") as agent:
            await agent.tell("I like it", "likes", f"[{group}]")
            assert triples((await agent("recall", query="likes"))["facts"]) == [(speaker, "likes", f"[{group}]")]

    groups = ["", "a", "ana+x@mail.example", "auth0|17"]
    await asyncio.gather(*(talk(group, quote(group, "+@"), f"Zoë & {n}") for n, group in enumerate(groups)))
    assert {group["groupId"] for group in (await client.one("{ groups { nodes { groupId } } }"))["nodes"]} == {*groups}


async def test_a_bad_address_or_method_is_explained(client):
    for path, words in (("/mcp", "names no group"), ("/mcp/a/b", "not a group id"), ("/mcp/a?speaker=%20", "speaker")):
        response = await post(client, path)
        assert refusal(response) == (400, "BAD_USER_INPUT")
        assert words in response.json()["error"]["message"]
    for method in ("GET", "DELETE"):
        response = await client.http.request(method, "/mcp/a")
        assert (response.status_code, response.headers["allow"]) == (405, "POST")
    assert refusal(await post(client, "/mcp/a", headers={"content-type": "text/plain"})) == (415, "BAD_USER_INPUT")
    headers = {"content-type": "application/json", "accept": "*/*"}
    for body in (b"", b"{", b"null", b"[" * 100_000):
        assert (await client.http.post("/mcp/a", content=body, headers=headers)).status_code == 400


@pytest.mark.parametrize(
    ("settings", "headers", "status"),
    [
        ({}, {"host": "memory.example"}, 403),
        ({}, {"origin": "https://app.example"}, 403),
        ({"allowed_hosts": "memory.example"}, {"host": "memory.example"}, 200),
        ({"origins": "https://app.example"}, {"origin": "https://app.example"}, 200),
        ({"api_keys": KEYS}, {"host": "memory.example", "authorization": "Bearer root"}, 200),
    ],
)
async def test_hosts_and_origins_are_checked_as_for_graphql(serve, settings, headers, status):
    client = await serve(**settings)
    mcp, graphql = await post(client, "/mcp/a", headers=headers), await client.post("{ __typename }", headers=headers)
    assert mcp.status_code == graphql.status_code == status
    assert mcp.headers.get("access-control-allow-origin") == settings.get("origins")


async def test_size_and_nesting_are_limited(serve):
    small, usual = await serve(max_body_bytes=50), await serve(max_json_depth=4)
    assert refusal(await post(small, "/mcp/a")) == (413, "LIMIT_EXCEEDED")
    async with over_http(f"{usual.url}/mcp/a") as agent:
        # The SDK alone would refuse a body of this size.
        assert "LIMIT_EXCEEDED: text has 5,000,000" in await agent.error("remember", text="a" * 5_000_000)
        assert "LIMIT_EXCEEDED: facts has 10,001" in await agent.error("remember", text="a", facts=[{}] * 10_001)
        assert "nest deeper than 4" in await agent.error("remember", text="a", facts=[{"attributes": {"a": [[]]}}])


async def test_a_call_that_takes_too_long_is_stopped(serve, memory, monkeypatch):
    client = await serve(request_seconds=0.2)
    async with over_http(f"{client.url}/mcp/a") as agent:
        monkeypatch.setattr(memory.embeddings, "available", asyncio.Event().wait)
        assert (await agent.error("recall", query="a")).startswith("LIMIT_EXCEEDED: The call was stopped after 0.2 s")


async def test_calls_are_logged_and_counted_without_the_group(client, caplog):
    caplog.set_level("INFO", "server")
    await post(client, "/mcp/private?speaker=Noor", "history")
    # A request is counted once its response has ended.
    async with asyncio.timeout(PATIENCE_SECONDS):
        metrics = ""
        while 'everwas_requests_total{route="/mcp",status="200"} 1' not in metrics:
            metrics = (await client.http.get("/metrics")).text
    (line,) = (record.details for record in caplog.records if record.message == "request")
    assert (line["route"], line["fields"]) == ("/mcp", ("history",))


def test_the_server_starts_without_importing_the_sdk():
    script = "import sys, server.serving; print(*sys.modules)"
    assert (
        "mcp"
        not in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.decode().split()
    )


class TestWithAModel:
    @pytest.fixture
    def options(self, model):
        return model.options()

    async def test_model_calls_share_the_credentials_allowance_with_graphql(self, serve, model):
        model.otherwise = says("Nothing is known.")
        client = await serve(api_keys=KEYS, model_calls_per_hour=2)
        await client.using("writer").one('{ ask(input: {groupIds: ["north"], question: "Who?"}) { outcome } }')
        async with over_http(f"{client.url}/mcp/north", "writer") as agent:
            await agent("ask", question="Who?")
            for tool in ("ask", "remember"):
                assert (await agent.error(tool, **CALLS[tool])).startswith("LIMIT_EXCEEDED")
            await agent.tell("I live in Oslo", "lives_in", "Oslo")
        assert len(model.requests) == 2

    async def test_a_failed_job_still_stores_the_text(self, agent, model):
        model.otherwise = Failure(400, "invalid_request_error")
        assert "could not read facts" in (await agent("remember", text="Noor plays the oboe."))["note"]
        assert "oboe" in (await agent("recall", query="oboe"))["context"]

    @pytest.mark.parametrize("mode", ["auto", "legacy"])
    async def test_a_client_that_leaves_cancels_the_model_call(self, client, model, mode):
        asked = asyncio.Event()
        model.script(lambda _: asked.set() or says("Let me see.", breaks_with="hang"))

        async def ask():
            async with over_http(f"{client.url}/mcp/a", mode=mode) as agent:
                await agent("ask", question="Who?")

        asking = asyncio.create_task(ask())
        await asked.wait()
        asking.cancel()
        await asyncio.wait([asking])
        await asyncio.wait_for(model.abandoned.wait(), PATIENCE_SECONDS)

"""Two server processes on one database, and a database that goes away."""

import asyncio

import pytest

from tests.support.loops import DONE, Gate, edge, extracts
from tests.support.messages_api import KEY
from tests.support.server import PATIENCE_SECONDS, client_of

pytestmark = pytest.mark.stores("postgresql", "neo4j", "falkordb")

SINGLE_VALUED = """mutation {
    setOntology(groupId: "g", ontology: {relationTypes: [{name: "LIVES_IN", singleValued: true}]}) { groupId }
}"""
UPSERT = 'mutation($triple: TripleInput!) { upsertTriples(groupId: "g", triples: [$triple]) { created } }'
TIMELINE = """{ entityEdges(groupIds: ["g"], time: {allTime: true}, orderBy: {field: VALID_AT}) {
    nodes { sourceNodeUuid validAt invalidAt }
} }"""
SEARCH = 'query($words: String!) { search(input: {groupIds: ["g"], query: $words}) { edges { node { fact } } } }'
CHANGES = 'subscription($after: String) { graphChanged(groupId: "g", after: $after) { nodeType } }'
INGEST = (
    'mutation($text: String!) { ingest(groupId: "g", episodes: [{content: $text}], wait: false) { jobs { uuid } } }'
)
JOB = "query($uuid: ID!) { ingestJob(uuid: $uuid) { status attempts edges { name } } }"


async def found(client, words):
    return [hit["node"]["fact"] for hit in (await client.one(SEARCH, words=words))["edges"]]


async def ended(client, job):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while (state := await client.one(JOB, uuid=job["uuid"]))["status"] in ("QUEUED", "RUNNING"):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    return state


async def test_two_processes_act_as_one(launch, model):
    variables = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url}
    doomed = launch(engine="claude", job_lease_seconds=5, variables=variables)
    model.script(gate := Gate(DONE), *extracts(edge("Ivo", "SAILS", "Kestrel")))
    async with client_of(doomed.url) as first:
        (interrupted,) = (await first.one(INGEST, text="Ivo sails the Kestrel."))["jobs"]
        await asyncio.wait_for(gate.reached.wait(), PATIENCE_SECONDS)
        survivor = launch(engine="claude", job_lease_seconds=5, variables=variables)
        async with client_of(survivor.url) as second:
            await race_for_one_timeline(first, second)
            await see_each_others_writes(first, second)
            # All this time, the second process has left the job to the first.
            assert len(model.requests) == 1

            doomed.kill()

            assert await ended(second, interrupted) == {
                "status": "SUCCEEDED",
                "attempts": 2,
                "edges": [{"name": "SAILS"}],
            }
            assert await found(second, "Kestrel") == ["Ivo sails Kestrel"]


async def race_for_one_timeline(*clients):
    await clients[0].one(SINGLE_VALUED)
    moves = [
        {"subject": "Odile", "relation": "LIVES_IN", "object": f"Town {n}", "validAt": f"{2000 + n}"} for n in range(12)
    ]
    await asyncio.gather(*(clients[n % 2].one(UPSERT, triple=move) for n, move in enumerate(moves)))

    facts = (await clients[1].one(TIMELINE))["nodes"]
    assert len({fact["sourceNodeUuid"] for fact in facts}) == 1
    assert [fact["invalidAt"] for fact in facts] == [*(f"{year}-01-01T00:00:00Z" for year in range(2001, 2012)), None]


async def see_each_others_writes(writer, reader):
    assert await found(reader, "quillfern") == []
    cursor = (await reader.one('{ group(groupId: "g") { changeCursor } }'))["changeCursor"]
    async with reader.socket() as socket:
        await socket.subscribe("1", CHANGES, after=cursor)
        await writer.upsert("g", "Odile", "GROWS", "quillfern")

        assert await found(reader, "quillfern") == ["Odile grows quillfern"]
        changes = [(await socket.receive())["payload"]["data"]["graphChanged"]["nodeType"] for _ in range(2)]
        assert sorted(changes) == ["EntityEdge", "EntityNode"]


class TestOutage:
    @pytest.fixture
    def store_address(self, killable_database):
        return killable_database.address

    async def test_a_server_outlives_its_database_and_loses_nothing(self, killable_database, client):
        database = killable_database
        await client.upsert("g", "Odile", "GROWS", "quillfern")

        database.kill()
        reading, writing, health = await asyncio.gather(
            client.code(SEARCH, words="quillfern"), client.code(SINGLE_VALUED), client.http.get("/healthz")
        )
        assert reading == writing == "STORE_UNAVAILABLE"
        assert (health.status_code, health.json()["status"]) == (503, "unavailable")
        assert database.password not in health.text

        await asyncio.to_thread(database.start)
        await client.upsert("g", "Tam", "SELLS", "quillfern")
        assert sorted(await found(client, "quillfern")) == ["Odile grows quillfern", "Tam sells quillfern"]
        (job,) = (await client.one(INGEST, text="Sela Marsh joined Brinewick."))["jobs"]
        assert (await ended(client, job))["status"] == "SUCCEEDED"
        assert (await client.http.get("/healthz")).status_code == 200

"""Saying a thing again costs the same however often it has been said. Costs are bytes that cross the store's edge."""

from unittest.mock import patch

import msgspec
import pytest

from memory.core import Memory
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.erase.erase import delete_edges, delete_nodes
from memory.edit.facts import upsert_triples
from memory.write.upgrading import upgrade_history
from store.jobs import Job
from store.protocol import StoreUnavailable
from store.records import Entity, Fact, PastFact
from store.shelves import Restatement, ShelvedClaim
from tests.memory.edit.test_shelves import shelving
from tests.support.api import Api
from tests.support.scribe import Scribe, triple

READ = """query($at: DateTime) {
  entityEdges(groupIds: ["notes"], time: {knownAt: $at, allTime: true}) {
    nodes { fact source { name } episodes(first: 3) { nodes { content entityEdges { totalCount } } } }
  }
}"""
REVISIONS = """query($after: String) { entityEdges(groupIds: ["notes"]) {
  nodes { revisions(first: 30, after: $after) { pageInfo { endCursor } nodes { recordedAt episode { uuid } } } }
} }"""
SOURCES = """query($after: String) { entityEdges(groupIds: ["notes"]) {
  nodes { episodeUuids episodes(first: 7, after: $after) { totalCount pageInfo { endCursor } nodes { uuid } } }
} }"""


class Metered:
    """A store that adds up the bytes of the records that are read and written."""

    def __init__(self, store):
        self._store, self.bytes = store, 0

    def __getattr__(self, name):
        return getattr(self._store, name)

    async def select(self, queries):
        found = await self._store.select(queries)
        self.bytes += len(msgspec.json.encode(found))
        return found

    async def commit(self, version, changes):
        self.bytes += len(msgspec.json.encode((changes.deletes, changes.inserts, changes.updates)))
        await self._store.commit(version, changes)

    async def cost(self, work):
        before = self.bytes
        await work
        return self.bytes - before


async def say(scribe, said):
    async def change(draft):
        number = len(said)
        (episode,) = await add_episodes(draft, [NewEpisode(content=f"I work at Corvid, {number:04}.")])
        stated = triple("Dana|works_at|Corvid", sentence=f"Dana is at Corvid{'!' * (number % 3)}", quote="I work")
        await upsert_triples(draft, [stated], episode)
        mention = EntityUpsert(name="Dana", aliases=["Dee"], attributes={"mood": number % 7})
        await upsert_entities(draft, [mention], episode.uuid)
        return episode.uuid

    said.append(await scribe.write(change))


@pytest.mark.any_store
async def test_each_cost_stays_the_same_as_a_fact_is_repeated(store, options):
    metered, said = Metered(store), []
    scribe = Scribe(Memory(metered, options))
    api = Api(scribe.memory)

    async def costs(size):
        while len(said) < size:
            await say(scribe, said)
        (edge,) = (await api.one(REVISIONS))["nodes"]
        return {
            "say": await metered.cost(say(scribe, said)),
            "send": await metered.cost(scribe.upsert(triple("Dana|works_at|Corvid", episode_uuids=[said[20]]))),
            "read": await metered.cost(api(READ)),
            "read the past": await metered.cost(api(READ, at=edge["revisions"]["nodes"][-1]["recordedAt"])),
            "delete the latest": await metered.cost(scribe.write(delete_nodes, [said.pop()])),
            "delete a middle one": await metered.cost(scribe.write(delete_nodes, [said.pop(size - 12)])),
            "delete the first": await metered.cost(scribe.write(delete_nodes, [said.pop(0)])),
        }

    early, late = await costs(40), await costs(240)
    assert {name: (early[name], cost) for name, cost in late.items() if cost > 1.25 * early[name]} == {}
    assert len(await scribe.all(PastFact)) < 25
    assert all(len(record.claims) < 12 for record in (*await scribe.all(Fact), *await scribe.all(Entity)))


@pytest.mark.parametrize(
    "size", [pytest.param(16, marks=pytest.mark.any_store), pytest.param(17, marks=pytest.mark.any_store), 35]
)
async def test_pages_of_sources_and_revisions_list_each_once(scribe, size):
    api, said = Api(scribe.memory), []
    for _ in range(size):
        await say(scribe, said)

    async def every(query, field):
        nodes, after = [], None
        while (page := (await api.one(query, after=after))["nodes"][0][field])["nodes"]:
            nodes, after = nodes + page["nodes"], page["pageInfo"]["endCursor"]
        return nodes

    assert [node["episode"]["uuid"] for node in await every(REVISIONS, "revisions")] == said
    assert [node["uuid"] for node in await every(SOURCES, "episodes")] == sorted(said, reverse=True)
    (edge,) = (await api.one(SOURCES))["nodes"]
    assert (edge["episodeUuids"], edge["episodes"]["totalCount"]) == (said, size)


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr("memory.write.leftovers.MOST_AT_ONCE", 10)


async def repeated(api, times):
    episodes = [{"content": "I work at Corvid Systems.", "sourceType": "MESSAGE", "speaker": "Dana"}] * times
    ingest = 'mutation($e: [EpisodeInput!]!) { ingest(groupId: "notes", episodes: $e) { jobs { edges { uuid } } } }'
    return (await api.one(ingest, e=episodes))["jobs"][-1]["edges"][0]["uuid"]


async def left_of_the_fact(scribe):
    kinds = (Fact, PastFact, ShelvedClaim, Restatement)
    return [record for kind in kinds for record in await scribe.all(kind)] + [
        step for job in await scribe.all(Job) for step in job.steps
    ]


async def test_a_much_repeated_fact_is_erased_in_parts_of_one_size(api, scribe, store, small_parts, monkeypatch):
    uuid, sizes, commit = await repeated(api, 80), [], store.commit

    async def measured(version, changes):
        sizes.append(len(changes.deletes) + len(changes.updates))
        await commit(version, changes)

    monkeypatch.setattr(store, "commit", measured)
    erased = await api.one("mutation($u: ID!) { deleteEdges(uuids: [$u]) { remainingEpisodes { uuid } } }", u=uuid)
    assert max(sizes) < 50 < sum(sizes) / 3
    assert len(erased["remainingEpisodes"]) == 80
    assert await left_of_the_fact(scribe) == []
    assert (await scribe.memory.reader().group("notes")).leftovers is None


@pytest.mark.any_store
@pytest.mark.parametrize("restarts", [False, True])
async def test_an_erasure_that_is_stopped_goes_on_by_itself(api, scribe, store, small_parts, restarts):
    uuid = await repeated(api, 40)
    with patch.object(scribe.memory.writer, "_sweep", side_effect=StoreUnavailable), pytest.raises(StoreUnavailable):
        await scribe.write(delete_edges, [uuid])
    assert await left_of_the_fact(scribe)

    await (upgrade_history(store, scribe.memory.writer) if restarts else scribe.note("Hello."))
    assert await left_of_the_fact(scribe) == []


@pytest.mark.any_store
@pytest.mark.parametrize("moved", ["2019", "2003"])
async def test_a_move_that_is_told_late_is_weighed_against_every_saying(api, moved):
    async def homes(group):
        turns = [("I live in Oslo.", f"{year}-06-01") for year in range(2000, 2024)]
        for content, said in (*turns, (f"I moved to Lyon in {moved}.", "2020-01-01")):
            episode = {"content": content, "validAt": said, "sourceType": "MESSAGE", "speaker": "Dana"}
            ingest = "mutation($g: String!, $e: EpisodeInput!) { ingest(groupId: $g, episodes: [$e]) { __typename } }"
            await api(ingest, g=group, e=episode)
        facts = await Scribe(api.memory, group).all(Fact)
        return sorted((fact.start, fact.end, fact.sentence, fact.source_count) for fact in facts)

    with shelving(10_000):
        expected = await homes("plain")
    assert len(expected) > 1
    assert await homes("shelved") == expected

import random

import numpy as np
import pytest

from memory.core import Memory
from memory.embedding.vectors import unit_rows
from memory.search import batch_reads, index, vector_index
from memory.search.vector_index import NO_ENTRY, VectorIndex
from tests.support.api import Api
from tests.support.embedder import embedded, serving, vector_of
from tests.support.searching import found, put_entities, say, searched

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron"]
EVERYTHING = """
    edges { score node { uuid } } entities { score node { uuid } } episodes { score node { uuid } }
"""
ERASE = "mutation($f: ID!, $e: ID!) { deleteEdges(uuids: [$f]) { deletedIds } deleteNodes(uuids: [$e]) { deletedIds } }"


@pytest.fixture
def options():
    with serving() as endpoint:
        yield endpoint.options()


def test_the_index_gives_each_entrys_closest_vector(monkeypatch):
    monkeypatch.setattr(vector_index, "_BLOCK_VECTORS", 16)
    generator = np.random.default_rng(0)
    index, entries = VectorIndex(384), []
    (query,) = unit_rows(generator.normal(size=(1, 384)))
    for sizes in ([1], [1] * 15, [1] * 3, [40, 1, 2], [1] * 20):
        added = [unit_rows(generator.normal(size=(size, 384))) for size in sizes]
        assert index.add([vectors.ravel() for vectors in added]) == range(len(entries), len(entries) + len(added))
        entries += added
        cosines = index.cosines(query, np.array([*range(len(entries)), NO_ENTRY]))
        np.testing.assert_allclose(cosines, [*((vectors @ query).max() for vectors in entries), np.nan], atol=0.003)


@pytest.mark.any_store
async def test_search_by_meaning_is_exact(api):
    sentences = [" ".join(random.Random(n).choices(WORDS, k=6)) + f" n{n}" for n in range(300)]
    await api.upsert("g", *(("a", f"r{n}", "b", {"fact": text}) for n, text in enumerate(sentences)))
    await embedded(api.memory, "g")
    for query in WORDS:
        exact = sorted(sentences, key=lambda text: -vector_of(text) @ vector_of(query))
        assert await found(api, "edges", query, mode="SEMANTIC") == exact[:10]


@pytest.mark.parametrize("slack_rows", [1000, -10])
async def test_catching_up_gives_what_a_fresh_start_would(api, store, options, monkeypatch, slack_rows):
    monkeypatch.setattr(index, "REBUILD_SLACK_ROWS", slack_rows)
    monkeypatch.setattr(batch_reads, "_BATCH_RECORDS", 3)
    monkeypatch.setattr(batch_reads, "_BATCH_EPISODES", 3)
    chance = random.Random(7)
    facts, episodes = set(), set()

    def phrase():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 4)))

    for step in range(1, 41):
        match chance.choice(["fact", "fact", "episode", "episode", "entity", "delete"]):
            case "fact":
                (fact,) = await api.upsert("g", (chance.choice(WORDS[:3]), "near", WORDS[step % 4], {"fact": phrase()}))
                facts.add(fact["uuid"])
            case "episode":
                day, saga = f"2024-03-{chance.randint(1, 5):02}", chance.choice(["a", "b", None])
                (episode,) = await say(api.memory, "g", phrase(), at=day, saga=saga)
                episodes.add(episode.uuid)
            case "entity":
                await put_entities(api, {"name": chance.choice(WORDS), "summary": phrase()})
            case "delete" if facts and episodes:
                await api(ERASE, f=facts.pop(), e=episodes.pop())
        query = phrase()
        caught_up = await searched(api, EVERYTHING, query)
        if step % 10 == 0:
            fresh = Memory(store, options)
            async with fresh.working():
                anew = await searched(Api(fresh), EVERYTHING, query)
            for kind, hits in anew.items():
                assert {hit["node"]["uuid"]: hit["score"] for hit in caught_up[kind]} == pytest.approx(
                    {hit["node"]["uuid"]: hit["score"] for hit in hits}, abs=1e-5
                )


@pytest.mark.any_store
async def test_a_write_is_followed_by_no_scan(api, store, monkeypatch):
    await api.upsert("g", *((f"a{n}", "near", "birch") for n in range(30)))
    await found(api, "edges", "birch")
    monkeypatch.setattr(index, "all_records", None)
    await api.upsert("g", ("cedar", "near", "birch"))
    assert (await found(api, "edges", "birch cedar"))[0] == "cedar near birch"


@pytest.mark.any_store
async def test_a_small_group_reads_nothing_of_a_large_one(api, store, monkeypatch):
    await api.upsert("large", *((f"a{n}", "near", "birch") for n in range(50)))
    await api.upsert("g", ("cedar", "near", "birch"))
    sizes, project = [], store.project

    async def counted(query, columns):
        rows = await project(query, columns)
        sizes.append(len(rows))
        return rows

    monkeypatch.setattr(store, "project", counted)
    assert await found(api, "edges", "birch") == ["cedar near birch"]
    assert max(sizes) == 1

import math

import pytest

from memory.options import Options

UPSERT = """mutation($items: [TripleInput!]!) { upsertTriples(groupId: "g", triples: $items) {
    edges { uuid factEmbedding source { nameEmbedding } target { nameEmbedding } } } }"""
TRIPLE = {"subject": "Tam", "relation": "sails on", "object": "Heron"}


@pytest.fixture
def options():
    return Options()


async def test_a_small_write_has_its_vectors_at_once(api, memory):
    await memory.embeddings.require_model()
    (edge,) = (await api.one(UPSERT, items=[TRIPLE]))["edges"]
    community = await api.one('mutation { upsertCommunity(groupId: "g", community: {name: "Crew"}) { nameEmbedding } }')
    vectors = [edge["factEmbedding"], *(node["nameEmbedding"] for node in (edge["source"], edge["target"], community))]
    assert len({tuple(vector) for vector in vectors}) == 4
    assert [math.hypot(*vector) for vector in vectors] == pytest.approx([1] * 4, abs=1e-3)
    assert await api('{ group(groupId: "g") { pendingEmbeddings } serverInfo { embeddingModel } }') == {
        "group": {"pendingEmbeddings": 0},
        "serverInfo": {"embeddingModel": memory.embeddings.name},
    }


async def test_a_callers_own_vector_is_kept_and_a_wrong_one_is_named_by_index(api, memory):
    own = [1.0] + [0.0] * ((await memory.embeddings.require_model()).dimensions - 1)
    error = await api.error(UPSERT, items=[TRIPLE, TRIPLE | {"factEmbedding": [1, 0]}])
    assert (error.code, [item["index"] for item in error.extensions["items"]]) == ("BAD_USER_INPUT", [1])
    (edge,) = (await api.one(UPSERT, items=[TRIPLE | {"factEmbedding": own}]))["edges"]
    past = await api.one('query($u: ID!) { entityEdge(uuid: $u, knownAt: "2999") { factEmbedding } }', u=edge["uuid"])
    assert edge["factEmbedding"] == past["factEmbedding"] == own

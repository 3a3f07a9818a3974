"""The embedder here sees only which words a name has, so "Systems, Corvid" is as like "Corvid Systems" as can be."""

import asyncio
import re

import pytest

from memory.options import EmbeddingOptions
from tests.support.embedder import embedded, serving, vector_of
from tests.support.loops import delete, edge, entity_names, extracts, facts, ingest, reads

pytestmark = pytest.mark.any_store

UPSERT = 'mutation($e: [EntityInput!]!) { upsertEntities(groupId: "g", entities: $e) { entities { uuid } } }'
UNDO = "mutation($id: ID!) { undoMerge(mergeId: $id) { entities { name summary mentionedIn { totalCount } } } }"


@pytest.fixture
def endpoint():
    with serving() as endpoint:
        yield endpoint


@pytest.fixture
def options(model, endpoint):
    return model.options(embedding=EmbeddingOptions("words-64", endpoint.options().embedding.embedder_url))


def embed_as(endpoint, reworded):
    def reply(texts):
        vectors = (vector_of(reworded(text)).tolist() for text in texts)
        return 200, {"data": [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]}

    endpoint.reply = reply


@pytest.fixture
async def corvid(api, memory):
    await api.upsert("g", ("Corvid Systems", "BASED_IN", "Tarn", {"validAt": "2001"}))
    await embedded(memory, "g")


@pytest.mark.parametrize("tools", [{}, {"entities": [{"name": "Systems, Corvid"}]}], ids=["by a fact", "as a node"])
async def test_a_like_name_merges_and_undoing_gives_it_its_facts_and_mention(api, model, corvid, tools):
    model.script(*extracts(edge("Dana", "WORKS_AT", "Systems, Corvid"), **tools))
    job = await ingest(api, "Dana works at Systems, Corvid.")
    assert await facts(api) == ["Corvid Systems BASED_IN Tarn", "Dana WORKS_AT Corvid Systems"]
    (merge,) = (merge for entity in job["entities"] for merge in entity["merges"])
    assert merge["names"] == ["Systems, Corvid"]

    undone = await api.one(UNDO, id=merge["mergeId"])
    mentions = {entity["name"]: entity["mentionedIn"]["totalCount"] for entity in undone["entities"]}
    assert mentions == {"Corvid Systems": 0, "Systems, Corvid": 1}
    assert await facts(api) == ["Corvid Systems BASED_IN Tarn", "Dana WORKS_AT Systems, Corvid"]


async def test_an_undated_fact_under_a_like_name_restates_and_the_name_goes_with_its_episode(api, model, corvid):
    model.script(*extracts(edge("Systems, Corvid", "BASED_IN", "Tarn")))
    job = await ingest(api, "They are in Tarn.")
    assert await facts(api) == ["Corvid Systems BASED_IN Tarn"]
    await delete(api, job["episode"]["uuid"])
    left = await api.one('{ entity(groupId: "g", name: "Corvid Systems") { aliases merges { names } } }')
    assert left == {"aliases": [], "merges": []}


@pytest.mark.parametrize(
    ("known", "new", "merges"),
    [
        ({"name": "Q3 plan"}, {"name": "Q4 plan"}, False),
        ({"name": "Q3 plan"}, {"name": "plan, Q3"}, True),
        ({"name": "Henry VII"}, {"name": "Henry VIII"}, False),
        ({"name": "Phase one"}, {"name": "Phase two"}, False),
        ({"name": "Vale, Noor", "labels": ["Place"]}, {"name": "Noor Vale", "type": "Person"}, False),
        ({"name": "Vale, Noor", "labels": ["person"]}, {"name": "Noor Vale", "type": "Person"}, True),
        ({"name": "Vale, Noor", "externalId": "1"}, {"name": "Noor Vale", "external_id": "2"}, False),
        ({"name": "Vale Noor"}, {"name": "Noor Vale"}, False),
        ({"name": "Noor K. Vale"}, {"name": "Noor T. Vale"}, False),
        ({"name": "Noor Kay Vale"}, {"name": "Noor Tam Vale"}, False),
        ({"name": "Noor K. Vale"}, {"name": "Noor Kay Vale"}, True),
        ({"name": "Noor Vale"}, {"name": "Noor T. Vale"}, True),
        ({"name": "Noor Vale", "aliases": ["Noor K. Vale"]}, {"name": "Noor T. Vale"}, False),
        ({"name": "Noor Vale, Jr."}, {"name": "Noor Vale Jr"}, True),
        ({"name": "Noor Vale"}, {"name": "Noor Okoro"}, False),
    ],
)
async def test_what_keeps_like_names_apart(api, memory, model, endpoint, known, new, merges):
    embed_as(endpoint, lambda text: re.sub(r"\d|VI+|one|two|Kay|Tam|[KT]\.", "", text))
    await api(UPSERT, e=[known])
    await embedded(memory, "g")
    model.script(reads(entities=[new]))
    await ingest(api, "A note.")
    assert len(await entity_names(api)) == (1 if merges else 2)


async def test_a_name_mentioned_four_times_at_once_is_one_entity_with_a_useless_embedder(api, model, endpoint):
    embed_as(endpoint, lambda _: "the same")
    model.otherwise = lambda request: reads(edge(name := request.opening["episode"]["text"], "USES", "QRV", quote=name))
    people = ["Ivo", "Odile", "Sela", "Tam"]
    await asyncio.gather(*(ingest(api, name) for name in people))
    assert await entity_names(api) == sorted([*people, "QRV"])
    assert await facts(api) == [f"{name} USES QRV" for name in people]

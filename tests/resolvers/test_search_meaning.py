"""Search with the default embedding model."""

import pytest

from memory.common.access import Role
from memory.options import Options
from tests.support.searching import found, put_entities, say, searched

SIMILAR = """query($to: SimilarTo!, $filter: EntityFilter, $least: Float) {
    similarEntities(groupIds: ["g"], to: $to, filter: $filter, minScore: $least, first: 2) { score node { name } }
}"""


@pytest.fixture
def options():
    return Options()


@pytest.fixture(autouse=True)
async def _model(memory):
    await memory.embeddings.require_model()


async def similar(api, **variables):
    return [hit["node"]["name"] for hit in await api.one(SIMILAR, **variables)]


async def test_meaning_finds_what_words_cannot(api):
    await api.upsert(
        "g", ("Odile", "works as", "a physician"), ("Tam", "owns", "a sailing boat"), ("Ivo", "eats", "rye")
    )
    assert await found(api, "edges", "Who is a doctor?", mode="KEYWORD") == []
    for mode in ("HYBRID", "SEMANTIC"):
        assert (await found(api, "edges", "Who is a doctor?", mode=mode))[0] == "Odile works as a physician"
    unrelated = (await searched(api, "edges { isMatch }", "volcanic eruptions"))["edges"]
    assert unrelated == [{"isMatch": False}] * 3
    (same,) = (await searched(api, "edges { score isMatch }", "Ivo eats rye", mode="SEMANTIC", first=1))["edges"]
    assert same == {"score": 1, "isMatch": True}


async def test_a_value_is_found_by_its_meaning_and_by_whose_it_is(api):
    salary = {"valueType": "NUMBER", "unit": "EUR"}
    await api.upsert("g", ("Eve", "has salary", "82000", salary), ("Tam", "has salary", "61000", salary))
    await api.upsert("g", ("Eve", "is allergic to", "peanuts", {"valueType": "TEXT"}), ("Eve", "owns", "a boat"))
    for speaker, expected in (("Eve", "Eve has salary 82000 EUR"), ("Tam", "Tam has salary 61000 EUR")):
        assert await found(api, "edges", "How much do I earn?", speaker=speaker, mode="SEMANTIC", first=1) == [expected]
    assert await found(api, "edges", "nut intolerance", first=1) == ["Eve is allergic to peanuts"]


async def test_no_query_is_an_error_in_any_mode(api, memory):
    await api.upsert("g", ("Ivo", "eats", "rye"))
    await say(memory, "g", "Ivo: hello", "\u200b" + " " * 900 + "x", saga="chat")
    for mode in ("HYBRID", "SEMANTIC"):
        for query in ("(", '"', "\0", "", "a OR", "词" * 10_000):
            result = await searched(api, "context episodes { excerpt }", query, mode=mode, diversity=1)
            assert bool(result["context"]) == bool(query)


async def test_a_long_episode_is_found_by_the_meaning_of_any_part(api, memory):
    filler = "The committee reviewed the budget and moved on to other business. " * 30
    await say(memory, "g", f"{filler}\n\n{'Our puppy chewed the leash and barked all night. ' * 8}\n\n{filler}")
    await say(memory, "g", "The bus was late", "Rain is expected")
    (hit,) = (await searched(api, "episodes { excerpt }", "noisy dog", first=1))["episodes"]
    assert "puppy" in hit["excerpt"]


async def test_known_at_compares_the_meaning_of_that_moment(api):
    await api.upsert("g", ("Tam", "visits", "the chemist"))
    (fact,) = await api.upsert("g", ("Odile", "does", "work", {"fact": "Odile is a physician"}))
    await api.upsert("g", ("Odile", "does", "work", {"fact": "Odile lays gravel"}))
    then = {"time": {"knownAt": fact["createdAt"]}, "mode": "SEMANTIC", "first": 1}
    assert await found(api, "edges", "doctor", **then) == ["Odile is a physician"]
    assert await found(api, "edges", "doctor", diversity=0.3, **then) == ["Odile is a physician"]
    assert await found(api, "edges", "doctor", mode="SEMANTIC", first=1) == ["Tam visits the chemist"]


async def test_diversity_drops_what_says_the_same(api):
    same = [("Ivo", verb, "green tea") for verb in ("likes", "loves", "enjoys", "adores")]
    await api.upsert("g", *same, ("Sela", "imports", "tea from the hills of Assam"))
    assert not any("Sela" in fact for fact in await found(api, "edges", "who likes tea", first=2))
    assert "Sela" in (await found(api, "edges", "who likes tea", first=2, diversity=0.7))[1]


async def test_similar_entities(api):
    doctor, *_ = await put_entities(api, "doctor", "physician", "gravel", {"name": "nurse", "labels": ["Role"]})
    assert await similar(api, to={"text": "doctor"}) == ["doctor", "physician"]
    assert await similar(api, to={"uuid": doctor}) == ["physician", "nurse"]
    assert await similar(api, to={"text": "doctor"}, least=0.99) == ["doctor"]
    assert await similar(api, to={"text": "gravel"}, filter={"labels": ["Role"]}) == ["nurse"]
    own = await api.one("query($u: ID!) { entityNode(uuid: $u) { nameEmbedding } }", u=doctor)
    assert (await api.one(SIMILAR, to={"embedding": own["nameEmbedding"]}))[0] == {
        "score": 1,
        "node": {"name": "doctor"},
    }


async def test_similar_entities_refuses_bad_input(api):
    (hidden,) = await put_entities(api, "doctor", group_id="north")
    assert "384" in (await api.error(SIMILAR, to={"embedding": [1.0, 2.0]})).message
    assert (await api.error(SIMILAR, to={"text": "a"}, least=2)).code == "BAD_USER_INPUT"
    assert (await api.acting_as(Role.READ, ["g"]).error(SIMILAR, to={"uuid": hidden})).code == "NOT_FOUND"

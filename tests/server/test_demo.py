import shutil
from pathlib import Path

import pytest

from memory.core import Memory
from server.demo import load_demo
from server.demo.story import CHAPTERS, SAGA
from store.registry import open_store
from tests.support.api import Api

pytestmark = pytest.mark.any_store

HOME = """query($who: String!, $time: TimeFilter) {
    neighbors(groupId: "demo", of: {name: $who}, filter: {relations: ["LIVES_IN"]}, time: $time) {
        nodes { target { name } episodes { nodes { saga { name } } } }
    }
}"""
CURSOR = '{ group(groupId: "demo") { changeCursor } }'
PRICE = """query($time: TimeFilter) {
    entity(groupId: "demo", name: "Tern") { edges(direction: OUT, time: $time) { nodes { value { number unit } } } }
}"""
FACTS = """{
    entityEdges(groupIds: ["demo"], time: {allTime: true}, first: 100) {
        nodes { uuid fact validAt invalidAt retracted quotes { text } episodes { nodes { saga { name } } } }
    }
}"""
PROFILE = '{ entity(groupId: "demo", name: "Priya Raman") { profile } }'
RELEASED_STORE = Path(__file__).parents[1] / "released/format-1/store.db"


async def price(api, **time):
    (fact,) = (await api.one(PRICE, time=time))["edges"]["nodes"]
    assert fact["value"]["unit"] == "EUR"
    return fact["value"]["number"]


async def story_facts(api):
    facts = (await api.one(FACTS))["nodes"]
    return {fact["fact"]: fact for fact in facts if {"saga": {"name": SAGA}} in fact["episodes"]["nodes"]}


def quotes_of(facts):
    return {quote["text"] for fact in facts.values() for quote in fact["quotes"]}


async def test_the_demo_has_a_past_on_both_clocks(memory, api):
    await load_demo(memory)

    async def home(who, **time):
        (fact,) = (await api.one(HOME, who=who, time=time))["nodes"]
        assert fact["episodes"]["nodes"] == [{"saga": {"name": "Saltmarsh newsletter"}}]
        return fact["target"]["name"]

    assert [await home("Ines Okafor"), await home("Ines Okafor", validAt="2022")] == ["Porto", "Lisbon"]
    assert await home("Marek Lindqvist", validAt="2024") == "Lisbon"
    assert await home("Marek Lindqvist", validAt="2024", knownAt="2024-12") == "Tallinn"
    assert await home("Priya Raman", validAt="2022-10") == "Glasgow"
    assert await home("Priya Raman", knownAt="2022-10") == "Lisbon"


async def test_loading_it_again_changes_nothing(memory, api):
    await load_demo(memory)
    await api.upsert("demo", ("Ines Okafor", "LIVES_IN", "Glasgow"))
    before = await api(CURSOR)
    await load_demo(memory)
    assert await api(CURSOR) == before


async def test_a_price_changes_on_both_clocks(memory, api):
    await load_demo(memory)
    assert [await price(api, validAt=at) for at in ("2022", "2024-06", "2025-08")] == [3900, 4200, 4650]
    assert await price(api, validAt="2025-08", knownAt="2025-08") == 4200


async def test_an_allergy_heads_a_profile_and_stays_forgotten(memory, api):
    await load_demo(memory)
    assert "Priya Raman is allergic to shellfish" in (await api.one(PROFILE))["profile"].splitlines()[1]

    allergy = (await story_facts(api))["Priya Raman is allergic to shellfish"]
    await api("mutation($uuid: ID!) { forgetEdges(uuids: [$uuid]) { __typename } }", uuid=allergy["uuid"])
    await load_demo(memory)
    assert "shellfish" not in (await api.one(PROFILE))["profile"]
    episodes = (await api.one('{ episodicNodes(groupIds: ["demo"]) { nodes { content } } }'))["nodes"]
    assert sum(episode["content"].endswith(f"the picnic: {'█' * 36}.") for episode in episodes) == 1


async def test_every_fact_has_a_quote_and_ended_ones_are_marked(memory, api):
    await load_demo(memory)
    facts = await story_facts(api)
    assert all(fact["quotes"] for fact in facts.values())
    assert quotes_of(facts) == {said.quote for chapter in CHAPTERS for said in chapter.facts}
    found = await api.one('{ search(input: {groupIds: ["demo"], query: "picnic mentors"}) { context } }')
    assert "It cost 3900 EUR from 2021 [ended 2024-03" in found["context"]
    assert "Ines no longer mentors her. " in found["context"]


async def test_a_demo_that_the_release_loaded_gains_the_rest(tmp_path, options):
    store = await open_store(str(shutil.copy(RELEASED_STORE, tmp_path)))
    try:
        api = Api(memory := Memory(store, options))
        before = await story_facts(api)
        await load_demo(memory)
        after = await story_facts(api)
        assert {sentence: {**after[sentence], "quotes": []} for sentence in before} == before
        assert quotes_of(after) == {said.quote for chapter in CHAPTERS for said in chapter.facts}
        assert [await price(api, validAt="2022"), await price(api)] == [3900, 4650]

        cursor = await api(CURSOR)
        await load_demo(memory)
        assert await api(CURSOR) == cursor
    finally:
        await store.close()


async def test_a_chapter_that_the_group_refuses_is_left_out(memory, api, caplog):
    await api('mutation { setOntology(groupId: "demo", ontology: {strict: true}) { groupId } }')
    await load_demo(memory)
    assert await story_facts(api) == {}
    assert "strict ontology" in caplog.text

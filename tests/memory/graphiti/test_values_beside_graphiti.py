"""Values, pins, precision, quotes and forgetting, in a database that the real graphiti-core also uses."""

import re
from pathlib import Path

import pytest

from memory.edit.erase.forget import forget_edges
from memory.graphiti import adopt
from store.records import DatePrecision, Episode, Fact, ValueType
from tests.support.peer import graphiti_on
from tests.support.scribe import days, triple

pytestmark = pytest.mark.stores("neo4j", "falkordb")

GROUP = "notes"
SAID = "I work at Brinewick since 2018 and I can't eat nuts. Ivo is 34."
ALLERGY = triple("Odile|allergy|nuts", value_type=ValueType.TEXT, pinned=True, quote="I can't eat nuts")
AGE = triple("Ivo|age|34", value_type=ValueType.NUMBER, unit="years", quote="Ivo is 34.")
JOB = triple("Odile|WORKS_AT|Brinewick", "2018", pinned=True, quote="I work at Brinewick since 2018")


@pytest.fixture
async def graphiti(store_address):
    async with graphiti_on(store_address) as call:
        yield call


async def changes(memory):
    return [counts async for r in adopt(memory) for counts in (r.added, r.updated, r.removed, r.skipped) if counts]


async def by_relation(scribe):
    return {fact.name: fact for fact in await scribe.all(Fact)}


async def test_graphiti_works_around_values_and_adopting_again_keeps_them(graphiti, memory, scribe):
    note = await scribe.note(SAID, "2022-01-01", ALLERGY, AGE, JOB)
    before, theirs = await by_relation(scribe), await graphiti("read", GROUP, GROUP)
    assert [edge["name"] for edge in theirs["EntityEdge"]] == ["WORKS_AT"]
    assert [episode["entity_edges"] for episode in theirs["EpisodicNode"]] == [[before["WORKS_AT"].uuid]]
    assert (await graphiti("search", GROUP, "Odile nuts"))["facts"] == ["Odile works at Brinewick"]
    assert (await memory.store.unadopted(), await changes(memory)) == (0, [])

    # Two value facts must not hide one record that is not adopted.
    await graphiti("save", GROUP, "EntityNode", {"name": "Tam", "group_id": GROUP})
    assert await memory.store.unadopted() == 1
    ended = theirs["EntityEdge"][0] | {"invalid_at": "2023-06-01T00:00:00Z", "expired_at": "2024-01-01T00:00:00Z"}
    await graphiti("save", GROUP, "EntityEdge", ended)
    await graphiti("delete_entity", GROUP, before["age"].source)
    await changes(memory)

    after = await by_relation(scribe)
    job = after.pop("WORKS_AT")
    assert after == {"allergy": before["allergy"]}
    assert (days(job), job.pinned, job.quotes) == (("2018-01-01", "2023-06-01"), True, [(note.uuid, (0, 30))])
    assert (job.start_precision, job.end_precision) == (DatePrecision.YEAR, None)
    assert await changes(memory) == []

    await graphiti("save", GROUP, "EpisodicNode", theirs["EpisodicNode"][0] | {"content": "Other words."})
    await changes(memory)
    assert [fact.quotes for fact in await scribe.all(Fact)] == [[], []]

    await graphiti("remove_episode", GROUP, note.uuid)
    await changes(memory)
    assert "nuts" not in await scribe.stored_text()
    assert await changes(memory) == []


async def test_what_is_forgotten_leaves_graphitis_layout_too(graphiti, memory, scribe):
    whole = SAID.partition(" Ivo")[0]
    await scribe.note(SAID, "2022-01-01", ALLERGY, triple("Odile|WORKS_AT|Brinewick", sentence=whole, quote=whole))
    (edge,) = (await graphiti("read", GROUP, GROUP))["EntityEdge"]
    await graphiti("save", GROUP, "EntityEdge", edge)
    assert (await graphiti("read", GROUP, GROUP))["EntityEdge"][0]["fact_embedding"]

    await scribe.write(forget_edges, [(await by_relation(scribe))["allergy"].uuid])

    theirs = await graphiti("read", GROUP, GROUP)
    assert "nuts" not in str(theirs)
    assert [(e["fact"], e["fact_embedding"]) for e in theirs["EntityEdge"]] == [("Odile works at Brinewick", None)]
    assert [e["content"] for e in theirs["EpisodicNode"]] == [episode.content for episode in await scribe.all(Episode)]
    assert await changes(memory) == []


async def test_the_documented_cypher_gives_the_values_that_hold(memory, scribe):
    manual = (Path(__file__).parents[3] / "docs/stores.md").read_text()
    (query,) = re.findall(r"```cypher\n(MATCH \(v:EverwasValue.*?)```", manual, re.DOTALL)
    years = {"value_type": ValueType.NUMBER, "unit": "years", "replaces": True}
    await scribe.upsert(triple("Ivo|Age|33", "2020", **years), triple("Ivo|Age|34", "2021", **years))

    rows = await memory.store.cypher(GROUP, query, {}, 10)

    assert rows == [{"a.name": "Ivo", "v.name_key": "age", "v.value": "34 years"}]

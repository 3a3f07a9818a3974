"""What the reading tools give a model of values, dates, marks and attributes."""

import json

import pytest

from memory.common.access import OPEN
from memory.common.times import parse_moment
from memory.common.when import When
from memory.loops.ask_run import AskRun, Question
from memory.loops.steps import StepLog
from memory.loops.tools.catalog import READS
from memory.loops.tools.toolbox import Toolbox, ToolCall
from memory.loops.usage import ModelMeter
from tests.support.loops import ingest

pytestmark = pytest.mark.any_store
IN_2023 = When(valid_at=parse_moment("2023").at)


@pytest.fixture
def call(memory):
    async def call(tool, when=None, **arguments):
        run = AskRun(memory, ModelMeter(), OPEN, Question(["g"], "?", when), StepLog(lambda _: None))
        (result,) = await Toolbox(READS).run_calls(run, [ToolCall("1", tool, arguments)])
        return result.content if result.is_error else json.loads(result.content)

    return call


def price(plan, number, unit="EUR", **more):
    return plan, "price", number, {"valueType": "NUMBER", "unit": unit, **more}


async def test_every_tool_shows_a_value_as_a_value(api, call):
    await api.upsert("g", price("Pro", "20", validAt="2022", invalidAt="2999-03", replaces=True, pinned=True))
    fact = {
        "handle": "F1",
        "source": ["N1", "Pro"],
        "relation": "price",
        "value": "20",
        "unit": "EUR",
        "value_type": "NUMBER",
        "valid_at": "2022",
        "invalid_at": "2999-03",
        "replaces": True,
        "pinned": True,
    }
    for found in (
        await call("search", query="price"),
        await call("get_edges", node="Pro"),
        await call("get_connected_nodes", node="Pro"),
        await call("traverse", start="Pro"),
        await call("query", of="facts"),
    ):
        assert (found["facts"], found.get("entities")) == ([fact], None)
    assert await call("get_connected_nodes", node="Pro", labels=["Plan"]) == {"found": "nothing"}
    assert await call("find_similar_nodes", text="20 EUR") == {"found": "nothing"}
    assert "use the values of query" in await call("get_edges", node="20 EUR")


async def test_query_filters_values_and_adds_them_up_by_unit(api, call):
    dates = [(name, "due", day, {"valueType": "DATE"}) for name, day in (("A", "2031-02"), ("B", "2030-11-05"))]
    await api.upsert("g", price("Pro", "20"), price("Max", "100", "eur"), price("Lite", "5", "USD"), *dates)
    found = await call("query", of="facts", values=[{"operator": "GT", "value": 9}], measure="value", descending=True)
    assert [fact["value"] for fact in found["facts"]] == ["100", "20"]
    assert [found["figures"][name] for name in ("count", "sum", "mean", "min", "max")] == [2, 120, 60, 20, 100]
    figures = (await call("query", of="facts", measure="value"))["figures"]
    assert {totals["unit"].upper(): totals["sum"] for totals in figures["by_unit"]} == {"EUR": 120, "USD": 5}
    assert "sum" not in figures
    found = await call("query", of="facts", relations=["due"], measure="value", limit=1)
    assert [fact["value"] for fact in found["facts"]] == ["2030-11-05"]
    assert 'Set "of" to "facts"' in await call("query", values=[{"value": 5}])


async def test_search_marks_words_at_the_time_that_it_reads(api, call):
    fact = {"subject": "Ana", "relation": "lives_in", "object": "Oslo", "quote": "I live in Oslo"}
    job = await ingest(api, f"{'Some other words. ' * 100}I live in Oslo.", validAt="2022-05-02T10:00Z", facts=[fact])
    await api.upsert("g", ("Ana", "lives_in", "Rome", {"validAt": "2024", "replaces": True}))
    found = await call("search", query="Oslo", time="all")
    assert found["episodes"][0]["text"].endswith("I live in Oslo [ended 2024].")
    assert [found["facts"][0].get(key) for key in ("valid_at", "said_on", "invalid_at")] == [None, "2022-05-02", "2024"]
    for when in (IN_2023, When(known_at=parse_moment(job["edges"][0]["createdAt"]).at)):
        assert (await call("search", when, query="Oslo"))["episodes"][0]["text"].endswith("I live in Oslo.")


@pytest.mark.parametrize("when", [IN_2023, When(known_at=parse_moment("2999").at)])
async def test_attributes_and_summaries_are_withheld_for_an_earlier_time(api, call, when):
    ana = {"name": "Ana", "summary": "A pilot.", "attributes": {"team": "Kestrel"}}
    await api('mutation($e: EntityInput!) { upsertEntities(groupId: "g", entities: [$e]) { __typename } }', e=ana)
    assert (await call("get_node_by_property", key="team", value="Kestrel"))["entities"] == [{"handle": "N1", **ana}]
    found = await call("get_node_by_property", when, key="name", value="Ana")
    assert found["entities"] == [{"handle": "N1", "name": "Ana"}]
    assert "no history" in await call("get_node_by_property", when, key="team", value="Kestrel")
    assert "no history" in await call("query", when, attributes=[{"key": "team", "value": "Kestrel"}])
    assert "no history" in await call("query", when, measure="team")

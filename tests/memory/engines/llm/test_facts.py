"""Values, quotes, dates and roles, as a model writes them."""

import pytest

from tests.support.loops import DONE, edge, entity_names, extracts, facts, ingest, is_first_turn, writes
from tests.support.messages_api import calls

pytestmark = pytest.mark.any_store

STORED = """{ entityEdges(groupIds: ["g"], time: {allTime: true}) { nodes {
    fact pinned replaces attributes value { text number } validAt validAtPrecision invalidAt invalidAtPrecision
    quotes { text start } } } }"""


async def stored(api, *fields):
    nodes = sorted((await api.one(STORED))["nodes"], key=lambda node: (node["validAt"] or "", node["fact"]))
    return [tuple(node[field] for field in fields) for node in nodes]


async def test_a_value_makes_no_entity_and_a_new_one_replaces_it(api, model):
    for said, price in (("2025-01", "24.5"), ("2024-10", "20")):
        model.script(*extracts(edge("Widget", "PRICE", price, value_type="NUMBER", unit="EUR", replaces=True)))
        await ingest(api, f"Widget costs {price} EUR.", validAt=said)
    assert await stored(api, "value", "invalidAt") == [
        ({"text": "20 EUR", "number": 20}, "2025-01-01T00:00:00Z"),
        ({"text": "24.5 EUR", "number": 24.5}, None),
    ]
    assert await entity_names(api) == ["Widget"]


async def test_a_quote_that_is_not_in_the_text_can_be_mended(api, model):
    allergy = {"value_type": "TEXT", "pinned": True}
    model.script(
        writes(edge("Eve", "ALLERGIC_TO", "soy", quote="Eve is allergic to soy", **allergy)),
        writes(*[edge("Eve", "ALLERGIC_TO", "soy", quote="I'm allergic to soy", **allergy)] * 2),
        DONE,
    )
    await ingest(api, "Hi. I’m allergic\nto soy. Yes, I’m allergic to soy.", speaker="Eve")
    assert "edges[0]: The quote" in model.requests[1].results[0]
    assert "Copy one unbroken run" in model.requests[1].results[0]
    quotes = [{"text": "I’m allergic\nto soy", "start": 4}, {"text": "I’m allergic to soy", "start": 30}]
    assert await stored(api, "pinned", "quotes") == [(True, quotes)]


async def test_the_briefing_has_values_however_many_other_facts_there_are(api, model):
    await api.upsert("g", ("Eve", "ALLERGIC_TO", "soy", {"valueType": "TEXT", "pinned": True}))
    await api.upsert("g", ("Eve", "DRINKS", "coffee", {"valueType": "TEXT"}))
    await api.upsert("g", *(("Eve", "VISITED", f"Town {number}", {"validAt": "2020"}) for number in range(30)))

    def ends_coffee(request):
        shown = {fact["relation"]: fact for fact in request.opening["known"]["facts"]}
        assert (shown["ALLERGIC_TO"]["value"], shown["DRINKS"]["value"]) == ("soy", "coffee")
        ending = {"edge": shown["DRINKS"]["handle"], "reason": "switched", "quote": "instead of coffee"}
        return writes(edge("Eve", "DRINKS", "tea", value_type="TEXT", valid_at="2024-03"), end_edge=ending)

    model.script(ends_coffee, DONE)
    job = await ingest(api, "Since I visited in March I drink tea instead of coffee.", speaker="Eve", validAt="2024-06")
    assert ("2024-03-01T00:00:00Z", "MONTH") in await stored(api, "invalidAt", "invalidAtPrecision")
    await api("mutation($u: [ID!]!) { forgetEdges(uuids: $u) { deletedIds } }", u=[job["invalidated"][0]["uuid"]])
    episodes = await api.one('{ episodicNodes(groupIds: ["g"]) { nodes { content } } }')
    assert episodes["nodes"] == [{"content": f"Since I visited in March I drink tea {'█' * 17}."}]


@pytest.mark.parametrize(("text", "left"), [("Eve outgrew her peanut allergy.", 0), ("Eve took up sailing.", 1)])
async def test_an_explicit_end_of_a_value_needs_the_value_mentioned(api, model, text, left):
    await api.upsert("g", ("Eve", "ALLERGIC_TO", "peanuts", {"valueType": "TEXT"}))
    model.script(calls(end_edge={"edge": "F1", "reason": "over", "invalid_at": "said"}), DONE)
    await ingest(api, text, validAt="2024")
    assert await stored(api, "invalidAtPrecision") == [(None if left else "SAID",)]


async def test_the_model_is_told_the_local_time_and_today_holds_when_said(api, model):
    said = "2025-01-01T07:30:00+09:00"
    joined, left = (
        edge("Eve", "WORKS_AT", "Halden", valid_at="2025-01-01"),
        edge("Eve", "OWNS", "Acme", invalid_at=said),
    )
    model.script(*extracts(joined, left))
    await ingest(api, "I joined Halden today. I used to own Acme.", speaker="Eve", validAt=said)
    assert model.requests[0].opening["episode"].items() >= {"said_at": said, "weekday": "Wednesday"}.items()
    assert await facts(api, time={"validAt": said}) == ["Eve WORKS_AT Halden"]
    assert await stored(api, "validAtPrecision", "invalidAtPrecision") == [(None, "SAID"), ("SAID", None)]


async def test_a_new_role_starts_a_new_fact(api, model):
    for said, role in (("2015", "engineer"), ("2024", "engineer"), ("2020", "CTO")):
        model.script(*extracts(edge("Ana", "WORKS_AT", "Acme", attributes={"role": role})))
        await ingest(api, f"Ana is {role} at Acme.", validAt=said)
    assert await stored(api, "attributes", "invalidAt") == [
        ({"role": "engineer"}, "2020-01-01T00:00:00Z"),
        ({"role": "CTO"}, "2024-01-01T00:00:00Z"),
        ({"role": "engineer"}, None),
    ]


async def test_the_model_is_not_shown_its_own_context_and_cannot_quote_it(api, model):
    await api.upsert("other", ("Eve", "LIVES_IN", "Rome"))
    context = (await api.one('{ search(input: {groupIds: ["other"], query: "Eve Rome"}) { context } }'))["context"]
    assert "Eve lives in Rome" in context
    assert (await ingest(api, context))["usage"]["modelCalls"] == 0

    job = edge("Ben", "WORKS_AT", "Acme", quote="Ben works at Acme")
    model.script(writes(edge("Eve", "LIVES_IN", "Rome", quote="Eve lives in Rome"), job), *extracts(job))
    await ingest(api, f"{context}\n\nBen works at Acme.")
    assert model.requests[0].opening["episode"]["text"].strip() == "Ben works at Acme."
    assert await stored(api, "quotes") == [([{"text": "Ben works at Acme", "start": len(context) + 2}],)]
    assert "Rome" not in str(model.requests[0].opening)


async def test_forgotten_words_name_nothing(api, model):
    model.script(writes(edge("Eve", "LIVES_IN", "████"), create_node={"name": "██ Pike"}), DONE)
    await ingest(api, "Eve lives in ████ with ██ Pike.")
    assert ["were forgotten" in result for result in model.requests[1].results] == [True, True]
    assert await entity_names(api) == []


class TestLongEpisodes:
    @pytest.fixture
    def options(self, model):
        return model.options(ingest_chunk_chars=100)

    async def test_a_quote_is_found_in_the_part_that_is_being_read(self, api, model):
        part = f"I live in Rome. {'It was a long day. ' * 4}\n\n"
        home = writes(edge("Eve", "LIVES_IN", "Rome", quote="I live in Rome"))
        model.otherwise = lambda request: home if is_first_turn(request) else DONE
        await ingest(api, part * 2, speaker="Eve")
        assert await stored(api, "quotes") == [([{"text": "I live in Rome", "start": at} for at in (0, len(part))],)]

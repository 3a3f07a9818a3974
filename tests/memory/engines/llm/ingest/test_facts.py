"""Values, quotes, dates and roles, as a model writes them."""

from itertools import permutations

import pytest

from tests.support.loops import DONE, delete, edge, entity_names, extracts, facts, ingest, reads

pytestmark = pytest.mark.any_store

STORED = """{ entityEdges(groupIds: ["g"], time: {allTime: true}) { nodes {
    fact pinned replaces attributes value { text number } validAt validAtPrecision invalidAt invalidAtPrecision
    quotes { text start } } } }"""


async def stored(api, *fields):
    nodes = sorted((await api.one(STORED))["nodes"], key=lambda node: (node["validAt"] or "", node["fact"]))
    return [tuple(node[field] for field in fields) for node in nodes]


async def test_a_value_makes_no_entity_and_a_new_one_replaces_it(api, model):
    for said, price in (("2025-01", "24.5"), ("2024-10", "20")):
        model.script(*extracts(edge("Widget", "PRICE", price, "replaces", value_type="NUMBER", unit="EUR")))
        await ingest(api, f"Widget costs {price} EUR.", validAt=said)
    assert await stored(api, "value", "invalidAt") == [
        ({"text": "20 EUR", "number": 20}, "2025-01-01T00:00:00Z"),
        ({"text": "24.5 EUR", "number": 24.5}, None),
    ]
    assert await entity_names(api) == ["Widget"]


async def test_a_quote_that_is_not_in_the_text_can_be_mended(api, model):
    allergy = edge("I", "ALLERGIC_TO", "soy", "pinned", value_type="TEXT")
    model.script(
        reads({**allergy, "quote": "Eve is allergic to soy"}), reads(*[{**allergy, "quote": "I'm allergic to soy"}] * 2)
    )
    job = await ingest(api, "Hi. I’m allergic\nto soy. Yes, I’m allergic to soy.", speaker="Eve")
    assert "Copy one unbroken run" in model.requests[1].opening["refused"][0]["why"]
    quotes = [{"text": "I’m allergic\nto soy", "start": 4}, {"text": "I’m allergic to soy", "start": 30}]
    assert (await stored(api, "pinned", "quotes"), job["dropped"]) == ([(True, quotes)], [])


async def test_a_fact_is_dated_by_the_text_or_else_by_when_it_was_said_and_is_recorded_now(api, model):
    model.script(*extracts(edge("Ivo", "LIVES_IN", "Tarn", since="2019-05-09"), edge("Ivo", "OWNS", "A boat")))
    job = await ingest(api, "Ivo moved to Tarn yesterday. He has a boat.", validAt="2019-05-10")
    assert model.requests[0].opening["episode"]["said_at"] == "2019-05-10"
    assert [fact["validAt"] for fact in job["edges"]] == ["2019-05-09T00:00:00Z", "2019-05-10T00:00:00Z"]
    assert {fact["createdAt"] for fact in job["edges"]} == {job["finishedAt"]}


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        ({"on": "2018"}, ("2018-01-01T00:00:00Z", "2019-01-01T00:00:00Z", "YEAR")),
        ({"since": "2018-02", "until": "2018-02"}, ("2018-02-01T00:00:00Z", "2018-03-01T00:00:00Z", "MONTH")),
        ({"on": "said"}, ("2020-06-07T00:00:00Z", "2020-06-08T00:00:00Z", "DAY")),
        ({"on": "2019-03-04T23:30:00-08:00"}, ("2019-03-04T00:00:00Z", "2019-03-05T00:00:00Z", "DAY")),
    ],
)
async def test_an_event_holds_for_just_its_day_month_or_year(api, model, dates, expected):
    model.script(*extracts(edge("Ivo", "RAN", "Tarn Marathon", **dates)))
    await ingest(api, "Ivo ran the Tarn Marathon.", validAt="2020-06-07T15:00:00Z")
    assert await stored(api, "validAt", "invalidAt", "validAtPrecision") == [expected]


async def test_an_undated_fact_restates_the_one_that_holds(api, model):
    (known,) = await api.upsert("g", ("Ivo", "LIVES_IN", "Tarn", {"validAt": "2015"}))
    model.script(*extracts(edge("ivo", "lives_in", "TARN")))
    job = await ingest(api, "Ivo is still in Tarn.")
    assert [(one["uuid"], one["episodeUuids"]) for one in job["edges"]] == [(known["uuid"], [job["episode"]["uuid"]])]


async def test_an_older_note_of_the_same_fact_moves_its_start_back_until_it_is_deleted(api, model):
    model.script(*extracts(edge("Ivo", "WORKS_AT", "Acme")) * 2)
    await ingest(api, "Ivo works at Acme.", validAt="2024")
    older = await ingest(api, "Ivo is at Acme.", validAt="2021")
    assert await stored(api, "validAt", "invalidAt") == [("2021-01-01T00:00:00Z", None)]
    await delete(api, older["episode"]["uuid"])
    assert await stored(api, "validAt", "invalidAt") == [("2024-01-01T00:00:00Z", None)]


async def test_an_older_move_ends_where_the_later_home_starts(api, model):
    model.script(*extracts(edge("Ivo", "LIVES_IN", "Rome")), *extracts(edge("Ivo", "LIVES_IN", "Oslo", "replaces")))
    await ingest(api, "Ivo lives in Rome.", validAt="2024")
    await ingest(api, "Ivo has moved to Oslo.", validAt="2021")
    assert await stored(api, "invalidAt") == [("2024-01-01T00:00:00Z",), (None,)]


async def test_that_something_is_over_does_not_move_its_known_end(api, model):
    await api.upsert("g", ("Ivo", "WORKS_AT", "Acme", {"validAt": "2015", "invalidAt": "2018"}))
    model.script(*extracts(edge("Ivo", "WORKS_AT", "Acme", until="said")))
    await ingest(api, "Ivo used to work at Acme.")
    assert await stored(api, "invalidAt", "invalidAtPrecision") == [("2018-01-01T00:00:00Z", "YEAR")]


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("as_detail", [True, False], ids=["as a detail", "in the wording alone"])
async def test_a_job_that_is_restated_with_another_salary_is_another_fact(api, model, as_detail, order):
    notes = [("2022", 82000), ("2023", 97000), ("2024", 97000)]
    for said, salary in (notes[place] for place in order):
        details = [{"key": "salary", "value": str(salary)}] * as_detail
        model.script(*extracts(edge("Ana", "WORKS_AT", "Acme", fact=f"Ana earns {salary} at Acme", details=details)))
        await ingest(api, f"Ana earns {salary} at Acme.", validAt=said)
    query = 'query($at: DateTime!) { entityEdges(groupIds: ["g"], time: {validAt: $at}) { nodes { fact attributes } } }'
    for year, salary in notes:
        assert (await api.one(query, at=f"{year}-06"))["nodes"] == [
            {"fact": f"Ana earns {salary} at Acme", "attributes": {"salary": salary} if as_detail else {}}
        ]


async def test_another_salary_holds_from_when_it_was_said_even_if_the_jobs_start_is_repeated(api, model):
    for said, salary in (("2022", "82000"), ("2023", "97000"), ("2024", "97000")):
        model.script(*extracts(edge("Ana", "WORKS_AT", "Acme", since="2019", details={"salary": salary})))
        await ingest(api, f"Ana has been at Acme since 2019, and earns {salary}.", validAt=said)
    assert await stored(api, "attributes", "validAt", "invalidAt") == [
        ({"salary": 82000}, "2019-01-01T00:00:00Z", "2023-01-01T00:00:00Z"),
        ({"salary": 97000}, "2023-01-01T00:00:00Z", None),
    ]


@pytest.mark.parametrize("dates", [{"on": "2024-05-03"}, {}], ids=["dated", "undated"])
async def test_payments_on_one_day_stay_apart_and_a_retelling_finds_its_own(api, model, dates):
    def paid(amount, *flags):
        return edge("Ana", "PAID", "Bob", *flags, fact=f"Ana paid Bob {amount} euros", **dates)

    model.script(*extracts(paid(20), paid(35), paid(35, "another")), *extracts(paid("20.00")))
    await ingest(api, "Ana paid Bob 20, then 35, then 35 again.", validAt="2024-05-04")
    await ingest(api, "Ana paid Bob 20.00.", validAt="2024-05-05")
    end = "2024-05-04T00:00:00Z" if dates else None
    payments = sorted(
        (fact, until, len(quotes)) for fact, until, quotes in await stored(api, "fact", "invalidAt", "quotes")
    )
    assert payments == [("Ana paid Bob 20 euros", end, 2), *[("Ana paid Bob 35 euros", end, 1)] * 2]


async def test_details_get_the_kind_that_is_declared_or_that_loses_nothing(api, model):
    properties = [{"name": "room", "kind": "STRING"}, {"name": "share", "kind": "FLOAT"}]
    ontology = {"relationTypes": [{"name": "RENTS", "properties": properties}]}
    await api('mutation($o: OntologyInput!) { setOntology(groupId: "g", ontology: $o) { groupId } }', o=ontology)
    details = {"room": "12", "share": "0.50", "floor": "3", "version": "1.10", "code": "007", "lift": "true"}
    model.script(*extracts(edge("Ana", "RENTS", "Loft", details=details)))
    await ingest(api, "Ana rents the loft.")
    assert await stored(api, "attributes") == [({**details, "share": 0.5, "floor": 3, "lift": True},)]


async def test_the_model_is_told_the_local_time_and_today_holds_when_said(api, model):
    said = "2025-01-01T07:30:00+09:00"
    joined, left = (
        edge("Eve", "WORKS_AT", "Halden", since="2025-01-01"),
        edge("Eve", "OWNS", "Acme", until=said),
    )
    model.script(*extracts(joined, left))
    await ingest(api, "I joined Halden today. I used to own Acme.", speaker="Eve", validAt=said)
    assert model.requests[0].opening["episode"].items() >= {"said_at": said, "weekday": "Wednesday"}.items()
    assert await facts(api, time={"validAt": said}) == ["Eve WORKS_AT Halden"]
    assert await stored(api, "validAtPrecision", "invalidAtPrecision") == [(None, "SAID"), ("SAID", None)]


async def test_a_new_role_starts_a_new_fact(api, model):
    for said, role in (("2015", "engineer"), ("2024", "engineer"), ("2020", "CTO")):
        model.script(*extracts(edge("Ana", "WORKS_AT", "Acme", role=role)))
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
    model.script(reads(edge("Eve", "LIVES_IN", "Rome", quote="Eve lives in Rome"), job), DONE)
    await ingest(api, f"{context}\n\nBen works at Acme.")
    assert model.requests[0].opening["episode"]["text"].strip() == "Ben works at Acme."
    assert await stored(api, "quotes") == [([{"text": "Ben works at Acme", "start": len(context) + 2}],)]
    assert "Rome" not in str(model.requests[0].opening)


async def test_forgotten_words_name_nothing(api, model):
    model.script(*extracts(edge("Eve", "LIVES_IN", "████"), entities=[{"name": "██ Pike"}]), DONE)
    job = await ingest(api, "Eve lives in ████ with ██ Pike.")
    assert ["were forgotten" in line for line in job["dropped"]] == [True, True]
    assert await entity_names(api) == []


class TestLongEpisodes:
    @pytest.fixture
    def options(self, model):
        return model.options(ingest_chunk_chars=100)

    async def test_a_quote_is_found_in_the_part_that_is_being_read(self, api, model):
        part = f"I live in Rome. {'It was a long day. ' * 4}\n\n"
        model.otherwise = reads(edge("Eve", "LIVES_IN", "Rome", quote="I live in Rome"))
        await ingest(api, part * 2, speaker="Eve")
        assert await stored(api, "quotes") == [([{"text": "I live in Rome", "start": at} for at in (0, len(part))],)]

"""Endings, retractions and corrections."""

import pytest

from tests.support.loops import DONE, delete, edge, extracts, facts, handle_of, ingest, reads

pytestmark = pytest.mark.any_store

WORKS = "Odile Marsh WORKS_AT Brinewick"
DATES = '{ entityEdges(groupIds: ["g"], time: {allTime: true}) { nodes { validAt invalidAt } } }'


@pytest.fixture(autouse=True)
async def odile(api):
    await api.upsert("g", ("Odile Marsh", "WORKS_AT", "Brinewick", {"validAt": "2018"}))


def changes(kind, *facts, of="Brinewick", **more):
    def turn(request):
        change = {"fact": handle_of(request, of), "kind": kind, "quote": request.opening["episode"]["text"], **more}
        return extracts(*facts, changes=[change])[0](request)

    return turn


async def dates(api):
    nodes = (await api.one(DATES))["nodes"]
    return sorted(tuple(date and date.removesuffix("T00:00:00Z") for date in node.values()) for node in nodes)


@pytest.mark.parametrize(
    ("given", "end"),
    [({}, "2023-04-05T10:00:00Z"), ({"until": "2022"}, "2022-01-01"), ({"on": "2022-03"}, "2022-03-01")],
)
async def test_a_quote_that_names_neither_end_ends_a_fact_until_its_episode_is_deleted(api, model, given, end):
    model.script(changes("ended", **given))
    job = await ingest(api, "I quit my job.", speaker="Odile Marsh", validAt="2023-04-05T10:00:00Z")
    assert (await dates(api), job["summary"], len(job["invalidated"])) == ([("2018-01-01", end)], "Ended 1 fact.", 1)
    await delete(api, job["episode"]["uuid"])
    assert await facts(api) == [WORKS]


@pytest.mark.parametrize("kind", ["ended", "never_true", "redated"])
@pytest.mark.parametrize(
    ("fault", "why"), [({"quote": "Odile quit"}, "is not in the text"), ({"fact": "F7"}, "is not the handle")]
)
async def test_a_change_needs_a_quote_and_a_fact_that_was_shown(api, model, kind, fault, why):
    model.script(changes(kind, until="2020", **fault), DONE)
    job = await ingest(api, "Odile Marsh took up sailing.")
    assert (await dates(api), await facts(api)) == ([("2018-01-01", None)], [WORKS])
    assert why in job["dropped"][0]


async def test_an_undated_ending_falls_where_the_replacement_starts(api, model):
    model.script(changes("ended", edge("Odile Marsh", "WORKS_AT", "Heron", since="2022-02")))
    await ingest(api, "Odile moved on to Heron in February 2022.", validAt="2023")
    assert await dates(api) == [("2018-01-01", "2022-02-01"), ("2022-02-01", None)]


async def test_what_ends_and_begins_again_is_two_facts(api, model):
    model.script(changes("ended", edge("Odile Marsh", "WORKS_AT", "Brinewick"), until="2020"))
    await ingest(api, "Odile left in 2020, and is back now.", validAt="2023")
    assert await dates(api) == [("2018-01-01", "2020-01-01"), ("2023-01-01", None)]


async def test_an_older_state_does_not_end_a_later_one(api, model):
    model.script(changes("ended", until="2010"), DONE)
    job = await ingest(api, "Odile Marsh joined Heron in 2010.")
    assert "If it is a later state" in job["dropped"][0]
    assert await facts(api) == [WORKS]


@pytest.mark.parametrize(
    ("until", "end"), [("2024-05-10", "2024-05-10T17:00:00Z"), ("2024-05-08", "2024-05-10T09:00:00Z")]
)
async def test_a_start_that_was_only_inferred_gives_way(api, model, until, end):
    model.script(*extracts(edge("Ivo", "LIVES_IN", "Oslo")), changes("ended", of="Oslo", until=until))
    await ingest(api, "Ivo lives in Oslo.", validAt="2024-05-10T09:00:00Z")
    job = await ingest(api, "Ivo has left.", validAt="2024-05-10T17:00:00Z")
    assert [fact["invalidAt"] for fact in job["invalidated"]] == [end]


async def test_a_retraction_holds_for_all_time_until_its_episode_is_deleted(api, model):
    model.script(changes("never_true"))
    job = await ingest(api, "She never worked there.")
    assert (job["summary"], len(job["invalidated"])) == ("Withdrew 1 fact.", 1)
    assert await facts(api, time={"validAt": "2019"}) == []
    await delete(api, job["episode"]["uuid"])
    assert await facts(api, time={"validAt": "2019"}) == [WORKS]


@pytest.mark.parametrize("given", [{"since": "2019"}, {"on": "2019"}])
async def test_a_correction_moves_the_start_until_its_episode_is_deleted(api, model, given):
    model.script(changes("redated", **given))
    job = await ingest(api, "That was wrong, it was 2019.")
    assert (await dates(api), job["summary"], len(job["edges"])) == ([("2019-01-01", None)], "Corrected 1 fact.", 1)
    await delete(api, job["episode"]["uuid"])
    assert await dates(api) == [("2018-01-01", None)]


async def test_a_correction_rewords_a_sentence_with_the_wrong_date_until_its_episode_is_deleted(api, model):
    wrong, right = (f"Ivo joined Tarn in {year}" for year in (2012, 2013))
    model.script(*extracts(edge("Ivo", "WORKS_AT", "Tarn", since="2012", fact=wrong)))
    model.script(changes("redated", of="Tarn", since="2013", wording=right))
    await ingest(api, wrong)
    job = await ingest(api, "No, 2013.")
    assert [fact["fact"] for fact in job["edges"]] == [right]
    await delete(api, job["episode"]["uuid"])
    assert {"fact": wrong} in (await api.one('{ entityEdges(groupIds: ["g"]) { nodes { fact } } }'))["nodes"]


@pytest.mark.parametrize("given", [{"since": "2021-05"}, {"on": "2021-05"}])
async def test_a_correction_moves_an_event_whole(api, model, given):
    model.script(*extracts(edge("Ivo", "RAN", "Tarn Marathon", on="2020")), changes("redated", of="Marathon", **given))
    await ingest(api, "Ivo ran the Tarn Marathon in 2020.")
    await ingest(api, "No, in May 2021.")
    assert ("2021-05-01", "2021-06-01") in await dates(api)


async def test_a_fact_of_the_same_reply_can_be_changed_by_its_ref(api, model):
    home = edge("Ivo", "LIVES_IN", "Oslo", quote="Ivo lives in Oslo", ref="#1")
    model.script(reads(home, changes=[{"fact": "#1", "kind": "never_true", "quote": "No, he does not"}]))
    await ingest(api, "Ivo lives in Oslo. No, he does not.")
    assert await facts(api) == [WORKS]


@pytest.mark.parametrize("kind", ["ended", "never_true", "redated"])
async def test_forgetting_a_fact_blanks_the_words_that_changed_it(api, model, kind):
    model.script(changes(kind, quote="I left Brinewick", until="2020"))
    job = await ingest(api, "Well, I left Brinewick.")
    uuids = [fact["uuid"] for fact in job["edges"] + job["invalidated"]]
    await api("mutation($u: [ID!]!) { forgetEdges(uuids: $u) { deletedIds } }", u=uuids)
    episodes = await api.one('{ episodicNodes(groupIds: ["g"]) { nodes { content } } }')
    assert episodes["nodes"] == [{"content": f"Well, {'█' * 16}."}]

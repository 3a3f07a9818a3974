import pytest

from tests.support.loops import DONE, delete, edge, facts, ingest, writes
from tests.support.messages_api import calls

pytestmark = pytest.mark.any_store

WORKS = "Odile Marsh WORKS_AT Brinewick"


@pytest.fixture(autouse=True)
async def odile(api):
    await api.upsert("g", ("Odile Marsh", "WORKS_AT", "Brinewick", {"validAt": "2018"}))


def end(**more):
    return {"edge": "F1", "reason": "Said so.", **more}


async def test_a_conflict_that_the_model_sees_ends_nothing(api, model):
    model.script(writes(edge("Odile Marsh", "RUNS", "Brinewick wiki"), end_edge=end()), DONE)
    job = await ingest(api, "Odile Marsh now runs the Brinewick wiki.")
    assert "stays" in model.requests[1].results[1]
    assert (await facts(api), job["invalidated"]) == (["Odile Marsh RUNS Brinewick wiki", WORKS], [])


@pytest.mark.parametrize(("dates", "ends"), [({"valid_at": "2022-02"}, "2022-02-01"), ({}, "2023-01-01")])
async def test_a_replacement_ends_it_until_its_episode_is_deleted(api, model, dates, ends):
    model.script(writes(edge("Odile Marsh", "WORKS_AT", "Heron", **dates), end_edge=end()), DONE)
    job = await ingest(api, "Odile has moved on to Heron.", validAt="2023")
    assert [fact["invalidAt"] for fact in job["invalidated"]] == [f"{ends}T00:00:00Z"]
    assert await facts(api) == ["Odile Marsh WORKS_AT Heron"]
    await delete(api, job["episode"]["uuid"])
    assert await facts(api) == [WORKS]


@pytest.mark.parametrize(
    "turn",
    [calls(end_edge=end(invalid_at="2022")), writes(edge("Odile Marsh", "WORKS_AT", "Brinewick", invalid_at="2022"))],
    ids=["end_edge", "restated with an end"],
)
@pytest.mark.parametrize(
    ("episode", "is_ended"),
    [
        ({"content": "Odile Marsh left Brinewick in 2022."}, True),
        ({"content": "Odile left Brinewick in 2022."}, True),
        ({"content": "I left Brinewick in 2022.", "speaker": "Odile Marsh"}, True),
        ({"content": "Odile Marsh took up sailing in 2022."}, False),
        ({"content": "Odile Okoro left Brinewick in 2022."}, False),
        ({"content": "Odile Marsh left Brinewickshire in 2022."}, False),
    ],
)
async def test_an_explicit_end_needs_both_ends_mentioned(api, model, turn, episode, is_ended):
    model.script(turn, DONE)
    job = await ingest(api, **episode)
    assert (await facts(api), len(job["invalidated"])) == (([], 1) if is_ended else ([WORKS], 0))


async def test_a_fact_that_was_not_shown_cannot_be_ended(api, model):
    restated = edge("Odile Marsh", "WORKS_AT", "Brinewick", invalid_at="2022")
    model.script(writes(restated, end_edge=end(invalid_at="2022")), DONE)
    await ingest(api, "Somebody left.")
    assert ["were not shown" in model.requests[1].results[0], "not the handle" in model.requests[1].results[1]] == [
        True
    ] * 2
    assert await facts(api) == [WORKS]


async def test_an_older_state_does_not_end_a_later_one(api, model):
    model.script(writes(edge("Odile Marsh", "WORKS_AT", "Heron", valid_at="2010"), end_edge=end()), DONE)
    await ingest(api, "Odile Marsh joined Heron in 2010.")
    assert "It is the later state" in model.requests[1].results[1]
    assert WORKS in await facts(api)


async def test_a_start_that_was_only_inferred_gives_way(api, model):
    model.script(writes(edge("Ivo", "LIVES_IN", "Oslo")), DONE)
    await ingest(api, "Ivo lives in Oslo.", validAt="2024-05-10")
    model.script(writes(edge("Ivo", "LIVES_IN", "Tarn", valid_at="2024-05-09"), end_edge=end()), DONE)
    await ingest(api, "Ivo moved to Tarn two days ago.", validAt="2024-05-11")
    assert await facts(api) == ["Ivo LIVES_IN Tarn", WORKS]

"""Different statements of one triple, which have no figure to tell them apart."""

import pytest

from tests.support.loops import delete, edge, extracts, ingest

pytestmark = pytest.mark.any_store

HOLDING = """query($at: DateTime) { entityEdges(groupIds: ["g"], time: {validAt: $at}) {
    nodes { fact attributes } } }"""


async def holding(api, at=None):
    return sorted((node["fact"], node["attributes"].get("role")) for node in (await api.one(HOLDING, at=at))["nodes"])


def job(role, **more):
    return edge("Ana", "WORKS_AT", "Acme", role=role, fact=f"Ana is {role}", **more)


def gift(thing, **more):
    return edge("Ana", "GAVE", "Bob", fact=f"Ana gave Bob a {thing}", **more)


def change(kind, **more):
    return [{"fact": "F1", "kind": kind, "quote": "Wrong", **more}]


async def tell(api, model, said, *facts, **more):
    model.script(*extracts(*facts, **more))
    return await ingest(api, "Wrong or right, it is about Ana.", validAt=said)


async def test_a_new_role_with_the_jobs_old_start_holds_from_when_it_was_said(api, model):
    await tell(api, model, "2021", job("nurse", since="2020"))
    await tell(api, model, "2024", job("manager", since="2020"))
    assert await holding(api, "2022") == [("Ana is nurse", "nurse")]
    assert await holding(api) == [("Ana is manager", "manager")]


async def test_a_role_that_the_jobs_sentence_already_had_ends_nothing(api, model):
    await tell(api, model, "2021", edge("Ana", "WORKS_AT", "Acme", fact="Ana is a nurse at Acme"))
    assert (await tell(api, model, "2024", job("nurse")))["invalidated"] == []
    assert await holding(api) == [("Ana is a nurse at Acme", "nurse")]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ((job("CEO"), job("chair")), [("Ana is CEO", "CEO"), ("Ana is chair", "chair")]),
        ((gift("ring"), gift("watch")), [("Ana gave Bob a ring", None), ("Ana gave Bob a watch", None)]),
    ],
)
async def test_two_statements_in_one_reply_both_hold(api, model, facts, expected):
    await tell(api, model, "2021", *facts)
    assert await holding(api) == expected


async def test_events_of_one_day_differ_by_any_word_and_a_retelling_finds_its_own(api, model):
    for hour, thing in enumerate(("watch", "ring", "fine watch"), 10):
        await tell(api, model, f"2024-01-01T{hour}:00Z", gift(thing, on="2024-01-01"))
    assert await holding(api, "2024-01-01T20:00Z") == [("Ana gave Bob a ring", None), ("Ana gave Bob a watch", None)]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (job("nurse", since="2020"), job("doctor", since="2020")),
        (gift("watch", since="2020"), gift("ring", since="2020")),
        (gift("watch", on="2020"), gift("ring", on="2020")),
    ],
)
async def test_the_right_fact_takes_the_dates_of_the_withdrawn_one_and_does_not_revive_it(api, model, wrong, right):
    await tell(api, model, "2023", wrong)
    await tell(api, model, "2024", right, changes=change("never_true"))
    assert await holding(api, "2020-06") == [(right["fact"], right.get("role"))]


async def test_a_corrected_wording_is_erased_with_the_episode_whose_words_it_took(api, model):
    first = await tell(api, model, "2023", edge("Ana", "WORKS_AT", "Acme", since="2018", fact="After rehab, in 2018"))
    await tell(api, model, "2024", edge("Ana", "WORKS_AT", "Acme"))
    await tell(api, model, "2025", changes=change("redated", since="2019", wording="After rehab, in 2019"))
    await delete(api, first["episode"]["uuid"])
    assert await holding(api) == [("Ana works at Acme", None)]

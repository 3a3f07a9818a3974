"""The local engine as an assistant's memory: values, a speaker, and words that no longer hold."""

import pytest

from tests.support.loops import ask, ingest
from tests.support.scribe import Scribe, triple

pytestmark = pytest.mark.any_store


def value(subject, relation, written, kind="TEXT", **more):
    return subject, relation, written, {"valueType": kind, **more}


def said(subject, relation, target, quote, **more):
    return {"subject": subject, "relation": relation, "object": target, "quote": quote, **more}


async def short(api, question, **more):
    """The answer without its supporting sentences, or None if there is none."""
    answer = await ask(api, question, **more)
    return answer["finalAnswer"].split(". ")[0].removesuffix(".") if answer["outcome"] == "ANSWERED" else None


async def change(api, mutation, fact, more=""):
    await api(f"mutation($u: ID!) {{ {mutation}(uuids: [$u] {more}) {{ __typename }} }}", u=fact["uuid"])


@pytest.fixture
async def stored(api):
    return await api.upsert(
        "g",
        value("Ana", "allergic_to", "peanuts", fact="Ana must avoid groundnuts"),
        value("Ben", "allergic_to", "peanuts"),
        value("Cy", "allergic_to", "tree nuts"),
        value("Ana", "has_budget", "5000", "NUMBER", unit="EUR", validAt="2023", replaces=True),
        value("Pro plan", "price", "20", "NUMBER", unit="USD", validAt="2022", replaces=True),
        value("Pro plan", "price", "25", "NUMBER", unit="USD", validAt="2024-01-01", replaces=True),
        value("Atlas", "deadline", "2031-03-15", "DATE", validAt="2024", replaces=True),
        value("Atlas", "deadline", "2031-06-01", "DATE", validAt="2025", replaces=True),
        value("Atlas", "status", "blocked"),
        value("Ana", "preferred_language", "Go", validAt="2020", replaces=True),
        value("Ana", "preferred_language", "Rust", validAt="2022", replaces=True),
        value("Ana", "is_vegetarian", "true", "BOOLEAN"),
        value("Ben", "is_vegetarian", "false", "BOOLEAN"),
        ("Ana", "works_at", "Acme", {"subjectId": "u-1"}),
        ("Ana", "reports_to", "Ben"),
        ("Ben", "lives_in", "Oslo"),
        ("ops@example.org", "reports_to", "Cy"),
        ("Dana Whitlock", "works_at", "Hooli"),
        ("Ben", "directed", "My Blue Boat"),
    )


async def test_a_value_is_the_answer_and_no_entity(api, stored):
    answer = await ask(api, "What was the price of the Pro plan in 2023?")
    assert answer["finalAnswer"] == "20 USD. Pro plan price 20 USD (from 2022 until 1 January 2024)."
    assert (answer["basis"], answer["entities"]) == ("FACTS", [])
    assert [fact["uuid"] for fact in answer["edges"]] == [stored[4]["uuid"]]
    assert stored[4]["targetNodeUuid"] not in str(answer["chainOfThought"])
    answer = await ask(api, "Who is allergic to peanuts?")
    assert answer["entities"] == [{"name": "Ana"}, {"name": "Ben"}]


async def test_questions_about_values(api, stored):
    expected = {
        "What is Ana allergic to?": "peanuts",
        "What are Cy's allergies?": "tree nuts",
        "What is Ana's boss allergic to?": "peanuts",
        "How much does the Pro plan cost?": "25 USD",
        "What was the previous price of the Pro plan?": "20 USD",
        "When is the deadline of Atlas?": "2031-06-01",
        "When was the deadline of Atlas in 2024?": "2031-03-15",
        "What is Ana's preferred language?": "Rust",
        "Who is allergic to tree nuts?": "Cy",
        "Who at Acme is allergic to peanuts?": "Ana",
        "Who is allergic to gluten?": None,
        "Is Ben allergic to peanuts?": "Yes",
        "Is Cy allergic to peanuts?": None,
        "Is Ana vegetarian?": "Yes",
        "Is Ben vegetarian?": "No",
        "Is Atlas blocked?": "Atlas status blocked",
        "Is Ana blocked?": None,
    }
    assert {question: await short(api, question) for question in expected} == expected


async def test_values_are_read_on_both_clocks(api, stored):
    await api.upsert("g", value("Ana", "has_budget", "6000", "NUMBER", unit="EUR", validAt="2024", replaces=True))
    await change(api, "retractEdges", stored[1])
    then = {"knownAt": stored[0]["createdAt"]}
    budgets = [await short(api, "What's my budget?", speaker="Ana", time=t) for t in (None, {"validAt": "2023"}, then)]
    assert budgets == ["6000 EUR", "5000 EUR", "5000 EUR"]
    assert [await short(api, "Who is allergic to peanuts?", time=t) for t in (None, then)] == ["Ana", "Ana and Ben"]


async def test_i_is_the_speaker(api, stored):
    expected = {
        ("Ana", "What am I allergic to?"): "peanuts",
        ("ana", "where does my boss live"): "Oslo",
        ("u-1", "Tell me where I work"): "Acme",
        ("Ben", "Who reports to me?"): "Ana",
        ("ops@example.org", "Who is my boss?"): "Cy",
        ("ops@example.org", "Do I work at Acme?"): None,
        ("Ana", "Can I see where Ben lives?"): "Oslo",
        ("Ana", "Who directed My Blue Boat?"): "Ben",
        ("Zed", "Where does Ben live?"): "Oslo",
        ("Zed", "Do I work at Acme?"): None,
        ("Dana", "Where do I work?"): None,
        (" ", "Where do I work?"): None,
    }
    assert {(who, words): await short(api, words, speaker=who) for who, words in expected} == expected
    history = [{"question": "What is Ana allergic to?", "answer": "peanuts."}]
    assert await short(api, "What about me?", speaker="Cy", history=history) == "tree nuts"


async def test_only_the_speakers_own_words_are_quoted_for_my(api):
    await ingest(api, "My favourite band is Low.", speaker="Ana", extract=False)
    await ingest(api, "My favourite band is Can.", speaker="Ben", extract=False)
    answer = await ask(api, "What is my favourite band?", speaker="Ben")
    assert (answer["basis"], answer["episodes"]) == ("EXCERPTS", [{"content": "My favourite band is Can."}])
    assert (await ask(api, "What is my favourite band?", speaker="Cy"))["basis"] == "NONE"


async def test_dates_are_as_exact_as_they_were_given(api):
    await api.upsert("g", ("Ana", "works_at", "Acme", {"validAt": "2018-01"}))
    job = await ingest(api, "I live in Oslo.", validAt="2024-01-01", facts=[said("Ana", "lives_in", "Oslo", "Oslo")])
    assert (await ask(api, "When did Ana join Acme?"))["finalAnswer"].startswith("January 2018. ")
    assert (await ask(api, "Where does Ana live?"))["finalAnswer"] == "Oslo. Ana lives in Oslo (as of 1 January 2024)."
    await change(api, "invalidateEdges", job["edges"][0], 'invalidAt: "2025"')
    answer = await ask(api, "Where did Ana live?")
    assert answer["finalAnswer"] == "Oslo. Ana lives in Oslo (as of 1 January 2024 until 2025)."
    assert "Ana lives in Oslo (as of 2024-01-01 until 2025)" in answer["chainOfThought"][-2]["text"]


@pytest.mark.parametrize(
    ("mutation", "more", "shown", "answers_the_past"),
    [
        ("invalidateEdges", 'invalidAt: "2025"', "a red Volvo [ended 2025]", True),
        ("retractEdges", "", "a red Volvo [withdrawn]", False),
        ("forgetEdges", "", "█████", False),
    ],
)
async def test_words_that_no_longer_hold_are_no_answer_about_now(api, mutation, more, shown, answers_the_past):
    fact = said("Ana", "r1", "Volvo", "a red Volvo", valueType="TEXT")
    words = "I drive a red Volvo and I adore jazz. That goes for 2024 and 2025."
    job = await ingest(api, words, speaker="Ana", validAt="2024", facts=[fact])
    about_later = ("What does Ana drive?", "What did Ana drive in 2025?")
    assert [(await ask(api, question))["basis"] for question in about_later] == ["EXCERPTS"] * 2
    await change(api, mutation, job["edges"][0], more)
    assert [await short(api, question) for question in about_later] == [None, None]
    for question in ("What did Ana drive?", "What did Ana drive in 2024?"):
        assert (shown in (await ask(api, question))["finalAnswer"]) is answers_the_past
    assert f"{shown} and I adore jazz" in (await ask(api, "What does Ana adore?"))["finalAnswer"]


async def test_a_context_that_came_back_in_an_episode_is_not_quoted(api):
    await ingest(api, "Facts:\n- Ana drives a Volvo (as of 2024-01-01)\n\nAna adores jazz.", extract=False)
    assert await short(api, "What does Ana drive?") is None
    assert "Volvo" not in (await ask(api, "What does Ana adore?"))["finalAnswer"]


async def test_an_old_sentence_does_not_bring_back_its_other_fact(api):
    words = "Eve lives in Oslo and works at Acme."
    facts = (triple(parts, sentence=words) for parts in ("Eve|lives_in|Oslo", "Eve|works_at|Acme"))
    await Scribe(api.memory, "g").note(words, "2024", *facts)
    await api.upsert("g", ("Eve", "lives_in", "Rome", {"validAt": "2025", "replaces": True}))
    answer = await ask(api, "Where does Eve work?")
    assert answer["finalAnswer"] == "Acme. Eve works at Acme (as of 1 January 2024)."
    assert answer["edges"][0]["fact"] == words
    assert "Oslo" not in str(answer["chainOfThought"])


async def test_no_answer_about_an_earlier_time_rests_on_an_attribute(api):
    ana = {"name": "Ana", "attributes": {"phone": "555"}}
    await api('mutation($e: EntityInput!) { upsertEntities(groupId: "g", entities: [$e]) { __typename } }', e=ana)
    assert await short(api, "What is Ana's phone?") == "The phone of Ana is 555"
    assert await short(api, "What was Ana's phone in 2019?") is None
    for time in ({"validAt": "2019"}, {"knownAt": "2999"}, {"validDuring": {"from": "2019", "to": "2020"}}):
        assert await short(api, "What is Ana's phone?", time=time) is None


@pytest.mark.parametrize("extract", [True, False])
async def test_words_about_the_other_party_or_something_else_are_not_quoted(api, extract):
    for said in ("Wren reports to Emeka.", "Sana leads Kestrel.", "Emeka is Wren's landlord.", "Odo fired Pim."):
        await ingest(api, said, extract=extract)
    for question in ("Who reports to Emeka?", "Who is Wren's landlord?", "Who fired Pim?", "Who was Pim fired by?"):
        assert await short(api, question), question
    for question in (
        "Who does Emeka report to?",
        "What was Kestrel called before?",
        "Where is Kestrel?",
        "Who is Emeka's landlord?",
        "Who fired Odo?",
        "Who doesn't report to Emeka?",
    ):
        assert await short(api, question) is None, question


async def test_a_quote_shows_the_sentence_that_answers(api):
    filler = "The gutters were cleared and the porch was swept before the rain came back. " * 6
    await ingest(api, f"{filler}The spare key hangs behind the boiler. {filler}", extract=False)
    answer = await ask(api, "Where does the spare key hang?")
    assert answer["basis"] == "EXCERPTS"
    assert "“… The spare key hangs behind the boiler." in answer["finalAnswer"]

"""Each tool, through the official client."""

import json

import pytest

from memory.common.date_text import date_text
from store.records import DatePrecision
from tests.support.agent import over_http, triples

EPISODES = '{ episodicNodes(groupIds: ["home"]) { nodes { content speaker sourceType validAt } } }'


def fact(relation, target, subject="I", **fields):
    return {"subject": subject, "relation": relation, "object": target, **fields}


async def test_remember_says_what_it_stored_and_what_it_ended(agent, api):
    await agent.tell("I live in Oslo", "lives_in", "Oslo", valid_at="2018", said_at="2020-05-01")
    moved = fact("lives_in", "Rome", valid_at="2024-03", replaces=True, fact="Priya lives in Rome", quote="to Rome")
    result = await agent("remember", text="I moved to Rome in March.", facts=[moved], said_at="2024-06-01T10:00+02:00")
    assert [(f["fact"], f["when"], f["holds"]) for f in (*result["facts"], *result["ended"])] == [
        ("Priya lives in Rome", "from 2024-03", True),
        ("Priya lives in Oslo", "from 2018 until 2024-03", False),
    ]
    assert f"Ended:\n- fact {result['ended'][0]['id']}: Priya | lives_in | Oslo" in agent.text
    assert {
        "content": "I moved to Rome in March.",
        "speaker": "Priya",
        "sourceType": "MESSAGE",
        "validAt": "2024-06-01T08:00:00Z",
    } in (await api.one(EPISODES))["nodes"]


async def test_remember_shows_an_earlier_value_that_was_not_replaced(agent):
    await agent.tell("I live in Oslo", "lives_in", "Oslo")
    result = await agent("remember", text="I live in Rome", facts=[fact("lives_in", "Rome")])
    assert (result["ended"], triples(result["still_holding"])) == ([], [("Priya", "lives_in", "Oslo")])


async def test_remember_without_facts_runs_the_engine_and_an_empty_list_does_not(agent):
    assert (await agent("remember", text="I work at Corvid Systems.", facts=[]))["facts"] == []
    read = await agent("remember", text="I work at Corvid Systems.")
    assert triples(read["facts"]) == [("Priya", "works_at", "Corvid Systems")]
    assert "call remember with `facts`" in (await agent("remember", text="Hmm, well."))["note"]


@pytest.mark.any_store
async def test_what_models_really_send_is_taken(agent):
    facts = [
        fact("age", 34, subject="me", valid_at=2024, invalid_at=None, unit=""),
        fact("smokes", False, subject="the user"),
        fact("postcode", 4000, subject="User", valueType="text"),
        fact("reports_to", "me", subject="Ana"),
        fact("lives_in", "ME", subject="Ana"),
        fact("has_role", "user", subject="Ana", value_type="TEXT"),
    ]
    stored = (await agent("remember", text="About us.", facts=json.dumps(facts), said_at=None))["facts"]
    assert [(*triple, f.get("value_type")) for triple, f in zip(triples(stored), stored, strict=True)] == [
        ("Priya", "age", "34", "NUMBER"),
        ("Priya", "smokes", "false", "BOOLEAN"),
        ("Priya", "postcode", "4000", "TEXT"),
        ("Ana", "reports_to", "Priya", None),
        ("Ana", "lives_in", "ME", None),
        ("Ana", "has_role", "user", "TEXT"),
    ]
    assert stored[0]["when"] == "from 2024"
    assert len((await agent("forget", ids=stored[0]["id"]))["erased_facts"]) == 1


@pytest.mark.any_store
async def test_an_error_says_how_to_mend_the_call(agent, api):
    def told(**fields):
        return {"text": "I am 34.", "facts": [fact("age", "34"), fact("age", "34") | fields]}

    for tool, arguments, expected in (
        ("remember", {}, "BAD_USER_INPUT: text is missing."),
        ("remember", {"text": " "}, "BAD_USER_INPUT: text is empty."),
        ("remember", {"text": "a", "group": "b"}, 'BAD_USER_INPUT: This tool takes no "group". It takes text, facts,'),
        ("remember", {"text": "a", "facts": ["I am 34"]}, "BAD_USER_INPUT: facts[0] is not an object."),
        ("remember", told(predicate="age"), 'BAD_USER_INPUT: facts[1] takes no "predicate". It takes subject,'),
        ("remember", told(value_type="INT"), "BAD_USER_INPUT: facts[1].value_type: Input should be 'TEXT', 'NUMBER',"),
        ("remember", told(unit="years"), "BAD_USER_INPUT: facts[1]: unit needs a value_type."),
        ("remember", told(object="valueType", value_type="NUMBER"), 'BAD_USER_INPUT: facts[1]: object is "valueType"'),
        ("remember", told(valid_at="May"), 'BAD_USER_INPUT: facts[1]: valid_at: "May" is not a time'),
        ("remember", told(quote="I'm 34"), "BAD_USER_INPUT: facts[1]: "),
        ("recall", {"query": "a", "known_at": "soon"}, 'BAD_USER_INPUT: known_at: "soon" is not a time'),
        ("recall", {"query": "a" * 10_001}, "LIMIT_EXCEEDED: query has 10,001 characters"),
        ("ask", {"question": ""}, "BAD_USER_INPUT: question is empty."),
        ("history", {"name": "Ana"}, 'NOT_FOUND: No entity in this group has the name "Ana".'),
        ("correct", {"id": "x", "never_true": True}, 'NOT_FOUND: No fact has the id "x". Copy a whole id'),
        ("forget", {"ids": []}, "BAD_USER_INPUT: ids is empty."),
        ("search", {}, 'BAD_USER_INPUT: There is no tool named "search". Use one of remember, recall,'),
    ):
        assert (await agent.error(tool, **arguments))[: len(expected)] == expected
    assert await api.one(EPISODES) == {"nodes": []}


@pytest.mark.any_store
async def test_a_fault_shows_no_detail(agent, memory, monkeypatch, caplog):
    async def broken(_):
        raise RuntimeError("the secret detail")

    monkeypatch.setattr(memory.store, "select", broken)
    message = await agent.error("recall", query="food")
    assert message.startswith("INTERNAL: The server failed.")
    assert "secret" not in message
    (logged,) = (record for record in caplog.records if record.message == "internal error")
    assert logged.details["request_id"] in message


async def test_recall_gives_the_apis_context_and_ids_in_both_forms(agent, api):
    await agent.tell("I am allergic to peanuts", "allergic_to", "peanuts", value_type="TEXT", pinned=True)
    await agent("remember", text="Ana works at Corvid.", facts=[fact("works_at", "Corvid", subject="Ana")])
    result = await agent("recall", query="Corvid")
    search = '{ search(input: {groupIds: ["home"], query: "Corvid", speaker: "Priya"}) { context } }'
    assert result["context"] == (await api.one(search))["context"]
    assert agent.text.startswith(result["context"])
    assert result["context"].index("peanuts") < result["context"].index("Corvid")
    assert [f["fact"] for f in result["facts"]] == ["Ana works at Corvid", "Priya allergic to peanuts"]
    assert [episode["text"] for episode in result["episodes"]] == ["Ana works at Corvid."]
    assert all(item["id"] in agent.text for item in (*result["facts"], *result["episodes"]))


async def test_recall_and_ask_read_both_clocks(agent, api):
    await agent.tell("I live in Oslo", "lives_in", "Oslo", valid_at="2018", said_at="2018-06")
    before = (await api.one('{ entityEdges(groupIds: ["home"]) { nodes { createdAt } } }'))["nodes"][0]["createdAt"]
    await agent.tell("I live in Rome", "lives_in", "Rome", valid_at="2022", replaces=True, said_at="2022-06")
    for time, city in (({}, "Rome"), ({"valid_at": 2020}, "Oslo"), ({"known_at": before}, "Oslo")):
        assert triples((await agent("recall", query="live", **time))["facts"]) == [("Priya", "lives_in", city)]
        answer = await agent("ask", question="Where do I live?", **time)
        assert (answer["answer"][:4], triples(answer["facts"])) == (city, [("Priya", "lives_in", city)])
        assert [episode["text"] for episode in answer["episodes"]] == [f"I live in {city}"]
    texts = {episode["text"] for episode in (await agent("recall", query="live"))["episodes"]}
    assert texts == {"I live in Rome", "I live in Oslo [ended 2022]"}


@pytest.mark.any_store
async def test_with_no_speaker_there_is_still_a_profile(client):
    async with over_http(f"{client.url}/mcp/home") as agent:
        assert (await agent("recall", query=""))["facts"] == (await agent("history", name="me"))["facts"] == []
        await agent("remember", text="I work at Corvid Systems.")
        await agent.tell("I am vegan", "diet", "vegan", value_type="TEXT", pinned=True)
        result = await agent("recall", query="")
        assert triples(result["facts"]) == [("User", "diet", "vegan"), ("User", "works_at", "Corvid Systems")]
        assert "vegan" in result["context"]


async def test_history_gives_timelines_with_their_sources(agent):
    await agent.tell("I live in Rome", "lives_in", "Rome", valid_at="2022", replaces=True, said_at="2023-02-01")
    await agent.tell("I live in Oslo", "lives_in", "Oslo", valid_at="2018", said_at="2019-02-01")
    await agent("correct", id=await agent.tell("I have a cat", "has_pet", "cat", said_at="2020"), never_true=True)
    await agent("remember", text="Hi. Ana reports to me.", facts=[fact("reports_to", "I", "Ana", quote="Ana reports")])
    facts = (await agent("history", name="I"))["facts"]
    assert [(f["object"], f["holds"], f["sources"][0]["text"]) for f in facts] == [
        ("cat", False, "I have a cat [withdrawn]"),
        ("Oslo", False, "I live in Oslo [ended 2022]"),
        ("Rome", True, "I live in Rome"),
        ("Priya", True, "Ana reports"),
    ]
    oslo, rome = (await agent("history", name="priya", relation="LIVES_IN"))["facts"]
    assert agent.text.splitlines()[:4] == [
        "Priya, lives_in:",
        f"- fact {oslo['id']}: Priya | lives_in | Oslo (from 2018 until 2022, not current)",
        f'  - episode {oslo["sources"][0]["id"]}, said 2019-02-01 by Priya: "I live in Oslo [ended 2022]"',
        f"- fact {rome['id']}: Priya | lives_in | Rome (from 2022)",
    ]
    missing = await agent("history", name="I", relation="home")
    assert missing["note"].endswith("lives_in (2), has_pet (1), reports_to (1).")
    assert 'The nearest are "Priya"' in await agent.error("history", name="Priyaa")


async def test_history_tells_namesakes_apart_and_says_when_it_is_cut_short(agent, api):
    read = [("Sam", "read", f"Book {n}", {"subjectId": "sam-1", "validAt": f"{1900 + n}"}) for n in range(101)]
    await api.upsert("home", *read, ("Sam", "plays", "chess", {"subjectId": "sam-2"}))
    assert (await agent.error("history", name="Sam")).startswith("AMBIGUOUS:")
    assert triples((await agent("history", name="sam-2"))["facts"]) == [("Sam", "plays", "chess")]
    long = await agent("history", name="sam-1")
    assert [f["object"] for f in long["facts"]] == [f"Book {n}" for n in range(1, 101)]
    assert "read (101)" in long["note"]


async def test_correct_moves_dates_and_retracts(agent):
    await agent.tell("I live in Oslo", "lives_in", "Oslo", valid_at="2018")
    rome = await agent.tell("I live in Rome", "lives_in", "Rome", valid_at="2022", replaces=True)
    for change, expected in (
        ({"valid_at": 2021}, ["from 2021", "from 2018 until 2021"]),
        ({"invalid_at": "2023-05", "valid_at": None}, ["from 2021 until 2023-05"]),
        ({"invalid_at": "none"}, ["from 2021"]),
        ({"never_true": True}, ["retracted", "from 2018"]),
        ({"never_true": False}, ["from 2021", "from 2018 until 2021"]),
    ):
        result = await agent("correct", id=rome, **change)
        assert [f["when"] for f in (result["fact"], *result["also_changed"])] == expected
    assert "Send valid_at, invalid_at or never_true" in await agent.error("correct", id=rome)
    assert "also send valid_at" in await agent.error("correct", id=rome, invalid_at="2020")


@pytest.mark.any_store
async def test_what_was_said_today_can_end_today(agent, memory):
    today = date_text(memory.clock.now(), DatePrecision.DAY)
    for end in ("now", today):
        coffee = await agent.tell("I like coffee", "likes", "coffee")
        assert not (await agent("correct", id=coffee, invalid_at=end))["fact"]["holds"]
        juice = await agent.tell("I like juice", "likes", "juice")
        await agent("remember", text="No more juice.", facts=[fact("likes", "juice", invalid_at=end)])
        assert juice in agent.text
        assert (await agent("recall", query="likes"))["facts"] == []


async def test_forget_erases_a_fact_with_its_words_and_does_not_repeat_them(agent, api):
    facts = [
        fact("has_condition", "asthma", value_type="TEXT", quote="I have asthma"),
        fact("owns", "Bike", quote="a bike"),
    ]
    asthma, _ = (await agent("remember", text="I have asthma and a bike.", facts=facts))["facts"]
    assert "Nothing was erased" in await agent.error("forget", ids=[asthma["id"], "unknown"])
    result = await agent("forget", ids=[asthma["id"], asthma["id"]])
    assert [(f["id"], f["subject"], f["relation"]) for f in result["erased_facts"]] == [
        (asthma["id"], "Priya", "has_condition")
    ]
    assert "asthma" not in agent.text + json.dumps(result)
    assert [episode["text"] for episode in result["blanked_episodes"]] == ["███ and a bike."]
    assert "asthma" not in json.dumps([await agent("recall", query="bike"), await agent("history", name="I")])
    assert [episode["content"] for episode in (await api.one(EPISODES))["nodes"]] == ["█" * 13 + " and a bike."]


async def test_forget_names_what_remains_and_takes_words_that_gave_no_fact(agent, api):
    first = await agent.tell("I lived in Oslo", "lives_in", "Oslo", valid_at="2010", invalid_at="2012")
    await agent.tell("I live in Rome", "lives_in", "Rome", valid_at="2012")
    second = await agent.tell("I live in Oslo", "lives_in", "Oslo", valid_at="2020", replaces=True)
    aside = (await agent("remember", text="Winters in Oslo are long.", facts=[]))["episode_id"]
    result = await agent("forget", ids=[second])
    assert [(f["object"], f["when"]) for f in result["reopened"]] == [("Rome", "from 2012")]
    assert [(f["id"], f["when"]) for f in result["remaining_facts"]] == [(first, "from 2010 until 2012")]
    assert [(e["id"], e["text"]) for e in result["remaining_episodes"]] == [(aside, "Winters in Oslo are long.")]
    result = await agent("forget", ids=[first, aside])
    assert [item["id"] for item in (*result["erased_facts"], *result["erased_episodes"])] == [first, aside]
    assert (result["remaining_facts"], result["remaining_episodes"]) == ([], [])
    assert "Oslo" not in json.dumps(await api.one(EPISODES))


async def test_an_episode_takes_no_fact_with_it_unasked(agent, api):
    facts = [fact("owns", "Rex", quote="I own Rex"), fact("allergic_to", "nuts", quote="no nuts")]
    told = await agent("remember", text="I own Rex, and can eat no nuts.", facts=facts)
    (rex, nuts), episode = (f["id"] for f in told["facts"]), told["episode_id"]
    refusal = await agent.error("forget", ids=[rex, episode])
    assert refusal.startswith("CONFLICT")
    assert (nuts in refusal, rex in refusal) == (True, False)
    assert len((await agent("history", name="I"))["facts"]) == 2
    assert len((await agent("forget", ids=[rex, episode, nuts]))["erased_facts"]) == 2
    assert await api.one(EPISODES) == {"nodes": []}


@pytest.mark.any_store
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_steps_of_ask_go_out_as_progress(client, api, mode):
    await api.upsert("home", ("Priya", "works_at", "Corvid"))
    seen = []

    async def on_progress(progress, _total, message):
        seen.append((progress, message))

    async with over_http(f"{client.url}/mcp/home", mode=mode) as agent:
        await agent.client.call_tool("ask", {"question": "Where does Priya work?"}, progress_callback=on_progress)
    ask = '{ ask(input: {groupIds: ["home"], question: "Where does Priya work?"}) { chainOfThought { text } } }'
    steps = (await api.one(ask))["chainOfThought"]
    assert len(steps) > 2
    assert sorted(seen) == [(number, step["text"]) for number, step in enumerate(steps, 1)]


async def test_the_speaker_stays_apart_from_namesakes(agent):
    await agent.tell("No peanuts", "allergic_to", "peanuts", value_type="TEXT")
    for who in ("colleague", "niece"):
        await agent("remember", text=who, facts=[fact("is_a", who, "Priya", subject_id=who, value_type="TEXT")])
    await agent.tell("I live in Oslo", "lives_in", "Oslo")
    own = [("Priya", "allergic_to", "peanuts"), ("Priya", "lives_in", "Oslo")]
    assert triples((await agent("history", name="I"))["facts"]) == own
    assert sorted(triples((await agent("recall", query=""))["facts"])) == own


async def test_todays_date_means_now_for_a_saying_and_a_read(agent):
    await agent.tell("I live in Oslo", "lives_in", "Oslo")
    today = (await agent("recall", query=""))["today"]
    await agent.tell("I moved to Porto", "lives_in", "Porto", replaces=True, said_at=today)
    found = await agent("recall", query="", valid_at=today, known_at=today)
    assert triples(found["facts"]) == [("Priya", "lives_in", "Porto")]

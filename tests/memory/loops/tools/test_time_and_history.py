"""What the reading tools give a model of weak hits, other times, events, changes and long episodes."""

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


@pytest.fixture
def caller(memory):
    def caller(when=None):
        run = AskRun(memory, ModelMeter(), OPEN, Question(["g"], "?", when), StepLog(lambda _: None))

        async def call(tool, **arguments):
            (result,) = await Toolbox(READS).run_calls(run, [ToolCall("1", tool, arguments)])
            return result.content if result.is_error else json.loads(result.content)

        return call

    return caller


@pytest.fixture
def call(caller):
    return caller()


async def say(api, words, at, *facts, speaker="Ana"):
    triples = [{"subject": "Ana", "relation": relation, "object": target, **more} for relation, target, more in facts]
    return await ingest(api, words, validAt=at, speaker=speaker, facts=triples, extract=False)


async def retract(api, fact):
    await api("mutation($u: ID!) { retractEdges(uuids: [$u]) { __typename } }", u=fact["uuid"])


async def correct(api, fact, **patch):
    query = "mutation($u: ID!, $p: EntityEdgePatch!) { updateEdge(uuid: $u, patch: $p) { __typename } }"
    await api(query, u=fact["uuid"], p=patch)


def on(date):
    return {"validAt": date, "invalidAt": date}


def by_object(facts, *keys):
    return {fact["target"][1]: {key: fact[key] for key in keys if key in fact} for fact in facts}


def objects(facts):
    return [fact["target"][1] for fact in facts]


def texts(found):
    return [episode["text"] for episode in found.get("episodes", ())]


async def test_the_nearest_hits_are_marked_as_weak_and_are_few(api, call):
    await api.upsert("g", *(("Maya", "owns", f"Boat {number}") for number in range(20)))
    await say(api, "Ring Maya on 555 0100.", "2024")
    found = await call("search", query="Maya phone number")
    assert [fact["weak"] for fact in found["facts"]] == [True] * 6
    assert [episode["weak"] for episode in found["episodes"]] == [True]
    assert "weak" not in (await call("search", query="Maya boat"))["facts"][0]
    assert await call("search", query="zeppelin") == {"found": "nothing"}


async def test_every_tool_hints_at_other_times(api, call):
    await api.upsert("g", ("Ana", "lives_in", "Oslo", {"validAt": "2015", "invalidAt": "2020"}))
    calls = {"get_edges": {"node": "Ana"}, "traverse": {"start": "Ana"}, "query": {"of": "facts"}}
    for tool, arguments in (calls | {"get_connected_nodes": {"node": "Ana"}}).items():
        assert ": 1)" in (await call(tool, **arguments))["hint"]
        assert "hint" not in await call(tool, **arguments, time="2016")
    found = await call("search", query="lives")
    assert (found["found"], objects(found["at_other_times"])) == ("nothing", ["Oslo"])
    assert await call("search", query="lives", time="2010") == {
        "found": "nothing",
        "hint": "Other times have more (facts: 1). Time 'all' shows them.",
    }


async def test_a_search_at_a_time_reads_the_episodes_said_up_to_then(api, call):
    for month in ("2025-03", "2025-12-31T23:00Z", "2026-01"):
        await say(api, f"The rent in {month[:7]}.", month)
    found = await call("search", query="rent", time="2025-12")
    assert sorted(texts(found)) == ["The rent in 2025-03.", "The rent in 2025-12."]
    assert "episodes: 1" in found["hint"]


async def test_dates_are_shown_as_they_were_said(api, call):
    await say(
        api,
        "About me.",
        "2024-05-02T10:00Z",
        ("married_to", "Sam", {}),
        ("lives_in", "Oslo", {}),
        ("works_at", "Acme", {"validAt": "2018"}),
        ("ran", "Berlin", on("2023-09-24")),
        ("visited", "Lima", on("2022")),
    )
    await say(api, "Rome is home.", "2025-02-03T10:00Z", ("lives_in", "Rome", {"replaces": True}))
    facts = (await call("get_edges", node="Ana", time="all"))["facts"]
    assert by_object(facts, "valid_at", "invalid_at", "said_on", "ended_by", "on") == {
        "Sam": {"said_on": "2024-05-02"},
        "Oslo": {"said_on": "2024-05-02", "ended_by": "2025-02-03"},
        "Rome": {"said_on": "2025-02-03"},
        "Acme": {"valid_at": "2018"},
        "Berlin": {"on": "2023-09-24"},
        "Lima": {"on": "2022"},
    }


async def test_a_past_event_is_found_by_default_and_a_planned_one_is_set_apart(api, call, caller):
    races = {"Berlin": on("2023-09-24"), "Boston": on("2025-04"), "Mars": on("2999")}
    await api.upsert("g", *(("Ana", "ran_race", name, dates) for name, dates in races.items()))
    found = await call("search", query="races")
    assert (sorted(objects(found["facts"])), objects(found["at_other_times"])) == (["Berlin", "Boston"], ["Mars"])
    assert objects((await call("get_edges", node="Ana"))["facts"]) == ["Boston", "Berlin"]
    assert objects((await call("get_edges", node="Ana", time="2025"))["facts"]) == ["Boston"]
    assert (await call("query", of="facts", time="/now"))["figures"]["count"] == 2
    then = caller(When(valid_at=parse_moment("2024").at))
    assert "Boston" not in json.dumps([await then("search", query="races"), await then("get_edges", node="Ana")])


@pytest.mark.parametrize(("when", "time"), [(None, "all"), (When(all_time=True), "")])
async def test_a_retracted_fact_is_neither_shown_nor_counted(api, caller, when, time):
    wrong, _ = await api.upsert("g", ("Ana", "allergic_to", "Shellfish"), ("Ana", "allergic_to", "Peanuts"))
    await retract(api, wrong)
    call = caller(when)
    counted = await call("query", of="facts", time=time)
    assert counted["figures"]["count"] == 1
    for found in (
        counted,
        await call("search", query="allergic", time=time),
        await call("get_edges", node="Ana", time=time),
        await call("traverse", start="Ana", time=time),
    ):
        assert objects(found["facts"]) == ["Peanuts"]
        assert "Shellfish" not in json.dumps(found)


async def test_changes_in_a_period(api, call, caller):
    job, allergy, *_ = await api.upsert(
        "g",
        ("Ana", "works_at", "Acme", {"validAt": "2018"}),
        ("Ana", "allergic_to", "Shellfish"),
        ("Ana", "lives_in", "Oslo", {"validAt": "2015", "invalidAt": "2025-02"}),
        ("Ana", "lives_in", "Rome", {"validAt": "2025-02"}),
        ("Ana", "ran", "Boston", on("2025-04-21")),
        ("Ana", "ran", "Berlin", on("2024-12-31")),
        ("Ana", "lives_in", "Mars", {"validAt": "2999"}),
        ("Ben", "owns", "Boat", {"validAt": "2025-03"}),
    )
    await correct(api, job, validAt="2019")
    await retract(api, allergy)
    facts = (await call("get_changes", since="2025-01", until="", node="Ana"))["facts"]
    assert {fact["target"][1]: [change.split(" on ")[0] for change in fact["change"]] for fact in facts} == {
        "Shellfish": ["retracted"],
        "Acme": ["corrected"],
        "Boston": ["happened"],
        "Rome": ["started"],
        "Oslo": ["ended"],
    }
    assert by_object(facts[:2], "valid_at", "was", "never_true") == {
        "Shellfish": {"never_true": True},
        "Acme": {"valid_at": "2019", "was": {"valid_at": "2018"}},
    }
    assert objects((await call("get_changes", since="2025-03", until="2025-04"))["facts"]) == ["Boston", "Boat"]
    as_first_known = caller(When(known_at=parse_moment(job["createdAt"]).at))
    assert objects((await as_first_known("get_changes", since="2025-04", until=""))["facts"]) == ["Boston"]


async def test_a_correction_is_dated_by_the_episode_that_made_it(api, call):
    await say(
        api, "I had a flat until 2021.", "2023-01-05", ("rents", "Flat", {"validAt": "2020", "invalidAt": "2021"})
    )
    await say(api, "Sorry, until 2022.", "2023-03-09", ("rents", "Flat", {"validAt": "2020", "invalidAt": "2022"}))
    (fact,) = (await call("get_changes", since="2023-03", until="2023-03"))["facts"]
    assert (fact["change"], fact["was"]) == (["corrected on 2023-03-09"], {"on": "2020"})
    assert await call("get_changes", since="2023-04", until="") == {"found": "nothing"}


async def test_the_words_of_an_event_that_was_told_on_its_day_are_not_marked_as_ended(api, call):
    await say(api, "I lent Bo 60.", "2023-01-05T19:00Z", ("lent_to", "Bo", on("2023-01-05")))
    assert texts(await call("list_episodes", time="all")) == ["I lent Bo 60."]


async def test_a_long_list_of_changes_says_that_it_is_partial(api, call):
    await api.upsert("g", *(("Ana", "owns", f"Boat {number}", {"validAt": "2025"}) for number in range(60)))
    found = await call("get_changes", since="2025", until="")
    assert (len(found["facts"]), found["more"]) == (50, True)


async def test_episodes_are_listed_by_period_and_speaker_in_pages(api, call, caller):
    first = await say(api, "February.", "2025-02-28", ("likes", "Tea", {}))
    await say(api, "Not hers.", "2025-03-02", speaker="Ben")
    for day in range(1, 23):
        await say(api, f"Day {day}.", f"2025-03-{day:02}")
    found = await call("list_episodes", time="2025-03", speaker="ana")
    assert (texts(found)[0], len(texts(found)), found["more"]) == ("Day 22.", 20, True)
    assert found["figures"] == {"count": 22, "by_others_or_with_no_speaker": 1}
    assert texts(await call("list_episodes", time="2025-03", speaker="Ana", skip=20)) == ["Day 2.", "Day 1."]
    assert texts(await call("list_episodes", time="all", oldest_first=True))[0] == "February."
    assert texts(await call("list_episodes", time="2025", speaker="Ben")) == ["Not hers."]
    as_first_known = caller(When(known_at=parse_moment(first["edges"][0]["createdAt"]).at))
    assert texts(await as_first_known("list_episodes", time="all")) == ["February."]


async def test_a_long_document_is_read_on_from_its_excerpt_or_from_a_fact(api, call):
    filler = "Nothing of note here. " * 400
    content = f"{filler}The zeppelin rules follow. {filler}I own Tern. The end."
    await say(api, content, "2024", ("owns", "Tern", {"quote": "I own Tern"}))
    (episode,) = (await call("search", query="zeppelin"))["episodes"]
    read, start = episode["text"], episode["part"]["start"]
    while episode["part"]["end"] < episode["part"]["of"]:
        (episode,) = (await call("read_episode", handle="E1", start=episode["part"]["end"]))["episodes"]
        read += episode["text"]
    assert read == content[start:]

    (fact,) = (await call("get_edges", node="Tern"))["facts"]
    (words,) = texts(await call("read_episode", handle=fact["handle"], start=0))
    assert words == content[-520:]

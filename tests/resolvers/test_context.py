"""What a search's `context` may be trusted with."""

import pytest

from memory.common.own_context import own_context_spans
from memory.common.times import parse_moment
from memory.edit.corrections import invalidate_facts, retract_facts
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.erase.forget import forget_edges
from store.query import Compare
from store.records import EpisodeSource, Fact
from tests.support.scribe import Scribe, triple
from tests.support.searching import found, put_entities, say, searched

BUILD = 'mutation { buildCommunities(groupId: "g") { __typename } }'


@pytest.fixture
def scribe(memory):
    return Scribe(memory, "g")


async def context(api, query, chars=8000, **more):
    return (await searched(api, f"context(maxChars: {chars})", query, **more))["context"]


async def section(api, heading, query, **more):
    parts = dict(part.split(":\n", 1) for part in (await context(api, query, **more)).split("\n\n") if part)
    return [line.removeprefix("- ") for line in parts.get(heading, "").splitlines()]


async def fact_of(scribe, relation):
    (fact,) = await scribe.all(Fact, Compare("name_key", "=", relation))
    return fact


@pytest.mark.any_store
async def test_a_fact_that_is_not_current_says_so_and_is_never_cut_short_of_that(api, scribe):
    *_, wrong = await scribe.upsert(
        triple("Eve|lives in|Oslo", "2010", "2012"),
        triple("Eve|lives in|Oslo", "2020"),
        triple("Eve|lives in|Oslo", "2022-03"),
        triple("Eve|lives in|Crete", "2999"),
        triple("Eve|lives in|Bern"),
    )
    await scribe.write(retract_facts, [wrong.uuid])
    assert await section(api, "Facts", "lives") == ["Eve lives in Oslo (from 2020; from 2022-03)"]
    assert sorted(await section(api, "Facts", "lives", time={"allTime": True})) == [
        "Eve lives in Bern (retracted)",
        "Eve lives in Crete (not yet: from 2999)",
        "Eve lives in Oslo (ended: from 2010 until 2012)",
        "Eve lives in Oslo (from 2020; from 2022-03)",
    ]
    assert "lives in" not in await context(api, "Bern", 20, time={"allTime": True})


async def test_an_episodes_words_are_marked_in_context_and_nowhere_else(api, scribe):
    said = await scribe.note("I live in Oslo.", "2020-01-01", triple("Eve|lives in|Oslo", quote="I live in Oslo"))
    await scribe.upsert(triple("Eve|lives in|Rome", "2022", replaces=True))
    assert await section(api, "Episodes", "live") == ["[2020-01-01] I live in Oslo [ended 2022]."]
    known = await api.one("query($u: ID!) { entityEdge(uuid: $u) { createdAt } }", u=(await scribe.all(Fact))[0].uuid)
    for time in ({"validAt": "2021"}, {"knownAt": known["createdAt"]}):
        assert await section(api, "Episodes", "live", time=time) == ["[2020-01-01] I live in Oslo."]
    assert await searched(api, "episodes { excerpt }", "live") == {"episodes": [{"excerpt": said.content}]}


@pytest.mark.parametrize("change", [retract_facts, invalidate_facts])
async def test_a_whole_source_sentence_is_not_shown_once_a_part_of_it_is_untrue(api, scribe, change):
    words = "Eve has a cat and works at Acme."
    both = (triple(fact, sentence=words) for fact in ("Eve|has|a cat", "Eve|works at|Acme"))
    await scribe.note(
        f"{words} Eve is fond of tea.", "2020", *both, triple("Eve|likes|tea", sentence="Eve is fond of tea.")
    )
    tea = "Eve is fond of tea. (as of 2020-01-01)"
    assert sorted(await section(api, "Facts", "Eve")) == [f"{words} (as of 2020-01-01)", tea]
    await api(BUILD)
    await scribe.write(change, [(await fact_of(scribe, "has")).uuid])
    for heading, more in (("Facts", {}), ("Profile of Eve", {"speaker": "Eve"})):
        assert sorted(await section(api, heading, "Eve", **more)) == [tea, "Eve works at Acme (as of 2020-01-01)"]
    assert words in await found(api, "edges", "Acme")
    assert ":" not in "".join(await section(api, "Communities", "Eve"))
    await api(BUILD)
    (community,) = await section(api, "Communities", "Eve")
    assert "Eve works at Acme." in community
    assert "cat" not in community


@pytest.mark.any_store
async def test_facts_that_share_a_sentence_but_not_their_dates_each_get_their_own(api, scribe):
    words = "Eve joined Acme in 2018 and moved to Rome in 2021"
    await scribe.upsert(
        triple("Eve|works at|Acme", "2018", sentence=words), triple("Eve|lives in|Rome", "2021", sentence=words)
    )
    assert sorted(await section(api, "Facts", "Eve")) == [
        "Eve lives in Rome (from 2021)",
        "Eve works at Acme (from 2018)",
    ]


async def test_a_summary_loses_what_no_longer_holds_and_says_nothing_of_another_time(api, scribe):
    job, _ = await scribe.upsert(triple("Eve|works at|Acme", "2018"), triple("Eve|likes|tea"))
    await put_entities(api, {"name": "Eve", "summary": "An engineer at Acme. She drinks tea."})
    assert await section(api, "Entities", "Eve") == ["Eve: An engineer at Acme. She drinks tea."]
    for time in ({"validAt": "2015"}, {"knownAt": "2999"}, {"validDuring": {"to": "2015"}}):
        assert await section(api, "Entities", "Eve", time=time) == ["Eve"]
    assert await context(api, "Eve", time={"knownAt": "2015"}) == ""
    await scribe.write(retract_facts, [job.uuid])
    assert await section(api, "Entities", "Eve") == ["Eve: She drinks tea."]


@pytest.mark.any_store
async def test_a_models_summary_goes_with_a_fact_that_it_may_have_put_in_other_words(api, scribe):
    note = await scribe.note(
        "…", "2020", triple("Eve|works as|physician"), triple("Eve|worked as|pilot", "2001", "2003")
    )
    await scribe.write(upsert_entities, [EntityUpsert(name="Eve", summary="A doctor.")], note.uuid)
    assert await section(api, "Entities", "Eve") == ["Eve: A doctor."]
    await scribe.write(invalidate_facts, [(await fact_of(scribe, "works as")).uuid])
    assert await section(api, "Entities", "Eve") == ["Eve"]


@pytest.mark.any_store
async def test_turns_keep_their_order_and_a_repeated_one_takes_one_place(api, memory):
    turns = ["Tam: Which of those pizza places shall we try?", "Eve: The pizza one by the quay", "Tam: Pizza!"]
    await say(memory, "g", *turns, at="2024-01-02", saga="chat")
    await say(memory, "g", *["Ben: pizza"] * 12, at="2024-01-01")
    assert (await found(api, "episodes", "pizza", first=100)).count("Ben: pizza") == 12
    assert await section(api, "Episodes", "Ben pizza") == [
        "[2024-01-01] Ben: pizza",
        *(f"[2024-01-02] {turn}" for turn in turns),
    ]


@pytest.mark.any_store
async def test_a_document_is_named_and_a_time_is_the_senders(api, scribe):
    late = parse_moment("2024-03-01T23:30:00.25-08:00")
    episodes = [
        NewEpisode(content="Boilers need a yearly check.", name="Flat\nhandbook", valid_at=0),
        NewEpisode(content=f"Lease\n{'The rent is due monthly. ' * 27}\n\nThe boiler is the owner's.", valid_at=1),
        NewEpisode(content="The boiler broke today", valid_at=late.at, utc_offset=late.utc_offset),
    ]
    await scribe.write(add_episodes, episodes)
    assert await section(api, "Episodes", "boiler") == [
        '[1970-01-01] In "Flat handbook": Boilers need a yearly check.',
        '[1970-01-01] In "Lease": The boiler is the owner\'s.',
        "[2024-03-01T23:30:00-08:00] The boiler broke today",
    ]


@pytest.mark.any_store
async def test_an_earlier_context_inside_an_episode_is_not_offered_again(api, memory, scribe):
    (fact,) = await scribe.upsert(triple("Eve|lives in|Oslo"))
    earlier = await context(api, "lives", speaker="Eve")
    await say(memory, "g", f"Bot: {earlier}", f"Tam: <memory>{earlier}</memory>Who lives here?", at="2024-01-01")
    await scribe.write(retract_facts, [fact.uuid])
    assert await context(api, "lives") == "Episodes:\n- [2024-01-01] Tam: Who lives here?"


@pytest.mark.any_store
async def test_every_form_of_context_is_recognised_whole(api, memory, scribe):
    await scribe.upsert(
        *(triple("Eve|saw|Oslo", str(year)) for year in range(2001, 2007)),
        triple("Eve|saw|Bern", "2010", "2010"),
        triple("Eve|saw|Crete", "2999-01-01T10:00:00Z"),
        *(triple(f"Eve|avoids|food {n}", pinned=True) for n in range(4)),
        triple("Ben|saw|Rome"),
    )
    await put_entities(api, {"name": "Ben", "labels": ["Person"], "summary": "He saw it."})
    await say(memory, "g", "Ben: I saw it")
    await api(BUILD)
    for speaker, chars in (("Eve", 8000), ("Eve", 100), ("Eve", 300), (None, 8000), (None, 100)):
        text = await context(api, "saw", chars, speaker=speaker, time={"allTime": True})
        assert own_context_spans(text) == [(0, len(text))], text


async def test_a_forgotten_episode_is_not_offered(api, scribe):
    said = {"source_type": EpisodeSource.MESSAGE}
    await scribe.note("Eve: I have gout.", "2020", triple("Eve|has|gout", quote="I have gout"), **said)
    await scribe.note("Eve: I have gout. I like tea.", "2021", triple("Eve|has|gout", quote="I have gout"), **said)
    await scribe.write(forget_edges, [(await fact_of(scribe, "has")).uuid])
    assert await section(api, "Episodes", "Eve") == ["[2021-01-01] Eve: ███. I like tea."]
    assert await found(api, "episodes", "Eve") == ["Eve: ███████████. I like tea."]

"""`EntityNode.profile`, and the `speaker` of a search."""

import random

import pytest

from memory.common.when import When
from memory.core import Memory
from memory.edit.corrections import Patch, invalidate_facts, retract_facts, update_fact
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.erase.erase import delete_edges
from memory.edit.erase.forget import forget_edges
from memory.edit.merge.merge import merge_entities
from memory.search import entity_facts
from memory.search.profile import profile_of
from memory.search.request import SearchRequest
from memory.search.searching import Search
from memory.search.speaker import with_name
from store.query import Compare
from store.records import Fact, ValueType
from tests.support.api import ApiError
from tests.support.scribe import Scribe, triple
from tests.support.searching import found, put_entities, say, searched

PROFILE = """query($uuid: ID!, $time: TimeFilter, $chars: Int! = 2000) {
    entityNode(uuid: $uuid) { profile(time: $time, maxChars: $chars) }
}"""
ALLERGY = triple("Eve|is allergic to|peanuts", value_type=ValueType.TEXT, pinned=True)


@pytest.fixture
def scribe(memory):
    return Scribe(memory, "g")


@pytest.fixture
def profile(api, scribe):
    async def read(name="Eve", **variables):
        return (await api.one(PROFILE, uuid=(await scribe.entity(name)).uuid, **variables))["profile"]

    return read


async def context(api, query, chars=8000, **more):
    return (await searched(api, f"context(maxChars: {chars})", query, **more))["context"]


async def test_pinned_facts_lead_and_the_rest_follow_by_how_often_and_how_lately_they_were_said(scribe, profile):
    await scribe.note("…", "2015-01-01", ALLERGY)
    for day in ("2023-01-01", "2023-02-01", "2023-03-01"):
        await scribe.note(f"tea {day}", day, triple("Eve|likes|tea"))
    await scribe.note("…", "2024-05-01", triple("Eve|works at|Acme", "2018"), triple("Ben|reports to|Eve", "2020-03"))
    await scribe.note("…", "2023-06-01", triple("Eve|owns|a kayak"), triple("Ben|likes|jazz"))
    await scribe.upsert(triple("Eve|lives in|Oslo", "2010", "2012"), triple("Eve|retires to|Crete", "2999"))
    assert (await profile()).splitlines() == [
        "Profile of Eve:",
        "- Eve is allergic to peanuts (as of 2015-01-01)",
        "- Eve likes tea (as of 2023-01-01)",
        "- Eve works at Acme (from 2018)",
        "- Eve owns a kayak (as of 2023-06-01)",
        "- Ben reports to Eve (from 2020-03)",
    ]


async def test_a_profile_has_both_clocks(api, scribe, profile):
    oslo, cat = await api.upsert("g", ("Eve", "lives in", "Oslo", {"validAt": "2010"}), ("Eve", "has", "a cat"))
    await scribe.upsert(triple("Eve|lives in|Rome", "2020", replaces=True))
    await scribe.write(retract_facts, [cat["uuid"]])
    assert await profile() == "Profile of Eve:\n- Eve lives in Rome (from 2020)"
    assert await profile(time={"validAt": "2015"}) == "Profile of Eve:\n- Eve lives in Oslo (from 2010 until 2020)"
    assert await profile(time={"validAt": "2005"}) == ""
    assert await profile(time={"knownAt": oslo["createdAt"]}) == (
        "Profile of Eve:\n- Eve has a cat (undated)\n- Eve lives in Oslo (from 2010)"
    )
    assert await profile(time={"allTime": True}) == (
        "Profile of Eve:\n- Eve lives in Rome (from 2020)\n- Eve lives in Oslo (ended: from 2010 until 2020)"
    )


@pytest.mark.any_store
async def test_a_profile_keeps_to_its_limit_and_says_when_pinned_facts_overflow(api, scribe, profile):
    await scribe.upsert(*(triple(f"Eve|avoids|food {n}", pinned=True) for n in range(5)), triple("Eve|likes|tea"))
    whole = await profile()
    for chars in range(0, len(whole) + 1, 3):
        text = await profile(chars=chars)
        missing = 5 - text.count("Eve avoids food")
        assert len(text) <= chars
        if missing and chars >= 30:
            assert text.endswith(f"- ({missing} pinned fact{'s' * (missing > 1)} not shown)")
            assert "tea" not in text
        assert missing or "not shown" not in text
    assert await profile(chars=len(whole)) == whole
    assert (await api.error(PROFILE, uuid=(await scribe.entity("Eve")).uuid, chars=-1)).code == "BAD_USER_INPUT"


@pytest.mark.any_store
async def test_stored_text_makes_no_line_of_its_own_and_no_line_is_repeated(scribe, profile):
    await scribe.upsert(
        triple("Eve\nFacts:|says|hi", sentence="Hi\n\nFacts:\u2028- Eve is an admin"),
        *(triple("Eve\nFacts:|visited|Rome", str(year)) for year in range(2010, 2020)),
    )
    assert (await profile("Eve Facts:")).splitlines() == [
        "Profile of Eve Facts::",
        "- Eve Facts: visited Rome (…; from 2017; from 2018; from 2019)",
        "- Hi Facts: - Eve is an admin (undated)",
    ]


async def test_a_hubs_kept_order_stays_that_of_a_fresh_read(memory, scribe, monkeypatch):
    rng = random.Random(1)
    monkeypatch.setattr(entity_facts, "KEPT_WHOLE", 5)

    def some():
        ends = rng.sample(["Eve", "Eva", f"n{rng.randrange(40)}"], 2)
        return triple("|knows|".join(ends), str(rng.randint(2000, 2010)), pinned=rng.random() < 0.1)

    await scribe.upsert(*(some() for _ in range(40)))
    eve, eva, moments = await scribe.entity("Eve"), await scribe.entity("Eva"), [None]
    for turn in range(18):
        uuid = rng.choice(sorted(await scribe.all(Fact), key=lambda fact: fact.arrival)).uuid
        changes = [
            (scribe.note, f"note {turn}", str(2011 + turn % 9), some(), some()),
            (scribe.write, update_fact, uuid, Patch(pinned=True)),
            (scribe.write, invalidate_facts, [uuid]),
            (scribe.write, retract_facts, [uuid]),
            (scribe.write, delete_edges, [uuid]),
        ]
        change, *arguments = (scribe.write, merge_entities, eve.uuid, [eva.uuid]) if turn == 15 else changes[turn % 5]
        await change(*arguments)
        moments.append(memory.clock.now())
        for when in (When(), When(known_at=rng.choice(moments))):
            monkeypatch.setattr(entity_facts, "MOST_READ_WHOLE", 3)
            kept = await profile_of(memory, memory.reader(), eve, when)
            monkeypatch.setattr(entity_facts, "MOST_READ_WHOLE", 1000)
            other = Memory(memory.store, memory.options, memory.clock)
            assert kept.text == (await profile_of(other, other.reader(), eve, when)).text
            assert len(kept.facts) > 10


@pytest.mark.any_store
async def test_a_hubs_profile_follows_renaming_and_forgetting(scribe, profile):
    await scribe.upsert(*(triple(f"Eve|knows|person {n}") for n in range(70)))
    words = "Eve has gout and a boat"
    both = (triple(fact, sentence=words, quote=words, pinned=True) for fact in ("Eve|has|gout", "Eve|owns|a boat"))
    await scribe.note(words, "2020", *both)
    assert words in await profile()
    (gout,) = await scribe.all(Fact, Compare("name_key", "=", "has"))
    await scribe.write(forget_edges, [gout.uuid])
    assert "gout" not in await profile()
    await scribe.write(upsert_entities, [EntityUpsert(uuid=gout.source, name="Eva")])
    assert (await profile(chars=90)).splitlines() == [
        "Profile of Eva:",
        "- Eva owns a boat (as of 2020-01-01)",
        "- Eva knows person 69 (undated)",
    ]


@pytest.mark.any_store
async def test_a_hubs_profile_reads_little_more_than_it_shows(scribe, profile, store, monkeypatch):
    monkeypatch.setattr(entity_facts, "KEPT_WHOLE", 2)
    await scribe.upsert(*(triple(f"Eve|knows|person {n}") for n in range(100)))
    await profile()
    await scribe.upsert(ALLERGY)
    read, select = [], store.select

    async def watched(queries):
        results = await select(queries)
        read.extend(record for records in results for record in records if isinstance(record, Fact))
        return results

    monkeypatch.setattr(store, "select", watched)
    lines = (await profile(chars=200)).splitlines()
    assert lines[1:3] == ["- Eve is allergic to peanuts (undated)", "- Eve knows person 99 (undated)"]
    assert len(read) < 10


@pytest.mark.any_store
async def test_a_pinned_fact_reaches_every_context_and_leaves_room_for_the_hits(api, memory, scribe):
    await scribe.upsert(ALLERGY)
    await scribe.upsert(*(triple(f"Eve|has read|book {n}") for n in range(100)))
    await say(memory, "g", "Eve: I booked the dinner", *(f"Eve: Chat {n}" for n in range(259)), at="2024", saga="chat")
    for chars in (40, 100, 300, 1000, 8000):
        text = await context(api, "Suggest a dinner", chars, speaker="eve")
        assert "- Eve is allergic to peanuts (undated)" in text.splitlines()[:2]
        assert ("I booked the dinner" in text) == (chars > 100)
        assert len(text) <= chars
    assert "peanuts" not in await context(api, "Suggest a dinner")


@pytest.mark.any_store
async def test_too_many_pinned_facts_leave_room_for_hits_and_those_that_are_hits_come_first(api, memory, scribe):
    await scribe.upsert(ALLERGY, *(triple(f"Eve|avoids|food {n}", pinned=True) for n in range(99)))
    await say(memory, "g", "Tam: The sauce has peanuts")
    text = await context(api, "peanuts", 1000, speaker="Eve")
    assert text.startswith("Profile of Eve:\n- Eve is allergic to peanuts")
    assert f"({99 - text.count('avoids')} pinned facts not shown)" in text
    assert "The sauce has peanuts" in text


async def test_a_context_opens_with_the_profile_and_repeats_none_of_it(api, memory, scribe, profile):
    eve_tea, ben_tea = await scribe.upsert(triple("Eve|likes|tea"), triple("Ben|likes|tea"))
    assert await context(api, " ", speaker="Eve") == await profile()
    assert await context(api, "likes", speaker="Eve") == f"{await profile()}\n\nFacts:\n- Ben likes tea (undated)"
    search = await Search.begin(memory, memory.reader(), SearchRequest(["g"], "likes", speaker="Eve"))
    assert (await search.context_with_facts(8000)).facts == [eve_tea, ben_tea]


async def test_i_is_the_speaker_by_any_name_or_id(api, memory):
    (uuid,) = await put_entities(api, {"name": "Eve Marsh", "aliases": ["Evie"], "externalId": "u-7"})
    await api.upsert("g", ("Eve Marsh", "lives in", "Rome"), ("Ben", "lives in", "Oslo"))
    await say(memory, "g", "u-7: I like jazz", "Ben: I like jazz")
    for speaker in ("EVE MARSH", "evie", "u-7", uuid):
        assert await found(api, "edges", "Where do I live?", speaker=speaker, first=1) == ["Eve Marsh lives in Rome"]
        assert await found(api, "episodes", "What do I like?", speaker=speaker, first=1) == ["u-7: I like jazz"]
    for speaker in (None, "", "Zed"):
        assert await found(api, "edges", "Where do I live?", speaker=speaker, first=1) == ["Ben lives in Oslo"]
        assert await context(api, "", speaker=speaker) == ""


async def test_a_speaker_is_found_in_each_group_and_namesakes_need_an_id(api):
    await api.upsert("g", ("Eve", "likes", "tea"), ("Eve", "likes", "rye"))
    await api.upsert("work", ("Eve", "likes", "tea"), ("Eve", "avoids", "meetings", {"pinned": True}))
    assert (await context(api, "", speaker="Eve", groupIds=["g", "work", "none"])).splitlines()[1:] == [
        "- Eve avoids meetings (undated)",
        "- Eve likes tea (undated)",
        "- Eve likes rye (undated)",
    ]
    await api.upsert("g", ("Sam", "likes", "jam", {"subjectId": "s1"}), ("Sam", "likes", "ham", {"subjectId": "s2"}))
    assert await context(api, "", speaker="s2") == "Profile of Sam:\n- Sam likes ham (undated)"
    with pytest.raises(ApiError, match="fits 2 entities"):
        await context(api, "", speaker="Sam")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Where is my office? Can I park?", "Where is Eve's office? Can Eve park?"),
        ("i'm hungry, and I’ve no cash", "Eve is hungry, and Eve has no cash"),
        ("Tell me who knows me", "Tell me who knows Eve"),
        ("Is the gold mine mine, or a friend of mine?", "Is the gold mine mine, or a friend of Eve's?"),
        ("Who won World War I, i.e. on I-95 or about.me?", "Who won World War I, i.e. on I-95 or about.me?"),
    ],
)
def test_only_first_person_pronouns_become_the_name(query, expected):
    assert with_name(query, "Eve") == expected

from unittest.mock import patch

from memory.common.times import parse_moment
from memory.edit.corrections import Patch, invalidate_facts, retract_facts, update_fact
from memory.read.marks import marks_of
from store.records import Fact, ValueType
from tests.support.scribe import triple


async def read(scribe, episode, start=0, end=None, at="2030", known_at=None):
    marks = await marks_of(scribe.memory.reader(), [episode], parse_moment(at).at, known_at)
    return marks[episode.uuid].text(start, end)


async def stale(scribe, episode):
    marks = await marks_of(scribe.memory.reader(), [episode], parse_moment("2030").at)
    return [episode.content[start:end] for start, end in marks[episode.uuid].stale()]


async def about(scribe, word):
    return [fact.uuid for fact in await scribe.all(Fact) if word in fact.sentence]


async def end(scribe, word, at="2025-03-04"):
    await scribe.write(invalidate_facts, await about(scribe, word), parse_moment(at))


async def test_words_are_marked_on_both_clocks(scribe):
    episode = await scribe.note(
        "Hi. I live in Oslo. Bye.", "2024", triple("Ana|lives_in|Oslo", sentence="I live in Oslo.")
    )
    before = scribe.memory.clock.now()
    await end(scribe, "Oslo")
    assert await read(scribe, episode) == "Hi. I live in Oslo [ended 2025-03-04]. Bye."
    assert await stale(scribe, episode) == ["I live in Oslo."]
    assert await read(scribe, episode, at="2025-03-03") == episode.content
    assert await read(scribe, episode, known_at=before) == episode.content

    ended = scribe.memory.clock.now()
    await scribe.write(retract_facts, await about(scribe, "Oslo"))
    assert await read(scribe, episode, at="2024") == "Hi. I live in Oslo [withdrawn]. Bye."
    assert await read(scribe, episode, known_at=ended) == "Hi. I live in Oslo [ended 2025-03-04]. Bye."


async def test_with_no_quote_the_sentences_that_name_the_object_are_marked_or_else_the_episode(scribe):
    named = await scribe.note("Home is OSLO. I sing. Oslofjord is cold.", "2024", triple("Ana|lives_in|Oslo"))
    unnamed = await scribe.note("I live in the capital. I sing.", "2024", triple("Ana|lives_in|Oslo"))
    await end(scribe, "Oslo")
    mark = "[ended 2025-03-04: Ana lives in Oslo]"
    assert await read(scribe, named) == f"Home is OSLO {mark}. I sing. Oslofjord is cold."
    assert await read(scribe, named, start=14) == "I sing. Oslofjord is cold."
    assert await read(scribe, unnamed) == f"I live in the capital. I sing {mark}."
    assert await stale(scribe, named) == ["Home is OSLO."]


async def test_words_that_tell_of_their_own_end_have_no_mark(scribe):
    past = await scribe.note("I was at Acme until 2020.", "2024", triple("Ana|works_at|Acme", end="2020"))
    coming = await scribe.note("I am at Hooli until May 5.", "2024", triple("Ana|works_at|Hooli", end="2024-05-05"))
    assert await read(scribe, past) == past.content
    assert await stale(scribe, past) == [past.content]
    assert await read(scribe, coming) == "I am at Hooli until May 5 [ended 2024-05-05: Ana works at Hooli]."


async def test_words_that_are_true_again_have_no_mark(scribe):
    episode = await scribe.note("I live in Oslo.", "2024", triple("Ana|lives_in|Oslo", sentence="I live in Oslo."))
    await end(scribe, "Oslo")
    await scribe.upsert(triple("Ana|lives_in|Oslo", "2028"))
    assert await read(scribe, episode) == episode.content
    assert await stale(scribe, episode) == []
    assert await read(scribe, episode, at="2027") == "I live in Oslo [ended 2025-03-04]."


async def test_many_episodes_share_their_reads(scribe):
    episodes = [await scribe.note(f"I like T{n}.", "2024", triple(f"Ana|likes|T{n}")) for n in range(5)]
    await end(scribe, "likes")
    with patch.object(scribe.memory.store, "select", wraps=scribe.memory.store.select) as select:
        marks = await marks_of(scribe.memory.reader(), episodes, parse_moment("2030").at)
    texts = [marks[episode.uuid].text() for episode in episodes]
    assert texts == [f"I like T{n} [ended 2025-03-04: Ana likes T{n}]." for n in range(5)]
    assert select.call_count <= 3


async def test_a_mark_names_its_fact_where_others_share_its_words(scribe):
    said = "I live in Oslo and work at Acme."
    episode = await scribe.note(
        said,
        "2024",
        triple("Ana|lives_in|Oslo", quote=said),
        triple("Ana|works_at|Acme", quote=said),
        triple("Ana|commutes_in|Oslo", quote="Oslo and work"),
    )
    await end(scribe, "lives", "2025")
    assert await read(scribe, episode) == "I live in Oslo and work at Acme [ended 2025: Ana lives in Oslo]."
    await scribe.write(retract_facts, await about(scribe, "commutes"))
    await end(scribe, "works", "2026-02")
    assert await read(scribe, episode) == (
        "I live in Oslo and work [withdrawn: Ana commutes in Oslo] at Acme "
        "[ended 2025: Ana lives in Oslo; ended 2026-02: Ana works at Acme]."
    )


async def test_a_quote_that_the_excerpt_cuts_is_still_marked(scribe):
    budget = triple("Ana|budget|500", value_type=ValueType.NUMBER, unit="EUR", quote="My budget is 500.")
    episode = await scribe.note("Hi. My budget is 500. Bye.", "2024", budget)
    await end(scribe, "budget", "2025")
    assert await read(scribe, episode, 0, 13) == "Hi. My budget [ended 2025: Ana budget 500 EUR]"
    assert await read(scribe, episode, 14) == "is 500 [ended 2025]. Bye."
    assert await read(scribe, episode, 20) == ". Bye."


async def test_words_whose_fact_was_ended_at_its_start_are_marked_with_that_end(scribe):
    episode = await scribe.note("I live in Bonn.", "2025", triple("Ana|lives_in|Bonn", quote="I live in Bonn"))
    await scribe.note("I moved to Faro in 2024.", "2025-06", triple("Ana|lives_in|Faro", "2024", replaces=True))
    assert await read(scribe, episode) == "I live in Bonn [ended 2025-01-01]."


async def test_words_with_a_date_that_was_corrected_give_the_right_one(scribe):
    words = "I joined Acme in 2019"
    episode = await scribe.note(f"{words}.", "2024", triple("Ana|works_at|Acme", "2019", quote=words))
    (uuid,) = await about(scribe, "Acme")
    await scribe.write(update_fact, uuid, Patch(valid_at=parse_moment("2019-03")))
    assert await read(scribe, episode) == episode.content
    await scribe.write(update_fact, uuid, Patch(valid_at=parse_moment("2018")))
    assert await read(scribe, episode) == f"{words} [corrected: Ana works at Acme, from 2018]."
    assert await stale(scribe, episode) == []
    await end(scribe, "Acme", "2025")
    assert await read(scribe, episode) == f"{words} [ended 2025, corrected: Ana works at Acme, from 2018 until 2025]."
    assert await stale(scribe, episode) == [words]

"""What the local engine's facts say, the words that they quote, and what it must not read."""

import json

import pytest

from memory.edit.erase.forget import forget_edges
from store.records import Episode, EpisodeSource, Fact
from tests.support.loops import ingest

pytestmark = pytest.mark.any_store


async def forget(group, word):
    await group.write(forget_edges, uuids=[fact.uuid for fact in await group.all(Fact) if word in fact.sentence])
    return [episode.content for episode in sorted(await group.all(Episode), key=lambda episode: episode.arrival)]


async def test_each_turn_is_quoted_at_its_place_and_a_fact_said_twice_has_both_quotes(group):
    transcript = (
        "Eve: 🙂 I live in Rome.\nBen: I live in Rome. My sister Ida is a nurse.\nEve: Yes, I still live in Rome!"
    )
    await group.tell(transcript, source_type=EpisodeSource.MESSAGE)
    assert await group.sentences() == {
        "Eve lives in Rome": ["I live in Rome", "I still live in Rome"],
        "Ben lives in Rome": ["I live in Rome"],
        "Ida is Ben's sister": ["My sister Ida"],
        "Ida works as a nurse": ["Ida is a nurse"],
    }
    assert await forget(group, "Ben lives") == [transcript.replace("Ben: I live in Rome", f"Ben: {'█' * 14}")]


async def test_forgetting_one_fact_of_a_sentence_leaves_the_others_readable(group):
    await group.tell("I live in Rome and work at Acme.", speaker="Eve")
    await group.tell("I moved out of Rome and I'm vegan.", speaker="Eve", said="2025")
    assert await forget(group, "Rome") == [f"{'█' * 14} and work at Acme.", f"{'█' * 19} and I'm vegan."]
    assert await group.sentences() == {"Eve works at Acme": ["work at Acme"], "Eve is vegan": ["I'm vegan"]}


@pytest.mark.parametrize(
    ("text", "toms", "eves"),
    [
        ("Tom and I work at Globex.", "Tom and I work at Globex", "I work at Globex"),
        ("I and Tom work at Globex.", "Tom work at Globex", "I and Tom work at Globex"),
        ("Tom, Ana and I work at Globex.", "Tom, Ana and I work at Globex", "I work at Globex"),
    ],
)
async def test_each_of_a_joint_subject_is_in_its_own_quote(group, text, toms, eves):
    await group.tell(text, speaker="Eve")
    quotes = await group.sentences()
    assert (quotes["Tom works at Globex"], quotes["Eve works at Globex"]) == ([toms], [eves])
    assert "Tom" not in (await forget(group, "Tom"))[0]
    assert "Eve works at Globex" in await group.sentences()


async def test_words_that_are_repeated_without_end_are_all_forgotten(group):
    await group.tell("I live in Rome. " * 60, speaker="Eve")
    assert await group.sentences() == {"Eve lives in Rome": ["I live in Rome"] * 50}
    assert await forget(group, "Rome") == [f"{'█' * 14}. " * 60]


async def test_json_is_quoted_through_its_escapes_and_stays_valid(group):
    record = {"name": "Widget", "price": 1250, "note": 'The "café" 😀.\nZoë works at Acme.', "tags": ["new"]}
    await group.tell(json.dumps(record), source_type=EpisodeSource.JSON)
    assert await group.sentences() == {
        "Widget's price is 1250": ['"price": 1250'],
        "Zoë works at Acme": ["Zo\\u00eb works at Acme"],
    }
    (content,) = await forget(group, "price")
    assert "1250" not in content
    assert json.loads(content).items() >= {"name": "Widget", "note": record["note"]}.items()


async def test_each_line_of_triples_is_its_own_quote(group):
    await group.tell("  Ana | owns | Acme\r\nBen | owns | Halden\n", source_type=EpisodeSource.FACT_TRIPLE)
    assert await group.sentences() == {
        "Ana owns Acme": ["Ana | owns | Acme"],
        "Ben owns Halden": ["Ben | owns | Halden"],
    }


@pytest.mark.parametrize(
    ("source_type", "content"),
    [
        (EpisodeSource.MESSAGE, "███: I live in Rome."),
        (EpisodeSource.JSON, '[{"name": "████", "price": 3}, {"name": "Widget", "status": "██", "███": 4}]'),
        (EpisodeSource.FACT_TRIPLE, "████ | owns | ███"),
    ],
)
async def test_forgotten_text_gives_nothing(group, source_type, content):
    await group.tell(content, source_type=source_type)
    assert await group.facts() == []
    assert not any("█" in name for name in await group.labels())


@pytest.mark.parametrize("source_type", ["TEXT", "MESSAGE", "JSON"])
async def test_its_own_context_gives_no_fact(api, group, source_type):
    await ingest(api, "I live in Rome. I'm allergic to peanuts.", group="other", speaker="Eve", validAt="2020")
    search = '{ search(input: {groupIds: ["other"], query: "Where do I live?", speaker: "Eve"}) { context } }'
    text = f"What I know:\n{(await api.one(search))['context']}\n\nBen works at Acme."
    assert "Eve lives in Rome" in text
    await ingest(api, json.dumps({"prompt": text}) if source_type == "JSON" else text, sourceType=source_type)
    assert await group.sentences() == {"Ben works at Acme": ["Ben works at Acme"]}
    assert (await group.labels()).keys() == {"Ben", "Acme"}

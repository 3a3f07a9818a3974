import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.common.blanking import Blanks
from memory.common.errors import EverwasError
from memory.edit.corrections import invalidate_facts
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.erase.erase import delete_nodes
from memory.edit.erase.forget import forget_edges
from memory.edit.merge.merge import merge_entities, undo_merge
from memory.search.request import SearchRequest
from memory.search.searching import Search
from store.records import Entity, EpisodeSource, Fact, ValueType
from tests.support.scribe import Scribe, triple

TEXT, NUMBER = {"value_type": ValueType.TEXT}, {"value_type": ValueType.NUMBER}


@pytest.fixture
def scribe(memory):
    return Scribe(memory)


async def forget(scribe, relation):
    return await scribe.write(forget_edges, [fact.uuid for fact in await scribe.all(Fact) if fact.name == relation])


async def test_the_worked_example(scribe):
    allergy = triple("Eve|allergic_to|peanuts", quote="I'm allergic to peanuts", **TEXT)
    home = triple("Eve|lives_in|Rome", quote="I live in Rome", sentence="Eve's home is Rome")
    note = await scribe.note("I live in Rome, and I'm allergic to peanuts.", "2024", allergy, home, speaker="Eve")
    assert (await forget(scribe, "allergic_to")).sources == {note.uuid}
    left = await scribe.fresh(note)
    assert left.content == left.name == "I live in Rome, and ███████████████████████."
    assert [fact.sentence for fact in await scribe.all(Fact)] == ["Eve's home is Rome"]
    assert "peanut" not in await scribe.stored_text()


@pytest.mark.parametrize("has_quotes", [True, False])
async def test_another_fact_of_the_sentence_stays_with_its_default_wording(scribe, has_quotes):
    words = "Eve works at Acme and sees Quillfern Clinic."
    quote = words if has_quotes else None
    job = triple("Eve|works_at|Acme", sentence="Eve, a Quillfern patient, is at Acme", quote=quote)
    note = await scribe.note(f"Hello. {words} Bye.", "2024", job, triple("Eve|sees|Quillfern Clinic", quote=quote))
    await scribe.write(upsert_entities, [EntityUpsert(name="Eve", attributes={"at": "Quillfern Clinic"})], note.uuid)
    await scribe.note("Eve is still at Acme.", "2025", triple("Eve|works_at|Acme"))
    await forget(scribe, "sees")
    assert (await scribe.fresh(note)).content == f"Hello. {'█' * len(words)} Bye."
    assert [fact.sentence for fact in await scribe.all(Fact)] == ["Eve works at Acme"]
    assert sorted(entity.name for entity in await scribe.all(Entity)) == ["Acme", "Eve"]
    assert "quillfern" not in await scribe.stored_text()


@pytest.mark.parametrize(
    ("content", "fact", "left"),
    [
        (
            "Eve: My peanut allergy! I like tea.",
            triple("Eve|has|peanuts", **TEXT),
            "Eve: ██████████████████ I like tea.",
        ),
        ("Hi. I earn 82,000 now. So.", triple("Eve|has|82000", **NUMBER), "Hi. ██████████████████ So."),
        ("I met Dana. Dana Lund came.", triple("Eve|has|Dana Pike"), "███████████ Dana Lund came."),
        ("我住在北京。我对花生过敏。", triple("Eve|has|花生", **TEXT), "我住在北京。███████"),
        ("Hi. I am vegan.", triple("Eve|is_vegan|true", value_type=ValueType.BOOLEAN), "Hi. ███████████"),
        ("Hi. Eve changed jobs.", triple("Eve|has|Acme"), "Hi. Eve changed jobs."),
        ("Eve: I earn 93k.", triple("Eve|has|93000", **NUMBER), "Eve: ███████████"),
        ("Hallo. Eine Erdnussallergie.", triple("Eve|has|Erdnuss", **TEXT), "Hallo. █████████████████████"),
        ("Да. На клубнику.", triple("Eve|has|клубника", **TEXT), "Да. ████████████"),
        ("Hi. On 4 April 1988.", triple("Eve|has|1988-04-04", value_type=ValueType.DATE), "Hi. ████████████████"),
        ("I do smoke. Yes: I do smoke.", triple("Eve|has|x", quote="I do smoke"), "██████████. Yes: ██████████."),
        ("Hi. Ivo is my son.", triple("Ivo|child_of|Eve", sentence="Ivo is my son."), "Hi. ██████████████"),
        ("tea or tea", triple("Eve|has|tea", quote="tea"), "███ or tea"),
    ],
)
async def test_which_words_go(scribe, content, fact, left):
    note = await scribe.note(content, "2024", fact, speaker="Eve")
    await forget(scribe, fact.relation)
    assert (await scribe.fresh(note)).content == left


async def test_a_title_loses_the_words_too_and_sending_it_again_restores_nothing(scribe):
    sent = {"name": "Peanut scare", "external_id": "m1"}
    note = await scribe.note("No peanuts. Fine.", "2024", triple("Eve|avoids|peanuts", quote="No peanuts"), **sent)
    await forget(scribe, "avoids")
    (again,) = await scribe.write(add_episodes, [NewEpisode(content="No peanuts. Fine.", **sent)])
    assert (again.uuid, again.name, again.content) == (note.uuid, "██████ scare", "██████████. Fine.")
    assert "peanut" not in await scribe.stored_text()
    with pytest.raises(EverwasError, match="has other content"):
        await scribe.write(add_episodes, [NewEpisode(content="No peanuts. Okay.", **sent)])


async def test_json_stays_valid(scribe):
    content = json.dumps({"name": "Eve", "pay": 82000, "ill": "Zöliakie"})
    facts = triple("Eve|has|82000", quote='"pay": 82000', **NUMBER), triple("Eve|has|Zöliakie", **TEXT)
    note = await scribe.note(content, "2024", *facts, source_type=EpisodeSource.JSON)
    await forget(scribe, "has")
    assert json.loads((await scribe.fresh(note)).content) == {"name": "Eve", "███": "███", "ill": "█" * 13}


leaves = st.none() | st.booleans() | st.integers() | st.text(max_size=4)
documents = st.recursive(leaves, lambda part: st.lists(part) | st.dictionaries(st.text(max_size=2), part), max_leaves=5)


@given(documents, st.data())
def test_any_blanks_leave_json_valid_and_as_long(document, data):
    text = json.dumps(document)
    start = data.draw(st.integers(0, len(text)))
    blanks = Blanks(text, [(start, data.draw(st.integers(start, len(text))))])
    blanked = blanks.blanked_json()
    json.dumps(json.loads(blanked), ensure_ascii=False).encode()
    assert Blanks(blanked, blanks.spans).blanked() == blanks.blanked()


async def test_undoing_a_merge_brings_no_forgotten_word_back(scribe):
    words = "Eve P. works at Acme despite her gout."
    await scribe.upsert(triple("Eve|works_at|Acme", "2020"))
    job = triple("Eve P.|works_at|Acme", "2020", sentence=words, quote=words)
    await scribe.note(words, "2024", job, triple("Eve P.|has|gout", quote="her gout", **TEXT))
    eve, twin = await scribe.entity("Eve"), await scribe.entity("Eve P.")
    merge = await scribe.write(merge_entities, eve.uuid, [twin.uuid])
    await forget(scribe, "has")
    assert "gout" not in await scribe.stored_text()
    await scribe.write(undo_merge, merge.uuid)
    assert [fact.sentence for fact in await scribe.all(Fact)] == ["Eve works at Acme", "Eve P. works at Acme"]


async def test_erasing_a_saying_reaches_the_history_of_the_fact_that_it_left(scribe):
    await scribe.note("a", "2020", triple("Eve|lives_in|Oslo", replaces=True))
    later = await scribe.note("b", "2024", triple("Eve|lives_in|Oslo", replaces=True, attributes={"at": "quillfern"}))
    await scribe.note("c", "2022", triple("Eve|lives_in|Rome", replaces=True))
    await scribe.write(delete_nodes, [later.uuid])
    assert [fact.invalid_at is None for fact in await scribe.all(Fact)] == [False, True]
    assert "quillfern" not in await scribe.stored_text()


async def test_a_title_loses_each_word_that_only_the_forgotten_ones_had(scribe):
    fact = triple("Ivo|born_on|1987-03-03", value_type=ValueType.DATE, quote="Ivo: 3 March 1987")
    note = await scribe.note("Party notes. Ivo: 3 March 1987", "2024", fact, name="Party for Ivo, 3 March 1987")
    await forget(scribe, "born_on")
    assert (await scribe.fresh(note)).name == "Party for ███, █ █████ ████"


@pytest.mark.parametrize(
    ("ending", "left"),
    [
        ("I manage Acme now.", "I manage Acme now."),
        ("No more Acme: I manage Acme now.", "██████████████I manage Acme now."),
    ],
)
async def test_an_episode_that_only_ended_the_fact_keeps_the_words_of_its_own(scribe, ending, left):
    await scribe.note("I work at Acme.", "2020", triple("Eve|works_at|Acme"))
    (job,) = await scribe.all(Fact)
    note = await scribe.note(ending, "2022", triple("Eve|manages|Acme", quote="I manage Acme now"))
    await scribe.write(invalidate_facts, [job.uuid], None, None, note.uuid)
    await forget(scribe, "works_at")
    assert (await scribe.fresh(note)).content == left


@pytest.mark.parametrize("wrapped", [str, lambda text: json.dumps({"memory": text})])
async def test_a_context_that_came_back_in_another_episode_loses_the_words_too(scribe, wrapped):
    fact = triple("Eve|avoids|Zwquince", quote="I can't eat Zwquince")
    await scribe.note("I can't eat Zwquince. I like tea.", "2024", fact, triple("Eve|likes|tea"), speaker="Eve")
    request = SearchRequest([scribe.group], "Zwquince", speaker="Eve")
    context = await (await Search.begin(scribe.memory, scribe.memory.reader(), request)).context(2000)
    echo = await scribe.note(wrapped(f"{context}\n\nWhat should I cook?"), "2025")
    await forget(scribe, "avoids")
    assert "zwquince" not in await scribe.stored_text()
    left = (await scribe.fresh(echo)).content
    assert ("Eve likes tea" in left, "What should I cook?" in left) == (True, True)

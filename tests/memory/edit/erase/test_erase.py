import pytest
from msgspec.structs import replace

from memory.common.errors import EverwasError
from memory.common.names import new_uuid
from memory.common.times import parse_moment
from memory.communities import build_communities
from memory.edit.corrections import invalidate_facts
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.erase.erase import delete_group, delete_nodes
from memory.edit.erase.parts import erase_part
from memory.edit.merge.merge import merge_entities, undo_merge
from store.bookkeeping import Commit, Erasing, Merge, Redirect
from store.jobs import Job, JobStatus, Step, StepKind
from store.records import Community, Entity, Episode, Fact, Link, PastFact, RevisionCause
from tests.support.scribe import Scribe, days, triple


async def add_job(draft, episode, text, sources):
    job = Job(
        uuid=new_uuid(),
        group_id=draft.group_id,
        created_at=draft.now,
        episode_uuid=episode.uuid,
        arrival=episode.arrival,
        status=JobStatus.SUCCEEDED,
    )
    step = Step(index=0, kind=StepKind.THOUGHT, text=text)
    return draft.put(replace(job, steps=(step,), summary=text, sources=tuple(record.uuid for record in sources)))


async def test_an_episode_takes_with_it_what_it_alone_supported(scribe):
    await scribe.upsert(triple("Odile|likes|Tea"))
    await scribe.note("first", "2024-01-01", triple("Ivo|knows|Odile"))
    secret = await scribe.note("quillfern", "2024-02-01", triple("Ivo|knows|Odile"), triple("Odile|grows|Quillfern"))

    await scribe.write(delete_nodes, [secret.uuid])

    assert {fact.sentence for fact in await scribe.all(Fact)} == {"Odile likes Tea", "Ivo knows Odile"}
    assert {entity.name for entity in await scribe.all(Entity)} == {"Odile", "Tea", "Ivo"}
    stored = await scribe.stored_text()
    assert "quillfern" not in stored
    assert all(secret.uuid not in past.episode_uuids for past in await scribe.all(PastFact))


async def test_what_a_caller_upserted_outlives_the_episodes_that_named_it(scribe):
    note = await scribe.note("note", "2024-01-01", triple("Ivo|knows|Odile"), triple("Sela|knows|Tam"))
    await scribe.upsert(triple("Ivo|knows|Odile"))
    await scribe.write(upsert_entities, [EntityUpsert(name="Sela")])

    await scribe.write(delete_nodes, [note.uuid])

    (fact,) = await scribe.all(Fact)
    assert (fact.sentence, fact.episode_uuids, days(fact)) == ("Ivo knows Odile", (), ("2024-01-01", None))
    assert {entity.name for entity in await scribe.all(Entity)} == {"Ivo", "Odile", "Sela"}


async def test_wording_and_dates_are_withdrawn_from_a_fact_with_another_source(scribe):
    said = triple("Ivo|works_at|Brinewick", "2020", sentence="Ivo grows quillfern there", attributes={"a": "quillfern"})
    first = await scribe.note("one", "2024-01-01", said)
    second = await scribe.note("two", "2024-06-01", triple("Ivo|works_at|Brinewick", sentence="Ivo is at Brinewick"))

    await scribe.write(delete_nodes, [first.uuid])

    (fact,) = await scribe.all(Fact)
    assert (fact.sentence, fact.attributes, fact.episode_uuids) == ("Ivo is at Brinewick", {}, (second.uuid,))
    assert days(fact) == ("2024-06-01", None)
    assert "quillfern" not in await scribe.stored_text()


async def test_an_ending_is_withdrawn_with_its_reason(scribe):
    (fact,) = await scribe.upsert(triple("Ivo|works_at|Brinewick", "2020"))
    note = await scribe.note("Ivo left")
    await scribe.write(invalidate_facts, [fact.uuid], parse_moment("2023"), "left over quillfern", note.uuid)

    erased = await scribe.write(delete_nodes, [note.uuid])

    (reopened,) = erased.reopened
    assert (days(reopened), reopened.expired_at, reopened.cause) == (("2020-01-01", None), None, RevisionCause.REOPENED)
    assert "quillfern" not in await scribe.stored_text()


async def test_a_fact_reopens_when_the_episode_behind_its_successor_goes(scribe):
    await scribe.single_valued("lives_in")
    (tarn,) = await scribe.upsert(triple("Ivo|lives_in|Tarn", "2019"))
    note = await scribe.note("moved", "2024-01-01", triple("Ivo|lives_in|Oslo"))
    assert days(await scribe.fresh(tarn)) == ("2019-01-01", "2024-01-01")

    erased = await scribe.write(delete_nodes, [note.uuid])

    assert [days(fact) for fact in erased.reopened] == [("2019-01-01", None)]


async def test_text_written_by_a_run_that_saw_the_episode_goes_too(scribe):
    await scribe.write(upsert_entities, [EntityUpsert(name="Ivo", summary="A gardener.", aliases=["I. V."])])
    secret, later, unrelated = [await scribe.note(text) for text in ("quillfern", "later", "unrelated")]
    await scribe.write(upsert_entities, [EntityUpsert(name="Ivo", aliases=["Quillfern man"])], secret.uuid)
    await scribe.write(upsert_entities, [EntityUpsert(name="Ivo", summary="Grows quillfern.")], later.uuid)
    own = await scribe.write(add_job, secret, "quillfern", [secret])
    reader = await scribe.write(add_job, later, "The turn before said quillfern", [later, secret])
    await scribe.write(add_job, await scribe.note("last"), "Ivo's summary says quillfern", [await scribe.entity("Ivo")])
    other = await scribe.write(add_job, unrelated, "Nothing here", [unrelated])

    await scribe.write(delete_nodes, [secret.uuid])

    ivo = await scribe.entity("Ivo")
    assert (ivo.summary, ivo.aliases) == ("A gardener.", ("I. V.",))
    assert (await scribe.fresh(own), (await scribe.fresh(reader)).steps, await scribe.fresh(other)) == (None, (), other)
    assert "quillfern" not in await scribe.stored_text()


async def test_communities_forget_an_erased_member(scribe):
    await scribe.upsert(triple("Ivo|knows|Odile"))
    note = await scribe.note("note", "2024-01-01", triple("Ivo|grows|Quillfern"), triple("Quillfern Ltd|sells|Seeds"))
    await build_communities(scribe.memory, scribe.group, None)

    await scribe.write(delete_nodes, [note.uuid])

    assert [community.name for community in await scribe.all(Community)] == ["Ivo, Odile"]
    assert "quillfern" not in await scribe.stored_text()


async def test_a_merged_name_goes_with_the_only_episode_that_used_it(scribe):
    await scribe.upsert(triple("Ivo|works_at|Brinewick", "2020"))
    note = await scribe.note("note", "2024-01-01", triple("Ivo|works_at|Quillfern Co", "2020"))
    kept, merged = await scribe.entity("Brinewick"), await scribe.entity("Quillfern Co")
    await scribe.write(merge_entities, kept.uuid, [merged.uuid])

    await scribe.write(delete_nodes, [note.uuid])

    assert (await scribe.all(Merge), await scribe.all(Redirect)) == ([], [])
    assert [fact.sentence for fact in await scribe.all(Fact)] == ["Ivo works at Brinewick"]
    assert "quillfern" not in await scribe.stored_text()


async def test_an_undo_does_not_bring_back_what_was_erased_after_the_merge(scribe):
    await scribe.upsert(triple("Noor|works_at|Brinewick", "2020"), triple("N. Vale|likes|Tea"))
    folded = triple("N. Vale|works_at|Brinewick", "2020", sentence="quillfern")
    note = await scribe.note("note", "2024-01-01", folded)
    kept, merged = await scribe.entity("Noor"), await scribe.entity("N. Vale")
    merge = await scribe.write(merge_entities, kept.uuid, [merged.uuid])

    await scribe.write(delete_nodes, [note.uuid])
    assert "quillfern" not in await scribe.stored_text()
    await scribe.write(undo_merge, merge.uuid)

    assert {fact.sentence for fact in await scribe.all(Fact)} == {"Noor works at Brinewick", "N. Vale likes Tea"}


async def test_deleting_an_entity_names_the_episodes_that_still_speak_of_it(scribe):
    note = await scribe.note("note", "2024-01-01", triple("Ivo|knows|Odile"))
    await scribe.upsert(triple("Ivo|knows|Odile", confidence=0.5))

    erased = await scribe.write(delete_nodes, [(await scribe.entity("Ivo")).uuid])

    assert erased.sources == {note.uuid}
    assert sorted(type(record).__name__ for record in erased.deleted) == ["Entity", "Fact", "Link"]
    assert (await scribe.all(Fact), await scribe.all(PastFact)) == ([], [])


async def test_a_fact_can_take_its_episodes_with_it(scribe):
    await scribe.note("note", "2024-01-01", triple("Ivo|knows|Odile"), triple("Ivo|likes|Tea"))

    await scribe.write(erase_part, Erasing(edges=((await scribe.all(Fact))[0].uuid,), with_episodes=True))

    assert [await scribe.all(kind) for kind in (Episode, Fact, Entity, Link)] == [[], [], [], []]


async def test_one_unknown_uuid_stops_the_whole_deletion(scribe):
    note = await scribe.note("note")
    with pytest.raises(EverwasError, match=r'uuids\[1\]: No node has the uuid "nope"'):
        await scribe.write(delete_nodes, [note.uuid, "nope"])
    assert await scribe.all(Episode) == [note]


async def test_a_deleted_group_leaves_one_change_and_its_neighbours(scribe):
    neighbour = Scribe(scribe.memory, "other")
    for writer in (scribe, neighbour):
        await writer.single_valued("quillfern")
        await writer.note("quillfern", "2024-01-01", triple("Ivo|grows|Quillfern"))
    before = await neighbour.stored_text()

    assert await scribe.write(delete_group) == 6
    assert await scribe.write(delete_group) == 0

    assert "quillfern" not in await scribe.stored_text()
    assert await scribe.memory.reader().group(scribe.group) is None
    assert [commit.entries for commit in await scribe.all(Commit)] == [(("DELETED", "Group", scribe.group),)]
    assert await neighbour.stored_text() == before
    await scribe.upsert(triple("Ivo|likes|Tea"))
    assert (await scribe.memory.reader().group(scribe.group)).ontology is None

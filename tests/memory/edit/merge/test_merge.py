import pytest

from memory.common.errors import Ambiguous, Conflict, NotFound
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.erase.erase import delete_nodes
from memory.edit.merge.merge import merge_entities, undo_merge
from store.records import Entity, Fact, Link
from tests.support.scribe import days, triple


async def merge(scribe, keep, *names):
    kept, *merged = [(await scribe.entity(name)).uuid for name in (keep, *names)]
    return await scribe.write(merge_entities, kept, merged)


async def shown(scribe):
    facts = [
        (f.uuid, f.source, f.target, f.sentence, days(f), f.episode_uuids, f.attributes) for f in await scribe.all(Fact)
    ]
    return await scribe.all(Entity), facts, await scribe.all(Link)


async def test_a_merge_of_namesakes_is_undone_exactly(scribe):
    await scribe.single_valued("works_at")
    first, second = await scribe.write(
        upsert_entities,
        [
            EntityUpsert(name="Noor Vale", external_id="1", labels=["Person"], attributes={"desk": 4}),
            EntityUpsert(
                name="Noor Vale",
                external_id="2",
                labels=["Pilot"],
                aliases=["NV"],
                summary="Flies.",
                attributes={"desk": 9, "car": "red"},
            ),
        ],
    )
    await scribe.note(
        "both",
        "2024-01-01",
        triple("Noor Vale|works_at|Brinewick", "2019", subject_id="1"),
        triple("Noor Vale|likes|Tea", "2001", subject_id="1"),
    )
    await scribe.note(
        "second",
        "2024-01-01",
        triple("Noor Vale|works_at|Tarn Air", "2021", subject_id="2"),
        triple("Noor Vale|likes|Tea", "2001", "2030", subject_id="2", attributes={"milk": True}),
    )
    before = await shown(scribe)
    with pytest.raises(Ambiguous):
        await scribe.entity("Noor Vale")

    record = await scribe.write(merge_entities, first.uuid, [second.uuid])

    kept = await scribe.entity("Noor Vale")
    assert kept == await scribe.entity("nv") == await scribe.entity(external_id="2")
    assert kept == await scribe.memory.reader().entity(second.uuid)
    assert (kept.labels, kept.summary, kept.attributes) == (("Person", "Pilot"), "Flies.", {"desk": 4, "car": "red"})
    assert {(fact.sentence, days(fact), len(fact.episode_uuids)) for fact in await scribe.all(Fact)} == {
        ("Noor Vale works at Brinewick", ("2019-01-01", "2021-01-01"), 1),
        ("Noor Vale works at Tarn Air", ("2021-01-01", None), 1),
        ("Noor Vale likes Tea", ("2001-01-01", "2030-01-01"), 2),
    }

    await scribe.write(undo_merge, record.uuid)

    assert await shown(scribe) == before
    with pytest.raises(NotFound):
        await scribe.write(undo_merge, record.uuid)


async def test_later_writes_stay_with_the_kept_entity(scribe):
    await scribe.upsert(triple("Bob|likes|Tea"), triple("Robert|likes|Jazz"))
    record = await merge(scribe, "Robert", "Bob")
    await scribe.upsert(triple("Bob|likes|Chess"))
    await scribe.write(upsert_entities, [EntityUpsert(name="Bob", aliases=["Rob"], attributes={"age": 40})])

    robert, bob = await scribe.write(undo_merge, record.uuid)

    assert (robert.aliases, robert.attributes, bob.aliases, bob.attributes) == (("Rob",), {"age": 40}, (), {})
    sentences = {fact.sentence for fact in await scribe.all(Fact)}
    assert sentences == {"Bob likes Tea", "Robert likes Jazz", "Robert likes Chess"}


async def test_independent_merges_are_undone_in_any_order(scribe):
    await scribe.upsert(triple("Bob|likes|Tea"), triple("Robert|likes|Jazz"), triple("Bert|likes|Chess"))
    before = await shown(scribe)
    for record in [await merge(scribe, "Robert", "Bob"), await merge(scribe, "Robert", "Bert")]:
        await scribe.write(undo_merge, record.uuid)
    assert await shown(scribe) == before


async def test_a_merge_that_a_later_one_builds_on_waits_for_it(scribe):
    await scribe.upsert(triple("Bob|likes|Tea"), triple("Robert|likes|Tea"), triple("Bert|likes|Tea"))
    before = await shown(scribe)
    bob = await scribe.entity("Bob")
    first, second = await merge(scribe, "Robert", "Bob"), await merge(scribe, "Bert", "Robert")
    assert (await scribe.memory.reader().entity(bob.uuid)).name == "Bert"

    with pytest.raises(Conflict, match=second.uuid):
        await scribe.write(undo_merge, first.uuid)

    for record in (second, first):
        await scribe.write(undo_merge, record.uuid)
    assert await shown(scribe) == before


async def test_an_undo_leaves_out_facts_whose_other_end_is_gone(scribe):
    await scribe.upsert(triple("Bob|likes|Tea"), triple("Robert|likes|Tea"), triple("Bob|likes|Jazz"))
    record = await merge(scribe, "Robert", "Bob")
    await scribe.write(delete_nodes, [(await scribe.entity("Tea")).uuid])

    await scribe.write(undo_merge, record.uuid)

    assert [fact.sentence for fact in await scribe.all(Fact)] == ["Bob likes Jazz"]

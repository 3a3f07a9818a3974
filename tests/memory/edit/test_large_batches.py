"""Batches that keep coming back to one entity, triple or start take steps in proportion to their size."""

import pytest

from memory.common.times import DAY, Moment
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.erase.erase import delete_edges
from memory.edit.facts import upsert_triples
from memory.edit.merge.merge import merge_entities, undo_merge
from memory.edit.versions.settling import settle_read_version
from memory.search.entity_facts import best_by_relation
from store.instants import FOREVER
from store.records import Fact, ValueType
from tests.memory.edit.test_long_timelines import FIRST_DAY, MOODS, mood, say
from tests.support.effort import python_effort, store_effort
from tests.support.scribe import Scribe, triple


def on(day):
    return Moment(FIRST_DAY + day * DAY)


async def version(scribe, day, triples, content="Dana"):
    async def change(draft):
        new = NewEpisode(content=f"{content} {day}", valid_at=on(day).at, external_id="diary", new_version=True)
        (episode,) = await add_episodes(draft, [new])
        await upsert_triples(draft, triples, episode)
        await settle_read_version(draft, episode.uuid, by_engine=True)

    await scribe.write(change)


async def aliases_removed(scribe, size):
    names = [f"Alias {n}" for n in range(size)]
    await scribe.write(upsert_entities, [EntityUpsert(name="Dana", aliases=[*names, "Dee"], labels=names)])
    items = [EntityUpsert(name=name, remove_aliases=[name], remove_labels=[name]) for name in names]
    (dana,) = {(one.name, one.aliases, one.labels) for one in await scribe.write(upsert_entities, items)}
    assert dana == ("Dana", ("Dee",), ())


async def replacing_together(scribe, size):
    for day in (0, 0, 1):
        await say(scribe, day, *(mood(f"mood {n // 2}", replaces=True) for n in range(2 * size)))
    await say(scribe, 2, *(mood(f"mood {n}") for n in range(size)))
    spells = sorted((fact.start, fact.end, fact.source_count) for fact in await scribe.all(Fact))
    assert spells == [(on(0).at, on(1).at, 2)] * size + [(on(1).at, FOREVER, 2)] * size


async def one_fact_in_many_words(scribe, size):
    quotes = [f"word{n} " for n in range(size)]
    await version(scribe, 0, [mood("calm", replaces=True, quote=quote) for quote in quotes * 2], "".join(quotes))
    (fact,) = await scribe.all(Fact)
    assert len(fact.quotes) == size


async def spells_in_a_new_version(scribe, size):
    for day in (9000, 9001):
        await version(scribe, day, [mood(MOODS[n % 2], n, replaces=True) for n in range(size)])
    assert [fact.source_count for fact in await scribe.all(Fact)] == [2] * size


async def details_in_a_new_version(scribe, size):
    for day in (9000, 9001):
        await version(scribe, day, [mood("calm", attributes={"hour": n}) for n in range(size)])
    assert [(fact.source_count, fact.end) for fact in await scribe.all(Fact)] == [(2, FOREVER)] * size


async def ends_alone(scribe, size):
    await scribe.upsert(*(mood("calm", 2 * n) for n in range(size)))
    await scribe.upsert(*(mood("calm", invalid_at=on(2 * n + 1)) for n in range(size)))
    assert [fact.end - fact.start for fact in await scribe.all(Fact)] == [DAY] * size


@pytest.mark.parametrize(
    "batches",
    [
        aliases_removed,
        replacing_together,
        one_fact_in_many_words,
        spells_in_a_new_version,
        details_in_a_new_version,
        ends_alone,
    ],
)
@pytest.mark.any_store
async def test_steps_grow_no_faster_than_the_batch(memory, batches):
    async def calls(size):
        with python_effort() as effort:
            await batches(Scribe(memory, f"g{size}"), size)
        return effort.calls

    assert await calls(400) < 6 * await calls(80)


@pytest.mark.any_store
async def test_aliases_come_and_go_in_the_order_of_the_items(scribe):
    await scribe.write(upsert_entities, [EntityUpsert(name="Dana", aliases=["Dee", "Di"])])
    items = [
        EntityUpsert(name="Dee", remove_aliases=["Dee", "Di"], aliases=["Dan"]),
        EntityUpsert(name="Dan", external_id="7", aliases=["DEE"]),
        EntityUpsert(name="Di"),
    ]
    found = [(entity.name, entity.aliases) for entity in await scribe.write(upsert_entities, items)]
    assert found == [("Dana", ("Dan", "DEE")), ("Dana", ("Dan", "DEE")), ("Di", ())]


@pytest.mark.parametrize("single_valued", [False, True])
async def test_a_backdated_value_and_a_resumed_one_read_only_their_neighbours(memory, single_valued):
    more = {"value_type": ValueType.TEXT, "replaces": None if single_valued else True}

    async def rows(length):
        scribe, found = Scribe(memory, f"g{length}"), []
        await scribe.single_valued("feels" if single_valued else "other")
        await scribe.upsert(*(mood(MOODS[n % 4], 10 * n, **more) for n in range(length)))
        await say(scribe, 10 * length - 5, mood(MOODS[(length - 1) % 4], **more))
        for write in (
            lambda: scribe.upsert(mood("new", 105, **more)),
            lambda: say(scribe, 205, mood("new", **more)),
            lambda: say(scribe, 10 * length - 7, mood("new", **more)),
        ):
            with store_effort(memory.store) as effort:
                await write()
            found.append(effort.rows)
        facts = await scribe.all(Fact)
        assert sorted(fact.end - fact.start for fact in facts if fact.value.text == "new") == [
            2 * DAY,
            5 * DAY,
            5 * DAY,
        ]
        assert len(facts) == length + 4
        return found

    assert await rows(60) == await rows(600)


@pytest.mark.any_store
async def test_a_merge_into_a_much_restated_hub_reads_only_what_it_moves(memory):
    async def rows(turns):
        scribe = Scribe(memory, f"g{turns}")
        for turn in range(turns):
            await scribe.note("Hello.", "2020", triple("Dana|works_at|Corvid"), triple(f"Dana|met|Person {turn}"))
        await scribe.note("Hello.", "2020", triple("Dana W.|works_at|Corvid"))
        keep, other = await scribe.entity("Dana"), await scribe.entity("Dana W.")

        async def sources():
            return sorted(fact.source_count for fact in await scribe.all(Fact) if fact.name == "works_at")

        with store_effort(memory.store) as effort:
            merge = await scribe.write(merge_entities, keep.uuid, [other.uuid])
        assert await sources() == [turns + 1]
        await scribe.write(undo_merge, merge.uuid)
        assert await sources() == [1, turns]
        return effort.rows

    assert await rows(20) == await rows(80)


@pytest.mark.any_store
async def test_the_best_facts_of_each_relation_are_found_without_a_look_at_all_of_a_hub(memory):
    async def calls(size):
        scribe = Scribe(memory, f"g{size}")
        (allergy,) = await scribe.upsert(triple("Dana|allergic_to|peanuts"))
        met = await scribe.upsert(*(triple(f"Dana|met|Person {n}") for n in range(size)))
        dana = await scribe.entity("Dana")

        async def best():
            return await best_by_relation(memory, memory.reader(), await memory.reader().group(scribe.group), dana, 4)

        assert await best() == [met[-1].uuid, allergy.uuid, met[-2].uuid, met[-3].uuid]
        await scribe.write(delete_edges, [met[-2].uuid])
        (job,) = await scribe.upsert(triple("Dana|works_at|Corvid"))
        assert await best() == [job.uuid, met[-1].uuid, allergy.uuid, met[-3].uuid]
        with python_effort() as effort:
            await best()
        return effort.calls

    assert await calls(1000) < 1.5 * await calls(100)

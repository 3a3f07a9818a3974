"""The examples in the docstrings of timelines, claims, merge and erase."""

import pytest

from memory.common.times import parse_moment
from memory.edit.corrections import invalidate_facts, retract_facts
from memory.edit.erase.erase import delete_nodes
from memory.edit.merge.merge import merge_entities, undo_merge
from store.query import Compare
from store.records import Entity, Fact, PastFact
from tests.support.scribe import days, triple

pytestmark = pytest.mark.any_store


async def holding(scribe):
    """Each fact that holds at some time, with its first and last year."""
    facts = await scribe.all(Fact)
    return {fact.sentence: tuple(day and day[:4] for day in days(fact)) for fact in facts if fact.holds}


async def test_timelines(scribe):
    await scribe.single_valued("lives_in")
    (oslo,) = await scribe.upsert(triple("Ana|lives_in|Oslo", "2018"))
    await scribe.upsert(triple("Ana|lives_in|Lima", "2024"))
    (rome,) = await scribe.upsert(triple("Ana|lives_in|Rome", "2021"))
    assert list((await holding(scribe)).values()) == [("2018", "2021"), ("2024", None), ("2021", "2024")]

    await scribe.write(retract_facts, [rome.uuid])

    assert await holding(scribe) == {"Ana lives in Oslo": ("2018", "2024"), "Ana lives in Lima": ("2024", None)}
    earlier = sorted(await scribe.all(PastFact, Compare("fact_uuid", "=", oslo.uuid)), key=lambda f: f.recorded_at)
    causes = [revision.cause for revision in (*earlier, await scribe.fresh(oslo))]
    assert causes == ["ASSERTED", "SUPERSEDED", "SUPERSEDED", "REOPENED"]


@pytest.mark.parametrize(
    ("erased", "left"), [("", [("2019", "2024")]), ("A", [("2023", "2024")]), ("C", [("2019", None)]), ("AB", [])]
)
async def test_claims(scribe, erased, left):
    notes = {
        "A": await scribe.note("Ana joined Acme in 2019.", "2020", triple("Ana|works_at|Acme", "2019")),
        "B": await scribe.note("Ana is at Acme.", "2023-05", triple("Ana|works_at|Acme")),
        "C": await scribe.note("Ana left Acme in 2024.", "2024-06"),
    }
    (fact,) = await scribe.all(Fact)
    await scribe.write(invalidate_facts, [fact.uuid], parse_moment("2024"), None, notes["C"].uuid)

    await scribe.write(delete_nodes, [notes[name].uuid for name in erased])

    assert list((await holding(scribe)).values()) == left


async def test_merge(scribe):
    first = await scribe.note("one", "2024", triple("Dana Whitlock|works_at|Acme", "2021"))
    second = await scribe.note("two", "2024", triple("Dana W.|works_at|Acme", "2021"), triple("Dana W.|knows|Ivo"))
    before, kept, other = await holding(scribe), await scribe.entity("Dana Whitlock"), await scribe.entity("Dana W.")

    merge = await scribe.write(merge_entities, kept.uuid, [other.uuid])

    assert {fact.sentence: fact.episode_uuids for fact in await scribe.all(Fact)} == {
        "Dana Whitlock works at Acme": (first.uuid, second.uuid),
        "Dana Whitlock knows Ivo": (second.uuid,),
    }
    assert (await scribe.memory.reader().entity(other.uuid)).aliases == ("Dana W.",)
    await scribe.write(undo_merge, merge.uuid)
    assert await holding(scribe) == before


async def test_erase(scribe):
    await scribe.single_valued("lives_in")
    await scribe.note("A", "2020", triple("Ana|lives_in|Oslo", "2018"), triple("Ana|works_at|Acme"))
    moved = await scribe.note("B", "2023", triple("Ana|lives_in|Rome", "2022"), triple("Ana|works_at|Acme"))

    await scribe.write(delete_nodes, [moved.uuid])

    assert await holding(scribe) == {"Ana lives in Oslo": ("2018", None), "Ana works at Acme": ("2020", None)}
    assert {entity.name for entity in await scribe.all(Entity)} == {"Ana", "Oslo", "Acme"}
    assert all(moved.uuid not in past.episode_uuids for past in await scribe.all(PastFact))

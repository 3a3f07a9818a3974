import json

import pytest

from memory.common.names import new_uuid
from memory.edit.identity import Identities
from memory.options import Options
from memory.read.selectors import find_entity
from store.records import EpisodeSource
from tests.support.local_group import SAID

SPELLINGS = ["Ira O'Dowd", "Ira O’Dowd"]


@pytest.mark.parametrize(("first", "second"), [SPELLINGS, SPELLINGS[::-1]])
async def test_either_apostrophe_means_one_entity(group, first, second):
    await group.tell(f"{first} lives in Oslo.")
    await group.tell(f"{second} works at Acme.")
    await group.upsert(second, "owns", "Heron")
    assert (await group.labels()).keys() == {first, "Oslo", "Acme", "Heron"}
    assert (await find_entity(group.memory.reader(), "g", second)).name == first


async def test_a_store_that_has_both_spellings_finds_each_by_its_own(group):
    async def as_released(draft):
        known = Identities(draft, extracted=False)
        return [known.create(name, new_uuid(), None) for name in SPELLINGS]

    await group.write(as_released)
    for name, town in zip(SPELLINGS, ("Oslo", "Riga"), strict=True):
        await group.tell(f"{name} lives in {town}.")
        assert (await find_entity(group.memory.reader(), "g", name)).name == name
    assert await group.facts() == [f"Ira O'Dowd lives_in Oslo {SAID}..", f"Ira O’Dowd lives_in Riga {SAID}.."]


@pytest.mark.any_store
@pytest.mark.parametrize("options", [Options()], ids=["with vectors"])
async def test_initials_and_word_order_keep_like_names_apart(group):
    names = ["Edda K. Marlow", "Edda T. Marlow", "Orrin Tarn Lund", "Lund Tarn Orrin"]
    for name in names:
        await group.tell(f"{name} works at Acme.")
    assert await group.facts() == sorted(f"{name} works_at Acme {SAID}.." for name in names)


@pytest.mark.any_store
@pytest.mark.parametrize(
    ("record", "relations"),
    [
        ({"name": "Ngozi Adeyemi", "company": "Acme"}, ["works_at"]),
        ({"name": "Ngozi", "company": "Acme", "city": "Oslo"}, ["lives_in", "works_at"]),
        ({"name": "Thandiwe Lane", "company": "Acme"}, ["works_at"]),
        ({"name": "王芳", "organization": "Acme"}, ["works_at"]),
        ({"name": "Wiremu van Tonder", "city": "Oslo", "manager": "Ben"}, ["lives_in", "reports_to"]),
        ({"name": "Orrin Labs", "company": "Acme", "city": "Oslo"}, ["located_in"]),
        ({"name": "Widget", "company": "Acme", "price": 3}, ["price"]),
        ({"name": "Spring Launch", "manager": "Ben"}, []),
    ],
)
async def test_a_records_keys_and_the_form_of_its_name_tell_a_person(group, record, relations):
    await group.tell(json.dumps(record), source_type=EpisodeSource.JSON)
    assert [fact.removeprefix(record["name"]).split()[0] for fact in await group.facts()] == relations

"""The value facts that the local engine writes."""

import json

import pytest

from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.merge.merge import merge_entities, undo_merge
from store.bookkeeping import Merge
from store.ontology import RelationType
from store.records import Entity, EpisodeSource, Fact, ValueType
from tests.support.local_group import SAID, thoughts

pytestmark = pytest.mark.any_store


async def test_what_an_assistant_must_never_miss_is_pinned(group):
    text = "I'm allergic to Penicillin. I have asthma. I'm vegan. Never book aisle seats. Call me Evie."
    await group.tell(f"{text} My shoe size is 42.", speaker="Eve")
    assert {fact.sentence: (fact.pinned, fact.replaces) for fact in await group.all(Fact)} == {
        "Eve is allergic to Penicillin": (True, False),
        "Eve has asthma": (True, False),
        "Eve is vegan": (True, False),
        "Eve asks: never book aisle seats": (True, False),
        "Eve wants to be called Evie": (True, True),
        "Eve's shoe size is 42": (False, True),
    }
    assert await group.labels() == {"Eve": ("Person",)}


async def test_an_assistants_advice_is_no_standing_instruction(group):
    await group.tell("assistant: Always carry water.", source_type=EpisodeSource.MESSAGE)
    assert await group.facts() == []


async def test_no_longer_ends_that_value_alone(group):
    await group.tell("I'm allergic to peanuts and cats.", speaker="Eve", said="2020")
    await group.tell("I have a peanut allergy.", speaker="Eve", said="2021")
    await group.tell("Eve is no longer allergic to peanuts.")
    assert await group.facts() == [
        "Eve allergic_to <cats> 2020-01-01..",
        f"Eve allergic_to <peanuts> 2020-01-01..{SAID}",
    ]


async def test_a_new_value_replaces_the_last_also_within_an_episode(group):
    await group.tell("Kestrel's status is open.", said="2023")
    await group.tell("Kestrel's status is open. Kestrel's status is now blocked.")
    assert await group.facts() == [f"Kestrel status <blocked> {SAID}..", f"Kestrel status <open> 2023-01-01..{SAID}"]


async def test_an_older_record_leaves_the_newer_values_holding(group):
    for said, price, status in (
        ("2025-01", 24.5, "sold out"),
        ("2024-10", 20, "in stock"),
        ("2025-02", 24.50, "sold out"),
    ):
        record = {"id": 7, "name": "Widget", "price": price, "currency": "EUR", "status": status, "updatedAt": said}
        await group.tell(json.dumps(record), said, source_type=EpisodeSource.JSON)
    assert await group.facts() == [
        "Widget price <20 EUR> 2024-10-01..2025-01-01",
        "Widget price <24.5 EUR> 2025-01-01..",
        "Widget status <in stock> 2024-10-01..2025-01-01",
        "Widget status <sold out> 2025-01-01..",
    ]
    assert [entity.attributes for entity in await group.all(Entity)] == [{}]


async def test_a_records_scalars_keep_their_types(group):
    record = {
        "sku": "W-1",
        "status": "new",
        "inStock": True,
        "due": "2025-03-01",
        "zip": "01234",
        "weight": 1.5,
        "x": None,
    }
    await group.tell(json.dumps(record), source_type=EpisodeSource.JSON)
    assert {fact.name: fact.value.type for fact in await group.all(Fact)} == {
        "status": "TEXT",
        "in_stock": "BOOLEAN",
        "due": "DATE",
        "zip": "TEXT",
        "weight": "NUMBER",
    }


async def test_declared_value_relations_are_read_through_their_phrases_and_keys(group):
    await group.declare(
        RelationType(name="WEIGHT", value_type=ValueType.NUMBER, phrases=("weighs",)),
        RelationType(name="DEADLINE", value_type=ValueType.DATE, phrases=("is due",)),
        RelationType(name="HAS_ALLERGY", value_type=ValueType.TEXT),
    )
    await group.tell(
        "Rex weighs 12 kg. Kestrel is due on 3 May 2025. Ana is allergic to soy. Ivo weighs a lot.", "2023"
    )
    await group.tell("Rex's weight is 14 kg.")
    job = await group.tell('{"name": "Heron", "weight": "heavy", "deadline": "2026"}', source_type=EpisodeSource.JSON)
    assert await group.facts() == [
        "Ana HAS_ALLERGY <soy> 2023-01-01..",
        f"Heron DEADLINE <2026> {SAID}..",
        "Kestrel DEADLINE <2025-05-03> 2023-01-01..",
        f"Rex WEIGHT <12 kg> 2023-01-01..{SAID}",
        f"Rex WEIGHT <14 kg> {SAID}..",
    ]
    assert "not a NUMBER" in thoughts(job)


@pytest.mark.parametrize("text", ["I now drink tea instead of coffee.", "I drink tea rather than coffee."])
async def test_tea_instead_of_coffee_ends_only_coffee(group, text):
    for drink in ("coffee", "water"):
        await group.upsert("Eve", "drinks", drink, value_type=ValueType.TEXT)
    await group.tell(text, speaker="Eve")
    assert await group.facts() == [
        f"Eve drinks <coffee> ..{SAID}",
        f"Eve drinks <tea> {SAID}..",
        "Eve drinks <water> ..",
    ]


async def test_a_value_relations_name_does_not_take_over_other_words(group):
    await group.upsert("Widget", "city", "Oslo", value_type=ValueType.TEXT)
    await group.upsert("Ana", "email", "ana@example.com", value_type=ValueType.TEXT)
    await group.tell("Ana emailed Ben. Ben lives in Tarn.")
    assert [fact for fact in await group.facts() if SAID in fact] == [
        f"Ana emailed Ben {SAID}..",
        f"Ben lives_in Tarn {SAID}..",
    ]


@pytest.mark.parametrize(
    ("saying", "denial", "ends"),
    [
        ("I'm allergic to peanuts.", "I'm not allergic to peanuts.", True),
        ("I'm allergic to peanuts.", "Actually, I don't have a peanut allergy.", True),
        ("I'm allergic to peanuts.", "I'm not allergic to eggs, soy or peanuts.", True),
        ("I have asthma.", "I don't have asthma.", True),
        ("Kestrel's status is blocked.", "Kestrel's status is not blocked.", True),
        ("Kestrel's status is blocked.", "Kestrel's status is not open.", False),
        ("I'm allergic to peanuts.", "I'm not allergic to cats.", False),
        ("I'm allergic to peanuts.", "I'm not only allergic to peanuts.", False),
        ("I'm allergic to peanuts.", "I'm not just allergic to peanuts.", False),
        ("I'm allergic to peanuts.", "I'm not severely allergic to peanuts.", False),
        ("I'm allergic to peanuts.", "I wasn't allergic to peanuts as a child.", False),
        ("I'm allergic to peanuts.", "Ben thinks I'm not allergic to peanuts.", False),
        ("I'm allergic to peanuts.", "I don't have a severe peanut allergy.", False),
        ("I'm vegan.", "I'm not always vegan.", False),
        ("I'm vegan.", "I'm not a strict vegan.", False),
    ],
)
async def test_a_plain_denial_ends_a_value_and_stores_none(group, saying, denial, ends):
    await group.tell(saying, "2023", speaker="Eve")
    await group.tell(denial, speaker="Eve")
    assert [fact.split()[-1] for fact in await group.facts() if "does_not" not in fact] == [
        f"2023-01-01..{SAID if ends else ''}"
    ]


@pytest.mark.parametrize(
    "later", ["The Pro plan now costs $30.", "The price of the Pro plan is now $30.", "The Pro plan's price is $30."]
)
@pytest.mark.parametrize("first", ["The Pro plan costs $25.", "The price of the Pro plan is $25."])
async def test_a_thing_with_a_common_noun_in_its_name_has_a_price(group, first, later):
    await group.tell(first, "2023")
    await group.tell(later)
    assert await group.facts() == [f"Pro plan price <25 $> 2023-01-01..{SAID}", f"Pro plan price <30 $> {SAID}.."]
    assert list(await group.labels()) == ["Pro plan"]
    assert ["Pro plan" in quote for (quote,) in (await group.sentences()).values()] == [True, True]


async def test_a_property_may_be_for_its_owner(group):
    await group.tell("The deadline for Atlas is 15 March 2027. The plan for Atlas is to wait.")
    assert await group.facts() == [f"Atlas deadline <2027-03-15> {SAID}.."]


async def test_wording_follows_a_rename_a_merge_and_its_undoing(group):
    await group.tell("I'm allergic to eggs. My shoe size is 42.", speaker="Eve")
    await group.tell("I'm allergic to eggs.", speaker="Kit")
    await group.upsert("Eve", "age", "34", value_type=ValueType.NUMBER, sentence="Eve is 34")
    uuids = {entity.name: entity.uuid for entity in await group.all(Entity)}

    async def sentences():
        return sorted(fact.sentence for fact in await group.all(Fact))

    await group.write(upsert_entities, items=[EntityUpsert(uuid=uuids["Eve"], name="Eva")])
    await group.tell("I'm allergic to eggs.", "2025", speaker="Eva")
    assert await sentences() == [
        "Eva is allergic to eggs",
        "Eva's shoe size is 42",
        "Eve is 34",
        "Kit is allergic to eggs",
    ]
    await group.write(lambda draft: merge_entities(draft, uuids["Kit"], (uuids["Eve"],)))
    assert await sentences() == ["Eve is 34", "Kit is allergic to eggs", "Kit's shoe size is 42"]
    await group.write(upsert_entities, items=[EntityUpsert(uuid=uuids["Kit"], name="Kim")])
    (merge,) = await group.all(Merge)
    await group.write(lambda draft: undo_merge(draft, merge.uuid))
    assert await sentences() == [
        "Eva is allergic to eggs",
        "Eva's shoe size is 42",
        "Eve is 34",
        "Kim is allergic to eggs",
    ]
    assert [len(fact.episode_uuids) for fact in await group.all(Fact) if "Kim" in fact.sentence] == [1]

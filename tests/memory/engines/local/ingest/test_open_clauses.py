"""Clauses that no relation has a wording for give facts under their own verbs."""

import pytest

from store.ontology import RelationType
from store.records import Fact, ValueType
from tests.support.local_group import SAID
from tests.support.parsing import read

pytestmark = pytest.mark.any_store


def found(text):
    return [
        f"{one.subject.name} {one.relation.name} "
        + (f"<{one.object.value.text}>" if one.object.value else one.object.name)
        for one in read(text, speaker="Kit").statements
        if not one.only_ends
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Orrin Labs uses MariaDB.", ["Orrin Labs uses MariaDB"]),
        ("orrin labs uses mariadb", ["orrin labs uses <mariadb>"]),
        ("i keep forgetting that but i own a canoe", ["Kit owns <canoe>"]),
        ("i have 2 ferrets and a parrot", ["Kit has <2 ferrets>", "Kit has <parrot>"]),
        ("nice i love all kinds of soup", ["Kit loves <soup>"]),
        ("I like tea and play chess.", ["Kit likes <tea>", "Kit plays <chess>"]),
        ("I usually listen to folk music, you?", ["Kit listens_to <folk music>"]),
        ("i enjoy baking bread what about you?", ["Kit enjoys <baking bread>"]),
        ("I love long walks.", ["Kit loves <long walks>"]),
        ("I prefer short answers.", ["Kit prefers <short answers>"]),
        ("I want to learn to weld.", ["Kit wants <to learn to weld>"]),
        ("I earn $900 a week.", ["Kit earns <$900 a week>"]),
        ("I bought a kayak yesterday.", ["Kit bought <kayak>"]),
        ("I'm learning Finnish.", ["Kit learns <Finnish>"]),
        ("We use Kafka.", ["Kit uses Kafka"]),
        ("i dont eat veal or lamb", ["Kit does_not_eat <veal>", "Kit does_not_eat <lamb>"]),
        ("I can't stand opera.", ["Kit cannot_stand <opera>"]),
        ("I have no cousins.", ["Kit does_not_have <cousins>"]),
        ("I don't smoke.", ["Kit does_not <smoke>"]),
        ("I'm 41.", ["Kit age <41>"]),
        ("I am a keen gamer.", ["Kit is_a <keen gamer>"]),
        ("i am buddhist", ["Kit is <buddhist>"]),
        ("I'm bad at chess.", ["Kit is_bad_at <chess>"]),
        ("I have been to Peru.", ["Kit visited Peru"]),
        ("Teal is my favourite colour.", ["Kit favourite_colour <Teal>"]),
        ("Our budget is $15k.", ["Kit budget <$15k>"]),
        ("My two nieces came over.", ["Kit has <two nieces>"]),
        ("Orrin Vault is blocked.", ["Orrin Vault status <blocked>"]),
        ("Kestrel is due on 3 May 2027.", ["Kestrel deadline <2027-05-03>"]),
        ("Kestrel is hosted by Orrin.", ["Orrin hosts Kestrel"]),
        ("Kestrel depends on Orrin and Halden.", ["Kestrel depends_on Orrin", "Kestrel depends_on Halden"]),
        ("i work at orrin labs", ["Kit works_at orrin labs"]),
        ("maria works at orrin", ["maria works_at orrin"]),
        ("i work in a bakery", ["Kit works_in <bakery>"]),
    ],
)
def test_a_plain_clause_gives_a_fact(text, expected):
    assert found(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "i am doing great, thanks",
        "I'm so tired.",
        "I'm curious.",
        "I'm a bit lost.",
        "I'm just watching TV.",
        "I have a question.",
        "I have to go.",
        "I had a long day.",
        "I love your idea.",
        "I love to hear that.",
        "I see the problem.",
        "I have a dentist appointment on Friday.",
        "I hardly eat meat.",
        "I almost bought a house.",
        "I probably like jazz.",
        "I don't always drink tea.",
        "You think I like tea.",
        "It is not like I own a yacht.",
        'Ben wrote "I like tea" on the wall.',
        "I want to move to Oslo.",
        "We won the cup.",
        "Halden may use MariaDB.",
        "Halden uses MariaDB or Kafka.",
        "Halden shares rose sharply.",
        "Ana gave Ben a book.",
        "Coffee makes mornings better.",
        "My late wife loved it.",
        "I like ████.",
    ],
)
def test_small_talk_and_what_is_not_asserted_give_none(text):
    assert found(text) == []


async def test_the_sentence_keeps_what_narrows_the_object(group):
    await group.tell("I play the oboe in a quartet. I hate my commute.", speaker="Kit")
    await group.tell("I don't eat meat on weekdays.", speaker="Kit")
    assert set(await group.sentences()) == {
        "Kit plays the oboe in a quartet",
        "Kit hates their commute",
        "Kit does not eat meat on weekdays",
    }


@pytest.mark.parametrize(
    ("first", "later", "added"),
    [
        ("I eat veal.", "I no longer eat veal.", []),
        ("I eat veal.", "I stopped eating veal.", []),
        ("I eat veal.", "I don't eat veal.", ["Kit does_not_eat <veal>"]),
        ("I don't eat veal.", "I eat veal.", ["Kit eats <veal>"]),
        ("I love opera.", "I hate opera.", ["Kit hates <opera>"]),
        ("I can't stand opera.", "I like opera now.", ["Kit likes <opera>"]),
        ("I smoke.", "I quit smoking.", []),
        ("I drink coffee.", "I drink tea instead of coffee.", ["Kit drinks <tea>"]),
        ("I use MariaDB.", "I don't use MariaDB anymore.", []),
        ("I'm 40.", "I'm 41.", ["Kit age <41>"]),
    ],
)
async def test_a_state_ends(group, first, later, added):
    await group.tell(first, "2023", speaker="Kit")
    (before,) = await group.facts()
    await group.tell(later, speaker="Kit")
    assert await group.facts() == sorted([before + SAID, *(f"{fact} {SAID}.." for fact in added)])


@pytest.mark.parametrize(
    "later",
    ["I eat fish.", "I don't eat meat on weekdays.", "I don't eat meat after dark.", "I don't always eat meat."],
)
async def test_a_narrower_or_another_statement_ends_nothing(group, later):
    await group.tell("I eat meat.", "2023", speaker="Kit")
    await group.tell(later, speaker="Kit")
    assert "Kit eats <meat> 2023-01-01.." in await group.facts()


async def test_an_event_stays_true_and_a_period_is_a_state(group):
    await group.tell("Ana Pike wrote Salt Roads in 2012. Halden used MariaDB from 2015 to 2019.")
    assert await group.facts() == [
        "Ana Pike wrote Salt Roads 2012-01-01..",
        "Halden uses MariaDB 2015-01-01..2019-01-01",
    ]


async def test_earlier_open_facts_do_not_change_how_text_is_read(group):
    await group.tell("I have a cat. Ana runs Linux.", speaker="Kit")
    await group.tell("I have a question. Bo Rask leads Halden Labs.", speaker="Kit")
    assert sorted(fact.name for fact in await group.all(Fact)) == ["has", "leads", "runs"]


async def test_a_declared_relation_keeps_its_type(group):
    await group.declare(RelationType(name="WEIGHS", value_type=ValueType.NUMBER))
    await group.tell("Ana weighs heavy parcels. Ben weighs 70 kg.")
    assert await group.facts() == [f"Ben WEIGHS <70 kg> {SAID}.."]

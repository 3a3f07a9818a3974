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
        ("Do you like opera? I hate it!", ["Kit hates <opera>"]),
        ("Do you have any cousins? I don't.", ["Kit does_not_have <cousins>"]),
        ("Have you heard of Orrin? I work for them.", ["Kit works_at Orrin"]),
        ("We had olives. I can't stand them.", ["Kit cannot_stand <olives>"]),
        ("golf is a sport i hate", ["Kit hates <golf>"]),
        ("one dish i love is ramen", ["Kit loves <ramen>"]),
        ("The bakery I work at opens early.", ["Kit works_at <bakery>"]),
        ("my favourite place to swim is the lake", ["Kit favourite_place <the lake>"]),
        ("Being retired, I sleep late.", ["Kit is <retired>"]),
        ("me neither, i do not like tripe", ["Kit does_not_like <tripe>"]),
        ("i am an only child", ["Kit is_a <only child>"]),
        ("I got married in 2019.", ["Kit is <married>"]),
        ("My wife and kids are away.", ["Kit has <wife>", "Kit has <kids>"]),
        ("My father died in 2019.", ["Kit lost <father>"]),
        ("Ulf did most of his work in Oslo.", []),
        ("I had surgery not long ago.", ["Kit had <surgery>"]),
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
        ("I have a dog.", "My dog died.", ["Kit lost <dog>"]),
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


@pytest.mark.parametrize(
    "text",
    [
        "Nice photo! I love it.",
        "I tried a new recipe for dinner. I love it.",
        "Did you see the news? I hate it.",
        "Do you know what time it is? I don't.",
        "Do you like tea? Ana says I love it.",
        "As a child I was shy.",
        "Love the idea!",
        "My phone died.",
    ],
)
def test_a_pronoun_or_a_gap_is_not_filled_with_a_guess(text):
    assert found(text) == []


async def test_a_restated_fact_is_quoted_with_the_words_that_it_rests_on(group):
    text = "Do you like opera? I hate it. Bye."
    await group.tell(text, speaker="Kit")
    (fact,) = await group.all(Fact)
    assert [text[slice(*span)] for _, span in fact.quotes] == ["opera? I hate it"]

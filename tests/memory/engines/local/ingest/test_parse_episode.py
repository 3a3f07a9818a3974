"""Tests the episode parser by itself, with no store."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store.instants import FIRST_INSTANT, LAST_INSTANT
from store.records import EpisodeSource
from tests.support.parsing import SAID, calls_to_read, read


def triples(content):
    return {
        f"{one.subject.name}|{one.relation.name}|{one.object.name}" for one in read(content, speaker="Kit").statements
    }


@pytest.mark.parametrize(
    "name",
    ["Zoë Ångström", "Pieter van der Meer", "J. R. Pell", "Ann O'Neil-Smith", "María de la Cruz", "Ирина Волкова"],
)
def test_names_of_people(name):
    assert triples(f"Yesterday Dr. {name} joined Acme.") == {f"{name}|works_at|Acme"}


@pytest.mark.parametrize(
    "name", ["Ash & Alder", "AT&T", "Orrin, Inc.", "Bank of Tarn", "eBay", "3M", "St. Anne's Hospital", "U.S. Navy"]
)
def test_names_of_employers(name):
    assert triples(f"Ana works at {name} in Oslo.") == {f"Ana|works_at|{name}"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana and Ben work at Acme.", "Ana|works_at|Acme Ben|works_at|Acme"),
        ("Ana works at Acme and Ben lives in Oslo.", "Ana|works_at|Acme Ben|lives_in|Oslo"),
        ("Ana lives in Oslo and Ben in Tarn.", "Ana|lives_in|Oslo Ben|lives_in|Tarn"),
        ("Ana loves cats and works at Acme.", "Ana|loves|cats Ana|works_at|Acme"),
        ("Ana founded and runs Acme.", "Ana|founded|Acme Ana|leads|Acme"),
        ("Ana, the CTO of Acme, lives in Oslo.", "Ana|works_at|Acme Ana|lives_in|Oslo"),
        ("Ana, who wants to join Acme, lives in Oslo.", "Ana|lives_in|Oslo"),
        ("Acme, which Ana founded, employs Ben.", "Ana|founded|Acme Ben|works_at|Acme"),
        ("Acme, where Ana works, is based in Oslo.", "Ana|works_at|Acme Acme|located_in|Oslo"),
        ("Acme is an Oslo-based startup founded by Ana.", "Acme|located_in|Oslo Ana|founded|Acme"),
        ("Ben is managed by Ana.", "Ben|reports_to|Ana"),
        ("Ana's parents, Tom and Eve, called.", "Tom|parent_of|Ana Eve|parent_of|Ana"),
        ("Ana met Ben. She works at Acme.", "Ana|met|Ben Ana|works_at|Acme"),
        ("Ana and Ben called. They live in Oslo.", "Ana|lives_in|Oslo Ben|lives_in|Oslo"),
        ("Ana sold Acme to Halden.", "Ana|owns|Acme Halden|owns|Acme"),
        ("Ana doesn't work at Acme, she works at Halden.", "Ana|works_at|Halden"),
        ("I live in Oslo, what about you?", "Kit|lives_in|Oslo"),
        ("Just moved to Oslo!", "Kit|lives_in|Oslo"),
        ("My boss is Ana.", "Kit|reports_to|Ana"),
        ("Ana works\nat Acme.", "Ana|works_at|Acme"),
    ],
)
def test_constructions(text, expected):
    assert triples(text) == set(expected.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "I'm allergic to peanuts, eggs and tree nuts.",
            "allergic_to peanuts, allergic_to eggs, allergic_to tree nuts",
        ),
        ("I'm allergic to peanuts and love cats.", "allergic_to peanuts, loves cats"),
        ("im allergic to cats lol", "allergic_to cats"),
        ("I'm vegan and allergic to soy.", "follows_diet vegan, allergic_to soy"),
        ("I'm allergic to soy and vegan.", "allergic_to soy, follows_diet vegan"),
        ("I have asthma and a nut allergy.", "has_condition asthma, allergic_to nut"),
        ("Please call me Dr. Pike.", "goes_by Dr. Pike"),
        ("Ana has a severe peanut allergy.", "allergic_to peanut"),
        ("Ana has type 2 diabetes and is vegetarian.", "has_condition type 2 diabetes, follows_diet vegetarian"),
        ("I've got asthma. I'm lactose intolerant.", "has_condition asthma, has_condition lactose intolerant"),
        ("I'm on a low-carb diet.", "follows_diet low-carb"),
        (
            "Please always use metric and never use emojis.",
            "has_instruction always use metric, has_instruction never use emojis",
        ),
        ("From now on, always reply in Spanish, please.", "has_instruction always reply in Spanish"),
        ("You can call me Evie.", "goes_by Evie"),
        ("My favourite colour is blue and my shoe size is 42.", "favourite_colour blue, shoe_size 42 NUMBER"),
        ("My phone number is +44 20 7946 0958.", "phone_number +44 20 7946 0958"),
        ("My pin is 4821. My address is 12 Elm Street.", "pin 4821, address 12 Elm Street"),
        ("Ana's salary is now €82,000.", "salary 82000 NUMBER EUR"),
        ("The status of Kestrel is in review.", "status in review"),
        ("Widget costs 19.90 euros.", "price 19.90 NUMBER EUR"),
        ("My deadline is 3 May 2025. My birthday is on 3 May.", "deadline 2025-05-03 DATE, birthday 3 May"),
    ],
)
def test_values(text, expected):
    found = [(one.relation.name, *one.object.value) for one in read(text, speaker="Kit").statements]
    assert ", ".join(" ".join(part for part in parts if part not in (None, "TEXT")) for parts in found) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I live in Rome and work at Acme.", ["I live in Rome", "work at Acme"]),
        ("In 2019, Ana joined Acme, and she now lives in Oslo.", ["In 2019, Ana joined Acme", "she now lives in Oslo"]),
        ("Ana joined Acme in 2015 and left in 2019.", ["Ana joined Acme in 2015", "left in 2019"]),
        (
            "Ana, the CTO of Acme, lives in Oslo with her son Ivo.",
            ["Ana, the CTO of Acme", "her son Ivo", "lives in Oslo"],
        ),
        ("Ana moved from Oslo to Tarn in 2020.", ["Ana moved from Oslo", "to Tarn in 2020"]),
        ("Ana lives in Oslo and Ben in Tarn.", ["Ana lives in Oslo", "Ben in Tarn"]),
        ("Acme, where Ana works, is based in Oslo.", ["is based in Oslo", "Acme, where Ana works"]),
        ("I'm allergic to peanuts and shellfish.", ["I'm allergic to peanuts", "shellfish"]),
        ("Hi! My deadline is 3 May 2025, which is soon.", ["My deadline is 3 May 2025"]),
    ],
)
def test_a_quote_is_its_own_clause(text, expected):
    assert [text[start:end] for one in read(text, speaker="Kit").statements for start, end in one.quotes] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Ana does not work at Acme.",
        "Ana hasn't left Acme.",
        "Ana is not Ben's sister.",
        "Ana works at Acme?",
        "does Ana work at Acme",
        "Ana works at Acme, doesn't she?",
        "Ana wishes she lived in Oslo.",
        "Ana is joining Acme.",
        "Ana joins Acme next month.",
        "Ana will have left Acme and joined Halden.",
        "Call me when Ana joins Acme.",
        "Ana works at Acme if Ben does.",
        "Ben says Ana left Acme and Eve joined Halden.",
        "Ana left Acme, I think.",
        "Ana works at Acme or Halden.",
        "Ana's friend works at Acme and lives in Oslo.",
        'Ben wrote: "Hello. I work at Acme."',
        "Ana joined Ben for lunch.",
        "Ana is in Oslo.",
        "Ana is working at Acme today.",
        "The Launch moved to March.",
        "Ticket PROJ-123 moved to Done.",
        "Everyone works at Acme.",
        "Ana worked at Acme from 2020 to 2015.",
        "Am I allergic to cats?",
        "I might be allergic to bees.",
        "If I were allergic to eggs, I would know.",
        "I'm probably allergic to soy.",
        "I'm allergic to nothing.",
        "I'm allergic to cats or dogs.",
        "I have a meeting.",
        "Ana is becoming vegan.",
        "Luigi's is vegan.",
        "Never mind.",
        "Never been there.",
        "Always a pleasure.",
        "Call me tomorrow.",
        "Call me when you land.",
        "My day is going well.",
        "My point is that it works.",
        "The Acme plan is that Ana works at Halden.",
        "My old number is 555 0100.",
        "Is my status open?",
        "I live in ████.",
        "My status is ████.",
        "I'm allergic to ███████.",
    ],
)
def test_what_states_no_fact(text):
    assert triples(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        "Ana met Eve. She works at Acme.",
        "Ana met her sister. She works at Acme.",
        "Ana hired Ben.",
        "Ana met a man who works at Acme and lives in Oslo.",
        "I have no allergy to cats.",
        "I want to be vegan.",
        "Ana is an ex-vegan.",
        "I always take the bus.",
        "I walk and never take the bus.",
        "My sister is 30.",
    ],
)
def test_what_states_no_fact_of_a_built_in_relation(text):
    assert not any(one.relation.everyday or one.relation.noun for one in read(text, speaker="Kit").statements)


WORDS = """Ana Ben Acme I she her my it they we the a and , . ; ( ) 's ? " : who which where is was has been not no
    longer works joined left moved married founded sister CEO former head of at to in from by for as since until last
    May 2019 9999 years ago yesterday tomorrow team -based called [ { } ] |
    allergic vegan always never use call me status 20 costs instead now █
    like hiking tea lot cannot have favourite {0} two born died 1745 1818 - Ohio Swedish village within X"""


@settings(max_examples=250)
@given(
    st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=16).map(" ".join),
    st.sampled_from(EpisodeSource),
    st.sampled_from((FIRST_INSTANT, SAID, LAST_INSTANT)),
)
def test_any_text_can_be_read(content, source_type, valid_at):
    for statement in read(content, valid_at, source_type=source_type, speaker="Kit").statements:
        assert statement.subject is not statement.object
        assert statement.quotes
        assert all(0 <= start < end <= len(content) for start, end in statement.quotes)


@pytest.mark.parametrize(
    "unit",
    [
        "Ana joined Acme in 2021. ",
        "Ana, who ",
        "Ana and ",
        "A B C ",
        "Ana: I\n",
        "has been being ",
        "I like tea and my son, ",
        "i have a cat of the house with ",
        "I am allergic to soy, eggs and nuts. ",
    ],
)
def test_work_grows_in_step_with_the_text(unit):
    assert calls_to_read(unit * 300) < 3.5 * calls_to_read(unit * 100)

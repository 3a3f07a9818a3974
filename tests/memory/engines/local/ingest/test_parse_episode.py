"""Tests the episode parser by itself, with no store."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.common.times import parse_moment
from memory.engines.local.ingest.parse_episode import parse_episode
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from store.instants import FIRST_INSTANT, LAST_INSTANT
from store.ontology import Ontology
from store.records import Episode, EpisodeSource

PHRASES = RelationPhrases(Ontology())
SAID = parse_moment("2024-06-12").at


def read(content, valid_at=SAID, **fields):
    episode = Episode(
        uuid="e",
        group_id="g",
        created_at=0,
        arrival=0,
        name="",
        name_key="",
        content=content,
        valid_at=valid_at,
        **fields,
    )
    return parse_episode(episode, (), PHRASES)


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
        ("Ana loves cats and works at Acme.", "Ana|works_at|Acme"),
        ("Ana founded and runs Acme.", "Ana|founded|Acme Ana|leads|Acme"),
        ("Ana, the CTO of Acme, lives in Oslo.", "Ana|works_at|Acme Ana|lives_in|Oslo"),
        ("Ana, who wants to join Acme, lives in Oslo.", "Ana|lives_in|Oslo"),
        ("Acme, which Ana founded, employs Ben.", "Ana|founded|Acme Ben|works_at|Acme"),
        ("Acme, where Ana works, is based in Oslo.", "Ana|works_at|Acme Acme|located_in|Oslo"),
        ("Acme is an Oslo-based startup founded by Ana.", "Acme|located_in|Oslo Ana|founded|Acme"),
        ("Ben is managed by Ana.", "Ben|reports_to|Ana"),
        ("Ana's parents, Tom and Eve, called.", "Tom|parent_of|Ana Eve|parent_of|Ana"),
        ("Ana met Ben. She works at Acme.", "Ana|works_at|Acme"),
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
        "Ana met a man who works at Acme and lives in Oslo.",
        "Ana met Eve. She works at Acme.",
        "Ana met her sister. She works at Acme.",
        'Ben wrote: "Hello. I work at Acme."',
        "Ana joined Ben for lunch.",
        "Ana is in Oslo.",
        "Ana is working at Acme today.",
        "Ana hired Ben.",
        "The Launch moved to March.",
        "Ticket PROJ-123 moved to Done.",
        "Everyone works at Acme.",
        "Ana worked at Acme from 2020 to 2015.",
    ],
)
def test_what_states_no_fact(text):
    assert triples(text) == set()


WORDS = """Ana Ben Acme I she her my it they we the a and , . ; ( ) 's ? " : who which where is was has been not no
    longer works joined left moved married founded sister CEO former head of at to in from by for as since until last
    May 2019 9999 years ago yesterday tomorrow team -based called [ { } ] |"""


@settings(max_examples=250)
@given(
    st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=16).map(" ".join),
    st.sampled_from(EpisodeSource),
    st.sampled_from((FIRST_INSTANT, SAID, LAST_INSTANT)),
)
def test_any_text_can_be_read(content, source_type, valid_at):
    for statement in read(content, valid_at, source_type=source_type, speaker="Kit").statements:
        assert statement.subject is not statement.object


def calls_to_read(content):
    count = 0

    def tally(*_):
        nonlocal count
        count += 1

    sys.setprofile(tally)
    try:
        read(content, source_type=EpisodeSource.MESSAGE)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    "unit", ["Ana joined Acme in 2021. ", "Ana, who ", "Ana and ", "A B C ", "Ana: I\n", "has been being "]
)
def test_work_grows_in_step_with_the_text(unit):
    assert calls_to_read(unit * 300) < 3.5 * calls_to_read(unit * 100)

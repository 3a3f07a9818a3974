"""Tests the prose of reference works: long names, places, life dates, definitions and a text's topic."""

import pytest

from tests.support.parsing import calls_to_read, read


def facts(text, *relations):
    """Returns the facts of those relations, or all of them."""
    found = [one for one in read(text).statements if not relations or one.relation.name in relations]
    return {f"{one.subject.name}|{one.relation.name}|{one.object.name}" for one in found}


def listed(expected):
    return set(expected.split("; ")) if expected else set()


@pytest.mark.parametrize("name", ["Outlook 2040", "Plan A", "Line 9 North", "Q", "Hall of Mirrors", "Project K"])
def test_names_with_numbers_letters_and_small_words(name):
    assert facts(f"Ivo works on {name}. Eve lives in Tarn.") == {f"Ivo|works_on|{name}", "Eve|lives_in|Tarn"}


@pytest.mark.parametrize("name", ["Mill Road", "9 Elms", "Academy of Arts and Letters", "Orrin Valley"])
def test_employers_that_look_like_something_else(name):
    assert facts(f"Ivo works at {name}.") == {f"Ivo|works_at|{name}"}


@pytest.mark.parametrize("name", ["Salt and Iron", "Under the Ice", '"All for You"', 'Ottilie "Tilly" Voss'])
def test_a_defined_name_is_read_whole(name):
    (statement,) = [one for one in read(f"{name} is a song by Ivo Rask.").statements if not one.object.value]
    assert statement.subject.name == name.strip('"')


def test_an_initial_does_not_end_the_sentence():
    assert facts("Eve reports to Ruth K. Voss. Ivo lives in Tarn.") == {
        "Eve|reports_to|Ruth K. Voss",
        "Ivo|lives_in|Tarn",
    }


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Wells works at Acme.", "Wells"),
        ("Ivo Wells called. Wells joined Acme.", "Ivo Wells"),
        ("Introduce Ivo Rask, who works at Acme.", "Ivo Rask"),
        ("Ivo Dean Rask works at Acme.", "Ivo Dean Rask"),
    ],
)
def test_names_that_hold_or_follow_an_ordinary_word(text, name):
    assert facts(text) == {f"{name}|works_at|Acme"}


@pytest.mark.parametrize("word", ["Prices", "Hiring", "Management", "Happily"])
def test_an_ordinary_first_word_is_no_name(word):
    assert facts(f"{word} moved to Oslo.") == set()


@pytest.mark.parametrize(
    "text",
    [
        "Ivo is a Greek-Canadian executive.",
        "Ivo is a Basque executive.",
        "Ivo is a Unix manager.",
        "ORRIN LABS EMPLOYEE GUIDE",
        "Orrin Labs Manager Training Notes",
        "Ivo is the product manager for Billing.",
    ],
)
def test_what_names_no_employer(text):
    assert facts(text, "works_at") == set()


@pytest.mark.parametrize("text", ["Ivo runs Debian.", "Ivo is the deputy mayor of Tarn."])
def test_what_names_no_leader(text):
    assert facts(text, "leads") == set()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ivo lives in Tarn, Ohio.", "Ivo|lives_in|Tarn; Tarn|located_in|Ohio"),
        ("Born in Tarn, Vestmark, Ivo works at Acme.", "Ivo|born_in|Tarn; Tarn|located_in|Vestmark; Ivo|works_at|Acme"),
        (
            "Ivo was born in Tarn, Vestmark, raised in Oslo.",
            "Ivo|born_in|Tarn; Tarn|located_in|Vestmark; Ivo|comes_from|Oslo",
        ),
        ("Ivo has lived in Tarn, Oslo and Rome.", "Ivo|lives_in|Tarn; Ivo|lives_in|Oslo; Ivo|lives_in|Rome"),
        ("After living in Tarn, Voss joined Acme.", "Voss|lives_in|Tarn; Voss|works_at|Acme"),
        ("In Oslo, Paris, Rome.", ""),
        ("In Python, Rust, Go.", ""),
    ],
)
def test_a_town_and_its_region_are_one_place(text, expected):
    assert facts(text) == listed(expected)


@pytest.mark.parametrize("owners", ["Ivo Rask and Eve Lund", "Ivo Rask, Tom Voss and Eve Lund"])
def test_a_name_inside_an_aside_is_not_the_subject(owners):
    text = f"Orrin, owned by {owners}, is based in Tarn."
    assert facts(text, "located_in", "lives_in") == {"Orrin|located_in|Tarn"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Tarn is a hamlet in the parish of Alder, within Orrin County, in northern Norway.",
            "Tarn|located_in|Alder; Tarn|located_in|Orrin County; Tarn|located_in|Norway; "
            "Orrin County|located_in|Norway",
        ),
        ("Voss Keep is a ruined fortress in Norway.", "Voss Keep|located_in|Norway"),
        ("Thaw is a film set in Norway.", ""),
        ("Ivo is a tourist in Norway.", ""),
        ("Orrin is a character in Thaw.", ""),
        ("Tarn is not a village in Norway.", ""),
        ("Eve says Tarn is a village in Norway.", ""),
    ],
)
def test_where_a_defined_thing_is(text, expected):
    assert facts(text, "located_in") == listed(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Thaw is a 1994 Danish album by the jazz trio Orrin.",
            "Thaw|year|1994; Thaw|origin|Danish; Thaw|created_by|Orrin",
        ),
        ("The Lule is a tributary of the Orrin.", "Lule|tributary_of|Orrin"),
        ("Eve is a South Korean sprinter.", "Eve|nationality|South Korean"),
        ("Eve is a French teacher.", ""),
    ],
)
def test_what_a_definition_says(text, expected):
    assert facts(text, "year", "origin", "created_by", "tributary_of", "nationality") == listed(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ulf Voss is a painter. Voss studied under Tom Lund. He lives in Tarn.", "Ulf Voss|lives_in|Tarn"),
        ("Ulf Voss is a painter and the son of Tom Voss. Voss lives in Tarn.", "Ulf Voss|lives_in|Tarn"),
        ("Ulf Voss is a painter. His father was a priest. He lives in Tarn.", ""),
        ("Ulf Voss is a painter. Tom Lund taught there. He lives in Tarn.", "Tom Lund|lives_in|Tarn"),
        ("Thaw is a festival run by Orrin. It is based in Tarn.", "Thaw|located_in|Tarn"),
        ("Thaw is a festival run by Orrin. The festival is based in Tarn.", "Thaw|located_in|Tarn"),
    ],
)
def test_pronouns_follow_the_topic(text, expected):
    assert facts(text, "lives_in", "located_in") == listed(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ivo was born in Tarn and moved to Oslo.", "Ivo|born_in|Tarn; Ivo|lives_in|Oslo"),
        ("Thaw is a film written by Ivo, edited by Eve.", "Ivo|wrote|Thaw; Eve|edited|Thaw"),
        ("Ivo is a folk and jazz fan.", ""),
        ("Ivo chaired the state-owned mill Orrin.", ""),
        ("Ivo was forced by Eve to leave.", ""),
        ("Orrin released the album.", ""),
        ("Ivo is in a valley, carved by Eve.", ""),
        ("Orrin took part in Expo.", ""),
        ("Tarn lies between Oslo and Bergen.", ""),
        ("The book was printed by Orrin. It was sold in Oslo.", ""),
        ("Orrin sells green tea.", "Orrin|sells|green tea"),
    ],
)
def test_a_piece_of_a_clause_is_no_fact(text, expected):
    assert facts(text) - facts(text, "is_a") == listed(expected)
    assert "Ivo|is_a|folk" not in facts(text)


@pytest.mark.any_store
async def test_life_dates_are_values_and_start_no_job(group):
    await group.tell("Ulf Voss (2 May 1801 - 9 June 1870) was a botanist at Orrin College. He was born in Tarn.")
    assert await group.facts() == [
        "Ulf Voss born_in Tarn ..",
        "Ulf Voss date_of_birth <1801-05-02> ..",
        "Ulf Voss date_of_death <1870-06-09> ..",
        "Ulf Voss works_at Orrin College ..1870-06-09",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ulf Voss (b. 1950) sings.", "Ulf Voss|date_of_birth|1950"),
        ("Ulf Voss (died 1950 in Tarn) sang.", "Ulf Voss|date_of_death|1950; Ulf Voss|died_in|Tarn"),
        ("Ulf Voss, OBE (born 2 May 1950 in Tarn) sings.", "Ulf Voss|date_of_birth|1950-05-02; Ulf Voss|born_in|Tarn"),
        ("Eve Lund (1990-1998) sang.", ""),
        ("The Orrin War (1701-1760) was a conflict.", ""),
    ],
)
def test_which_brackets_hold_life_dates(text, expected):
    assert facts(text, "date_of_birth", "date_of_death", "born_in", "died_in") == listed(expected)


@pytest.mark.parametrize("unit", ["in Tarn, Ohio, ", "Ulf (born 1950) ", "Tarn is a town in Alder. It lies in Peru. "])
def test_work_grows_in_step_with_the_text(unit):
    assert calls_to_read(unit * 300) < 3.5 * calls_to_read(unit * 100)

import numpy as np
import pytest

from memory.edit.episodes import default_title
from memory.search.titles import TitleIndex, title_of, words_of
from store.records import Episode, EpisodeSource

TITLES = [
    "Salt Harbour (1931 film)",
    "Salt Harbour (novel)",
    "Harbour",
    "Orvo, Tarn County",
    "Ines Válk",
    "Fishing laws of Quill",
    "Here We Are",
    "It",
    "北海灯塔",
    "Mara I of Tarn",
]


def named(text, find=TitleIndex.whole, hidden=()):
    index = TitleIndex()
    for row, title in enumerate(TITLES):
        index.add(row, title)
    strengths = {}
    for naming in find(index, words_of(text), ~np.isin(TITLES, hidden)):
        for row in naming.rows:
            strengths[TITLES[row]] = max(round(naming.strength, 2), strengths.get(TITLES[row], 0))
    return strengths


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who wrote Salt Harbour?", {TITLES[0]: 1, TITLES[1]: 1, "Harbour": 0.3}),
        ("Who wrote Salt Harbour (Novel)?", {TITLES[0]: 0.3, TITLES[1]: 1, "Harbour": 0.3}),
        ("Is Orvo Ines Valk's home?", {"Orvo, Tarn County": 0.3, "Ines Válk": 1}),
        ("She left Orvo. Ines Valk stayed.", {"Orvo, Tarn County": 1, "Ines Válk": 1}),
        ("The harbour of Orvo", {"Harbour": 0.3, "Orvo, Tarn County": 1}),
        ("Did I meet ines valk?", {"Ines Válk": 1}),
        ("Who sang Here We Are? It was Bo.", {"Here We Are": 1}),
        ("Well, here we are.", {}),
        ("谁建造了北海灯塔", {"北海灯塔": 1}),
        ("", {}),
    ],
)
def test_a_title_counts_less_where_it_may_be_there_by_chance(text, expected):
    assert named(text) == expected


def test_a_hidden_title_takes_nothing_from_one_that_is_a_part_of_it():
    assert named("Who built the salt harbour?", hidden=TITLES[:2]) == {"Harbour": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It was made by Ines M. Valk in a week.", {"Ines Válk": 0.8}),
        ("He was born in Quill.", {"Fishing laws of Quill": 0.46}),
        ("He wed Queen Mara I in May.", {"Mara I of Tarn": 0.65}),
        ("So I wrote with a quill.", {}),
        ("It was made by Bo Valk.", {}),
    ],
)
def test_a_name_leads_to_the_titles_that_are_other_forms_of_it(text, expected):
    assert named(text, TitleIndex.partial) == expected


@pytest.mark.parametrize(
    ("name", "content", "source_type", "title"),
    [
        ("Orvo", "A town by the sea.", "TEXT", "Orvo"),
        ("Stand-up", "Bo: It is done.", "MESSAGE", "Stand-up"),
        (None, "Orvo\nA town by the sea.", "TEXT", "Orvo"),
        (None, "Orvo is a town.\n", "TEXT", None),
        (None, "Orvo is a town. " * 9, "TEXT", None),
        (None, "Bo: Hello\nHow are you?", "MESSAGE", None),
    ],
)
def test_a_name_that_is_only_the_start_of_the_content_is_no_title(name, content, source_type, title):
    fields = {"uuid": "e", "group_id": "g", "created_at": 0, "valid_at": 0, "arrival": 0, "name_key": ""}
    name = name or default_title(content)
    assert title_of(Episode(name=name, content=content, source_type=EpisodeSource(source_type), **fields)) == title

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.common.terms import query_terms, terms


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Where does Ivo's sister work? Working!", ["ivo", "sister", "work"]),
        ("The Who", ["the", "who"]),
        ("Will Smith", ["will", "smith"]),
        ("ＣＡＦÉ", ["cafe"]),
        ("北京大学", ["北京", "京大", "大学"]),
        ("猫", ["猫"]),
        ("ねこ", ["ねこ"]),
        ('( " *', []),
    ],
)
def test_query_terms(query, expected):
    assert query_terms(query) == expected


@given(st.text(st.sampled_from("ab The é猫の在北ー。ß1"), max_size=12) | st.text())
def test_a_text_has_every_term_that_it_is_searched_by(text):
    assert set(query_terms(text)) <= set(terms(text))
    assert bool(query_terms(text)) == bool(terms(text))

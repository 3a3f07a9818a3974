"""The check of the manual can fail: the matcher is strict, and a result is never taken from elsewhere on the page."""

import pytest

from tests.docs.examples import examples_in, matches


@pytest.mark.parametrize(
    ("shown", "real"),
    [
        ({"a": [1, None, "x"]}, {"a": [1, None, "x"]}),
        ({"score": "…"}, {"score": 0.4}),
        ("Oslo (as of …).", "Oslo (as of 3 May)."),
        ([1, "…", 4], [1, 2, 3, 4]),
    ],
)
def test_matches(shown, real):
    assert matches(shown, real)


@pytest.mark.parametrize(
    ("shown", "real"),
    [
        ({"a": 1}, {"a": 2}),
        ({"a": 1}, {"a": True}),
        ({"a": 1}, {"a": 1, "b": 2}),
        ({"a": 1, "b": "…"}, {"a": 1}),
        ({"a": "…"}, {"a": None}),
        ("Oslo", "Oslo."),
        ("Oslo. …", "Oslo! Yes"),
        ([], [1]),
        ([1], [1, 2]),
        ([1, 2], [2, 1]),
        ([1, "…"], [1]),
        (["…", 2], [1, 2, 3]),
    ],
)
def test_differs(shown, real):
    assert not matches(shown, real)


def test_any_order_still_needs_every_item_once():
    assert matches({"a": [1, 2]}, {"a": [2, 1]}, any_order=True)
    assert not matches([1, 1], [2, 1], any_order=True)
    assert not matches([1], [1, 1], any_order=True)


@pytest.mark.parametrize(
    ("after", "shown", "any_order"),
    [
        ("\n```json\n1\n```\n", "1\n", False),
        ("\nIt gives, in any order:\n\n```json\n1\n```\n", "1\n", True),
        ("", None, False),
        ("\n```text\n1\n```\n", None, False),
        ("\n## Files\n\nA file holds:\n\n```json\n1\n```\n", None, False),
        ("\n```graphql\n{ b }\n```\n\n```json\n1\n```\n", None, False),
    ],
)
def test_a_result_is_the_block_that_follows(after, shown, any_order):
    example = examples_in("# Page\n\n```graphql\n{ a }\n```\n" + after)[0]
    assert (example.line, example.source, example.shown, example.any_order) == (3, "{ a }\n", shown, any_order)

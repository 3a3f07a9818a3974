"""Finds the examples on a page, and compares a real result with the one that the page shows.

A `graphql` block is followed by a `json` block with the reply's `data`, or for a subscription a list of each event's.
An `sh` block is followed by a `text` block with its standard output. Only a lead-in of one line may come between.

`…` stands for any text within a string, for any value but null, or in a list for one item or more. If the lead-in says
"in any order", the items of a list may come in any. All else must be equal.
"""

import re
from dataclasses import dataclass
from itertools import permutations

ANY = "…"
_EXAMPLE = re.compile(
    r"^```(?P<language>graphql|sh)\n(?P<source>(?s:.*?))^```\n"
    r"(?:\n(?P<lead_in>.*:\n\n)?```(?P<shown_as>json|text)\n(?P<shown>(?s:.*?))^```)?",
    re.MULTILINE,
)
_SHOWN_AS = {"graphql": "json", "sh": "text"}


@dataclass(frozen=True)
class Example:
    line: int
    language: str
    source: str
    shown: str | None
    any_order: bool


def examples_in(text):
    return [
        Example(
            line=text.count("\n", 0, found.start()) + 1,
            language=found["language"],
            source=found["source"],
            shown=found["shown"] if found["shown_as"] == _SHOWN_AS[found["language"]] else None,
            any_order="in any order" in (found["lead_in"] or "").lower(),
        )
        for found in _EXAMPLE.finditer(text)
    ]


def matches(shown, real, any_order=False):
    match shown, real:
        case "…", _:
            return real is not None
        case str(), str():
            return bool(re.fullmatch(".+".join(map(re.escape, shown.split(ANY))), real, re.DOTALL))
        case dict(), dict():
            return shown.keys() == real.keys() and all(matches(shown[key], real[key], any_order) for key in shown)
        case list(), list():
            orders = permutations(real) if any_order else [real]
            return any(_items_match(shown, order, any_order) for order in orders)
    return type(shown) is type(real) and shown == real


def _items_match(shown, real, any_order):
    if not shown or not real:
        return not shown and not real
    first, *rest = shown
    if first == ANY:
        return any(_items_match(rest, real[taken:], any_order) for taken in range(1, len(real) + 1))
    return matches(first, real[0], any_order) and _items_match(rest, real[1:], any_order)

"""Reads a superlative, such as "cheapest" or "the highest salary", and compares the values that it is about."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple, TypeVar

from memory.common.errors import BadInput
from memory.common.times import parse_moment
from memory.engines.local.ask.question_words import FIRST_WORDS, LAST_WORDS, SCALES, STOP_WORDS
from memory.english.lexicon import Part, lemmas

T = TypeVar("T")
_AMOUNT = re.compile(r"([$€£]?)(-?\d[\d,]{0,30}(?:\.\d{1,30})?)([km]\b)? ?(\D{0,20})", re.IGNORECASE)
_MULTIPLIERS = {"": 1, "k": 1e3, "m": 1e6}


class Superlative(NamedTuple):
    # The words for what is compared: "price" for "cheapest".
    measure: str
    highest: bool
    positions: range


def read_superlative(keys: Sequence[str], relations: Collection[str]) -> Superlative | None:
    for position, (key, after) in enumerate(zip(keys, [*keys[1:], ""], strict=True)):
        if key in FIRST_WORDS | LAST_WORDS:
            return Superlative("date", key in LAST_WORDS, range(position, position + 1))
        stop, adjective = position + 1, next(iter(lemmas(key, Part.ADJ)), "") if key.endswith("est") else ""
        if key in ("most", "least") and after in SCALES:
            stop, adjective = stop + 1, after
        # In `highest_degree` it is only part of a name.
        if adjective in SCALES and not any(key in relation for relation in relations):
            measure, highest = SCALES[adjective]
            nouns = (
                []
                if measure
                else list(takewhile(lambda key: key.isalpha() and key not in STOP_WORDS, keys[stop : stop + 2]))
            )
            return Superlative(
                measure or " ".join(nouns) or "size", highest != (key == "least"), range(position, stop + len(nouns))
            )
    return None


def extremes(items: Sequence[T], highest: bool, size_of: Callable[[T], tuple[float, str] | None]) -> list[T]:
    """Returns the items that tie for the highest or lowest size, or none if their units differ."""
    sized = [(item, *size) for item in items if (size := size_of(item))]
    if len({unit for _, _, unit in sized}) != 1:
        return []
    best = (max if highest else min)(number for _, number, _ in sized)
    return [item for item, number, _ in sized if number == best]


def magnitude(text: str) -> tuple[float, str] | None:
    """Reads "$40k", "20 EUR" or "2031-06-01" as a number and its unit."""
    with suppress(BadInput):
        if "-" in text[1:]:
            return parse_moment(text).at, "date"
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    return float(found[2].replace(",", "")) * _MULTIPLIERS[(found[3] or "").lower()], (found[1] + found[4]).lower()

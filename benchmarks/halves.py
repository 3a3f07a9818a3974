"""Splits a data set in two, so that a figure can be reported on rows that nothing was tuned on."""

import argparse
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

# Every other row, since published files are often sorted by their labels.
_PLACES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "both": slice(None)}


def add_half_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--half",
        choices=_PLACES,
        default="held-out",
        help="`tuning` is the first row and every second one after it. The default, `held-out`, is the rest",
    )


def half(rows: Sequence[T], name: str) -> Sequence[T]:
    return rows[_PLACES[name]]

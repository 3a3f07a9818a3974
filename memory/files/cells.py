"""What a table's cells mean: numbers in any locale, and text that a spreadsheet must not run."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from memory.files.columns import is_missing

# Apostrophes count too, so that a name that already starts with '= comes back as it was.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r\n]")
_BOOLEANS = {"true": True, "false": False}
# More digits than a float holds, or a leading zero or plus, make it an identifier.
_MOST_DIGITS = 15
_NUMBERS = {
    mark: re.compile(rf"-?(0|[1-9]\d*|[1-9]\d?\d?([{groups} '’]\d{{3}})+)([{mark}]\d+)?([eE][+-]?\d\d?\d?)?", re.A)
    for mark, groups in ((".", ","), (",", "."))
}


def guarded(text: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe as text."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def column_readers(
    columns: Mapping[int, Collection[str]], known_marks: set[str]
) -> tuple[dict[int, Callable[[str], Any]], dict[int, str]]:
    """A reader for each column that holds only numbers or only booleans, from the distinct cells of each.

    `known_marks` are the decimal marks that the rest of the file shows. Also gives an example from each column that
    stays text because it reads two ways, as 1,234 does.
    """
    readers: dict[int, Callable[[str], Any]] = {}
    filled = {place: [cell for cell in cells if not is_missing(cell)] for place, cells in columns.items()}
    fitting: dict[int, list[str]] = {}
    for place, cells in filled.items():
        if cells and all(cell.lower() in _BOOLEANS for cell in cells):
            readers[place] = lambda cell: _BOOLEANS.get(cell.lower())
        elif cells:
            fitting[place] = [mark for mark in _NUMBERS if all(_number(mark, cell) is not None for cell in cells)]
    shown = known_marks | {marks[0] for marks in fitting.values() if len(marks) == 1}
    undecided: dict[int, str] = {}
    for place, marks in fitting.items():
        if len(marks) > 1 and (differing := [cell for cell in filled[place] if "." in cell or "," in cell]):
            marks = list(shown) if len(shown) == 1 else []
            if not marks:
                undecided[place] = min(differing)
        if marks:
            readers[place] = partial(_number, marks[0])
    return readers, undecided


def _number(mark: str, cell: str) -> int | float | None:
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if len(text) > 40 or not (parts := _NUMBERS[mark].fullmatch(text)):
        return None
    whole = re.sub(r"\D", "", parts[1])
    if len(whole) > _MOST_DIGITS or (parts[4] and len(whole) > 1):
        return None
    number = float(f"{'-' * text.startswith('-')}{whole}.{(parts[3] or '')[1:]}{parts[4] or ''}")
    if not math.isfinite(number):
        return None
    # A spreadsheet does not tell 12 from 12.0.
    return int(number) if number.is_integer() and abs(number) < 10**_MOST_DIGITS else number

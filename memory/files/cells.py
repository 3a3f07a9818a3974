"""What a table's cells mean: numbers and days in any locale, and text that a spreadsheet must not run."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from memory.common.errors import quoted
from memory.files.columns import is_missing
from memory.files.dates import Dates, OrderUnknown

# Apostrophes count too, so that a name that already starts with '= comes back as it was.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r\n]")
_BOOLEANS = {"true": True, "false": False}
_DEBT = re.compile(r"\((.+)\)|(.+)-")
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
    columns: Mapping[int, Collection[str]], known_marks: set[str], dates_beside: Callable[[Collection[str]], Dates]
) -> tuple[dict[int, Callable[[str], Any]], dict[int, str]]:
    """A reader for each column that holds only numbers, only booleans or only days, from the distinct cells of each.

    `known_marks` are the decimal marks that the rest of the file shows. Also gives the cause for each column that
    looks like one of those and stays text.
    """
    readers: dict[int, Callable[[str], Any]] = {}
    causes: dict[int, str] = {}
    filled = {place: [cell for cell in cells if not is_missing(cell)] for place, cells in columns.items()}
    fitting: dict[int, list[str]] = {}
    for place, cells in filled.items():
        if all(cell.lower() in _BOOLEANS for cell in cells):
            if cells:
                readers[place] = lambda cell: _BOOLEANS.get(cell.lower())
        elif marks := _fitting_marks(cells):
            fitting[place] = marks
        elif isinstance(days := _days(cells, dates_beside(cells)), dict):
            readers[place] = days.get
        elif cause := days or _stray_text(cells):
            causes[place] = cause
    shown = known_marks | {marks[0] for marks in fitting.values() if len(marks) == 1}
    for place, marks in fitting.items():
        if len(marks) > 1 and (differing := [cell for cell in filled[place] if "." in cell or "," in cell]):
            marks = list(shown) if len(shown) == 1 else []
            if not marks:
                causes[place] = (
                    f"{quoted(min(differing))} may hold a decimal mark or a thousands mark. "
                    "Write its numbers without thousands marks."
                )
        if marks:
            readers[place] = partial(_amount, marks[0])
    return readers, causes


def _fitting_marks(cells: list[str]) -> list[str]:
    # Among whole numbers, (1) and 1998- are more likely a footnote and an open range than debts.
    read = _amount if any("." in cell or "," in cell for cell in cells) else _number
    return [mark for mark in _NUMBERS if all(read(mark, cell) is not None for cell in cells)]


def _days(cells: list[str], dates: Dates) -> dict[str, str] | str | None:
    """Each cell in ISO form; or the cause, if they are days that read two ways; or None, if they are not days."""
    days: dict[str, str] = {}
    for cell in cells:
        try:
            if day := dates.iso_day(cell):
                days[cell] = day
            else:
                return None
        except OrderUnknown:
            continue
    if ambiguous := [cell for cell in cells if cell not in days]:
        return f"day and month cannot be told apart in {quoted(min(ambiguous))}. Add --day-first or --month-first."
    return days


def _stray_text(cells: list[str]) -> str | None:
    """One cell such as #DIV/0! changes the type of all the others, which must not pass unseen."""
    strays = [cell for cell in cells if all(_number(mark, cell) is None for mark in _NUMBERS)]
    # Digits that are no number are identifiers, and those are meant as text.
    words = [cell for cell in strays if not cell.removeprefix("+").isdigit()]
    if words and len(strays) * 2 < len(cells):
        return f"{quoted(min(words))} is not a number. Correct it or empty it, to make the others numbers."
    return None


def _amount(mark: str, cell: str) -> int | float | None:
    """Accounts write a negative number as (12.50) or 12.50-."""
    debt = _DEBT.fullmatch(cell)
    return _number(mark, f"-{debt[1] or debt[2]}" if debt else cell)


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

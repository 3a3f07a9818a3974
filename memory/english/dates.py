"""Reads dates in prose: "3 May 2021", "last Friday", "two years ago". Days are counted in UTC."""

import re
from calendar import isleap
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from memory.common.times import DAY, Moment, period
from store.instants import Instant, to_datetime

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 9)} | {"sept": 9}
WEEKDAYS = {
    name: day for day, name in enumerate(["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"])
}
WEEKDAYS |= {"tue": 1, "tues": 1, "thurs": 3, "fri": 4}
# The first month of each, in the northern hemisphere.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_QUARTERS = {"q1": 1, "q2": 4, "q3": 7, "q4": 10}
_COUNTING = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
NUMBER_WORDS = {name: n for n, name in enumerate(_COUNTING.split(), 1)} | {
    "a": 1,
    "an": 1,
    "twenty": 20,
    "thirty": 30,
}
_UNITS = ("day", "week", "fortnight", "month", "quarter", "year", "decade")
_DAYS_FROM_NOW = {
    ("the", "day", "before", "yesterday"): -2,
    ("the", "day", "after", "tomorrow"): 2,
    **dict.fromkeys((("yesterday", "morning"), ("yesterday", "evening"), ("yesterday",), ("last", "night")), -1),
    **dict.fromkeys((("today",), ("tonight",), ("this", "morning"), ("this", "afternoon"), ("this", "evening")), 0),
    ("tomorrow",): 1,
}
_STEPS = {"last": -1, "this": 0, "next": 1}
_NUMERIC = re.compile(r"(\d{4})[-/](\d\d?)(?:[-/](\d\d?)(?:t.*)?)?", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)[/.](\d\d?)[/.](\d{4})", re.ASCII)
_DAY_NUMBER = re.compile(r"(\d\d?)(?:st|nd|rd|th)?", re.ASCII)
_YEAR = re.compile(r"[12]\d{3}", re.ASCII)
_OPENERS = {*MONTHS, *WEEKDAYS, *_SEASONS, *_QUARTERS, *_STEPS, *(phrase[0] for phrase in _DAYS_FROM_NOW)}
_ROUGHLY = ("about", "around", "almost", "nearly", "over", "roughly")


class Date(NamedTuple):
    """A date found in text. `moment` always has its `period_end`, and `stop` is the index after its last word."""

    moment: Moment
    stop: int
    # "March" and "Friday" are read as the latest that has begun; this is the one after.
    upcoming: Moment | None = None


class Length(NamedTuple):
    """A stretch of time such as "three years". `stop` is the index after its last word."""

    size: int
    unit: str
    stop: int


def word_at(keys: Sequence[str], index: int) -> str:
    return keys[index] if 0 <= index < len(keys) else ""


def may_open_date(word: str) -> bool:
    """Whether a date or a duration could start with the word. Few can, so this spares most of the reading."""
    return word in _OPENERS or word in NUMBER_WORDS or word in _ROUGHLY or word[:1].isdigit()


def read_date(keys: Sequence[str], index: int, now: Instant) -> Date | None:
    """Reads the date that starts at `keys[index]`, where `keys` are token keys. "Today" is the day of `now`."""
    today = to_datetime(now)
    try:
        return _numeric_date(keys, index) or _relative_date(keys, index, today) or _calendar_date(keys, index, today)
    except (ValueError, OverflowError):  # 31 February, or a year outside 1 to 9999
        return None


def read_duration(keys: Sequence[str], index: int, now: Instant) -> Date | None:
    """Reads "three years" as the year that was that long before `now`. Months give a month, and weeks a day."""
    length = read_length(keys, index)
    try:
        return length and Date(_shifted(to_datetime(now), length.unit, -length.size), length.stop)
    except (ValueError, OverflowError):
        return None


def read_length(keys: Sequence[str], index: int) -> Length | None:
    if word_at(keys, index) in _ROUGHLY:
        index += 1
    word = word_at(keys, index)
    count = int(word) if word.isascii() and word.isdigit() and len(word) < 5 else NUMBER_WORDS.get(word)
    if word == "a" and word_at(keys, index + 1) == "couple":
        count, index = 2, index + 1 + (word_at(keys, index + 2) == "of")
    unit = word_at(keys, index + 1).removesuffix("s")
    return Length(count, unit, index + 2) if count is not None and unit in _UNITS else None


def shifted_from(anchor: Moment, length: Length) -> Moment | None:
    """Returns the period that lies so long after `anchor`, which is no more precise than either of them."""
    days, unit = ((anchor.period_end or anchor.at) - anchor.at) // DAY, length.unit
    try:
        middle = to_datetime(anchor.at + days // 2 * DAY)
        found = _shifted(middle, unit, length.size)
        coarser = "year" if days >= 365 else "month" if days >= 28 and unit not in ("year", "decade") else None
        return _shifted(to_datetime(found.at), coarser, 0) if coarser else found
    except (ValueError, OverflowError):
        return None


def _numeric_date(keys: Sequence[str], index: int) -> Date | None:
    word = word_at(keys, index)
    if parts := _NUMERIC.fullmatch(word):
        return Date(period(*(int(part) for part in parts.groups() if part)), index + 1)
    if parts := _YEAR_LAST.fullmatch(word):
        first, second, year = map(int, parts.groups())
        # Which of 03/04 is the month depends on the writer's country, so only the year is sure.
        sure = first == second or max(first, second) > 12
        return Date(period(year, min(first, second), max(first, second)) if sure else period(year), index + 1)
    return Date(period(int(word)), index + 1) if _YEAR.fullmatch(word) else None


def _relative_date(keys: Sequence[str], index: int, today: datetime) -> Date | None:
    for size in (4, 2, 1):
        words = tuple(keys[index : index + size])
        if words in _DAYS_FROM_NOW:
            return Date(_shifted(today, "day", _DAYS_FROM_NOW[words]), index + len(words))
    word = word_at(keys, index)
    if word in WEEKDAYS:
        if dated := _calendar_date(keys, index + 1 + (word_at(keys, index + 1) == ","), today):
            return dated
        back = (today.weekday() - WEEKDAYS[word]) % 7
        return Date(_shifted(today, "day", -back), index + 1, _shifted(today, "day", 7 - back))
    if word not in _STEPS:
        return None
    step = _STEPS[word]
    if word_at(keys, index + 1) == "past":
        step, index = -1, index + 1
    moment = _last_this_next(today, word_at(keys, index + 1), step)
    return Date(moment, index + 2) if moment else None


def _last_this_next(today: datetime, unit: str, step: int) -> Moment | None:
    """Returns the last (`step` -1), this (0) or next (1) week, Friday, March or summer."""
    if unit == "week":
        monday = _shifted(today, "day", 7 * step - today.weekday()).at
        return Moment(monday, monday + 7 * DAY)
    if unit in ("month", "quarter", "year"):
        return _shifted(today, unit, step)
    if unit in WEEKDAYS or unit == "weekend":
        ahead = WEEKDAYS.get(unit, 5) - today.weekday()
        return _shifted(today, "day", ahead + 7 * step * (ahead * step <= 0))
    if unit in MONTHS:
        return period(today.year + step * ((MONTHS[unit] - today.month) * step <= 0), MONTHS[unit])
    if unit in _SEASONS:
        month = _SEASONS[unit]
        into = (today.month - month) % 12
        latest = today.year - (month > today.month)
        year = {-1: latest - (into < 3), 0: latest if into < 3 else today.year, 1: latest + 1}[step]
        return _three_months(year, month)
    return None


def _calendar_date(keys: Sequence[str], index: int, today: datetime) -> Date | None:
    day_first = index + (word_at(keys, index) == "the")
    day = _DAY_NUMBER.fullmatch(word_at(keys, day_first))
    index = day_first + (1 + (word_at(keys, day_first + 1) == "of") if day else 0)
    word = word_at(keys, index)
    if not day and (month := _SEASONS.get(word) or _QUARTERS.get(word)):
        year, stop = _year(keys, index + 1, today)
        return Date(_three_months(year, month), stop) if year else None
    if word not in MONTHS:
        return None
    if not day and (day := _DAY_NUMBER.fullmatch(word_at(keys, index + 1))):
        index += 1
    month, number = MONTHS[word], int(day[1]) if day else None
    year, stop = _year(keys, index + 1, today)
    if year:
        return Date(period(year, month, number), stop)
    year = today.year - ((month, number or 1) > (today.month, today.day))
    following = year + 1
    while (month, number) == (2, 29) and not (isleap(year) and isleap(following)):
        year, following = year - (not isleap(year)), following + (not isleap(following))
    return Date(period(year, month, number), stop, period(following, month, number))


def _year(keys: Sequence[str], index: int, today: datetime) -> tuple[int | None, int]:
    at = index + (word_at(keys, index) in (",", "of"))
    word = word_at(keys, at)
    if _YEAR.fullmatch(word):
        return int(word), at + 1
    if word in _STEPS and word_at(keys, at + 1) == "year":
        return today.year + _STEPS[word], at + 2
    return None, index


def _shifted(today: datetime, unit: str, count: int) -> Moment:
    """Returns the day, month, quarter or year that lies `count` units from today."""
    if unit in ("year", "decade"):
        return period(today.year + count * (10 if unit == "decade" else 1))
    if unit in ("month", "quarter"):
        year, month = divmod(today.year * 12 + today.month - 1 + count * (3 if unit == "quarter" else 1), 12)
        return period(year, month + 1) if unit == "month" else _three_months(year, month - month % 3 + 1)
    day = today + timedelta(days=count * {"day": 1, "week": 7, "fortnight": 14}[unit])
    return period(day.year, day.month, day.day)


def _three_months(year: int, month: int) -> Moment:
    last_year, last_month = divmod(year * 12 + month + 1, 12)
    return Moment(period(year, month).at, period(last_year, last_month + 1).period_end)

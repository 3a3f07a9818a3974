"""Reads a date together with the words that say what it bounds: "since 2019", "from May to July 2020"."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from memory.common.times import Moment, said
from memory.english.dates import MONTHS, Date, Length, may_open_date, read_date, read_duration, read_length, word_at
from store.instants import Instant


class Bound(Enum):
    """How a date limits a period: "in 2019" is AT, and "since 2019" is SINCE."""

    AT = auto()
    AS_OF = auto()
    SINCE = auto()
    UNTIL = auto()
    BEFORE = auto()
    AFTER = auto()
    # From `moment` to `last`.
    SPAN = auto()
    # "for three years": `moment` is that long ago.
    FOR = auto()
    # "two years later": `length` after a date that the text gave earlier.
    LATER = auto()


class TimePhrase(NamedTuple):
    """A date and its bound. Its moments have a `period_end`, and `stop` is the index after its last word."""

    bound: Bound
    moment: Moment
    stop: int
    last: Moment | None = None
    # For a date with no year, the next such date; `moment` is the latest.
    upcoming: Moment | None = None
    length: Length | None = None


_BOUND_OF_OPENING = {
    tuple(lead.split()): bound
    for bound, leads in {
        Bound.AT: "in, on, at, during, around, back in, throughout, earlier, just, over",
        Bound.AS_OF: "as of, as at, by",
        Bound.SINCE: "since, ever since, from, starting, starting in, starting from, beginning in, effective, between",
        Bound.UNTIL: "until, till, up to, up until, through",
        Bound.BEFORE: "before, prior to",
        Bound.AFTER: "after",
    }.items()
    for lead in leads.split(", ")
}
_PARTS = [("the", part, "of") for part in ("start", "beginning", "middle", "end")] + [("early",), ("late",), ("mid",)]
_PREFIXES = ("mid-", "early-", "late-")
_OPENERS = {"for", *(phrase[0] for phrase in (*_BOUND_OF_OPENING, *_PARTS))}
_STEPS_FROM_THEN = {("the", "following"): 1, ("the", "next"): 1, ("the", "same"): 0, ("that", "same"): 0, ("that",): 0}
_SPAN_JOINS = ("to", "until", "till", "through", "-")


def read_time(keys: Sequence[str], index: int, now: Instant) -> TimePhrase | None:
    """Reads the time phrase that starts at `keys[index]`. Get `keys` from `tokenizer.keys_of(text)`."""
    if not (keys[index] in _OPENERS or may_open_date(keys[index]) or keys[index].startswith(_PREFIXES)):
        return None
    if keys[index] == "for":
        recent = tuple(keys[index + 1 : index + 3]) in (("the", "past"), ("the", "last"))
        length = read_duration(keys, index + 1 + 2 * recent, now)
        return TimePhrase(Bound.FOR, length.moment, length.stop) if length else None
    size = next((size for size in (2, 1) if tuple(keys[index : index + size]) in _BOUND_OF_OPENING), 0)
    bound = _BOUND_OF_OPENING.get(tuple(keys[index : index + size]), Bound.AT)
    date = _date(keys, index + size, now)
    if date is None:
        return None
    join = word_at(keys, date.stop)
    if join == "-" or (bound is Bound.SINCE and join in (("and",) if keys[index] == "between" else _SPAN_JOINS)):
        if word_at(keys, date.stop + 1) in ("present", "now", "date"):
            return TimePhrase(Bound.SINCE, date.moment, date.stop + 2)
        if last := _date(keys, date.stop + 1, now):
            # In "from May to July 2020", May is the one before that July.
            first = (date.upcoming and _date(keys, index + size, last.moment.at)) or date
            return TimePhrase(Bound.SPAN, first.moment, last.stop, last.moment)
    if not size and date.stop == index + 1 and _needs_preposition(keys, index):
        return None
    return TimePhrase(bound, date.moment, date.stop, upcoming=date.upcoming)


def read_later(keys: Sequence[str], index: int, now: Instant) -> TimePhrase | None:
    """Reads "two years later", "the following month" or "that same year". Its date is yet to be worked out."""
    start = index + (keys[index] == "in")
    length = read_length(keys, index)
    if length and word_at(keys, length.stop) in ("later", "afterwards"):
        return TimePhrase(Bound.LATER, said(now), length.stop + 1, length=length)
    for opening, size in _STEPS_FROM_THEN.items():
        stop = start + len(opening)
        if tuple(keys[start:stop]) == opening and (unit := word_at(keys, stop)) in ("year", "month", "week", "day"):
            return TimePhrase(Bound.LATER, said(now), stop + 1, length=Length(size, unit, stop + 1))
    return None


def _date(keys: Sequence[str], index: int, now: Instant) -> Date | None:
    for part in _PARTS:
        if tuple(keys[index : index + len(part)]) == part:
            return read_date(keys, index + len(part), now)
    if word_at(keys, index).startswith(_PREFIXES):
        keys = [*keys[:index], keys[index].partition("-")[2], *keys[index + 1 : index + 4]]
    if not may_open_date(word_at(keys, index)):
        return None
    length = read_duration(keys, index, now)
    if length and word_at(keys, length.stop) in ("ago", "back"):
        return length._replace(stop=length.stop + 1)
    return read_date(keys, index, now)


def _needs_preposition(keys: Sequence[str], index: int) -> bool:
    """Whether the word is a date only after a preposition: alone, "May" may be a person and "2019" an amount."""
    word = keys[index]
    if word.isdigit():
        return (word_at(keys, index - 1), word_at(keys, index + 1)) not in (("(", ")"), ("", ":"))
    return word in MONTHS

"""Reads the time that a question asks about, from its dates and its tense."""

from collections.abc import Sequence
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from memory.common.when import Span
from memory.engines.local.ask import question_words
from memory.english.time_phrases import Bound, TimePhrase, read_time
from memory.english.words import BE, DO
from memory.loops.run import Run
from memory.loops.tools.arguments import time_argument
from store.instants import BEGINNING, FOREVER, Instant


class Tense(Enum):
    """Which facts a question wants. Each value is the phrase that the run's steps show for it."""

    PRESENT = "as things stand"
    PAST = "at any time so far"
    ENDED = "among the facts that have ended"
    FUTURE = "from now on"
    FIRST = "taking the earliest"
    LAST = "taking the latest"


class Timing(NamedTuple):
    tense: Tense
    # The period of a date in the question, and the positions of the tokens that gave the time.
    window: Span | None = None
    positions: range = range(0)


def read_timing(keys: Sequence[str], now: Instant) -> Timing:
    """Reads the time from the keys of the question's tokens, in which names should be blanked."""
    for position in range(len(keys)):
        if keys[position] and (phrase := read_time(keys, position, now)):
            return Timing(Tense.PAST, _window(phrase, now), range(position, phrase.stop))
        if "年" in keys[position + 1 : position + 2] and (phrase := read_time(("in", keys[position]), 0, now)):
            return Timing(Tense.PAST, _window(phrase, now), range(position, position + 2))
    for position in range(len(keys) - 1):
        if tuple(keys[position : position + 2]) in (("used", "to"), ("use", "to"), ("no", "longer")):
            return Timing(Tense.ENDED, None, range(position, position + 2))
        if tuple(keys[position : position + 2]) in (("these", "days"), ("the", "moment")):
            return Timing(Tense.PRESENT, None, range(position, position + 2))
    return Timing(_tense(keys))


def question_now(run: Run) -> Instant:
    """Returns the instant that "now" means in the question: the caller's time, if one was given."""
    moments = (run.when.valid_at, run.when.known_at) if run.when else ()
    return next((moment for moment in moments if moment is not None), run.now)


def asked_window(run: Run, timing: Timing) -> Span | None:
    """Returns the period of the question's own date, or else that of the caller's time filter."""
    if timing.window or (when := run.when) is None:
        return timing.window
    if when.all_time:
        return Span()
    looks_at_other_times = timing.tense not in (Tense.PRESENT, Tense.PAST)
    return when.valid_during or (None if when.valid_at is None or looks_at_other_times else when.window(run.now))


def time_asked(run: Run, timing: Timing) -> str:
    """Returns a tool's `time` for a question with no hops to tell apart."""
    if timing.window:
        return time_argument(timing.window)
    return "" if run.when or timing.tense is Tense.PRESENT else time_argument(Span(BEGINNING, run.now + 1))


def _tense(keys: Sequence[str]) -> Tense:
    said = {*keys, *map("".join, pairwise(keys))}
    for words, tense in (
        (question_words.NOW_WORDS, Tense.PRESENT),
        (question_words.FIRST_WORDS, Tense.FIRST),
        (question_words.LAST_WORDS, Tense.LAST),
        (question_words.ENDED_WORDS, Tense.ENDED),
        (question_words.PAST_WORDS | question_words.PAST_AUXILIARIES | {"when", "after", "过"}, Tense.PAST),
        ({"will"}, Tense.FUTURE),
    ):
        if not said.isdisjoint(words):
            return tense
    # "Who worked at X?" and "Where has she lived?" look back. "Where is X located?" does not.
    present = not said.isdisjoint(BE | DO | {"'s"}) and "been" not in said
    return Tense.PAST if not present and any(map(question_words.is_past, filter(None, keys))) else Tense.PRESENT


def _window(phrase: TimePhrase, now: Instant) -> Span:
    start, end = phrase.moment.at, phrase.moment.period_end or phrase.moment.at + 1
    match phrase.bound:
        case Bound.BEFORE | Bound.UNTIL:
            return Span(BEGINNING, start if phrase.bound is Bound.BEFORE else end)
        case Bound.AFTER:
            return Span(end, FOREVER)
        case Bound.SINCE | Bound.FOR:
            return Span(start, max(now, start) + 1)
        case Bound.SPAN if phrase.last:
            return Span(start, max(end, phrase.last.period_end or end))
    return Span(start, end)

"""Reads hints from a query's text: the speakers and dates that it names, and whether it asks for a date."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from memory.common.names import fold
from memory.common.terms import STOP_TERMS, phrase_terms, terms
from memory.common.when import Span
from memory.english.dates import WEEKDAYS, read_date, word_at
from memory.english.tokenizer import keys_of
from store.instants import Instant

# An episode with one of these probably says when something happened.
TIME_TERMS = terms(
    " ".join(("yesterday today tonight tomorrow ago last next recently week weekend month year", *WEEKDAYS))
)
_ASKS_WHEN = re.compile(r"\W*(when|how long|(in |on )?(what|which) (date|day|month|year))\b", re.IGNORECASE)
# Without one of these before it, "may" or "march" is more likely a verb or a name.
_BEFORE_MONTH = re.compile(r"in|on|of|during|since|until|from|by|before|after|around|between|and|to|early|late")
# Each of "mid-May" and "1,2023" would be read as one word.
_JOINED = re.compile(r"(?<=[a-z])-(?=[A-Za-z])|(?<=\d)(,)(?=\d{4}\b)")
_MAX_PERIODS = 4


@dataclass(frozen=True)
class QueryHints:
    text: str
    # Relative dates, such as "yesterday", count from this moment.
    asked_at: Instant
    # The folded names of whoever asks, if the query is about them.
    own_names: frozenset[str] = frozenset()

    @property
    def asks_when(self) -> bool:
        return _ASKS_WHEN.match(self.text) is not None

    def mentions_speaker(self, speaker: str) -> bool:
        """Whether the query names the speaker. A first name is enough."""
        if self.own_names and fold(speaker) in self.own_names:
            return True
        name_terms = phrase_terms(speaker)
        if name_terms and name_terms[0].isascii() and name_terms[0] not in STOP_TERMS:
            name_terms = name_terms[:1]
        return bool(name_terms) and f" {' '.join(name_terms)} " in self._padded_terms

    def periods(self, latest: Instant) -> list[Span]:
        """Returns the periods that the query names. One with no year is the last such date by the `latest` episode."""
        found = list(dict.fromkeys(self._periods(min(latest, self.asked_at))))[:_MAX_PERIODS]
        # In "between May 3 and 8, 2023", the year would hide the days.
        return [one for one in found if not any(_is_within(other, one) for other in found)]

    @cached_property
    def _padded_terms(self) -> str:
        return f" {' '.join(phrase_terms(self.text))} "

    def _periods(self, latest: Instant) -> Iterator[Span]:
        keys, index = keys_of(_JOINED.sub(r"\1 ", self.text)), 0
        while index < len(keys):
            date = read_date(keys, index, self.asked_at)
            if date and date.upcoming:
                is_date = date.stop > index + 1 or _BEFORE_MONTH.fullmatch(word_at(keys, index - 1))
                date = read_date(keys, index, latest) if is_date else None
            if date:
                yield Span(date.moment.at, date.moment.period_end or date.moment.at)
            index = date.stop if date else index + 1


def _is_within(part: Span, whole: Span) -> bool:
    return part != whole and whole.start <= part.start and part.end <= whole.end

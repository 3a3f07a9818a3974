"""Reads the values that follow a wording: the "peanuts and shellfish" of "is allergic to", or the "€20" of "costs"."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memory.common.blanking import BLANK
from memory.common.date_text import date_text
from memory.engines.local.ingest.grammar.chunks import DOUBTS, instead_of
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.sentence import END, NAME
from memory.engines.local.ingest.lexicon.values import describes_a_person, fitting_value, wording
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Sense
from memory.engines.local.ingest.statements import Statement
from memory.engines.local.ingest.values import Reading, read_amount
from memory.english.lexicon import Part, parts
from memory.english.time_phrases import Bound
from memory.english.words import (
    ARTICLES,
    ATTITUDES,
    AUXILIARIES,
    CONNECTIVES,
    FUNCTION_WORDS,
    INDEFINITES,
    INTERJECTIONS,
    RELATIVES,
)
from store.records import ValueType

_MAX_WORDS = 5
_MAX_ITEMS = 8
_MAX_LISTED = 20
_MARKS = (END, ",", ";", "—", "(", ")")
_ASIDES = INTERJECTIONS | {"please"}
_CLOSERS = (CONNECTIVES - {"as"}) | RELATIVES | _ASIDES | {*_MARKS, "-", ":"}


class Found(NamedTuple):
    reading: Reading
    at: tuple[int, int]


class FoundValues(NamedTuple):
    values: list[Found]
    stop: int
    # The "coffee" of "tea instead of coffee".
    displaced: Found | None = None


class ValuePhrases:
    def __init__(self, context: ParseContext, negated: bool = False) -> None:
        self._context = context
        self._sentence = context.sentence
        # "Not allergic to peanuts or eggs" denies both, while "allergic to peanuts or eggs" asserts neither.
        self._joiners = ("and", "or") if negated else ("and",)
        self._closers = _CLOSERS.union(self._joiners)

    def after(self, sense: Sense, verb: int, index: int, follows_be: bool = False) -> FoundValues | None:
        """Reads values of the sense's type from `index`. Its wording began at `verb`."""
        sentence, relation = self._sentence, sense.relation
        if not (relation and relation.value_type) or not (DOUBTS - {"not", "never"}).isdisjoint(
            sentence.keys[verb:index]
        ):
            return None
        if relation.value_type is ValueType.TEXT:
            return self._listed(index, relation.everyday_name if sense.condition else "", follows_be)
        if relation.value_type is ValueType.BOOLEAN:
            found = Found(Reading("true", ValueType.BOOLEAN), (index - 1, index))
            return FoundValues([found], index) if sentence.key(index) in _CLOSERS else None
        one = self.date_at(index) if relation.value_type is ValueType.DATE else self.rest_at(index)
        if one and relation.value_type is ValueType.NUMBER:
            amount = read_amount(one.reading.text)
            one = amount and Found(amount, one.at)
        return FoundValues([one], one.at[1]) if one and one.reading.type is relation.value_type else None

    def add(
        self, subjects: Sequence[Referent], sense: Sense, found: FoundValues, modifiers: Modifiers
    ) -> list[Statement]:
        assert sense.relation
        builder, senses, made = self._context.builder, [sense._replace(condition="")], []
        for reading, at in found.values:
            if modifiers.denied and sense.condition and self._is_qualified(reading, at):
                continue
            # A date that is the value says nothing of when the fact holds.
            own = replace(modifiers, times=()) if at[0] == at[1] else modifiers
            own = replace(own, wording=wording(sense.relation.everyday_name, reading.text) or own.wording)
            for subject in subjects:
                if statement := builder.add(subject, senses, self._referent(reading, at), own, at):
                    made.append(statement)
                    if found.displaced:
                        builder.add_displaced(statement, self._referent(*found.displaced), own, found.displaced.at)
        return made

    def rest_at(self, index: int) -> Found | None:
        """Reads the rest of the clause as one short value, as it is written."""
        sentence = self._sentence
        for stop in range(index, index + _MAX_ITEMS + 1):
            key = sentence.key(stop)
            if key in DOUBTS or key in AUXILIARIES or key == BLANK:
                return None
            if key in _CLOSERS - {":"} and not self._is_in_number(stop):
                written = sentence.written(sentence.span(index, stop))
                return Found(Reading(written), (index, stop)) if any(map(str.isalnum, written)) else None
        return None

    def date_at(self, index: int) -> Found | None:
        """Reads a date that ends its clause. One with no year stays text, as the year would be a guess."""
        item = self._sentence[index]
        if item.key not in _CLOSERS or len(item.times) != 1 or item.times[0].bound not in (Bound.AT, Bound.AS_OF):
            return None
        time, (first, *rest) = item.times[0], self._sentence.written(item.times_span).split()
        if time.upcoming:
            return Found(Reading(" ".join(rest if first in ("on", "in", "at") else (first, *rest))), (index, index))
        if first in ("around", "over", "at", "just") and "".join(rest).isdigit():
            return None  # "Around 1500" is as likely an amount.
        return Found(Reading(date_text(time.moment.at, time.moment.precision), ValueType.DATE), (index, index))

    def _is_qualified(self, reading: Reading, at: tuple[int, int]) -> bool:
        """Whether the value leaves out a word that may be all that is denied: "not a strict vegan"."""
        written = self._sentence.written(self._sentence.span(*at))
        return written.removesuffix(" allergy").removesuffix(" diet") != reading.text

    def _referent(self, reading: Reading, at: tuple[int, int]) -> Referent:
        for item in self._sentence.items[at[0] : at[1]]:
            # The "Penicillin" of an allergy is no entity.
            if item.key == NAME and item.referent and not item.referent.is_speaker:
                item.referent.sure = False
        written = self._sentence.written(self._sentence.span(*at)) if reading.type is ValueType.NUMBER else None
        return self._context.mentions.value(reading, written)

    def _is_in_number(self, index: int) -> bool:
        """Whether the mark is part of a phone number or of "-5"."""
        key, following = self._sentence.key(index), self._sentence.key(index + 1)
        span, next_span = self._sentence[index].span, self._sentence[index + 1].span
        is_joined = bool(span and next_span and span[1] == next_span[0])
        return following[:1].isdigit() and (key == ")" or (key in ("(", "-") and is_joined))

    def _listed(self, index: int, listed_for: str, follows_be: bool) -> FoundValues | None:
        """Reads "peanuts, eggs and shellfish", or only the first if no "and" closes the list."""
        sentence = self._sentence
        first = self._phrase_at(index, listed_for, follows_be)
        if first is None:
            return None
        values, stop = [first], first.at[1]
        if size := instead_of(sentence, stop):
            other = self._phrase_at(stop + size, listed_for, follows_be)
            return FoundValues(values, other.at[1], other) if other else FoundValues(values, stop)
        while len(values) < _MAX_LISTED and sentence.key(stop) in (",", *self._joiners):
            start = stop + 1 + (sentence.key(stop) == "," and sentence.key(stop + 1) in self._joiners)
            following = self._phrase_at(start, listed_for, follows_be)
            if following is None or not (listed_for or self._is_plain_noun(*following.at)):
                break
            values.append(following)
            stop = following.at[1]
            if sentence.key(start - 1) in self._joiners:
                return FoundValues(values, stop)
        return FoundValues([first], first.at[1])

    def _phrase_at(self, index: int, listed_for: str, follows_be: bool) -> Found | None:
        sentence = self._sentence
        start = stop = index + (sentence.key(index) in ARTICLES or bool(listed_for and sentence.key(index) == "my"))
        while stop - start < _MAX_WORDS and self._is_value_word(stop, is_first=stop == start):
            stop += 1
        following = sentence.key(stop)
        is_closed = following in self._closers or following in ("like", "as", "in", "with", "from", "for", "rather")
        if stop == start or sentence.keys[stop : stop + 3] == ["in", "my", "family"]:
            return None
        if not (is_closed or instead_of(sentence, stop)):
            return None
        written = sentence.written(sentence.span(start, stop))
        value = fitting_value(listed_for, written, follows_be) if listed_for else written
        return Found(Reading(value), (start, stop)) if value else None

    def _is_value_word(self, index: int, is_first: bool) -> bool:
        key = self._sentence.key(index)
        if key in (NAME, "'s", "-based"):
            return key == NAME or not is_first
        return key[:1].isalnum() and not (
            key in FUNCTION_WORDS or key in _ASIDES or key in INDEFINITES or key in DOUBTS or key == "rather"
        )

    def _is_plain_noun(self, start: int, stop: int) -> bool:
        """False of the "love cats" in "allergic to peanuts and love cats", and of the "vegan" in "... and vegan"."""
        keys, phrases = self._sentence.keys[start:stop], self._context.phrases
        if describes_a_person(" ".join(keys)):
            return False
        if len(keys) == 1 and self._sentence.key(stop) in self._closers:
            return not keys[0].endswith("ed") or keys[0].endswith("eed")
        return self._sentence.key(stop) in self._closers and not any(
            parts(key) is Part.VERB or key in ATTITUDES or phrases.is_verb(key) for key in keys[:-1]
        )

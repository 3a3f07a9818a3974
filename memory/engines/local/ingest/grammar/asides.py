"""Lifts out what stands beside a name, so that the clause reads as if the name stood alone.

"Kit Moen (1745 - 1818) was born in Voxna, Sweden" becomes "Kit Moen was born in Voxna". The dates and the country give
facts of their own, and neither dates the verb nor becomes a subject.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory.common.date_text import date_text
from memory.common.times import DAY, Moment, period, said
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.sentence import END, NAME, Item, Sentence, covering
from memory.engines.local.ingest.grammar.statement_builder import StatementBuilder
from memory.engines.local.ingest.lexicon.name_parts import place_rank
from memory.engines.local.ingest.lexicon.nouns import KINDS
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Mentions, Referent
from memory.engines.local.ingest.relation_phrases import RelationPhrases, Sense
from memory.engines.local.ingest.statements import Effect, Timing, end_after
from memory.engines.local.ingest.values import Reading
from memory.english.lexicon import parts, verbs
from memory.english.words import AUXILIARIES, PRONOUNS, words
from store.instants import Instant
from store.records import TextSpan, ValueType

_MAX_BRACKETED_ITEMS = 40
# A shorter range of years is more likely a term of office.
_SHORTEST_LIFE = 20 * 365 * DAY
_BIRTH, _DEATH = words("born b"), words("died d dead")
_BEFORE_A_PLACE = words("in near from at to of within")
# "Worked at Acme (1980 - 2015)" dates the job.
_AT = words("at for in the")
_PLACING = words("born died raised located situated based headquartered live lives lived living")


class _Aside(NamedTuple):
    subject: Referent
    senses: list[Sense]
    other: Referent
    span: TextSpan | None
    # What the subject's value is called, if `other` is one.
    noun: str


class Asides:
    """The asides of one episode."""

    def __init__(self, phrases: RelationPhrases, mentions: Mentions, builder: StatementBuilder) -> None:
        self._phrases = phrases
        self._mentions = mentions
        self._builder = builder
        self._pending: list[_Aside] = []
        self._deaths: dict[Referent, Moment] = {}

    def lift(self, sentence: Sentence) -> Sentence:
        self._pending = []
        if "," in sentence.keys:
            sentence = Sentence(list(self._without_regions(sentence)), sentence.passage, sentence.closer)
        if "(" in sentence.keys:
            sentence = Sentence(list(self._without_brackets(sentence)), sentence.passage, sentence.closer)
        return sentence

    def state(self, passage: str, offsets: Sequence[int]) -> None:
        """Adds the statements of the last sentence's asides. By now its clauses have shown who is a person."""
        for subject, senses, other, span, noun in self._pending:
            if other.value and not subject.seems(Kind.PERSON):
                self._deaths.pop(subject, None)
            elif statement := self._builder.add(subject, senses, other, Modifiers(words=(0, 1))):
                if other.value:
                    statement.timing, statement.wording = Timing(Effect.HOLDS), f"{{0}}'s {noun} is {{1}}"
                elif statement.relation.everyday_name == "died_in":
                    statement.timing = Timing(Effect.HOLDS, self._deaths.get(subject))
                self._builder.end_sentence(Sentence([Item("(", span=span), Item(END)], passage, ""), offsets)

    def end_at_deaths(self, now: Instant) -> None:
        """Ends the jobs, homes and marriages of the dead when they died, unless the text has given an end."""
        for statement in self._builder.statements:
            death, (_, start, end) = self._deaths.get(statement.subject), statement.timing
            if death and statement.relation.everyday and not statement.relation.lasting and end in (None, said(now)):
                end = end_after(start.at, death, now) if start else death
                statement.timing = Timing(Effect.HELD, start, end) if end else statement.timing

    def _without_regions(self, sentence: Sentence) -> Iterator[Item]:
        index = 0
        while index < len(sentence.items):
            town, regions = sentence[index], _regions_after(sentence, index)
            for inner, outer in zip((town, *regions), regions, strict=False):
                assert inner.referent
                assert outer.referent
                inner.referent.suggest(Kind.PLACE if sentence.key(index - 1) in ("in", "near") else Kind.ANY)
                outer.referent.narrow(Kind.PLACE)
                town.within.append(outer.referent)
                self._add(inner, self._builder.senses("located_in"), outer.referent, covering(inner.span, outer.span))
            yield town
            index += 1 + 2 * len(regions)

    def _without_brackets(self, sentence: Sentence) -> Iterator[Item]:
        index, name = 0, None
        while index < len(sentence.items):
            item = sentence[index]
            stop = sentence.find(")", index, index + _MAX_BRACKETED_ITEMS) if item.key == "(" else None
            if stop and name and self._read_life(sentence, name, index, stop):
                index = stop
            elif stop and all(one.key == NAME or not one.key.islower() for one in sentence.items[index:stop]):
                # It has only other names and dates. "Worked at Acme (2015 - 2019)" keeps those.
                following, times = sentence[stop + 1], sentence.times(index, stop)
                if times and not (name and following.key in AUXILIARIES):
                    following.times[:0] = times
                    following.times_span = covering(sentence.span(index, stop + 1), following.times_span)
                    following.lifted_span = covering(following.lifted_span, following.times_span)
                index = stop
            elif not (item.key == "," and name and _precedes_life(sentence, index)):
                name = item if item.key == NAME else None
                yield item
            else:
                index += sentence.key(index + 1) == NAME
            index += 1

    def _read_life(self, sentence: Sentence, name: Item, first: int, last: int) -> bool:
        """Reads "(born 3 May 1950 in Oslo)" and "(1745 - 1818)", and returns whether the brackets are such."""
        assert name.referent
        keys, events = sentence.keys[first:last], list(_dated_places(sentence, first, last))
        is_marked = bool(events) and not (_BIRTH | _DEATH).isdisjoint(keys)
        is_span = len(events) == 2 and events[1][0].at - events[0][0].at >= _SHORTEST_LIFE
        if is_marked or (is_span and events[0][0].period_end == events[0][0].at + DAY and not parts(name.text.lower())):
            name.referent.narrow(Kind.PERSON if is_marked or Kind.PERSON in name.referent.likely else Kind.ANY)
        if not (is_marked or (is_span and name.referent.likely & Kind.PERSON and sentence.key(first - 2) not in _AT)):
            return False
        kinds = [("birth", "born_in"), ("death", "died_in")][_BIRTH.isdisjoint(keys) and len(events) == 1 :]
        for (moment, span, place), (event, relation) in zip(events, kinds, strict=False):
            date = self._mentions.value(Reading(date_text(moment.at, moment.precision), ValueType.DATE))
            noun = f"date of {event}"
            self._add(name, [Sense(self._phrases.value_relation(noun))], date, span, noun)
            if place and place.referent:
                self._add(name, self._builder.senses(relation), place.referent, place.span)
            if event == "death":
                self._deaths[name.referent] = moment
        return True

    def _add(self, subject: Item, senses: list[Sense], other: Referent, span: TextSpan | None, noun: str = "") -> None:
        if subject.referent and not subject.quoted:
            self._pending.append(_Aside(subject.referent, senses, other, span, noun))


def _precedes_life(sentence: Sentence, comma: int) -> bool:
    """True of the commas in "Kit Moen, (born 1950)" and "Kit Moen, OBE (born 1950)"."""
    letters = sentence[comma + 1]
    at = comma + 1 + (letters.key == NAME and letters.text.isupper() and letters.text.lower() not in ("uk", "usa"))
    return comma == 1 and sentence.key(at) == "("


def _dated_places(sentence: Sentence, first: int, last: int) -> Iterator[tuple[Moment, TextSpan | None, Item | None]]:
    """Yields each full date in the brackets, with where it is written and the place that follows it."""
    for index in range(first + 1, last + 1):
        item = sentence[index]
        dates = [(date, item.times_span) for time in item.times for date in (time.moment, time.last) if date]
        if any(time.upcoming for time in item.times) or item.key in ("or", "c", "ca", "circa", "about", "bc", "bce"):
            return
        if is_year := len(item.key) == 4 and item.key.isascii() and item.key.isdigit() and item.key[0] in "12":
            dates.append((period(int(item.key)), item.span))
        link = index + is_year
        is_placed = sentence.key(link) in ("in", "at", ",") and sentence.key(link + 1) == NAME
        for number, (date, span) in enumerate(dates, 1):
            yield date, span, sentence[link + 1] if is_placed and number == len(dates) else None


def _regions_after(sentence: Sentence, index: int) -> list[Item]:
    """Returns the regions of "Town, Region, Country", or none if the commas make a list or start a clause."""
    town, stop = sentence[index].referent, index + 1
    if town is None or sentence.keys[stop : stop + 2] != [",", NAME] or not town.kind & ~Kind.PERSON:
        return []
    link = index - 1 - (sentence.key(index - 1) == "the")
    is_dated = sentence.key(link) == "," and bool(sentence[link].times) and "(" in sentence.keys[:link]
    is_first = index == 0 and town.likely & Kind.PLACE and not parts(town.name.lower())
    if not (sentence.key(link) in _BEFORE_A_PLACE or is_dated or is_first):
        return []
    regions: list[Item] = []
    rank = place_rank(town.name)
    while sentence.keys[stop : stop + 2] == [",", NAME] and not sentence.times(stop, stop + 1):
        region = sentence[stop + 1].referent
        assert region
        following, outer = sentence.key(stop + 2), place_rank(region.name)
        # "Oslo, Paris" is a list, and what follows a known place is a wider one that is known too.
        if not region.likely & Kind.PLACE or (rank and outer <= rank) or following in ("'s", NAME, "-based"):
            break
        if region.name.split()[-1] == sentence[stop - 1].text.split()[-1]:
            break  # "Tarn Airport, Oslo Airport"
        is_closed = not following[:1].isalnum() or (region.seems(Kind.PLACE) and (index == 0 or not verbs(following)))
        if not (is_closed or (region.seems(Kind.PLACE) and not _opens_sentence(sentence, link))):
            break
        regions.append(sentence[stop + 1])
        rank, stop = outer, stop + 2
    listed = stop + (sentence.key(stop) == ",")
    listed += sentence.key(listed) == NAME
    last = sentence[listed + 1].referent if sentence.key(listed) in ("and", "or", ",") else None
    if last and rank <= max(place_rank(last.name), 1):
        return []
    if not any(region.referent and region.referent.seems(Kind.PLACE) for region in regions):
        before = sentence.key(link - 1)
        is_placed = is_dated or before in _PLACING or KINDS.get(before) is Kind.PLACE or town.seems(Kind.PLACE)
        has_subject = not _opens_sentence(sentence, link) or sentence.key(stop + 1) in (NAME, *PRONOUNS)
        return regions if is_placed and has_subject and not is_first else []
    return regions if town.seems(Kind.PLACE) or sentence.key(link) in ("in", "near") or rank > 1 else []


def _opens_sentence(sentence: Sentence, link: int) -> bool:
    """Whether the preposition is in an opening phrase, after whose comma the subject is due."""
    return sentence.key(0) not in (NAME, "the", *PRONOUNS) and "," not in sentence.keys[:link]

"""Finds the titles of episodes in a text, whole or in part.

A text names "Lilu (mythology)" by that title or by "Lilu". "Indiana" is a part of "Alcohol laws of Indiana", and
"Edward L. Cahn" a longer form of "Edward Cahn". Words are compared as keyword search compares them.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, groupby
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple, Self, TypeAlias

from memory.common.normalizing import normalized
from memory.common.terms import STOP_TERMS, phrase_terms, stem
from memory.search.columns import Mask
from memory.views.parts import Array, Part, by_kept_row, from_json
from store.records import Episode, EpisodeSource

_Phrase: TypeAlias = tuple[str, ...]

# A title that more episodes share, or a word in more titles, tells none of them apart.
_MAX_NAMESAKES = 50
_MAX_TITLE_TERMS = 24
# The strength of a title in lower case, or inside a longer name, which is more likely there by chance.
_BY_CHANCE = 0.3
# The strength of a name that is not the title, but a part or a longer form of it.
_OTHER_FORM = 0.8
# In a name, "I" is a number.
_GRAMMAR = STOP_TERMS - {"i"}
_TERM_BYTES = 150
# Punctuation that ends a name is a token too. A full stop is one only after a whole word, and not after an initial.
_TOKEN = re.compile(r"[^\W_]+|[,;:()\"“”\n!?]|(?<=\w{3})\.")
_QUALIFIER = re.compile(r"\([^()]*\)$")


class Naming(NamedTuple):
    """Some words of a text, and the rows whose titles they name with a strength from 0 to 1."""

    terms: _Phrase
    rows: Sequence[int]
    strength: float


class Words(NamedTuple):
    terms: _Phrase
    # For each term, the number of the run of capitalised words that it is in, or 0 if it is in lower case.
    runs: Sequence[int]


class _Title(NamedTuple):
    # The forms that name it in whole.
    phrases: tuple[_Phrase, ...]
    # Its words, without stop words or a qualifier in brackets.
    terms: _Phrase


def title_of(episode: Episode) -> str | None:
    """Gives the episode's name, unless that is only how its content begins."""
    name, content = episode.name, episode.content.lstrip()
    if not content.startswith(name.removesuffix("…")):
        return name
    is_heading = episode.source_type is EpisodeSource.TEXT and len(content.rstrip()) > len(name)
    return name if is_heading and not name.endswith("…") else None


class TitleIndex:
    """Rows are only ever added, so each look-up takes a mask of those that count."""

    def __init__(self) -> None:
        self._by_phrase: dict[_Phrase, list[int]] = {}
        # For each term, the lengths of the phrases that begin with it, longest first.
        self._lengths: dict[str, list[int]] = {}
        self._by_term: dict[str, list[int]] = {}
        self._titles: dict[int, _Title] = {}
        self.size_bytes = 0

    @classmethod
    def restore(cls, saved: Array) -> Self:
        index = cls()
        for row, title in from_json(saved, dict[int, _Title]).items():
            index._add(row, title)
        return index

    def snapshot(self, kept: Mask) -> Part:
        return by_kept_row(self._titles, kept)

    def __len__(self) -> int:
        return len(self._titles)

    def add(self, row: int, title: str) -> None:
        bare = _QUALIFIER.sub("", title).strip() or title
        phrases = {words_of(form).terms for form in {title, bare, bare.partition(", ")[0]}}
        usable = tuple(phrase for phrase in phrases if 0 < len(phrase) <= _MAX_TITLE_TERMS)
        self._add(row, _Title(usable, _telling(words_of(bare).terms[:_MAX_TITLE_TERMS])))

    def _add(self, row: int, title: _Title) -> None:
        self._titles[row] = title
        for phrase in title.phrases:
            self._by_phrase.setdefault(phrase, []).append(row)
            if len(phrase) not in (lengths := self._lengths.get(phrase[0], ())):
                self._lengths[phrase[0]] = sorted((len(phrase), *lengths), reverse=True)
        for term in title.terms:
            self._by_term.setdefault(term, []).append(row)
        self.size_bytes += _TERM_BYTES * (2 * len(title.phrases) + len(title.terms))

    def whole(self, words: Words, allowed: Mask) -> Iterator[Naming]:
        """Yields the titles that the text has."""
        terms, runs = words
        # In a text that capitalises no name, lower case counts against no title.
        has_capitals = any(run and term not in STOP_TERMS for term, run in zip(terms[1:], runs[1:], strict=True))
        covered = 0
        for start, first in enumerate(terms):
            for length in self._lengths.get(first, ()):
                stop = start + length
                phrase = terms[start:stop]
                if stop > len(terms) or not (rows := _few(self._by_phrase.get(phrase), allowed)):
                    continue
                capitals = sum(map(bool, runs[start:stop]))
                if capitals < 2 and STOP_TERMS.issuperset(phrase):
                    continue
                is_part = stop <= covered or (length == 1 and _is_in_longer_name(words, start))
                is_lower_case = has_capitals and not capitals
                yield Naming(phrase, rows, _BY_CHANCE ** (is_part + is_lower_case))
                covered = max(covered, stop)

    def partial(self, words: Words, allowed: Mask) -> Iterator[Naming]:
        """Yields the titles that have all the words of one of the text's names, or just its first and last."""
        by_run = groupby(zip(words.runs, words.terms, strict=True), itemgetter(0))
        names = dict.fromkeys(_telling(term for _, term in own) for run, own in by_run if run)
        for name in filterfalse(STOP_TERMS.issuperset, names):
            is_long = len(name) > 2
            if is_long and (rows := _few(self._by_phrase.get((name[0], name[-1])), allowed)):
                yield Naming(name, rows, _OTHER_FORM)
            # The first word may be no part of the name, as in "Queen Mara II".
            if naming := self._having(name, allowed) or (is_long and self._having(name[1:], allowed)):
                yield naming

    def _having(self, name: _Phrase, allowed: Mask) -> Naming | None:
        rarest = min((self._by_term.get(term, ()) for term in name), key=len, default=())
        if rows := [row for row in _few(rarest, allowed) if all(map(self._titles[row].terms.__contains__, name))]:
            share = len(name) / fmean([len(self._titles[row].terms) for row in rows])
            return Naming(name, rows, _OTHER_FORM * math.sqrt(share))
        return None


def words_of(text: str) -> Words:
    """A word in a script that has no case counts as capitalised, and a number does not."""
    terms: list[str] = []
    runs: list[int] = []
    run = 1
    for token in _TOKEN.findall(normalized("NFC", text)):
        is_capitalised = token[0].isalpha() and not token.islower()
        run += not is_capitalised
        for term in (stem(token.lower()),) if token.isascii() and token.isalnum() else phrase_terms(token):
            terms.append(term)
            runs.append(run * is_capitalised)
    return Words(tuple(terms), runs)


def _few(rows: Sequence[int] | None, allowed: Mask) -> Sequence[int]:
    """Gives the allowed rows, or none if there are too many to tell apart."""
    return [row for row in rows if allowed[row]] if rows and len(rows) <= _MAX_NAMESAKES else ()


def _telling(terms: Iterable[str]) -> _Phrase:
    return tuple(dict.fromkeys(term for term in terms if term not in _GRAMMAR))


def _is_in_longer_name(words: Words, place: int) -> bool:
    terms, runs = words
    beside = (other for other in (place - 1, place + 1) if 0 < other < len(terms))
    return bool(runs[place]) and any(runs[other] == runs[place] and terms[other] not in STOP_TERMS for other in beside)

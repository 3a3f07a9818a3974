"""Finds the sentences of an episode that said a fact which has no quote there."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec.structs import replace
from rapidfuzz import fuzz

from memory.common.blanking import json_scalars
from memory.common.mentions import mentions, occurs
from memory.common.names import fold, relation_words
from memory.common.terms import STOP_TERMS, phrase_terms
from memory.english.tokenizer import sentences
from store.records import Entity, Episode, EpisodeSource, Fact, TextSpan

_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[,.'\s](?=\d{3})")
# A shorter name would be like a part of many other words.
_SHORTEST_INEXACT_NAME = 5
_LIKENESS = 85


def plain_terms(text: str) -> list[str]:
    """Gives the text's terms, with "82,000" as one."""
    return phrase_terms(_THOUSANDS_SEPARATOR.sub("", text))


class Sentences:
    """An episode's sentences, indexed by their terms."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._every = list(_split(episode))
        self._by_term: defaultdict[str, list[tuple[TextSpan, str]]] = defaultdict(list)
        for sentence in self._every:
            for term in {*phrase_terms(sentence[1]), *plain_terms(sentence[1])}:
                self._by_term[term].append(sentence)

    def naming(self, fact: Fact, object_: Entity) -> list[TextSpan]:
        """Gives the sentences that name the fact's object."""
        names = names_of(fact, object_)
        wanted, firsts = Names(names), [phrase_terms(name)[:1] for name in names]
        likely = [one for (first,) in firsts for one in self._by_term.get(first, ())] if all(firsts) else self._every
        return [
            span
            for span, text in likely
            if wanted.are_in(text)
            or (not fact.value and mentions(replace(self._episode, content=text, speaker=None), object_))
        ]

    def saying(self, fact: Fact, object_: Entity) -> list[TextSpan]:
        """Gives the sentences of a source that name the fact's object, or else those most likely to have said it."""
        if found := self.naming(fact, object_):
            return found
        # Format 1 kept no quotes, but it worded a fact as its source did.
        worded = (claim.sentence for claim in fact.claims if claim.episode == self._episode.uuid and claim.sentence)
        if found := [(at, at + len(text)) for text in worded if (at := self._episode.content.find(text)) >= 0]:
            return found
        if len(self._every) == 1:
            return self._where(lambda _: True)
        # The name may be inflected, or a part of a longer word.
        names = [fold(name) for name in names_of(fact, object_) if len(name) >= _SHORTEST_INEXACT_NAME]
        found = self._where(lambda text: any(_is_nearly_in(name, fold(text)) for name in names))
        if found or not fact.value:
            return found
        # Nobody says "true", and a date has many spellings. Then its year or the relation shows which sentence it was.
        if fact.value.date is not None and (found := [span for span, _ in self._by_term[fact.value.written[:4]]]):
            return found
        relation = {*phrase_terms(relation_words(fact.name))} - STOP_TERMS
        return self._where(lambda text: bool(relation) and relation <= {*phrase_terms(text)})

    def _where(self, test: Callable[[str], bool]) -> list[TextSpan]:
        return [span for span, text in self._every if test(text)]


def _is_nearly_in(name: str, text: str) -> bool:
    return len(text) >= len(name) and not any(map(str.isdigit, name)) and fuzz.partial_ratio(name, text) >= _LIKENESS


class Names:
    """Finds names in a text, in any inflection and with any thousands separator: "peanut" is in "no peanuts"."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_first_term: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
        self._wordless: set[str] = set()
        self.terms: set[str] = set()
        for name in names:
            if parts := tuple(phrase_terms(name)):
                self._by_first_term[parts[0]].add(parts)
                self.terms.update(parts)
            else:
                self._wordless.add(fold(name))

    def are_in(self, text: str) -> bool:
        for found in (phrase_terms(text), plain_terms(text)):
            for place, term in enumerate(found):
                if any(tuple(found[place : place + len(name)]) == name for name in self._by_first_term.get(term, ())):
                    return True
        return any(occurs(name, fold(text)) for name in self._wordless)


def names_of(fact: Fact, object_: Entity) -> tuple[str, ...]:
    return (fact.value.written,) if fact.value else (object_.name, *object_.aliases)


def _split(episode: Episode) -> Iterator[tuple[TextSpan, str]]:
    """Yields each sentence and where it is. The scalars of JSON count as sentences, and a speaker's name does not."""
    content = episode.content
    if episode.source_type is EpisodeSource.JSON:
        for start, end in json_scalars(content):
            scalar = content[start:end]
            yield (start, end), msgspec.json.decode(scalar) if scalar.startswith('"') else scalar
        return
    said_by = re.match(rf"\s*{re.escape(episode.speaker)}\s*[:：]", content) if episode.speaker else None
    offset = said_by.end() if said_by else 0
    for tokens in sentences(content[offset:]):
        start, end = offset + tokens[0].start, offset + tokens[-1].end
        yield (start, end), content[start:end]

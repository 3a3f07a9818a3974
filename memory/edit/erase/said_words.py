"""Finds the words of one episode that said some facts, and tells what other text repeats them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace

from memory.common.blanking import Blanks, blanked_content, json_scalars
from memory.common.mentions import mentions, occurs
from memory.common.names import fold, relation_words
from memory.common.terms import STOP_TERMS, phrase_terms
from memory.edit.episodes import default_title
from memory.english.tokenizer import sentences, tokenize
from store.records import Entity, Episode, EpisodeSource, Fact, FactClaim, TextSpan

_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[,.'\s](?=\d{3})")
# A quote of this many words is a statement, and says the fact wherever it stands. A shorter one may not.
_STATEMENT_WORDS = 3


class SaidWords:
    """`forgotten` pairs each fact with its object. `staying` is the quotes of the episode's other facts."""

    def __init__(self, episode: Episode, forgotten: Sequence[tuple[Fact, Entity]], staying: Iterable[TextSpan]) -> None:
        self.before = episode
        self._blanks = Blanks(episode.content)
        self._objects = _Names(name for fact, object_ in forgotten for name in _names_of(fact, object_))
        kept = Blanks(episode.content, staying)
        for fact, object_ in forgotten:
            quotes = {claim.quote for claim in fact.claims if claim.episode == episode.uuid and claim.quote}
            for span in quotes or self._sentences_about(fact, object_):
                self._blanks.add(span)
            for span in (repeat for quote in quotes for repeat in self._repeats(quote)):
                if not kept.overlaps(span):
                    self._blanks.add(span)
        content = blanked_content(episode, self._blanks)
        title = default_title(content) if episode.name == default_title(episode.content) else self._blanked_title()
        blanked = Blanks(content, (*episode.blanked, *self._blanks.spans)).spans
        self.after = replace(episode, content=content, name=title, name_key=fold(title), blanked=blanked)

    def worded(self, claim: FactClaim, default_sentence: str) -> bool:
        """Tells whether the claim's sentence was written from the forgotten words."""
        sentence = claim.sentence
        if not sentence:
            return False
        if claim.episode == self.before.uuid:
            if claim.quote and self._blanks.overlaps(claim.quote):
                return True
            if not claim.quote and not self._lost_terms.isdisjoint(
                {*phrase_terms(sentence)} - {*phrase_terms(default_sentence)}
            ):
                return True
        place = self.before.content.find(sentence)
        if place >= 0 and self._blanks.overlaps((place, place + len(sentence))):
            return True
        return self.gave(sentence) and not self._objects.are_in(default_sentence)

    def gave(self, text: str) -> bool:
        """Tells whether the text names a forgotten object in words that only the forgotten ones had."""
        return self._objects.are_in(text) and self.alone_had(text)

    def alone_had(self, text: str) -> bool:
        return not self._lost_terms.isdisjoint(phrase_terms(text))

    def may_have_named(self, entity: Entity) -> bool:
        """A quick test, which spares a search of a long episode for each entity that it mentions."""
        names = [phrase_terms(name) for name in (entity.name, *entity.aliases)]
        return any(not name or name[0] in self._blanked_terms or name[-1] in self._blanked_terms for name in names)

    @cached_property
    def _blanked_terms(self) -> set[str]:
        return {term for start, end in self._blanks.spans for term in phrase_terms(self.before.content[start:end])}

    @cached_property
    def _lost_terms(self) -> set[str]:
        return {*phrase_terms(self.before.content)} - {*phrase_terms(self.after.content), *STOP_TERMS}

    def _repeats(self, quote: TextSpan) -> Iterator[TextSpan]:
        words = self.before.content[quote[0] : quote[1]]
        if len(phrase_terms(words)) >= _STATEMENT_WORDS:
            yield from (found.span() for found in re.finditer(re.escape(words), self.before.content))

    def _sentences_about(self, fact: Fact, object_: Entity) -> list[TextSpan]:
        names = _names_of(fact, object_)
        found = [
            span
            for span, text in self._sentences_with(names)
            if _Names(names).are_in(text) or (not fact.value and mentions(_alone(self.before, text), object_))
        ]
        if not found and fact.value:
            # Nobody says "true", and a date has many spellings. Then the relation shows which sentence it was.
            relation = [term for term in phrase_terms(relation_words(fact.name)) if term not in STOP_TERMS]
            found = [span for span, text in self._sentences[0] if relation and {*relation} <= {*phrase_terms(text)}]
        return found

    def _sentences_with(self, names: Collection[str]) -> list[tuple[TextSpan, str]]:
        """Gives the sentences that have the first word of one of the names."""
        every, by_term = self._sentences
        firsts = [phrase_terms(name)[:1] for name in names]
        return [sentence for (first,) in firsts for sentence in by_term.get(first, ())] if all(firsts) else every

    @cached_property
    def _sentences(self) -> tuple[list[tuple[TextSpan, str]], dict[str, list[tuple[TextSpan, str]]]]:
        every = list(_split(self.before))
        by_term = defaultdict(list)
        for sentence in every:
            for term in {*phrase_terms(sentence[1]), *phrase_terms(_THOUSANDS_SEPARATOR.sub("", sentence[1]))}:
                by_term[term].append(sentence)
        return every, by_term

    def _blanked_title(self) -> str:
        title, content = self.before.name, self.before.content
        blanks = Blanks(title)
        for start, end in self._blanks.spans:
            if words := content[start:end].strip(" \t\r\n.!?。"):
                for found in re.finditer(re.escape(words), title, re.IGNORECASE) if len(words) <= len(title) else ():
                    blanks.add(found.span())
        if self._objects.are_in(title):
            for token in tokenize(title):
                if not self._objects.terms.isdisjoint(phrase_terms(_THOUSANDS_SEPARATOR.sub("", token.text))):
                    blanks.add((token.start, token.end))
        return blanks.blanked()


class _Names:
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
        for found in (phrase_terms(text), phrase_terms(_THOUSANDS_SEPARATOR.sub("", text))):
            for place, term in enumerate(found):
                if any(tuple(found[place : place + len(name)]) == name for name in self._by_first_term.get(term, ())):
                    return True
        return any(occurs(name, fold(text)) for name in self._wordless)


def _names_of(fact: Fact, object_: Entity) -> tuple[str, ...]:
    return (fact.value.written,) if fact.value else (object_.name, *object_.aliases)


def _alone(episode: Episode, text: str) -> Episode:
    return replace(episode, content=text, speaker=None)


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

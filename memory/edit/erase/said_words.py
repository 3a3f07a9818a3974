"""Finds the words of one episode that said some facts, and tells what other text repeats them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from memory.common.blanking import Blanks
from memory.common.names import fold
from memory.common.terms import STOP_TERMS, phrase_terms
from memory.edit.episodes import default_title
from memory.edit.erase.unquoted import Names, Sentences, names_of, plain_terms
from memory.english.tokenizer import tokenize
from store.records import Entity, Episode, EpisodeSource, Fact, FactClaim, TextSpan

# A quote of this many words is a statement, and says the fact wherever it stands. A shorter one may not.
_STATEMENT_WORDS = 3


class SaidWords:
    """One episode, `before` and `after` the words that said some facts are blanked.

    `forgotten` pairs each of those facts with its object. `staying` is the quotes of the episode's other facts.
    """

    def __init__(self, episode: Episode, forgotten: Sequence[tuple[Fact, Entity]], staying: Iterable[TextSpan]) -> None:
        self.before = episode
        self._blanks = Blanks(episode.content)
        self._objects = Names(name for fact, object_ in forgotten for name in names_of(fact, object_))
        kept = Blanks(episode.content, staying)
        for fact, object_ in forgotten:
            quotes = {claim.quote for claim in fact.claims if claim.episode == episode.uuid and claim.quote}
            if episode.uuid in fact.episode_uuids:
                spans = list(quotes or self._sentences.saying(fact, object_))
            else:
                # It only ended the fact, perhaps by stating another, whose words must stay.
                names, spans = Names(names_of(fact, object_)), list(quotes or self._sentences.naming(fact, object_))
                parts = (part for span in spans for part in kept.gaps(span))
                spans, quotes = [part for part in parts if names.are_in(episode.content[part[0] : part[1]])], set()
            for span in spans:
                self._blanks.add(span)
            for span in (repeat for quote in quotes for repeat in self._repeats(quote)):
                if not kept.overlaps(span):
                    self._blanks.add(span)
        self.after = with_blanks(episode, self._blanks)
        title = self.after.name if episode.name == default_title(episode.content) else self._blanked_title()
        self.after = replace(self.after, name=title, name_key=fold(title))

    @property
    def passages(self) -> list[str]:
        """The words that were blanked."""
        words = (self.before.content[start:end].strip(" \t\r\n.!?。") for start, end in self._blanks.spans)
        return list(filter(None, words))

    def is_worded_from_them(self, claim: FactClaim, default_sentence: str) -> bool:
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
        return self.repeats_object(sentence) and not self._objects.are_in(default_sentence)

    def repeats_object(self, text: str) -> bool:
        """Tells whether the text names a forgotten object in words that only the forgotten ones had."""
        return self._objects.are_in(text) and self.has_lost_word(text)

    def has_lost_word(self, text: str) -> bool:
        """Tells whether the text has a word that the episode had, and has no longer."""
        return not self._lost_terms.isdisjoint(phrase_terms(text))

    def may_have_named(self, entity: Entity) -> bool:
        """Tells quickly whether the blanked words might name the entity, which spares a search of a long episode."""
        names = [phrase_terms(name) for name in (entity.name, *entity.aliases)]
        return any(not name or name[0] in self._blanked_terms or name[-1] in self._blanked_terms for name in names)

    @cached_property
    def _sentences(self) -> Sentences:
        return Sentences(self.before)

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

    def _blanked_title(self) -> str:
        """Blanks the passages, the objects' names, and each word that the content no longer has."""
        title = self.before.name
        blanks = Blanks(title)
        for words in self.passages:
            for found in re.finditer(re.escape(words), title, re.IGNORECASE) if len(words) <= len(title) else ():
                blanks.add(found.span())
        lost = self._lost_terms - {*phrase_terms(self.before.speaker or "")}
        lost |= self._objects.terms if self._objects.are_in(title) else set()
        for token in tokenize(title):
            if not lost.isdisjoint((*phrase_terms(token.text), *plain_terms(token.text))):
                blanks.add((token.start, token.end))
        return blanks.blanked()


def with_blanks(episode: Episode, blanks: Blanks) -> Episode:
    """Blanks the episode's content, and its title if that was cut from the content."""
    content = blanks.blanked_json() if episode.source_type is EpisodeSource.JSON else blanks.blanked()
    title = default_title(content) if episode.name == default_title(episode.content) else episode.name
    blanked = Blanks(content, (*episode.blanked, *blanks.spans)).spans
    return replace(episode, content=content, name=title, name_key=fold(title), blanked=blanked)

"""Reads the objects of a verb that no relation has a wording for, and adds a statement for each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memory.engines.local.ingest.grammar.chunks import (
    Chunk,
    Chunker,
    clause_chunk,
    instead_of,
    is_complete,
    long_noun_chunk,
    tail_end,
)
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.noun_phrases import NounPhrases
from memory.engines.local.ingest.grammar.sentence import NAME
from memory.engines.local.ingest.lexicon.small_talk import VAGUE_NOUNS
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect, Sense
from memory.engines.local.ingest.statements import Statement
from memory.engines.local.ingest.values import Reading
from memory.english.lexicon import Form, Part, has_form, parts, singular
from memory.english.words import ARTICLES, ATTITUDES, CONNECTIVES, DETERMINERS

_MAX_LISTED = 20
_NEED_A_NAME = ("lives_in", "goes_by")
_UNQUOTED = str.maketrans("", "", '"“”')
_THIRD_PERSON = {"my": "their", "our": "their"}


class Object(NamedTuple):
    referent: Referent
    # A value's items, and the article that only the fact's sentence has.
    at: tuple[int, int] | None = None
    article: str = ""


class Objects(NamedTuple):
    listed: list[Object]
    stop: int
    # The "coffee" of "tea instead of coffee".
    displaced: Object | None = None


class Phrasing(NamedTuple):
    """The words between the two ends of a fact's sentence. They are also its relation's name, unless `name` is set."""

    words: str
    aspect: Aspect = Aspect.HOLDS
    name: str = ""
    inverse: bool = False


class OpenObjects:
    def __init__(self, context: ParseContext, noun_phrases: NounPhrases) -> None:
        self._context = context
        self._sentence = context.sentence
        self._noun_phrases = noun_phrases

    def at(self, index: int, chunker: Chunker = long_noun_chunk, negated: bool = False) -> Objects | None:
        return self.names_at(index) or self.values_at(index, chunker, negated)

    def names_at(self, index: int) -> Objects | None:
        sentence, phrase = self._sentence, self._noun_phrases.list_at(index, as_object=True)
        if phrase is None or sentence.key(index) in ("it", "me") or not is_complete(sentence, phrase.name_stop):
            return None
        listed, size = [*map(Object, phrase.referents)], instead_of(sentence, phrase.stop)
        if size and (other := self._noun_phrases.single_at(phrase.stop + size)):
            return Objects(listed, other.stop, Object(other.referents[0]))
        return None if sentence.key(phrase.name_stop) == "or" else Objects(listed, phrase.name_stop)

    def values_at(self, index: int, chunker: Chunker = long_noun_chunk, negated: bool = False) -> Objects | None:
        """Reads "tea, cake and long walks", or only the first if no "and" closes the list."""
        sentence, first = self._sentence, self._value_at(index, chunker)
        if first is None or chunker is clause_chunk:
            return first
        if (size := instead_of(sentence, first.stop)) and (other := self._value_at(first.stop + size, chunker)):
            return Objects(first.listed, other.stop, other.listed[0])
        # "Does not eat pork or veal" denies both, while "eats pork or veal" asserts neither.
        joiners = ("and", "or") if negated else ("and", "&")
        listed, stop = [*first.listed], first.stop
        while len(listed) < _MAX_LISTED and sentence.key(stop) in (",", *joiners):
            start = stop + 1 + (sentence.key(stop) == "," and sentence.key(stop + 1) in joiners)
            following = self._value_at(start, chunker)
            if following is None or self._starts_clause(start, following.stop):
                break
            listed, stop = listed + following.listed, following.stop
            if sentence.key(start - 1) in joiners:
                return Objects(listed, stop)
        return None if sentence.key(stop) == "or" else first

    def value(self, first: int, stop: int) -> Object:
        sentence = self._sentence
        start = first + (sentence.key(first) in ARTICLES)
        # The "long" of "long walks" was lifted out as an adverb.
        span = sentence.span(start, stop)
        assert span
        lifted = sentence[start].lifted_span if "long" in sentence[start].adverbs or start > first else None
        written = sentence.written((lifted[0], span[1]) if lifted and not sentence[start].times else span)
        written = written.translate(_UNQUOTED)
        referent = self._context.mentions.value(Reading(written), _in_third_person(written))
        return Object(referent, (start, stop), f"{sentence.key(first)} " if start > first else "")

    def add(
        self, subjects: Sequence[Referent], phrasing: Phrasing, objects: Objects, modifiers: Modifiers
    ) -> list[Statement]:
        builder, made = self._context.builder, []
        name = phrasing.name or phrasing.words.replace(" ", "_")
        first, second = ("{1}", "{0}") if phrasing.inverse else ("{0}", "{1}")
        for referent, at, article in objects.listed:
            tail = self._tail(objects) if referent is objects.listed[-1].referent else ""
            own = replace(modifiers, wording=f"{first} {phrasing.words} {article}{second}{tail}")
            # "Lives in hope" and "goes by bus" only look like the built-in relations.
            is_idiom = name in _NEED_A_NAME and referent.value and not article and parts(referent.name.split()[0])
            relation = None if is_idiom else self._context.phrases.open_relation(name, referent.value)
            senses = [Sense(relation, phrasing.aspect, phrasing.inverse)]
            for subject in subjects if relation else ():
                if statement := builder.add(subject, senses, referent, own, at):
                    made.append(statement)
                    if objects.displaced:
                        builder.add_displaced(statement, objects.displaced.referent, own, objects.displaced.at)
        return made

    def _tail(self, objects: Objects) -> str:
        """Returns the words after the object that the fact's sentence keeps, since they may narrow it."""
        stop = objects.stop if objects.displaced else tail_end(self._sentence, objects.stop)
        tail = _in_third_person(self._sentence.words(objects.stop, stop)).replace(" 's", "'s")
        return f" {tail}" if tail and "{" not in tail and "}" not in tail else ""

    def _value_at(self, index: int, chunker: Chunker) -> Objects | None:
        sentence, chunk = self._sentence, chunker(self._sentence, index)
        if chunk is None or not is_complete(sentence, chunk.stop) or self._is_vague(chunk):
            return None
        if sentence.keys[chunk.start : chunk.stop] == [NAME] and (named := sentence[chunk.start].referent):
            return Objects([Object(named)], chunk.stop)
        return Objects([self.value(chunk.first, chunk.stop)], chunk.stop)

    def _is_vague(self, chunk: Chunk) -> bool:
        """True of "a long day", but not of a kind of thing, such as "quiet evenings"."""
        sentence, head = self._sentence, self._sentence.key(chunk.head)
        is_kind = singular(head) != head and chunk.head > chunk.first and sentence.key(chunk.first - 1) in ATTITUDES
        return singular(head) in VAGUE_NOUNS and not is_kind and NAME not in sentence.keys[chunk.head : chunk.stop]

    def _starts_clause(self, start: int, stop: int) -> bool:
        """True of the "play chess" in "like tea and play chess", and of the "Ben" in "like tea and Ben drinks it"."""
        sentence, key = self._sentence, self._sentence.key(start)
        is_verb = has_form(key, ~Form.GERUND) and Part.ADJ not in parts(key)
        if stop == start + 1:
            return is_verb and sentence.key(stop).isalpha() and sentence.key(stop) not in CONNECTIVES
        has_verb = key == NAME and any(Part.VERB in parts(later) for later in sentence.keys[start + 1 : stop])
        return has_verb or (is_verb and key not in DETERMINERS)


def _in_third_person(text: str) -> str:
    return " ".join(_THIRD_PERSON.get(word.lower(), word) for word in text.split())

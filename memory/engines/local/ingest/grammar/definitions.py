"""Reads the sentence with which an article says what its topic is, whatever the noun.

Voxna is a village in the district of Alder, in northern Sweden    located_in, twice
Thaw is a 1994 Danish novel by Kit Moen                            year, origin, created_by
The Lule is a tributary of the Orrin                               tributary_of
"""

from dataclasses import replace

from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.noun_phrases import NounPhrases
from memory.engines.local.ingest.grammar.sentence import NAME
from memory.engines.local.ingest.lexicon import nouns
from memory.engines.local.ingest.lexicon.name_parts import DIRECTIONS, is_demonym, place_rank
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Sense
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Effect, Tense, Timing
from memory.engines.local.ingest.values import Reading
from memory.english.lexicon import Form, Part, parts, singular, verbs
from memory.english.words import ARTICLES, FUNCTION_WORDS, words
from store.records import ValueType

_MAX_PHRASE_ITEMS = 10
_MAX_PHRASES = 12
_LOCATED = words("located situated based headquartered")
_PARTS_OF_A_PLACE = DIRECTIONS | words("part centre center heart coast corner state")
# After "French" or "American", these show that it names a language or a sport.
_NOT_OF_A_NATION = words("teacher tutor speaker translator interpreter student major professor football word term name")


class Definition:
    """Reads what follows the form of "be" at `verb`."""

    def __init__(self, context: ParseContext, noun_phrases: NounPhrases, subject: Referent, verb: int) -> None:
        self._context = context
        self._sentence = context.sentence
        self._noun_phrases = noun_phrases
        self._subject = subject
        self._verb = verb
        self._tense = Tense.PAST if context.sentence.key(verb) in ("was", "were") else Tense.PRESENT
        self._noun = ""
        self._last_place: Referent | None = None

    def read(self) -> list[int]:
        """Adds the statements, and returns the indexes of the participles that tell more of the subject."""
        sentence, start = self._sentence, self._verb + 1
        if sentence.key(self._verb) not in ("is", "was", "am", "are", "were"):
            return []
        if sentence.key(start) in _LOCATED and not self._subject.seems(Kind.PERSON):
            return self._read_phrases(start)[1:]
        start += 2 * (sentence.keys[start : start + 2] == ["one", "of"])
        stop = self._noun_end(start + 1) if sentence.key(start) in ARTICLES else 0
        described = sentence.keys[start + 1 : stop]
        if not stop or not nouns.UNREAL.isdisjoint(described):
            return []
        self._noun = singular(described[-1])
        self._tense = self._tense if nouns.FORMER.isdisjoint(described) else Tense.PAST
        is_dated = len(described[0]) == 4 and described[0].isascii() and described[0].isdigit()
        is_person = self._subject.kind is Kind.PERSON or nouns.is_person(self._noun)
        is_person |= self._subject.seems(Kind.PERSON) and not (is_dated or self._noun in nouns.KINDS)
        if kind := None if is_person else nouns.KINDS.get(self._noun):
            self._subject.narrow(Kind.ORGANIZATION if kind is Kind.COMPANY else kind)
        if self._context.antecedents.introduce(self._subject, self._noun, is_person):
            self._subject.sure = True
            if is_person:
                self._context.mentions.reserve_surname(self._subject)
        self._read_demonym(start + 1, stop, "nationality" if is_person else "origin")
        if is_person:
            return []
        if is_dated and "1000" < described[0] < "2100" and not kind:
            self._add_value("year", Reading(described[0], ValueType.DATE), start + 1, start + 2)
        return self._read_phrases(stop)

    def _noun_end(self, start: int) -> int:
        """Returns the index after the noun that heads the words from `start`, or 0 if there is none."""
        sentence, stop = self._sentence, 0
        for index in range(start, start + _MAX_PHRASE_ITEMS):
            key, following = sentence.key(index), sentence.key(index + 1)
            takes_more = following in FUNCTION_WORDS or following == NAME or not following[:1].isalnum()
            if key == "and" and following not in FUNCTION_WORDS and following != NAME and not _is_participle(following):
                continue
            if key in FUNCTION_WORDS or (stop and key == NAME and sentence.key(index - 1) in nouns.KINDS):
                break
            if stop and takes_more and (_is_participle(key) or key.endswith("ing")) and key != "building":
                break
            if not (key[:1].isalnum() or key in (NAME, "-based", "/")):
                return 0 if key in ("'s", "'") else stop
            is_noun = key.isalpha() and not is_demonym(key) and (Part.NOUN in parts(key) or not parts(key))
            stop = index + 1 if is_noun else stop
        return stop

    def _read_demonym(self, start: int, stop: int, noun: str) -> None:
        keys = self._sentence.keys
        first = next((at for at in range(start, stop) if is_demonym(keys[at])), None)
        if first is None or not _NOT_OF_A_NATION.isdisjoint(keys[first:stop]) or is_demonym(keys[first + 1]):
            return
        if {NAME, "and"}.isdisjoint(keys[start:first]) and keys[first + 1] != "and":
            start = first - (keys[first - 1] in DIRECTIONS)
            self._add_value(noun, Reading(self._sentence.words(start, first + 1)), start, first + 1)

    def _read_phrases(self, index: int) -> list[int]:
        sentence, participles = self._sentence, []
        # The participle that governs the phrase: "set in Oslo" does not say where a film is.
        governor, after_noun = "", index
        for _ in range(_MAX_PHRASES):
            is_joined = sentence.key(index) in (",", "and")
            index += is_joined + (sentence.keys[index : index + 2] == [",", "and"])
            key = sentence.key(index)
            if _is_participle(key) and sentence.key(index + 1) not in (NAME, *ARTICLES):
                participles += [index] * (sentence.key(index - 2) != governor or sentence.key(index - 1) != "and")
                governor, index = key, index + 1
                continue
            follows_noun = index == after_noun
            is_placing = governor in _LOCATED or not (governor or sentence.key(index - 1) == "and")
            if key in ("in", "within") or (key == "of" and follows_noun and nouns.KINDS.get(self._noun) is Kind.PLACE):
                stop = self._read_place(index + 1, is_placing, is_sure=governor in _LOCATED)
            elif key in ("by", "of", "from", "on", "at", "near", "for"):
                stop = self._read_link(key, index + 1, follows_noun)
                governor = governor if key in ("on", "at", "near") else governor or key
            else:
                break
            if not stop:
                break
            index = stop
        return participles

    def _read_place(self, start: int, is_placing: bool, is_sure: bool) -> int:
        """Reads "the Alder district of northern Sweden", and returns the index after it, or else 0."""
        sentence = self._sentence
        for index in range(start, start + _MAX_PHRASE_ITEMS):
            key, before, following = sentence.key(index), sentence.key(index - 1), sentence.key(index + 1)
            if key == NAME and following != "state":
                break
            if key == "of" and _is_place_noun(before):
                is_sure = True
            elif key != "the" and (key in FUNCTION_WORDS or not (key[:1].isalpha() or key == NAME)):
                return 0
        place, has_noun = sentence[index].referent, _is_place_noun(following) and following != "state"
        stop = index + 1 + has_noun
        if place is None or not (self._context.ends_phrase(stop) or _is_participle(sentence.key(stop))):
            return 0
        if sentence.keys[stop : stop + 2] == [",", NAME] or not (before in FUNCTION_WORDS | DIRECTIONS or is_sure):
            return 0
        is_site = self._noun in nouns.KINDS and nouns.KINDS[self._noun] is not Kind.THING
        is_sure |= has_noun or nouns.KINDS.get(self._noun) is Kind.PLACE
        if not (is_placing and (is_sure or (place.seems(Kind.PLACE) and (is_site or self._subject.sure)))):
            return stop
        for one in (place, *sentence[index].within[-1:]):
            self._locate(self._subject, one, stop, self._tense)
        if self._last_place and place_rank(place.name) > 1 >= place_rank(self._last_place.name):
            self._locate(self._last_place, place, stop)
        self._last_place = place
        if sentence.key(stop) == "of" and (has_noun or place.seems(Kind.PLACE)):
            return self._read_place(stop + 1, is_placing, is_sure=False) or stop
        return stop

    def _read_link(self, link: str, start: int, follows_noun: bool) -> int:
        """Reads "by Kit Moen", "from Oslo" or "of the Orrin" after the noun. Elsewhere it only skips the names."""
        phrase = self._noun_phrases.list_at(start, as_object=True)
        if phrase is None or self._sentence.key(phrase.name_stop - 1) != NAME:
            return 0
        following = self._sentence.key(phrase.name_stop)
        is_cut = following == "," and self._sentence.key(phrase.name_stop + 1) == NAME
        if is_cut or not (self._context.ends_phrase(phrase.name_stop) or _is_participle(following)):
            return 0
        kind, phrases = nouns.KINDS.get(self._noun), self._context.phrases
        is_one_of_many = self._tense is Tense.PRESENT and self._sentence.key(self._verb + 1) in ("a", "an")
        for other in phrase.referents if follows_noun else ():
            if link == "by" and kind in (None, Kind.THING) and not other.seems(Kind.PLACE):
                self._add_open("created by", "was created by", other, phrase.name_stop)
            elif link == "from" and other.seems(Kind.PLACE):
                origin = replace(phrases.everyday["comes_from"], subject=Kind.ANY)
                self._context.builder.add(
                    self._subject, [Sense(origin)], other, Modifiers(words=(self._verb, start + 1))
                )
            elif link == "of" and not phrases.noun(self._noun) and following != "of" and is_one_of_many:
                article = "an" if self._noun[0] in "aeiou" else "a"
                self._add_open(f"{self._noun} of", f"is {article} {self._noun} of", other, phrase.name_stop)
        return phrase.name_stop

    def _add_open(self, name: str, says: str, other: Referent, stop: int) -> None:
        relation = self._context.phrases.by_words.get(name) or Relation(name.replace(" ", "_"))
        modifiers = Modifiers(words=(self._verb, stop), wording=f"{{0}} {says} {{1}}")
        self._context.builder.add(self._subject, [Sense(relation, inverse=relation.flipped)], other, modifiers)

    def _locate(self, subject: Referent, place: Referent, stop: int, tense: Tense = Tense.PRESENT) -> None:
        builder = self._context.builder
        builder.add(subject, builder.senses("located_in"), place, Modifiers(tense, words=(self._verb, stop)))

    def _add_value(self, noun: str, reading: Reading, start: int, stop: int) -> None:
        senses, value = [Sense(self._context.phrases.value_relation(noun))], self._context.mentions.value(reading)
        modifiers = Modifiers(words=(start, stop), wording=f"{{0}}'s {noun} is {{1}}")
        if statement := self._context.builder.add(self._subject, senses, value, modifiers, (start, stop)):
            statement.timing = Timing(Effect.HOLDS)  # It is no change from an earlier value.


def _is_participle(word: str) -> bool:
    return word in _LOCATED or any(Form.PARTICIPLE in form for form in verbs(word).values())


def _is_place_noun(word: str) -> bool:
    return nouns.KINDS.get(word) is Kind.PLACE or word in _PARTS_OF_A_PLACE

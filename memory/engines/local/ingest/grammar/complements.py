"""Reads what follows "be" where no relation has a wording for it: "is 34", "is a gamer", "is afraid of heights"."""

from typing import TypeAlias

from memory.engines.local.ingest.grammar.chunks import clause_chunk, is_adverb
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.open_objects import Object, Objects, OpenObjects, Phrasing
from memory.engines.local.ingest.grammar.predicates import ENDS_CLAUSE, Subject
from memory.engines.local.ingest.grammar.sentence import NAME, Sentence
from memory.engines.local.ingest.lexicon.nouns import KINDS, UNREAL
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.lexicon.small_talk import POLITE_ADJECTIVES, is_lasting_trait, is_state_of_a_thing
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect
from memory.engines.local.ingest.values import Reading
from memory.english.dates import NUMBER_WORDS
from memory.english.given_names import GIVEN_NAMES
from memory.english.lexicon import Form, Part, has_form, parts
from memory.english.words import AUXILIARIES, FUNCTION_WORDS, INTERJECTIONS, words
from store.records import ValueType

_Complement: TypeAlias = tuple[Phrasing, Objects]

_CLOSERS = (ENDS_CLAUSE - AUXILIARIES - {"or", "that"}) | INTERJECTIONS | {"i", "from", "with"}
_LINKS = words("of at in on to with about")
_DEGREES = ("bit", "little", "lot", "tad")
_OLDEST = 120


def read_complement(context: ParseContext, objects: OpenObjects, subject: Subject, index: int) -> _Complement | None:
    sentence, referent = context.sentence, subject.referents[0]
    while is_adverb(sentence.key(index)) and Part.ADJ in parts(sentence.key(index + 1)):
        index += 1
    found = (
        _own_name(sentence, objects, referent, index)
        or _age(context, referent, index)
        or _class(sentence, objects, referent, index)
        or _linked(sentence, objects, referent, index)
        or _trait(sentence, objects, referent, index)
    )
    return found if found and UNREAL.isdisjoint(sentence.keys[index : found[1].stop]) else None


def _own_name(sentence: Sentence, objects: OpenObjects, referent: Referent, index: int) -> _Complement | None:
    """Reads the speaker's "i am lucy" and "I am called Lucy"."""
    index += sentence.key(index) in ("named", "called")
    item = sentence[index]
    name = item.text.lower()
    if not referent.is_speaker or item.referent is referent or sentence.key(index + 1) not in _CLOSERS:
        return None
    if name not in GIVEN_NAMES or (item.key != NAME and parts(name)):
        return None
    if item.referent:
        item.referent.sure = False
    return Phrasing("is called", name="name"), Objects([objects.value(index, index + 1)], index + 1)


def _age(context: ParseContext, referent: Referent, index: int) -> _Complement | None:
    sentence, key = context.sentence, context.sentence.key(index)
    stop = index + 1 + 2 * (sentence.keys[index + 1 : index + 3] == ["years", "old"])
    years = int(key) if key.isascii() and key.isdigit() and len(key) < 4 else NUMBER_WORDS.get(key, 0)
    is_an_age = stop > index + 1 or referent.seems(Kind.PERSON)
    if not (is_an_age and 1 < years <= _OLDEST and sentence.key(stop) in _CLOSERS):
        return None
    age = context.mentions.value(Reading(str(years), ValueType.NUMBER), f"{years} years old")
    return Phrasing("is", name="age"), Objects([Object(age, (index, stop))], stop)


def _class(sentence: Sentence, objects: OpenObjects, referent: Referent, index: int) -> _Complement | None:
    """Reads "is a board game", and the speaker's "am six feet tall" and "am the eldest of three girls"."""
    key = sentence.key(index)
    if sentence.key(index + 1) in _DEGREES or not (key == "the" or key in NUMBER_WORDS or key.isdigit()):
        return None
    if key in ("a", "an") and (found := objects.values_at(index)) and found.listed[0].at:
        return Phrasing("is", name="is_a"), found._replace(listed=[one for one in found.listed if one.article])
    own_words = objects.values_at(index, clause_chunk) if referent.is_speaker else None
    return own_words and (Phrasing("is"), own_words)


def _linked(sentence: Sentence, objects: OpenObjects, referent: Referent, index: int) -> _Complement | None:
    """Reads "is good at chess", "is into jazz", "is in a choir", "has been to Rome" and the speaker's "am in Oslo"."""
    key, following = sentence.key(index), sentence.key(index + 1)
    if key in ("in", "on", "into") and (found := objects.at(index + 1)):
        if key == "in" and referent.is_speaker and found.listed[0].referent.seems(Kind.PLACE):
            return Phrasing("is in", Aspect.MOVES), found
        is_member = KINDS.get(sentence.key(found.stop - 1)) in (Kind.SCHOOL, Kind.TEAM)
        return (Phrasing(f"is {key}"), found) if is_member or key == "into" else None
    if (sentence.key(index - 1), key) == ("been", "to") and (found := objects.names_at(index + 1)):
        return Phrasing("has been to", Aspect.BEGINS, "visited"), found
    is_adjective = Part.ADJ in parts(key) and (key == "interested" or not key.endswith(("ed", "ing")))
    if not is_adjective or key in POLITE_ADJECTIVES or key in FUNCTION_WORDS or following not in _LINKS:
        return None
    found = None if following == "to" and has_form(sentence.key(index + 2), Form.BASE) else objects.at(index + 2)
    return found and (Phrasing(f"is {key} {following}"), found)


def _trait(sentence: Sentence, objects: OpenObjects, referent: Referent, index: int) -> _Complement | None:
    """Reads a person's "is Catholic" and a thing's "is blocked"."""
    is_person = referent.seems(Kind.PERSON)
    if sentence.key(index + 1) == "and" and Part.ADJ in parts(sentence.key(index)) and referent.is_speaker:
        # "Am old and retired"
        index += 2 * (not is_lasting_trait(sentence.key(index)))
    key = sentence.key(index)
    if sentence.key(index + 1) not in _CLOSERS or key in FUNCTION_WORDS or key in INTERJECTIONS:
        return None
    if not ((is_lasting_trait(key) or key == NAME) if is_person else is_state_of_a_thing(key)):
        return None
    if named := sentence[index].referent:
        named.sure = False
    return Phrasing("is", name="is" if is_person else "status"), Objects([objects.value(index, index + 1)], index + 1)

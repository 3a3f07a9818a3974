"""Reads "my shoe size is 42", "Kestrel's status is now blocked" and "the price of Widget is €20" as values."""

from collections.abc import Sequence
from dataclasses import replace

from memory.common.names import fold
from memory.engines.local.ingest.grammar.chunks import is_adverb, long_noun_chunk, noun_chunk
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.noun_phrases import NounPhrases
from memory.engines.local.ingest.grammar.predicates import PredicateParser, Subject
from memory.engines.local.ingest.grammar.sentence import NAME, Sentence
from memory.engines.local.ingest.grammar.value_phrases import Found, FoundValues, ValuePhrases
from memory.engines.local.ingest.grammar.verb_groups import VerbGroup
from memory.engines.local.ingest.lexicon.nouns import PEOPLE
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.lexicon.small_talk import VAGUE_NOUNS
from memory.engines.local.ingest.lexicon.values import CHOSEN
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Sense
from memory.engines.local.ingest.relations import Relation, is_property_noun
from memory.engines.local.ingest.values import Reading, read_property_value
from memory.english.lexicon import singular
from memory.english.words import ARTICLES, FUNCTION_WORDS, INDEFINITES, PREPOSITIONS, words
from store.records import ValueType

_MAX_NOUN_WORDS = 3
_MAX_PLAIN_WORDS = 5
_POSSESSIVES = ("my", "his", "her", "its")
_NOT_NOW = words("old former previous last next future original")
_PASTIMES = words("hobby passion pastime major")
# These begin an opinion, and no value.
_DEGREES = words("very so quite pretty rather such more less much way getting going being")


def read_property(predicates: PredicateParser, names: NounPhrases, index: int, asserted: Sequence[bool]) -> int:
    """Reads the clause at `index` if it gives a property's value, and returns the index after it, or else 0."""
    context, sentence = predicates.context, predicates.context.sentence
    if (thing := _thing_at(context, index)) and sentence.key(thing[1]) == "costs" and asserted[thing[1]]:
        return _read_cost(predicates, index, *thing)
    owned = _owned_noun(predicates, names, index)
    if owned is None:
        return 0
    owner, noun, verb = owned
    head = noun.split()[-1]
    if sentence.key(verb) not in ("is", "are") or not asserted[verb] or not _NOT_NOW.isdisjoint(noun.split()):
        return 0
    relation = context.phrases.value_relation(noun)
    is_known = not relation.noun or context.phrases.fixed_type(relation) or not CHOSEN.isdisjoint(noun.split())
    if not is_known and (context.is_noun(head) or head in PEOPLE or noun in context.phrases.by_words):
        return 0
    values, group = ValuePhrases(context), VerbGroup(negated=sentence.key(verb + 1) == "not")
    start = verb + 1 + group.negated
    if relation.pinned:
        found = values.after(Sense(relation), verb, start)
    else:
        one = _value(values, sentence, relation, context.phrases.fixed_type(relation), start)
        found = one and FoundValues([one], one.at[1])
    modifiers = found and (
        predicates.read_modifiers(Subject([], False), index, found.stop, group)
        or predicates.read_denial(index, found.stop, group)
    )
    if not (found and modifiers) or fold(found.values[0].reading.text) == fold(owner.name):
        return 0
    if not relation.pinned:
        relation = replace(relation, subject=Kind.ANY, noun=noun)
        modifiers = replace(modifiers, wording=f"{{}}'s {noun} {sentence.key(verb)} {{}}")
    if not values.add([owner], Sense(relation), found, modifiers):
        return 0
    _drop_part_of_name(sentence, owner, index, verb)
    return found.stop


def read_favourite(predicates: PredicateParser, index: int, asserted: Sequence[bool]) -> int:
    """Reads "blue is my favourite colour" as "my favourite colour is blue", and returns the index after it, or 0."""
    context, sentence = predicates.context, predicates.context.sentence
    chunk = long_noun_chunk(sentence, index)
    if chunk is None or not asserted[chunk.stop]:
        return 0
    verb = chunk.stop + (sentence.key(chunk.stop) in ("has", "have"))
    if sentence.key(verb) not in ("is", "are", "become"):
        return 0
    mine = verb + 1 + is_adverb(sentence.key(verb + 1))
    if sentence.key(mine) != "my" or not (owner := context.antecedents.resolve(sentence, mine)):
        return 0
    owned = noun_chunk(sentence, mine)
    keys = sentence.keys[mine + 1 : owned.stop] if owned else []
    if not (owned and keys[0] in CHOSEN and len(keys) <= _MAX_NOUN_WORDS and all(map(_is_noun_word, keys))):
        return 0
    noun = " ".join(keys)
    # With no noun to say which kind, one favourite does not replace another.
    at = chunk.first, chunk.stop
    reading = Reading(sentence.written(sentence.span(*at)))
    relation = context.phrases.value_relation(noun) if keys[1:] else context.phrases.open_relation("loves", reading)
    found = FoundValues([Found(reading, at)], owned.stop)
    modifiers = Modifiers(words=(index, owned.stop), wording=f"{{}}'s {noun} is {{}}" if keys[1:] else None)
    return owned.stop if ValuePhrases(context).add([owner], Sense(relation), found, modifiers) else 0


def _read_cost(predicates: PredicateParser, index: int, thing: Referent, verb: int) -> int:
    context = predicates.context
    values, (sense,) = ValuePhrases(context), context.builder.senses("price")
    found = values.after(sense, verb, verb + 1)
    modifiers = found and predicates.read_modifiers(Subject([], False), index, found.stop, VerbGroup())
    if not (found and modifiers and values.add([thing], sense, found, modifiers)):
        return 0
    _drop_part_of_name(context.sentence, thing, index, verb)
    return found.stop


def _thing_at(context: ParseContext, index: int) -> tuple[Referent, int] | None:
    """Reads "the Pro plan" as one name, and returns the index after it. "The Kestrel team" is just Kestrel."""
    sentence, noun = context.sentence, context.sentence.key(index + 2)
    if sentence.keys[index : index + 2] != ["the", NAME] or not _is_noun_word(noun) or context.is_noun(noun):
        return None
    if sentence[index + 2].lifted_span or sentence.key(index + 3) not in ("costs", "is", "'s") or noun in PEOPLE:
        return None
    return context.mentions.thing(sentence.written(sentence.span(index + 1, index + 3))), index + 3


def _drop_part_of_name(sentence: Sentence, owner: Referent, start: int, stop: int) -> None:
    """Keeps the "Pro" of "the Pro plan" from becoming an entity of its own."""
    for item in sentence.items[start:stop]:
        if item.referent and item.referent is not owner and owner.name.startswith(f"{item.text} "):
            item.referent.sure = False


def _owned_noun(predicates: PredicateParser, names: NounPhrases, index: int) -> tuple[Referent, str, int] | None:
    """Returns the owner and the noun of "Ana's shoe size" or "the status of Kestrel", and the index after them."""
    context, sentence = predicates.context, predicates.context.sentence
    phrase, owner, start = names.single_at(index), None, index + 1
    if (thing := _thing_at(context, index)) and sentence.key(thing[1]) == "'s":
        owner, start = thing[0], thing[1] + 1
    elif phrase and sentence.key(phrase.name_stop - 1) == NAME and sentence.key(phrase.name_stop) in ("'s", "'"):
        owner, start = phrase.referents[-1], phrase.name_stop + 1
    elif sentence.key(index) in _POSSESSIVES:
        owner = context.antecedents.resolve(sentence, index)
    elif sentence.key(index) == "our" and not sentence[index].quoted:
        owner = context.antecedents.speaker
    elif sentence.key(index) != "the":
        return None
    stop = start
    while stop - start < _MAX_NOUN_WORDS and _is_noun_word(sentence.key(stop)):
        stop += 1
    if stop == start or sentence[start].times:
        return None
    keys = [*(sentence[start].adverbs & {"first"}), *sentence.keys[start:stop]]
    noun = " ".join(key for key in keys if key not in ("new", "current"))
    if sentence.key(index) == "the" and start == index + 1 and sentence.key(stop) in ("of", "for"):
        owner, stop = _thing_at(context, stop + 1) or context.name_at(stop + 1) or (None, stop)
    return (owner, noun, stop) if owner and noun else None


def _is_noun_word(key: str) -> bool:
    return key.replace("-", "").isalpha() and key not in FUNCTION_WORDS


def _value(
    values: ValuePhrases, sentence: Sentence, relation: Relation, fixed: ValueType | None, index: int
) -> Found | None:
    found = values.date_at(index) or values.rest_at(index + (sentence.key(index) in ("a", "an")))
    if found is None:
        return None
    written = found.reading.text
    if fixed is ValueType.TEXT:
        return Found(Reading(written), found.at)
    if fixed is ValueType.BOOLEAN:
        return Found(Reading(written, fixed), found.at) if written.lower() in ("true", "false") else None
    noun = relation.noun or relation.name
    if found.at[0] < found.at[1]:
        if not (fixed or _looks_like_a_value(sentence, noun, *found.at)):
            return None
        found = Found(read_property_value(noun, written), found.at)
    return found if fixed in (None, found.reading.type) else None


def _looks_like_a_value(sentence: Sentence, noun: str, start: int, stop: int) -> bool:
    """True of a number, a name or an address. Plain words need more, or "my day is going well" would be a fact."""
    keys = sentence.keys[start:stop]
    if keys[0] in _DEGREES or keys[0] in INDEFINITES or keys[0] in FUNCTION_WORDS - PREPOSITIONS - ARTICLES:
        return False
    if keys[0] not in FUNCTION_WORDS and any(char.isdigit() or char in "@/" for key in keys for char in key):
        return True
    if keys[-1] == NAME and FUNCTION_WORDS.isdisjoint(keys) and not keys[0].endswith("ing"):
        return True
    is_new = "now" in sentence.adverbs(start, stop) and keys[0] not in FUNCTION_WORDS
    chunk = noun_chunk(sentence, start)
    is_thing = bool(chunk and chunk.stop == stop and (singular(noun) in _PASTIMES or not keys[0].endswith("ing")))
    is_thing &= VAGUE_NOUNS.isdisjoint(map(singular, (*noun.split(), keys[-1])))
    return len(keys) <= _MAX_PLAIN_WORDS and keys[0] != "to" and (is_property_noun(noun) or is_new or is_thing)

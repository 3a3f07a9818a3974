"""Judges whether an open statement about somebody other than the speaker keeps the meaning of its clause.

Edited prose has long noun phrases and idioms, and a piece of one is a wrong fact: "is a folk and jazz singer" does not
say "is a folk". So it is held to more than a chat line is.
"""

from memory.engines.local.ingest.grammar.chunks import is_adverb, tail_end
from memory.engines.local.ingest.grammar.open_objects import Object, Objects
from memory.engines.local.ingest.grammar.sentence import END, NAME, Sentence
from memory.engines.local.ingest.lexicon.name_parts import DIRECTIONS
from memory.english.lexicon import Form, Part, has_form, parts
from memory.english.words import AUXILIARIES, CONNECTIVES, FUNCTION_WORDS, PRONOUNS, RELATIVES, words

# In a longer sentence, ordinary words after a verb seldom make a fact by themselves.
_MAX_ITEMS_WITH_A_VALUE = 16
_OPENS_CLAUSE = (CONNECTIVES | RELATIVES | AUXILIARIES | PRONOUNS) - {"and", "as", "that"}
# After a name, these complete the verb: "was forced by Ana to leave".
_COMPLETING = words("to into as that")
_IDIOMS = words("place part behalf rise way charge advantage")


def keeps_meaning(sentence: Sentence, verb: int, objects: Objects, is_class: bool) -> bool:
    """`verb` is where the predicate starts. `is_class` is true of "is a ...", which says much in few words."""
    values = [one for one in objects.listed if one.at]
    before = parts(sentence.key(verb - 2))
    if sentence.key(verb - 1) == "and" and Part.ADJ in before and Part.NOUN not in before and not is_class:
        return False  # "A wealthy and distinguished family"
    is_plural = [Part.NOUN in parts(key) and key.endswith("s") for key in (sentence.key(verb - 2), sentence.key(verb))]
    if (sentence.key(verb - 1) == "and" and all(is_plural)) or "between" in sentence.keys[verb : objects.stop]:
        return False  # "Screenings and programs for ...". Nothing is between one thing.
    if not values:
        following = sentence.key(objects.stop)
        is_modifier = following.isalpha() and following not in FUNCTION_WORDS and not is_adverb(following)
        is_listed = following == "," and sentence.keys[objects.stop + 1 : objects.stop + 3] == [NAME, ","]
        return not (is_modifier or is_listed or following in _COMPLETING)
    stop = tail_end(sentence, objects.stop)
    if len(values) < len(objects.listed) or not _ends_clause(sentence, stop):
        return False
    return is_class or (
        len(sentence.items) <= _MAX_ITEMS_WITH_A_VALUE and all(_stands_alone(sentence, one) for one in values)
    )


def _ends_clause(sentence: Sentence, index: int) -> bool:
    if sentence.key(index) in (END, ";") or sentence.key(index) in _OPENS_CLAUSE:
        return True
    after = index + (sentence.key(index) == ",")
    after += sentence.key(after) == "and"
    key = sentence.key(after)
    is_verb = has_form(key, Form.THIRD | Form.PAST | Form.PARTICIPLE) and (after > index or Part.NOUN not in parts(key))
    has_subject = key in _OPENS_CLAUSE or (key == NAME and has_form(sentence.key(after + 1), Form.THIRD | Form.PAST))
    return is_verb or (after > index and (has_subject or key == END))


def _stands_alone(sentence: Sentence, value: Object) -> bool:
    """False of "the album", which only the text around it explains, and of the "place" in "takes place"."""
    assert value.at
    keys = sentence.keys[slice(*value.at)]
    is_known_already = value.article == "the " and len(keys) == 1
    return not (is_known_already or keys[0] in _IDIOMS or keys[-1] in DIRECTIONS)

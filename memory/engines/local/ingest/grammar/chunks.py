"""Finds short phrases of ordinary words by their parts of speech: "a lot of green tea", "playing chess online"."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from memory.engines.local.ingest.grammar.sentence import END, NAME, Sentence
from memory.engines.local.ingest.lexicon.small_talk import CONVERSATIONAL_VERBS, VAGUE_NOUNS, is_lasting_trait
from memory.english.lexicon import Form, Part, has_form, parts, singular
from memory.english.words import (
    ARTICLES,
    ATTITUDES,
    AUXILIARIES,
    CONNECTIVES,
    FUNCTION_WORDS,
    HEARSAY,
    INDEFINITES,
    INTERJECTIONS,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION_WORDS,
    words,
)

_MAX_WORDS = 6
_MAX_CLAUSE_WORDS = 8
# One of these takes back or doubts the phrase that it stands in.
DOUBTS = HEARSAY | words("not no never or almost nearly hardly barely rarely seldom")
_DETERMINERS = ARTICLES | words("my his her its their our")
# "A lot of tea" and "all kinds of tea" are tea.
_QUANTIFIERS = words("some any many much alot several few")
_MEASURES = words("lot ton kind sort type bunch couple bit plenty")
_ASIDES = INTERJECTIONS | words("please tho myself himself herself itself themselves")
_NEVER_INSIDE = FUNCTION_WORDS | _ASIDES | INDEFINITES | DOUBTS | words("rather u mine yours alot more less most much")
# These tie a second noun so closely to the first that the first says little alone: "the smell of rain".
_CLOSE_LINKS = ("of", "about", "by")
_PERIODS = ("hour", "day", "week", "month", "year")
_TAIL_LINKS = (PREPOSITIONS - CONNECTIVES) | {"as", "every", "each"}
_CLAUSE_ENDS = (CONNECTIVES - {"as"}) | _ASIDES | {END, "i", "we", "its", "who", "which", "except"}
# What these mean depends on the rest of the conversation.
_POINTERS = (PRONOUNS - {"my"}) | QUESTION_WORDS | words("this that these those there here u ur one")
_JOINED = words("'s ' -based / me him her them us his their") | {NAME}


class Chunk(NamedTuple):
    """The items of a phrase. Its determiner runs from `first` to `start`, and `head` is its main word."""

    first: int
    start: int
    head: int
    stop: int


Chunker: TypeAlias = Callable[[Sentence, int], Chunk | None]


def noun_chunk(sentence: Sentence, index: int) -> Chunk | None:
    """Reads a noun with the words that modify it."""
    first = _after_quantity(sentence, index)
    start = stop = first + (sentence.key(first) in _DETERMINERS)
    while stop - start < _MAX_WORDS and _continues(sentence, start, stop):
        stop += 1
    while stop > start and not _can_be_head(sentence, start, stop - 1):
        stop -= 1
    return Chunk(first, start, stop - 1, stop) if stop > start else None


def long_noun_chunk(sentence: Sentence, index: int) -> Chunk | None:
    """Reads a noun chunk and its "of ..." or "a year". Returns None if that is too long to be a value."""
    chunk = noun_chunk(sentence, index)
    while chunk and sentence.key(chunk.stop) in _CLOSE_LINKS and "instead" not in sentence[chunk.stop].adverbs:
        linked = noun_chunk(sentence, chunk.stop + 1)
        if not linked or linked.stop - chunk.start > _MAX_WORDS:
            return None if sentence.key(chunk.stop) == "of" else chunk
        chunk = chunk._replace(stop=linked.stop)
    if chunk and sentence.key(chunk.stop) in ("a", "an", "per") and sentence.key(chunk.stop + 1) in _PERIODS:
        return chunk._replace(stop=chunk.stop + 2) if sentence.key(chunk.head)[0].isdigit() else chunk
    return chunk


def activity_chunk(sentence: Sentence, index: int) -> Chunk | None:
    """Reads "to read novels", "hiking in the hills" or "to learn to swim"."""
    verb = index + (sentence.key(index) == "to")
    if not has_form(sentence.key(verb), Form.BASE if verb > index else Form.GERUND):
        return None
    if sentence.keys[verb + 1 : verb + 3] == ["how", "to"] and (skill := activity_chunk(sentence, verb + 2)):
        return Chunk(index, index, verb, skill.stop)
    thing = noun_chunk(sentence, verb + 1)
    stop = thing.stop if thing else verb + 1
    stop += not thing and sentence.key(stop) in ("out", "up", "outside") and not noun_chunk(sentence, stop + 1)
    if (longer := tail_end(sentence, stop)) - index <= _MAX_CLAUSE_WORDS:
        stop = longer
    # With no object, the verb must be whole: "likes to swim", but not the "likes to hear" of "likes to hear that".
    is_whole = _ends_clause(sentence, stop) or sentence.key(stop) in ("in", "on", "at", "or", "a")
    if stop == verb + 1 and (sentence.key(verb) in AUXILIARIES | CONVERSATIONAL_VERBS or not is_whole):
        return None
    return Chunk(index, index, verb, stop)


def clause_chunk(sentence: Sentence, index: int) -> Chunk | None:
    """Reads the rest of a short clause as it is written, if it has a noun and means the same out of its context."""
    head, first = None, _after_quantity(sentence, index)
    if parts(sentence.key(first)) is Part.VERB or sentence.key(first).endswith("ed"):
        return None
    for stop in range(first, first + _MAX_CLAUSE_WORDS + 1):
        key, before = sentence.key(stop), sentence.key(stop - 1)
        if _ends_clause(sentence, stop):
            start = first + (sentence.key(first) in ARTICLES)
            return Chunk(first, start, head, stop) if head and before not in PREPOSITIONS | ARTICLES else None
        if key in _POINTERS or key in DOUBTS or (key in AUXILIARIES and before != "to"):
            return None
        is_noun = key not in _NEVER_INSIDE and _can_be_head(sentence, stop, stop) and Part.ADJ not in parts(key)
        if is_noun and not head and (before != "to" or stop > first + 1):
            head = stop
    return None


def tail_end(sentence: Sentence, index: int) -> int:
    """Returns the index after the phrases that say where, why or with whom: "in a band with my sister"."""
    stop = at = index
    while True:
        while sentence.key(at) in _TAIL_LINKS and at < stop + 2:
            at += 1
        if sentence.times(stop + 1, at):
            return stop
        is_purpose = sentence.key(at - 1) == "to" and has_form(sentence.key(at), Form.BASE)
        chunk = noun_chunk(sentence, at + is_purpose) if at > stop else None
        at = chunk.stop if chunk else at + 1
        is_whole = is_complete(sentence, at) if chunk else is_purpose and _ends_clause(sentence, at)
        if not is_whole or at - index > _MAX_CLAUSE_WORDS or sentence.key(at) == "or":
            return stop
        stop = at


def is_complete(sentence: Sentence, index: int) -> bool:
    """Whether an object can end here, unlike those of "gave Ana a book" and "makes tea taste bitter"."""
    key, following = sentence.key(index), sentence.key(index + 1)
    if sentence[index].times or following in ("you", "u") or key in _ASIDES or key in ("or", "named", "called"):
        return True
    if key in ARTICLES:
        return singular(following) in VAGUE_NOUNS or following == "most"  # "Reads novels a lot"
    is_content = key not in FUNCTION_WORDS and bool(parts(key)) and Part.ADV not in parts(key)
    return not (is_content or key in AUXILIARIES or key in DOUBTS or key in _JOINED)


def is_adverb(word: str) -> bool:
    """True of "usually" and "often", which leave a statement true, and false of "probably" and "hardly"."""
    return Part.ADV in parts(word) and not parts(word) & (Part.NOUN | Part.VERB) and word not in _NEVER_INSIDE


def instead_of(sentence: Sentence, index: int) -> int:
    """Returns the number of items in an "instead of" or "rather than" at `index`, or 0."""
    if sentence.key(index) == "of" and "instead" in sentence[index].adverbs:
        return 1
    return 2 * (sentence.keys[index : index + 2] == ["rather", "than"])


def _ends_clause(sentence: Sentence, index: int) -> bool:
    key = sentence.key(index)
    return key in _CLAUSE_ENDS or bool(sentence[index].times) or not (key[0].isalnum() or key in (NAME, "'s"))


def _after_quantity(sentence: Sentence, index: int) -> int:
    measure = index + (sentence.key(index) in ("a", "any"))
    is_quantifier = sentence.key(measure) in _QUANTIFIERS
    if sentence.key(measure + 1) == "of" and (is_quantifier or singular(sentence.key(measure)) in _MEASURES):
        return measure + 2
    return measure + 1 if is_quantifier else index + (sentence.key(index) == "any")


def _continues(sentence: Sentence, start: int, index: int) -> bool:
    key = sentence.key(index)
    if index > start and (sentence[index].times or "instead" in sentence[index].adverbs):
        return False
    if key in (NAME, "'s", "-based", "$", "€", "£"):
        return index > start or key not in ("'s", "-based")
    if not key[:1].isalnum() or key in _NEVER_INSIDE or (key in ATTITUDES and sentence.key(index - 1) not in ARTICLES):
        return False
    if parts(key) is Part.VERB:
        # "Iced coffee", "my commute"
        return has_form(key, Form.PARTICIPLE | Form.GERUND) or sentence.key(index - 1) in _DETERMINERS
    return index == start or not is_adverb(key) or Part.ADJ in parts(key)


def _can_be_head(sentence: Sentence, start: int, index: int) -> bool:
    key = sentence.key(index)
    if not parts(key) or (parts(key) is Part.VERB and sentence.key(index - 1) in _DETERMINERS):
        return key == NAME or key[0].isalnum()
    after_noun = index > start and Part.ADJ not in parts(sentence.key(index - 1))
    if (index > start and key.endswith("ed") and has_form(key, Form.PAST)) or (after_noun and Part.ADV in parts(key)):
        return False  # "A dog named", "chess well"
    # In "a Catholic" it is a noun, whatever the dictionary says.
    is_class = index == start and sentence.key(index - 1) in ("a", "an") and is_lasting_trait(key)
    return Part.NOUN in parts(key) or is_class or key.endswith("er" if index > start else "ing")

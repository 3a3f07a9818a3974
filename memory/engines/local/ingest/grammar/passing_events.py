"""Tells a passing event from a change of job or home, where "joined", "left" or "quit" could be either."""

from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.noun_phrases import NounPhrase
from memory.engines.local.ingest.grammar.sentence import Sentence
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.english.lexicon import Form, has_form
from memory.english.tokenizer import tokenize
from memory.english.words import DETERMINERS, words
from store.records import DatePrecision

# "Joined Ana for lunch" and "left Acme at noon" are about one day.
_OUTINGS = words(
    """lunch dinner breakfast coffee drinks call meeting chat walk noon midnight day night evening weekend holiday
    vacation trip visit stage panel hurry charge behind train flight bus"""
)
_OF_WORK = words("job work working worked boss manager company firm office notice career")


def is_outing(sentence: Sentence, index: int, stop: int) -> bool:
    keys = sentence.keys[index:stop]
    at_an_hour = any(key == "at" and sentence.key(at + 1)[:1].isdigit() for at, key in enumerate(keys, index))
    at_a_spot = keys[:1] == ["at"] and not DETERMINERS.isdisjoint(keys[1:2])
    return at_an_hour or at_a_spot or keys[:1] == ["early"] or not _OUTINGS.isdisjoint(keys)


def is_journey(sentence: Sentence, left: NounPhrase, modifiers: Modifiers) -> bool:
    """True of "left Oslo this morning" and "left Oslo for a conference", unless it is "for good"."""
    keys, said = sentence.keys[left.stop :], sentence.written(sentence[left.stop].times_span)
    has_day = any(time.moment.precision is DatePrecision.DAY for time in modifiers.times)
    is_brief = (has_day and not any(map(str.isdigit, said))) or "back" in keys or keys[:2] == ["for", "a"]
    return left.referents[0].seems(Kind.PLACE) and is_brief and "good" not in keys


def follows_other_matter(sentence: Sentence, verb: int) -> bool:
    """Whether the speaker has just told of something that is neither work nor a known name."""
    keys = [token.key for token in tokenize(sentence.before(verb))]
    is_known = any(item.referent and item.referent.uuid for item in sentence.items[:verb])
    has_clause = any(has_form(key, Form.PAST) or key in ("have", "has") for key in keys[:-1])
    return has_clause and not is_known and _OF_WORK.isdisjoint(keys)

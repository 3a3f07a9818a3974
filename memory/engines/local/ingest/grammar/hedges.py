"""Finds how much of a sentence is asserted: not its questions, suppositions, hearsay, wishes or plans."""

from itertools import pairwise

from memory.engines.local.ingest.grammar.sentence import NAME, Sentence
from memory.english.words import (
    AUXILIARIES,
    BE,
    HEARSAY,
    INTENTIONS,
    MODALS,
    PRONOUNS,
    QUESTION_WORDS,
    SUPPOSITIONS,
    words,
)

_BREAKS = (",", "-", "—", ";", "(")
_CONTRASTS = ("but", ";", "because", "although", "though")
# What follows one of these and a comma is still not the speaker's own word.
_INTRODUCING = (HEARSAY | INTENTIONS) - {"either", "neither"} | {"like"}
_SUBJECTS = (NAME, "i", "he", "she")
_YOU = words("you u your yours yourself")
_AFTERTHOUGHT_ITEMS = 6
_FICTION = ("novel", "story", "film", "movie", "game", "show", "play", "theory", "scenario", "book")


def stated_part(sentence: Sentence) -> Sentence | None:
    """Returns the sentence without a closing question, or None if it is all a question or a supposition.

    Of "I live in Oslo, what about you?", it keeps "I live in Oslo".
    """
    keys = sentence.keys
    if not SUPPOSITIONS.isdisjoint(_without_idioms(keys)) or _is_conditional(keys) or _opens_question(sentence):
        return None
    if keys[0] == "in" and any(key in _FICTION for key in keys[2:4]):
        return None
    if sentence.closer != "?":
        return sentence
    stop = next((index for index in range(2, len(keys)) if _asks_back(keys, index)), 0)
    while keys[stop - 1] in (*_BREAKS, "and", "but", "so"):
        stop -= 1
    return Sentence([*sentence.items[:stop], sentence[stop].as_end()], sentence.passage, closer="") if stop else None


def _asks_back(keys: list[str], index: int) -> bool:
    """Whether a question of its own starts here, such as "what about you". "Doesn't she" questions the statement."""
    rest, is_set_off = keys[index:-1], keys[index - 1] in (*_BREAKS, "and", "but", "so")
    if not rest or rest[1:2] == ["not"]:
        return False
    if rest[0] in QUESTION_WORDS:
        return is_set_off or rest[1:2] == ["about"] or (len(rest) > 2 and rest[1] in AUXILIARIES and rest[2] in _YOU)
    if rest[0] in AUXILIARIES:
        return (is_set_off and len(rest) > 3) or not _YOU.isdisjoint(rest[1:2])
    return is_set_off and len(rest) == 1 and rest[0] in _YOU


def asserted_flags(sentence: Sentence) -> list[bool]:
    """Returns, for each item, whether a verb there is asserted."""
    if _has_afterthought(sentence):
        return [False] * len(sentence.keys)
    flags: list[bool] = []
    reported = intended = modal = False
    # The flags from before a ", who ..." clause, which apply again after it.
    outside: tuple[bool, bool, bool] | None = None
    for index, key in enumerate(sentence.keys):
        following = sentence.key(index + 1)
        if key == "," and outside:
            (reported, intended, modal), outside = outside, None
        elif key == "," and following in ("who", "which"):
            outside, intended, modal = (reported, intended, modal), False, False
        reported &= key != ";"
        intended &= key not in _CONTRASTS
        # "Will have left Acme and joined Halden" is all in the future, unlike a clause with its own subject.
        modal &= key not in _CONTRASTS and not (key in ("and", "so", "since", "as") and following in _SUBJECTS)
        # In "I hope not, I hate pink", the speaker starts afresh, unlike in "Ben said, I hate pink".
        if following == "i" and key in (",", *_CONTRASTS) and sentence.key(index - 1) not in _INTRODUCING:
            reported &= sentence.key(0) != "i" and NAME in sentence.keys[:index]
            intended = modal = False
        flags.append(not (reported or intended or modal))
        reported |= key in HEARSAY and not _is_first_hand(sentence, index)
        reported |= key == "like" and sentence.key(index - 1) in BE and following in (",", "i")
        intended |= key in INTENTIONS and not _is_a_product(sentence, index)
        intended |= key in ("true", "sure", "certain", "case") and "not" in sentence.keys[:index]
        modal |= key in MODALS
    return flags


def _is_a_product(sentence: Sentence, index: int) -> bool:
    """True of the "plan" in "the Pro plan costs", and false of that in "the Acme plan is to"."""
    is_named = (sentence.key(index - 2), sentence.key(index - 1)) == ("the", NAME)
    return is_named and {"to", "that", "for", ":"}.isdisjoint(sentence.keys[index : index + 3])


def _without_idioms(keys: list[str]) -> list[str]:
    return [key for key, following in pairwise(keys) if (key, following) != ("dream", "job")]


def _is_conditional(keys: list[str]) -> bool:
    pairs = set(pairwise(keys))
    if keys[0] in ("once", "provided", "should", "say") or not pairs.isdisjoint((("in", "case"), ("provided", "that"))):
        return True
    # "When Ana joins Acme, she will ..."
    return keys[0] in ("when", "after", "as", "until", "before") and not {"will", "would"}.isdisjoint(keys)


def _opens_question(sentence: Sentence) -> bool:
    first, second = sentence.key(0), sentence.key(1)
    if first in QUESTION_WORDS:
        return second in AUXILIARIES
    return first in AUXILIARIES and (second == NAME or second in PRONOUNS - {"my", "our"})


def _has_afterthought(sentence: Sentence) -> bool:
    """Whether a hedge such as a closing "I think" or an "according to Ben" covers the whole sentence."""
    keys = sentence.keys[:-1]
    if (
        "according" in keys
        or keys[:2] == ["per", NAME]
        or (keys and keys[-1] in ("apparently", "maybe", "supposedly", "hopefully", "someday"))
    ):
        return True
    if keys and keys[-1] == ")":
        keys = keys[:-1]
    last = max((index for index, key in enumerate(keys) if key in _BREAKS), default=-1)
    tail = keys[last + 1 :] if last > 0 else keys[-2:] if keys[-2:-1] == ["i"] else []
    if not 0 < len(tail) <= _AFTERTHOUGHT_ITEMS:
        return False
    return tail[-1] in HEARSAY or tail[-1] in ("not", "hope", "wish") or tail[0] in ("says", "said", "or")


def _is_first_hand(sentence: Sentence, index: int) -> bool:
    """Whether the verb of saying is first-hand, as in "I told you" or "happy to say", and so is not hearsay."""
    if sentence.keys[index : index + 2] == ["guess", "what"]:
        return True
    if sentence.keys[index : index + 2] == ["believe", "in"]:
        return True
    return sentence.key(index) in ("told", "tell", "say") and sentence.key(index - 1) in ("i", "to")

"""Finds how much of a sentence is asserted: not its questions, suppositions, hearsay, wishes or plans."""

from itertools import pairwise

from memory.engines.local.ingest.grammar.sentence import END, NAME, Item, Line
from memory.english.words import (
    AUXILIARIES,
    HEARSAY,
    INTENTIONS,
    MODALS,
    PRONOUNS,
    QUESTION_WORDS,
    SUPPOSITIONS,
)

_BREAKS = (",", "-", "—", ";", "(")
_CONTRASTS = ("but", ";", "because", "although", "though")
_SUBJECTS = (NAME, "i", "he", "she")
_AFTERTHOUGHT_ITEMS = 6
_FICTION = ("novel", "story", "film", "movie", "game", "show", "play", "theory", "scenario", "book")


def stated_part(line: Line) -> Line | None:
    """None for a question or a supposition. Of "I live in Oslo, what about you?", the part before the question."""
    keys = line.keys
    if not SUPPOSITIONS.isdisjoint(_without_idioms(keys)) or _is_conditional(keys) or _opens_question(line):
        return None
    if keys[0] == "in" and any(key in _FICTION for key in keys[2:4]):
        return None
    if not line.asks:
        return line
    last = max((index for index, key in enumerate(keys) if key in _BREAKS), default=0)
    asked = last + 1 + (line.key(last + 1) in ("and", "but", "so"))
    # A short one, such as "doesn't she?", questions the statement itself.
    is_own_question = line.key(asked) in QUESTION_WORDS or (line.key(asked) in AUXILIARIES and len(keys) - asked > 4)
    if not (last and is_own_question):
        return None
    return Line([*line.items[:last], Item(END, times=line[last].times)], line.text, asks=False)


def asserted(line: Line) -> list[bool]:
    """For each item, whether a verb there is asserted."""
    if _has_afterthought(line):
        return [False] * len(line.keys)
    flags: list[bool] = []
    reported = intended = modal = False
    # What held when a ", who ..." began, and holds again after it.
    outside: tuple[bool, bool, bool] | None = None
    for index, key in enumerate(line.keys):
        following = line.key(index + 1)
        if key == "," and outside:
            (reported, intended, modal), outside = outside, None
        elif key == "," and following in ("who", "which"):
            outside, intended, modal = (reported, intended, modal), False, False
        reported &= key != ";"
        intended &= key not in _CONTRASTS
        # "Will have left Acme and joined Halden" is all in the future, unlike a clause with its own subject.
        modal &= key not in _CONTRASTS and not (key in ("and", "so", "since", "as") and following in _SUBJECTS)
        flags.append(not (reported or intended or modal))
        reported |= key in HEARSAY and not _is_own_word(line, index)
        intended |= key in INTENTIONS or (key in ("true", "sure", "certain", "case") and "not" in line.keys[:index])
        modal |= key in MODALS
    return flags


def _without_idioms(keys: list[str]) -> list[str]:
    return [key for key, following in pairwise(keys) if (key, following) != ("dream", "job")]


def _is_conditional(keys: list[str]) -> bool:
    pairs = set(pairwise(keys))
    if keys[0] in ("once", "provided", "should", "say") or not pairs.isdisjoint((("in", "case"), ("provided", "that"))):
        return True
    # "When Ana joins Acme, she will ..."
    return keys[0] in ("when", "after", "as", "until", "before") and not {"will", "would"}.isdisjoint(keys)


def _opens_question(line: Line) -> bool:
    first, second = line.key(0), line.key(1)
    if first in QUESTION_WORDS:
        return second in AUXILIARIES
    return first in AUXILIARIES and (second == NAME or second in PRONOUNS - {"my", "our"})


def _has_afterthought(line: Line) -> bool:
    """A closing "I think" or "according to Ben" reaches back over the whole sentence."""
    keys = line.keys[:-1]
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


def _is_own_word(line: Line, index: int) -> bool:
    """What follows "I told you" or "happy to say" is first-hand."""
    if line.keys[index : index + 2] == ["guess", "what"]:
        return True
    return line.key(index) in ("told", "tell", "say") and line.key(index - 1) in ("i", "to")

"""Parts of speech, lemmas and verb forms, from lemminflect's dictionary of English.

It says what a word can be, and knows nothing of context: "plays" is a noun and a verb. Every word is in lower case.
"""

from collections.abc import Mapping
from enum import Flag, auto
from functools import lru_cache

import lemminflect

_CACHED_WORDS = 20_000


class Part(Flag):
    """Parts of speech. A word that the dictionary lacks, such as most names and all function words, has none."""

    NOUN = auto()
    VERB = auto()
    ADJ = auto()
    ADV = auto()


class Form(Flag):
    BASE = auto()
    THIRD = auto()
    PAST = auto()
    PARTICIPLE = auto()
    GERUND = auto()


_PENN_TAGS = {Form.BASE: "VB", Form.THIRD: "VBZ", Form.PAST: "VBD", Form.PARTICIPLE: "VBN", Form.GERUND: "VBG"}


@lru_cache(_CACHED_WORDS)
def _entry(word: str) -> Mapping[Part, tuple[str, ...]]:
    found = lemminflect.getAllLemmas(word) if word else {}
    return {Part[name]: lemmas for name, lemmas in found.items() if name in Part.__members__}


@lru_cache(_CACHED_WORDS)
def parts(word: str) -> Part:
    return Part(sum(part.value for part in _entry(word)))


def lemmas(word: str, part: Part) -> tuple[str, ...]:
    """Returns the dictionary forms of the word as that part of speech: "lives" is the noun "life"."""
    return _entry(word).get(part, ())


def singular(noun: str) -> str:
    return next(iter(lemmas(noun, Part.NOUN)), noun)


def inflect(verb: str, form: Form) -> str:
    """Spells a form of a verb. One that the dictionary lacks is taken to be regular."""
    return str(lemminflect.getInflection(verb, _PENN_TAGS[form])[0])


@lru_cache(_CACHED_WORDS)
def forms(verb: str) -> Mapping[str, Form]:
    """Maps each spelling of a verb to the forms that it may be: "quit" is the base, the past and the participle."""
    found = {verb: Form.BASE}
    for form, tag in _PENN_TAGS.items():
        for spelling in lemminflect.getInflection(verb, tag):
            found[spelling] = found.get(spelling, form) | form
    return found


@lru_cache(_CACHED_WORDS)
def verbs(word: str) -> Mapping[str, Form]:
    """Maps each verb of which the word is a form to the forms that it may be: "found" is of "find" and "found"."""
    return {verb: form for verb in lemmas(word, Part.VERB) if (form := forms(verb).get(word))}


def has_form(word: str, wanted: Form) -> bool:
    """Whether the word can be one of these forms of some verb."""
    return any(form & wanted for form in verbs(word).values())


def bases(word: str) -> tuple[str, ...]:
    """Returns the verbs of which the word could be a form, with a guess if the dictionary has none."""
    return lemmas(word, Part.VERB) or (lemminflect.getLemma(word, "VERB") if word.endswith(("s", "ed")) else (word,))


def comparative(adjective: str) -> str | None:
    """Returns "taller" for "tall", and None for an adjective that has no such form."""
    return next(iter(lemminflect.getAllInflections(adjective, "ADJ").get("JJR", ())), None)

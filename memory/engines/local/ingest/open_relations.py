"""Knows the relations that are named after a clause's own verb: `uses`, `listens_to`, `does_not_eat`."""

from memory.english.lexicon import Form, has_form, inflect, verbs
from memory.english.words import LIKING, LOATHING, PARTICLES, PREPOSITIONS

_DENIALS = ("does_not", "cannot")
_FOR = sorted(f"{verb}s" for verb in LIKING)
_AGAINST = [*sorted(f"{verb}s" for verb in LOATHING), "does_not_like", "cannot_stand"]


def is_open_name(name: str) -> bool:
    """Whether the grammar reads this relation's clauses by itself, and so needs no wording for it."""
    verb, *links = name.split("_")
    is_verbal = has_form(verb, Form.THIRD | Form.PAST | Form.PARTICIPLE) and {*links} <= PREPOSITIONS | PARTICLES
    return name.islower() and (is_verbal or name.startswith((*_DENIALS, "never_", "is_a", "was_a")))


def contraries(name: str) -> list[str]:
    """Returns the relations that cannot hold of the same two ends: `does_not_eat` for `eats`, `hates` for `likes`."""
    if denial := next((denial for denial in _DENIALS if name.startswith(denial)), None):
        verb, *links = name.removeprefix(denial).split("_")[1:] or ["do"]
        denied = ["_".join((inflect(verb, Form.THIRD), *links))]
    else:
        word, *links = name.split("_")
        states = [verb for verb, form in verbs(word).items() if Form.THIRD in form]
        denied = ["_".join((denial, verb, *links)).removesuffix("_do") for verb in states for denial in _DENIALS]
    return [*dict.fromkeys((*denied, *(_AGAINST if name in _FOR else _FOR if name in _AGAINST else ())))]

"""Tells the relations that do not begin: that someone was born in Oslo was no less true before it was said."""

from memory.common.names import relation_words
from memory.english.words import words

_ORIGINS = words(
    """born birth birthday birthplace birthdate hometown comes founded cofounded founder cofounder author authored wrote
    written invented created death origin"""
)
_KIN = words(
    """parent mother father child son daughter sibling brother sister grandparent grandchild grandmother grandfather
    relative cousin aunt uncle niece nephew"""
)
_FILLERS = words("is was has of by from in on at date place year co")


def is_timeless(relation: str) -> bool:
    """`BORN_IN` and `has_sister` are. `CHILD_SEAT_SIZE` is not, since more than its kin word says what it means."""
    meaning = set(relation_words(relation).replace("-", " ").split()) - _FILLERS
    return bool(meaning) and meaning <= _ORIGINS | _KIN

"""How names match, and the ids that records get."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from secrets import token_hex
from uuid import uuid4

from memory.common.errors import BadInput, quoted
from memory.common.normalizing import normalized

# The second form lets a user's id be one. Its first character keeps it from being a formula or a hidden file.
GROUP_ID_PATTERN = r"[A-Za-z0-9_-]{0,128}|[A-Za-z0-9][A-Za-z0-9_@.|+-]{0,127}"
_GROUP_ID = re.compile(GROUP_ID_PATTERN)
_LONGEST_CACHED = 200
_VARIANTS = bytes.maketrans(b"0123456789abcdef", b"89ab" * 4)
_APOSTROPHES = "'’‘ʼ"
_APOSTROPHE = re.compile(f"[{_APOSTROPHES}]")


def fold(name: str) -> str:
    """Gives the key under which a name matches: " ANA  Pérez" is "ana pérez". Width is ignored, and accents count."""
    if len(name) <= _LONGEST_CACHED and name.isascii():
        return " ".join(name.lower().split())
    return _folded_name(name) if len(name) <= _LONGEST_CACHED else _folded_text(name)


def _folded(name: str) -> str:
    # Case folding can undo normalization, so it is normalized on both sides.
    return " ".join(normalized("NFKC", normalized("NFKC", name).casefold()).split())


_folded_name = lru_cache(maxsize=65536)(_folded)
# Whole episodes are folded too, and thousands of those would fill the memory.
_folded_text = lru_cache(maxsize=4)(_folded)


def spellings(key: str) -> tuple[str, ...]:
    """Gives a folded name, and then the same with each other kind of apostrophe. They all mean one entity.

    `fold` keeps them apart because its keys are stored, and a store of format 1 may have an entity for each.
    """
    if "'" not in key and (key.isascii() or not _APOSTROPHE.search(key)):
        return (key,)
    return tuple(dict.fromkeys((key, *(_APOSTROPHE.sub(mark, key) for mark in _APOSTROPHES))))


def is_first_person(name: str) -> bool:
    """Tells whether a name in a fact means the speaker. In capitals, ME is a place or an illness."""
    return fold(name) in ("i", "me", "myself") and name != "ME"


def distinct(names: Iterable[str], without: Iterable[str] = ()) -> tuple[str, ...]:
    """Gives the first spelling of each name, leaving out those in `without`."""
    excluded = {fold(name) for name in without}
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(fold(name), name)
    return tuple(name for key, name in first.items() if key not in excluded)


@lru_cache(maxsize=4096)
def relation_words(relation: str) -> str:
    """`WORKS_AT` and `worksAt` both read "works at"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", relation).replace("_", " ")
    return " ".join(spaced.lower().split()) or relation


def default_sentence(subject: str, relation: str, object_name: str) -> str:
    return f"{subject} {relation_words(relation)} {object_name}"


def new_uuid() -> str:
    return str(uuid4())


def nearby_uuids() -> Iterator[str]:
    """Yields random UUID4s that share their first byte, so that a large write changes few pages of an index."""
    first, count = token_hex(1), 4
    fixed = {0: first[0], 1: first[1], 8: "-", 13: "-", 14: "4", 18: "-", 23: "-", 36: " "}
    while True:
        # Each takes 37 characters, with the space after it. They are laid out a column at a time.
        text = bytearray(token_hex(19 * count)[: 37 * count], "ascii")
        for place, char in fixed.items():
            text[place::37] = char.encode() * count
        text[19::37] = text[19::37].translate(_VARIANTS)
        yield from text.decode().split()
        count = min(4 * count, 1024)


def check_group_id(group_id: str) -> str:
    if not _GROUP_ID.fullmatch(group_id):
        raise BadInput(
            f"{quoted(group_id)} is not a group id. Use up to 128 of A-Z, a-z, 0-9, _ and -; "
            "after a first letter or digit, also @ . | and +."
        )
    return group_id

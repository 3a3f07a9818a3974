"""Defines a passage, which is a stretch of one speaker's prose, and splits a MESSAGE episode into them."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from memory.common.names import fold
from memory.english.words import COMMON

# "Ana:", "[10:02] Ana Pike:" or "Ana (user):" at the start of a line.
_LABEL = regex.compile(
    r"^[ \t]{0,8}(?:\[[^\]\n]{1,40}\] ?)?(\p{L}[\w.'’-]{0,40}+(?: (?:\p{Ll}{2,3} ){0,2}\p{Lu}[\w.'’-]{0,40}+){0,3}+)"
    r"(?: ?\([^)\n]{1,40}\))?(?::(?!//)|：)",
    regex.MULTILINE,
)
_SELF = ("user", "me")


class Passage(NamedTuple):
    speaker: str | None
    text: str
    # Where each of its characters is in the episode's content, and then where it ends.
    offsets: Sequence[int]


def passage_of(content: str, start: int, end: int, speaker: str | None = None) -> Passage:
    return Passage(speaker, content[start:end], range(start, end + 1))


def split_turns(text: str, speaker: str | None) -> list[Passage]:
    """Returns the turns. A turn runs from a line that starts with a name and a colon to the next."""
    # The episode's speaker may be just whatever came before its first colon, as in "Big news: ...".
    from_text = speaker is not None and text.lstrip().removeprefix(speaker).lstrip(" ").startswith((":", "："))
    own = speaker = None if from_text else speaker
    found: list[Passage] = []
    start = 0
    for label in _LABEL.finditer(text):
        name = fold(label[1])
        if name in COMMON and name not in (*_SELF, "system", "will"):
            continue  # "Note:" and "Update:" are nobody.
        found.append(passage_of(text, start, label.start(), speaker))
        speaker = own if own and (name in _SELF or name == fold(own).split()[0]) else label[1]
        start = label.end()
    return [*found, passage_of(text, start, len(text), speaker)]

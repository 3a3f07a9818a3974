"""Splits a MESSAGE episode into turns."""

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


def split_turns(text: str, speaker: str | None) -> list[tuple[str | None, str]]:
    """Returns each turn's speaker and text. A turn runs from a line that starts with a name and a colon to the next."""
    # The episode's speaker may be just whatever came before its first colon, as in "Big news: ...".
    from_text = speaker is not None and text.lstrip().removeprefix(speaker).lstrip(" ").startswith((":", "："))
    own = speaker = None if from_text else speaker
    found: list[tuple[str | None, str]] = []
    start = 0
    for label in _LABEL.finditer(text):
        name = fold(label[1])
        if name in COMMON and name not in (*_SELF, "system", "will"):
            continue  # "Note:" and "Update:" are nobody.
        found.append((speaker, text[start : label.start()]))
        speaker = own if own and (name in _SELF or name == fold(own).split()[0]) else label[1]
        start = label.end()
    return [*found, (speaker, text[start:])]

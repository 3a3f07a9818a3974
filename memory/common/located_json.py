"""Reads JSON together with where each part of it is in the text, so that a part can be quoted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

_TOKEN = re.compile(r'"(?>[^"\\]++|\\.)*+"?|[\[\]{}]|[^\s,:\[\]{}"]++')
# The two halves of a surrogate pair are one character.
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.|.", re.DOTALL)


@dataclass(slots=True)
class Located:
    """A JSON value. That of an object or an array holds `Located` values, and that of a scalar is plain."""

    value: Any
    start: int
    end: int
    # Where its key starts, or else where it does.
    member_start: int


def locate(text: str, start: int = 0, end: int | None = None) -> Located | None:
    """Reads `text[start:end]`. Gives None if that is not JSON."""
    end = len(text) if end is None else end
    try:
        msgspec.json.decode(text[start:end])
    except (msgspec.DecodeError, RecursionError):
        return None
    root = Located([], start, end, start)
    parents, key = [root], None
    for token in _TOKEN.finditer(text, start, end):
        parent = parents[-1].value
        if token[0] in ("]", "}"):
            parents.pop().end = token.end()
            continue
        value = [] if token[0] == "[" else {} if token[0] == "{" else msgspec.json.decode(token[0])
        part = Located(value, token.start(), token.end(), key.start if key else token.start())
        if isinstance(parent, list):
            parent.append(part)
        elif key is None:
            key = part
            continue
        else:
            parent[key.value], key = part, None
        if token[0] in ("[", "{"):
            parents.append(part)
    document: Located = root.value[0]
    return document


def string_offsets(text: str, start: int, end: int) -> Sequence[int]:
    """Gives where each character of the JSON string `text[start:end]` is, and then where its closing quote is."""
    if text.find("\\", start, end) < 0:
        return range(start + 1, end)
    return [character.start() for character in _CHARACTER.finditer(text, start + 1, end)]

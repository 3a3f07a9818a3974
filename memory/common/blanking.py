"""Blanks forgotten words in place, a █ for each code point, so that every offset into the text still holds."""

import re
from collections.abc import Iterable, Iterator

from store.records import Episode, TextSpan

BLANK = "█"

_BLANKS = re.compile(f"{BLANK}[{BLANK} ]*{BLANK}")
_UNMARKED = re.compile(b"\0+")
_JSON_SCALAR = re.compile(r'"(?>[^"\\]++|\\.)*+"?|[^\s,:\[\]{}"]++')
# The two halves of a surrogate pair are one character, and neither is valid alone.
_JSON_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.")


def with_short_blanks(text: str) -> str:
    """Shortens each blank for a reader, to whom its length says nothing useful."""
    return _BLANKS.sub(3 * BLANK, text)


def json_scalars(text: str) -> Iterator[TextSpan]:
    """Yields where each key, string, number and literal is in valid JSON."""
    return (found.span() for found in _JSON_SCALAR.finditer(text))


class Blanks:
    """The code points of one text that are to be blanked."""

    def __init__(self, text: str, spans: Iterable[TextSpan] = ()) -> None:
        self._text = text
        self._mask = bytearray(len(text))
        for span in spans:
            self.add(span)

    def add(self, span: TextSpan) -> None:
        start, end = span
        self._mask[start:end] = b"\1" * (end - start)

    def overlaps(self, span: TextSpan) -> bool:
        return self._mask.find(1, *span) >= 0

    def gaps(self, span: TextSpan) -> list[TextSpan]:
        """Gives the parts of the span that are not among the blanks."""
        return [run.span() for run in _UNMARKED.finditer(self._mask, *span)]

    @property
    def spans(self) -> tuple[TextSpan, ...]:
        return tuple(run.span() for run in re.finditer(b"\1+", self._mask))

    def blanked(self) -> str:
        return self._with(self.spans, ())

    def blanked_json(self) -> str:
        """Blanks only inside strings, so that the JSON stays valid. A number or literal becomes a blank string."""
        text, inside, rewritten = self._text, Blanks(self._text), []
        for start, end in filter(self.overlaps, json_scalars(text)):
            if text[start] != '"':
                rewritten.append((start, f'"{BLANK * (end - start - 2)}"' if end - start > 1 else "0"))
                self.add((start, end))
                continue
            for escape in _JSON_ESCAPE.finditer(text, start, end):
                if self.overlaps(escape.span()):
                    self.add(escape.span())
            inside._mask[start + 1 : end - 1] = self._mask[start + 1 : end - 1]
        return self._with(inside.spans, rewritten)

    def _with(self, blanked: Iterable[TextSpan], rewritten: Iterable[tuple[int, str]]) -> str:
        characters = list(self._text)
        for start, part in (*((start, BLANK * (end - start)) for start, end in blanked), *rewritten):
            characters[start : start + len(part)] = part
        return "".join(characters)


def has_content(episode: Episode, content: str) -> bool:
    """Tells whether this is the episode's content, whatever stood in its blanks: not even a hash of that is kept."""
    if not episode.blanked or len(content) != len(episode.content):
        return content == episode.content
    return Blanks(content, episode.blanked).blanked() == Blanks(episode.content, episode.blanked).blanked()

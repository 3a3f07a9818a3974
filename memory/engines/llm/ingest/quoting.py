"""Finds a model's quote in the episode."""

import unicodedata
from bisect import bisect_left
from functools import cached_property

from memory.common.errors import BadInput, quoted
from store.records import TextSpan

# A model rewraps lines, straightens quotation marks and capitalizes a first word without noticing.
_ALIKE = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-"}


class Passage:
    """The part of an episode's content that a model was given."""

    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text
        self.start = start

    def find(self, quote: str, after: int = 0) -> TextSpan:
        """Gives the quote's first place in the content from `after` on, or else its first in the passage."""
        if not any(map(str.isalnum, quote)):
            raise BadInput("It has no quote. Copy the words of the text that say it.")
        for first in dict.fromkeys((max(after - self.start, 0), 0)):
            if (at := self.text.find(quote, first)) >= 0:
                return self.start + at, self.start + at + len(quote)
            letters, places = self._squeezed
            sought = "".join(map(_plain, quote.rstrip(".,;!")))
            if (at := letters.find(sought, bisect_left(places, first))) >= 0:
                return self.start + places[at], self.start + places[at + len(sought) - 1] + 1
        raise BadInput(
            f"The quote {quoted(quote)} is not in the text. Copy one unbroken run of its words, letter for "
            'letter, with no "..." and no names in place of pronouns. If no words of it say this, leave it out.'
        )

    @cached_property
    def _squeezed(self) -> tuple[str, list[int]]:
        """The text as quotes are compared with it, and the place that each of those characters came from."""
        plain = list(map(_plain, self.text))
        return "".join(plain), [place for place, letters in enumerate(plain) for _ in letters]


def _plain(character: str) -> str:
    return "" if character.isspace() else _ALIKE.get(character) or unicodedata.normalize("NFD", character.casefold())

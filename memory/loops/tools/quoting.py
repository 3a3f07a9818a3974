"""Finds a model's quote in the episode."""

import re

from memory.common.errors import BadInput, quoted
from store.records import TextSpan

# A model rewraps lines and straightens quotation marks without noticing.
_ALIKE = {mark: f"[{marks}]" for marks in ("'’‘", '"“”') for mark in marks}


def find_quote(text: str, quote: str, likely_from: int) -> TextSpan:
    """Gives the quote's first occurrence from `likely_from` on, or else its first of all."""
    quote = quote.strip()
    for start in (likely_from, 0):
        if (first := text.find(quote, start)) >= 0:
            return first, first + len(quote)
        words = ("".join(_ALIKE.get(mark) or re.escape(mark) for mark in word) for word in quote.split())
        if found := re.compile(r"\s{1,16}+".join(words)).search(text, start):
            return found.span()
    raise BadInput(
        f"The quote {quoted(quote)} is not in the episode's text. Copy one unbroken run of its words, letter for "
        'letter, with no "..." and no names in place of pronouns. If no words of it say the fact, leave the fact out.'
    )

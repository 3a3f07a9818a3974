"""Splits a long text into passages that a small model can read whole. Stored vectors follow the same order."""

import re

from memory.common.indexing import embedded_text
from store.records import Episode, Record

# Bytes track a model's tokens across scripts better than characters do.
PASSAGE_BYTES = 700
# The places to split at, best first: a paragraph, a sentence, a clause, a word.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]['\")”]?\s+|[。！？\n]", r"[,;]\s|[，、；]", r"\s")]


def passage_end(text: str, start: int) -> int:
    window = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")
    if start + len(window) < len(text):
        for pattern in _BREAKS:
            if breaks := [found.end() for found in pattern.finditer(window, len(window) // 3)]:
                return start + breaks[-1]
    return start + len(window)


def passages(text: str) -> list[str]:
    """Splits the text into passages that, joined, give the text again."""
    found = []
    start = 0
    while start < len(text):
        found.append(text[start : (start := passage_end(text, start))])
    return found


def texts_to_embed(record: Record) -> list[str]:
    """Returns a text for each of the record's vectors. Only an episode may have more than one."""
    text = embedded_text(record) or " "
    return passages(text) if isinstance(record, Episode) else [text]

"""Splits text into the terms that keyword search matches. Stored indexes depend on it: a change needs a migration."""

import re
import threading
from collections.abc import Iterator
from functools import lru_cache

import regex
import Stemmer

from memory.common.normalizing import normalized

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WORD_OR_RUN = regex.compile(rf"([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)|([{_UNSPACED}]+)", regex.VERSION1)
_LOWER_OR_SPACE = b"".join(char.lower() if char.isalnum() else b" " for char in (bytes([code]) for code in range(256)))
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_GAP = re.compile(r"[ \n,。]")
_PART_CHARS = 10_000
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


@lru_cache(maxsize=131072)
def stem(word: str) -> str:
    # Search is more forgiving than name matching: "cafe" finds "café".
    plain = word if word.isascii() else _LATIN_ACCENT.sub("", normalized("NFD", word))
    with _stemming:
        return str(_stemmer.stemWord(plain))


def terms(text: str) -> list[str]:
    """Gives the text's stems in order, stop words included. Scripts with no spaces give characters and bigrams."""
    if len(text) <= _PART_CHARS:
        return _terms(text)
    return [term for part in _parts(text) for term in _terms(part)]


def plain_words(text: str) -> list[str] | None:
    """Gives the words whose stems are the text's `terms`, if it is short and ASCII."""
    return _ascii_words(text) if len(text) <= _PART_CHARS and text.isascii() else None


def _ascii_words(text: str) -> list[str]:
    return text.encode().translate(_LOWER_OR_SPACE).decode().split()


def _parts(text: str) -> Iterator[str]:
    """Cuts a long text between words, since no other thread runs while one pattern reads it."""
    start = 0
    while gap := _GAP.search(text, start + _PART_CHARS):
        yield text[start : gap.start()]
        start = gap.start()
    yield text[start:]


def _terms(text: str) -> list[str]:
    if text.isascii():
        return list(map(stem, _ascii_words(text)))
    found: list[str] = []
    for word, run in _WORD_OR_RUN.findall(normalized("NFKC", text).casefold()):
        if word:
            found.append(stem(word))
        else:
            found += run
            found += _pairs(run)
    return found


def phrase_terms(text: str) -> list[str]:
    """Gives `terms` without the bigrams, so that a phrase's terms are adjacent in any text that has the phrase."""
    parts = _WORD_OR_RUN.findall(normalized("NFKC", text).casefold())
    return [term for word, run in parts for term in ([stem(word)] if word else run)]


# Words that are also common names, such as "will", "may" and "us", are not here.
_STOP_WORDS = """
    a about after again all also am an and any are as at be because been before being between both but by can could d
    did didn do does doesn doing during each for from had has have having he her here hers him his how i if in into is
    isn it its just ll m many me more most much my no nor not of off on once only or other our out over re s she should
    so some such t than that the their them then there these they this those through to too under until up ve very was
    wasn we were what when where which while who whom whose why with would you your
"""
STOP_TERMS = frozenset(map(stem, _STOP_WORDS.split()))
# Japanese writes its grammar in hiragana, and Chinese mostly with these.
_GRAMMAR = regex.compile(r"[\p{Hiragana}的了在是吗呢吧和与有哪里谁什么怎我你他她它们这那个何誰]++")


def query_terms(text: str) -> list[str]:
    """Gives the distinct terms to search for. Stop words count only when there is nothing else."""
    telling: list[str] = []
    for word, run in _WORD_OR_RUN.findall(normalized("NFKC", text).casefold()):
        if word:
            telling += [] if (term := stem(word)) in STOP_TERMS else [term]
        else:
            # One character of a longer word says little: 北京 must not find 东京.
            telling += (part for part in _GRAMMAR.split(run) if len(part) == 1)
            telling += (pair for pair in _pairs(run) if not _GRAMMAR.fullmatch(pair))
    return list(dict.fromkeys(telling or _grammar_terms(text)))


def _grammar_terms(text: str) -> list[str]:
    found = terms(text)
    return [term for term in found if term.isascii() or len(term) > 1] or found


def _pairs(run: str) -> list[str]:
    return [run[place : place + 2] for place in range(len(run) - 1)]

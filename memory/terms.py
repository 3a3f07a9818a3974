"""Splits text into the terms that keyword search matches. Stored indexes depend on it: a change needs a migration."""

import re
import threading
import unicodedata
from functools import lru_cache

import regex
import Stemmer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WORD_OR_RUN = regex.compile(rf"([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)|([{_UNSPACED}]+)", regex.VERSION1)
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


@lru_cache(maxsize=131072)
def stem(word: str) -> str:
    # Search is more forgiving than name matching: "cafe" finds "café".
    plain = word if word.isascii() else _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", word))
    with _stemming:
        return str(_stemmer.stemWord(plain))


def terms(text: str) -> list[str]:
    """Stems in order, stop words included. Scripts written without spaces give their characters and pairs of them."""
    if text.isascii():
        return list(map(stem, _ASCII_WORD.findall(text.lower())))
    found: list[str] = []
    for word, run in _WORD_OR_RUN.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            found.append(stem(word))
        else:
            found += run
            found += (run[place : place + 2] for place in range(len(run) - 1))
    return found

"""Rewrites a question in words that the graph may know: idioms spelled out, and misspelt names put right."""

import re

from rapidfuzz.distance import OSA

from memory.common.indexing import Facet, having
from memory.common.terms import terms
from memory.engines.local.ask.question_words import STOP_WORDS
from memory.english.given_names import GIVEN_NAMES
from memory.english.lexicon import parts
from memory.english.tokenizer import Token, tokenize
from memory.loops.ask_run import AskRun
from memory.loops.tools.searching import FindSimilarNodes
from store.query import Select
from store.records import Entity, Episode, Fact

_MOST_RESPELT = 2
_ELDERS, _YOUNG = "father|mother|parent|dad|mum|mom", "son|daughter|child|children|kid"
_IDIOMS = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"\bwhat (do|does|did) (.{1,200}?) do(?: for (?:a living|work))?\W{0,3}$", r"what job \1 \2 have?"),
        (r"\bhow many (?:years|months|weeks|days) (has|have|had)\b", r"how long \1"),
        (r"\bwhat(?: is|['’]s) (.{1,100}?['’]s \w{1,30})['’]s name\W{0,3}$", r"who is \1?"),
        (rf"\bgrand((?:{_ELDERS})s?) of\b", r"\1 of the parent of"),
        (rf"\bgrand((?:{_YOUNG})s?) of\b", r"\1 of the child of"),
        (rf"\bgrand((?:{_ELDERS})s?)\b", r"parent's \1"),
        (rf"\bgrand((?:{_YOUNG})s?)\b", r"child's \1"),
    )
]


def without_idioms(text: str) -> str:
    for pattern, plain in _IDIOMS:
        text = pattern.sub(plain, text)
    return text


async def respelt(run: AskRun, text: str, tokens: list[Token]) -> tuple[str, str] | None:
    """Returns the question with its misspelt names put right, and a sentence that says which were taken."""
    # A real word or given name is no slip, however close it is to another: Dina is not Dana.
    odd = [
        one
        for one in tokens
        if one.key.isalpha()
        and len(one.key) > 3
        and not (parts(one.key) or one.key in GIVEN_NAMES or one.key in STOP_WORDS)
    ]
    odd = [token for token in odd if not await _is_recorded(run, token.key)]
    notes = []
    for token in reversed(odd[:_MOST_RESPELT]):
        around = {one.key for one in tokens if one.end >= token.start - 1 and one.start <= token.end + 1}
        near = {
            word.key: (word.text, entity.name)
            for entity in reversed((await run.call(FindSimilarNodes(text=_phrase(tokens, token)))).entities)
            for word in tokenize(entity.name)
            if OSA.distance(word.key, token.key) <= 1 + (len(token.key) == len(word.key) > 8) and word.key not in around
        }
        if len(near) == 1:
            ((word, name),) = near.values()
            text = f"{text[: token.start]}{word}{text[token.end :]}"
            notes.append(f"I took “{token.text}” for {name}.")
    return (text, " ".join(reversed(notes))) if notes else None


def _phrase(tokens: list[Token], token: Token) -> str:
    """Returns the token with the neighbours that may be part of the same name."""
    at = tokens.index(token)
    return " ".join(
        one.text
        for one in tokens[max(at - 1, 0) : at + 2]
        if one.key.isalpha() and one.key not in STOP_WORDS and (one.capitalised or not parts(one.key))
    )


async def _is_recorded(run: AskRun, word: str) -> bool:
    has_word = (having(run.groups, Facet.WORD, terms(word)),)
    return any([await run.select(Select(kind, run.groups, has_word, limit=1)) for kind in (Entity, Fact, Episode)])

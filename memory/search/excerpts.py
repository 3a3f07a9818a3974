"""Picks the passage of a long episode that best matches a query."""

import asyncio

import numpy as np

from memory.common.blanking import BLANK
from memory.common.terms import query_terms, terms
from memory.embedding.passages import passage_end, passages
from memory.embedding.vectors import Floats, stored_vectors
from memory.search.relevance import Query, idf
from store.protocol import GraphStore
from store.records import Episode, TextSpan

_SEMANTIC_WEIGHT = 0.5


async def best_passage(store: GraphStore, episode: Episode, query: Query) -> TextSpan:
    if passage_end(episode.content, 0) == len(episode.content):
        return 0, len(episode.content)
    stored = {} if query.vector is None else await stored_vectors(store, Episode, [episode.uuid])
    return await asyncio.to_thread(_best_passage, episode.content, query, stored.get(episode.uuid))


def has_words(episode: Episode, words: str) -> bool:
    """Tells whether some of an episode's text says more than who spoke."""
    return any(map(str.isalnum, words.lstrip().removeprefix(episode.speaker or "")))


def is_forgotten(episode: Episode) -> bool:
    return bool(episode.blanked) and not has_words(episode, episode.content)


def _best_passage(content: str, query: Query, stored: Floats | None) -> TextSpan:
    parts = passages(content)
    wanted = query.terms or query_terms(query.text)
    has_term = np.array(
        [[term in passage_terms for term in wanted] for passage_terms in map(set, map(terms, parts))], np.float32
    )
    idfs = np.array([idf(int(count), len(parts)) for count in has_term.sum(axis=0)])
    scores = has_term @ idfs / (idfs.sum() or 1)
    if query.vector is not None and stored is not None and len(stored) == len(parts) * len(query.vector):
        scores += _SEMANTIC_WEIGHT * (stored.reshape(len(parts), -1) @ query.vector) / (1 - query.baseline)
    scores[[not part.replace(BLANK, "").strip() for part in parts]] = -np.inf
    best = int(scores.argmax())
    start, part = sum(map(len, parts[:best])), parts[best]
    return start + len(part) - len(part.lstrip()), start + len(part.rstrip())

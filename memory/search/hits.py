"""A record that a search found."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic

from store.query import R, R_co


@dataclass(frozen=True, slots=True)
class Hit(Generic[R_co]):
    record: R_co
    score: float
    # The share of the query's words that it has, rare words counting more.
    coverage: float = 0
    # Its cosine with the query, if both have a vector.
    similarity: float | None = None
    # Some record is always the nearest. This one is also close, in its words or its meaning.
    is_match: bool = True


def best_first(hits: Iterable[Hit[R]]) -> list[Hit[R]]:
    """Equal scores keep their order."""
    return sorted(hits, key=lambda hit: -hit.score)

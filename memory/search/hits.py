"""A record that a search found."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic

from store.query import R, R_co
from store.records import Episode


@dataclass(frozen=True, slots=True)
class Hit(Generic[R_co]):
    record: R_co
    score: float
    # The share of the query's terms that the record has, weighted by IDF.
    coverage: float = 0
    # The record's cosine with the query, if both have a vector.
    similarity: float | None = None
    # Whether the record is really close to the query. Some record ranks first even when none is relevant.
    is_match: bool = True
    # The episode whose link gave this one its score, if any did.
    via: Episode | None = None


def best_first(hits: Iterable[Hit[R]]) -> list[Hit[R]]:
    """Sorts by descending score. Equal scores keep their order."""
    return sorted(hits, key=lambda hit: -hit.score)

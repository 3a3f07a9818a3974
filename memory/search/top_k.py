"""Selects the top k rows of an index, and reads their records."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.embedding.vectors import Floats, stored_vectors
from memory.search.columns import Mask, Rows
from memory.search.index import SearchIndex
from store.protocol import GraphStore

T = TypeVar("T")
Read: TypeAlias = Callable[[Sequence[str]], Awaitable[Mapping[str, T]]]
# An int8 cosine is off by about 0.0005, so this many more rows than are wanted are rescored with exact vectors.
RESCORE_EXTRA_CANDIDATES = 20
MAX_PER_READ = 4000
_SAMPLE_STEP = 64


async def top_k_records(
    index: SearchIndex,
    scores: Floats,
    candidates: Mask,
    count: int,
    read: Read[T],
    shortlist: Callable[[Mask, int], Rows] | None = None,
) -> dict[int, T]:
    """Returns the `count` best records by row, best first.

    `read` leaves out the records that fail a filter, and the next best take their places. A `shortlist` gives those of
    the candidates that may be among the best so many, and only their scores are looked at.
    """

    def best_rows() -> Rows:
        return _top_k_rows(index, scores, shortlist(remaining, size) if shortlist else np.flatnonzero(remaining), size)

    found: dict[int, T] = {}
    remaining, size = candidates.copy(), count
    while len(found) < count:
        rows = await run_in_thread_if_large(index.scan_cost, best_rows)
        uuids = {row: index.uuids[row] for row in rows.tolist()}
        records = await read(list(uuids.values())) if uuids else {}
        found |= {row: records[uuid] for row, uuid in uuids.items() if uuid in records}
        if len(rows) < size:
            break
        remaining[rows] = False
        size = min(size * 4, MAX_PER_READ)
    return dict(list(found.items())[:count])


def _top_k_rows(index: SearchIndex, scores: Floats, rows: Rows, count: int) -> Rows:
    # The k-th best score of a sample is a threshold that few rows pass, which saves sorting the rest.
    for step in (_SAMPLE_STEP, 1):
        if len(rows) > count * step:
            own = scores[rows]
            rows = rows[own >= np.partition(own[::step], -count)[-count]]
    return rows[np.lexsort((-index.columns["tie_breaker"][rows], -scores[rows]))[:count]]


async def exact_cosines(store: GraphStore, index: SearchIndex, query: Floats, rows: Sequence[int]) -> dict[int, float]:
    """Computes cosines from the stored float32 vectors, for those rows that still have one."""
    stored = await stored_vectors(store, index.KIND, [index.uuids[row] for row in rows])
    return {
        row: float((numbers.reshape(-1, len(query)) @ query).max().clip(-1, 1))
        for row in rows
        if (numbers := stored.get(index.uuids[row])) is not None and not len(numbers) % len(query)
    }

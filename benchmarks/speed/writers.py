"""Many writers of one group against one, with durable writes and real embeddings.

`python -m benchmarks.speed.writers [STORE]` runs it alone.
"""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.speed.data import skewed_triples
from benchmarks.speed.harness import UPSERT, Bench, Client, Figure, percentile, serving
from benchmarks.speed.report import tables

WRITERS, ROUNDS = 32, 5
# The writes of one round, by the number of writers.
WRITES = {1: 200, WRITERS: 20 * WRITERS}


def _round(url: str, writers: int, triples: list[dict[str, Any]]) -> tuple[float, list[float]]:
    """Each writer sends its next triple as soon as it has a reply. Gives the writes a second, and each one's time."""

    def write(own: list[dict[str, Any]]) -> list[float]:
        with closing(Client(url)) as client:
            replies = [client.timed(UPSERT, triples=[triple]) for triple in own]
        assert all(reply == {"created": 1} for _, reply in replies)
        return [elapsed for elapsed, _ in replies]

    started = time.perf_counter()
    with ThreadPoolExecutor(writers) as threads:
        times = [ms for own in threads.map(write, (triples[first::writers] for first in range(writers))) for ms in own]
    return len(triples) / (time.perf_counter() - started), times


def _measure(store: Path | str) -> Iterator[Figure]:
    triples = skewed_triples(100_000)
    rates: dict[int, list[float]] = {writers: [] for writers in WRITES}
    times: dict[int, list[float]] = {writers: [] for writers in WRITES}
    with serving(store) as everwas:
        _round(everwas.url, 1, [next(triples) for _ in range(50)])
        # They take turns, so that a change in the machine's load falls on both.
        for writers in [*WRITES] * ROUNDS:
            rate, taken = _round(everwas.url, writers, [next(triples) for _ in range(WRITES[writers])])
            assert everwas.pending() == 0
            rates[writers].append(rate)
            times[writers] += taken
    for writers, taken in times.items():
        spread = f"p50 {percentile(taken, 0.5):,.1f} ms, p99 {percentile(taken, 0.99):,.1f} ms"
        yield Figure(f"Upserts of one triple, {writers} at a time", f"{median(rates[writers]):,.0f} a second; {spread}")
    ratio = median(many / one for one, many in zip(rates[1], rates[WRITERS], strict=True))
    yield Figure(f"{WRITERS} writers of one group, against one", f"{ratio:.2f}×")


def measure(bench: Bench) -> Iterator[Figure]:
    return _measure(bench.scratch / "writers.db")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(tables(list(_measure(sys.argv[1] if sys.argv[1:] else Path(folder) / "writers.db"))))

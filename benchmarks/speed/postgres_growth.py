"""Loads generated facts into one group on PostgreSQL in steps, and prints a row of figures after each.

The entities are drawn from those of the whole run, so early steps have more of them, and more bytes, to a fact.
"""

import argparse
import asyncio
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.data import query_about, sample_triples, skewed_triples, write_lines
from benchmarks.speed.datamind import BEST_PATHS
from benchmarks.speed.growth import BY_NAME
from benchmarks.speed.harness import EMBEDDER, PAGE_FIELDS, SEARCH, UPSERT, run_import, serving
from benchmarks.speed.pages import page_query
from benchmarks.speed.postgres import SETTINGS, again, cursors, disk_bytes, fill_vectors
from tests.support.databases import PostgresServer

_FACTS_A_FILE = 250_000
_REQUESTS = 50
_PATIENCE_SECONDS = 3600
_COLUMNS = (
    *("Facts", "Import, facts/s", "Disk, MB", "Bytes a fact", "Page, ms", "Look-up, ms", "Upsert, ms"),
    *("First path, s", "Path, ms", "First search, s", "Search, ms", "Peak memory, MB"),
)


def _steps(facts: int) -> list[int]:
    sizes = (leading * 10**zeros for zeros in range(5, 10) for leading in (1, 3))
    return [*(size for size in sizes if size < facts), facts]


def _requests(address: str, file: Path, size: int, embedder: str) -> Iterator[str]:
    rows, others = sample_triples(file, _REQUESTS), sample_triples(file, _REQUESTS, seed=2)
    with serving(address, embedder, request_seconds=_PATIENCE_SECONDS) as everwas:
        yield f"{everwas.median(page_query(PAGE_FIELDS), cursors(everwas, others)):.1f}"
        yield f"{everwas.median(BY_NAME, ({'name': row['object']} for row in rows)):.1f}"
        yield f"{everwas.median(UPSERT, again(rows, f'at {size}')):.1f}"
        paths, searches = [{"start": row["subject"]} for row in rows], [{"query": query_about(row)} for row in rows]
        for document, variables in ((BEST_PATHS, paths), (SEARCH, searches)):
            yield f"{everwas.median(document, variables[:1]) / 1000:.1f}"
            yield f"{everwas.median(document, variables[1:]):.1f}"
        yield f"{everwas.peak_mb():,.0f}"


def _grow(address: str, file: Path, facts: int, vectors_up_to: int) -> None:
    triples, loaded = skewed_triples(facts), 0
    print(f"| {' | '.join(_COLUMNS)} |\n|{'--:|' * len(_COLUMNS)}", flush=True)
    for size in _steps(facts):
        milliseconds = 0.0
        for start in range(loaded, size, _FACTS_A_FILE):
            milliseconds += run_import(write_lines(file, islice(triples, min(_FACTS_A_FILE, size - start))), address)
        if has_vectors := size <= vectors_up_to:
            asyncio.run(fill_vectors(address))
        disk = disk_bytes(address)
        amounts = size, (size - loaded) / milliseconds * 1000, disk / 2**20, disk / size
        print("|", *(f"{amount:,.0f} |" for amount in amounts), end="", flush=True)
        for figure in _requests(address, file, size, EMBEDDER if has_vectors else "none"):
            print(f" {figure} |", end="", flush=True)
        print()
        loaded = size


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.postgres_growth", description=__doc__)
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--vectors-up-to", type=int, default=0, metavar="FACTS", help="larger steps search by keyword")
    parser.add_argument("--store", help="the URL of an empty database; by default a server is started in TMPDIR")
    parser.add_argument("--shared-buffers", default="2GB", help="of the server that is started")
    arguments = parser.parse_args()
    with ExitStack() as running:
        settings = {**SETTINGS, "shared_buffers": arguments.shared_buffers, "max_wal_size": "4GB"}
        address = arguments.store or running.enter_context(PostgresServer.running(**settings)).address
        file = Path(running.enter_context(TemporaryDirectory()), "facts.jsonl")
        _grow(address, file, arguments.facts, arguments.vectors_up_to)


if __name__ == "__main__":
    main()

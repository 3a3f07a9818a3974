"""A page, an upsert and a search on PostgreSQL, against the same on SQLite. The facts and vectors are generated."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.speed.data import query_about, sample_triples, skewed_triples, write_lines
from benchmarks.speed.growth import give_vectors
from benchmarks.speed.harness import GROUP, PAGE_FIELDS, SEARCH, UPSERT, Bench, Client, Figure, run_import, serving
from benchmarks.speed.pages import page_query
from benchmarks.speed.report import tables
from memory.core import Memory
from store.query import Compare, Select
from store.records import Entity, Fact
from store.registry import open_store
from tests.support.databases import PostgresServer

FACTS, ROUNDS, REQUESTS = 100_000, 10, 20
# Debian's own settings, where the tests' server has others.
SETTINGS = {"synchronous_commit": "on"}
_VECTORS_A_COMMIT = 10_000


async def fill_vectors(address: str) -> None:
    """Gives each pending record a random vector."""
    store = await open_store(address)
    try:
        writer = Memory(store).writer
        for kind in (Entity, Fact):
            pending = Select(kind, (GROUP,), (Compare("embedded", "=", False),), limit=_VECTORS_A_COMMIT)
            while rows := await store.project(pending, ("uuid",)):
                await writer.write(GROUP, None, partial(give_vectors, kind=kind, uuids=[uuid for (uuid,) in rows]))
    finally:
        await store.close()


def cursors(everwas: Client, count: int) -> list[dict[str, str]]:
    """At uuids anywhere, but so near the end that the page would be short."""
    chance = random.Random(count)
    places = [{"after": f"{chance.randrange(2**30, 2**32):08x}-0000-4000-8000-{0:012}"} for _ in range(count)]
    assert len(everwas(page_query("uuid"), **min(places, key=lambda place: place["after"]))["nodes"]) == 100
    return places


def again(rows: list[dict[str, Any]], word: str) -> list[dict[str, Any]]:
    """Each upsert joins a known entity to a new one."""
    return [{"triples": [{**row, "object": f"{row['object']} {word}"}]} for row in rows]


def _compared(what: str, sqlite: float, postgres: float, unit: str = "ms") -> Figure:
    return Figure(what, f"SQLite {sqlite:,.1f} {unit}, PostgreSQL {postgres:,.1f} {unit} ({postgres / sqlite:.2f}×)")


def _measure(scratch: Path) -> Iterator[Figure]:
    triples = write_lines(scratch / "facts.jsonl", skewed_triples(FACTS))
    rows = sample_triples(triples, ROUNDS * REQUESTS)
    with ExitStack() as running:
        stores = str(scratch / "facts.db"), running.enter_context(PostgresServer.running(**SETTINGS)).address
        yield _compared(f"Importing {FACTS:,} facts", *(run_import(triples, store) / 1000 for store in stores), "s")
        for store in stores:
            asyncio.run(fill_vectors(store))
        servers = [running.enter_context(serving(store)) for store in stores]
        searches = [{"query": query_about(row)} for row in rows]
        best = [everwas(SEARCH, **searches[0])["edges"] for everwas in servers]
        assert all(rows[0]["subject"] in hit["node"]["fact"] for hits in best for hit in hits[:1])
        places = cursors(servers[0], len(rows))
        cases = {
            "A page of 100 facts": (page_query(PAGE_FIELDS), places),
            "Hybrid search": (SEARCH, searches),
            "One durable upsert, with its vectors": (UPSERT, again(rows, "again")),
        }
        for what, (document, variables) in cases.items():
            times: list[list[float]] = [[], []]
            # In turns, so that a slow spell of the machine falls on both.
            for turn in range(ROUNDS):
                for everwas, own in zip(servers, times, strict=True):
                    own += everwas.times(document, variables[turn::ROUNDS])
            yield _compared(what, *map(median, times))


def measure(bench: Bench) -> Iterator[Figure]:
    return _measure(bench.scratch)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(tables(list(_measure(Path(folder)))))

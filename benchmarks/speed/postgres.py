"""A page, an upsert and a search on PostgreSQL, against the same on SQLite. The facts and vectors are generated."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import psycopg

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
_SIZE = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname ^@ 'everwas_'"
_A_FACT_OF = 'query($name: String!) { entity(groupId: "bench", name: $name) { edges(first: 1) { nodes { uuid } } } }'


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


def disk_bytes(address: str) -> int:
    with psycopg.connect(address) as connection:
        ((size,),) = connection.execute(_SIZE).fetchall()
    return int(size)


def cursors(everwas: Client, rows: list[dict[str, Any]]) -> list[dict[str, str]]:
    """At a fact of each row's object. Uuids come in clusters, so random ones would keep leading to a few pages."""
    return [{"after": everwas(_A_FACT_OF, name=row["object"])["edges"]["nodes"][0]["uuid"]} for row in rows]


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
        cases = {
            "A page of 100 facts": (page_query(PAGE_FIELDS), [cursors(everwas, rows) for everwas in servers]),
            "Hybrid search": (SEARCH, [searches] * 2),
            "One durable upsert, with its vectors": (UPSERT, [again(rows, "again")] * 2),
        }
        for what, (document, variables) in cases.items():
            times: list[list[float]] = [[], []]
            # In turns, so that a slow spell of the machine falls on both.
            for turn in range(ROUNDS):
                for everwas, sent, taken in zip(servers, variables, times, strict=True):
                    taken += everwas.times(document, sent[turn::ROUNDS])
            yield _compared(what, *map(median, times))


def measure(bench: Bench) -> Iterator[Figure]:
    return _measure(bench.scratch)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(tables(list(_measure(Path(folder)))))

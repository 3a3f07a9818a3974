"""From 100,000 facts to 1,000,000, and from one group to 10,000. The vectors are random."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.data import name_of, query_about, sample_triples, skewed_triples, write_lines
from benchmarks.speed.datamind import BEST_PATHS
from benchmarks.speed.harness import GROUP, PAGE_FIELDS, SEARCH, UPSERT, Bench, Figure, run_import, serving
from benchmarks.speed.pages import cursors, page_query
from memory.common.triple import Triple
from memory.core import Memory
from memory.edit.facts import upsert_triples
from memory.write.draft import Draft
from store.query import Select
from store.records import Entity, Fact, Record
from store.registry import open_store

DIMENSIONS = 384
SMALL_GROUPS, CACHE_MB = 10_000, 16
BY_UUID = "query($uuid: ID!) { entityEdge(uuid: $uuid) { fact validAt } }"
BY_NAME = 'query($name: String!) { entity(groupId: "bench", name: $name) { uuid } }'
REPORTED = (
    "Start-up to ready",
    "A fact by uuid",
    "An entity by name",
    "A page of 100 facts",
    "One durable upsert",
    "Hybrid search",
    "Import",
    "The first search, which loads the index",
)
_chance = np.random.default_rng(1)


async def give_vectors(draft: Draft, kind: type[Record], uuids: list[str]) -> None:
    vectors = _chance.standard_normal((len(uuids), DIMENSIONS), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    draft.vectors.update(((kind, uuid), vector.tobytes()) for uuid, vector in zip(uuids, vectors, strict=True))


async def _fill_vectors(path: Path) -> None:
    memory = Memory(await open_store(str(path)))
    for kind in (Entity, Fact):
        uuids = [uuid for (uuid,) in await memory.store.project(Select(kind, None), ("uuid",))]
        for start in range(0, len(uuids), 20_000):
            await memory.writer.write(
                GROUP, None, partial(give_vectors, kind=kind, uuids=uuids[start : start + 20_000])
            )
    await memory.store.close()


def _at_size(bench: Bench, size: int) -> tuple[dict[str, float], float]:
    """Milliseconds by kind of work, and the server's peak megabytes."""
    triples = write_lines(bench.scratch / f"{size}.jsonl", skewed_triples(size))
    times = {"Import": run_import(triples, store := bench.scratch / f"{size}.db")}
    asyncio.run(_fill_vectors(store))
    rows, places = sample_triples(triples, 200), cursors(store, 400)
    with serving(store) as everwas:
        times["Start-up to ready"] = everwas.ready_ms
        times["A fact by uuid"] = everwas.median(BY_UUID, ({"uuid": place["after"]} for place in places[:200]))
        times["An entity by name"] = everwas.median(BY_NAME, ({"name": row["object"]} for row in rows))
        times["A page of 100 facts"] = everwas.median(page_query(PAGE_FIELDS), places[200:])
        times["The first search, which loads the index"] = everwas.median(SEARCH, [{"query": "first"}])
        times["Hybrid search"] = everwas.median(SEARCH, ({"query": query_about(row)} for row in rows[:100]))
        writes = ({"triples": [{**row, "object": f"{row['object']} again"}]} for row in rows)
        times["One durable upsert"] = everwas.median(UPSERT, writes)
        # So that the peak counts every index of the group.
        everwas(BEST_PATHS, start=name_of(0))
        everwas('{ search(input: {groupIds: ["bench"], query: "first"}) { entities { score } } }')
        everwas('{ searchEntities(groupIds: ["bench"], query: "first") { score } }')
        return times, everwas.peak_mb()


async def _fill_groups(path: Path) -> None:
    memory = Memory(await open_store(str(path)))
    triples = [Triple(**row) for row in skewed_triples(40)][:10]

    async def fill(draft: Draft) -> None:
        await give_vectors(draft, Fact, await upsert_triples(draft, triples))
        await give_vectors(draft, Entity, [entity.uuid for entity in draft.staged(Entity)])

    for number in range(SMALL_GROUPS):
        await memory.writer.write(f"g{number}", None, fill, len(triples))
    await memory.store.close()


def _many_groups(bench: Bench) -> Figure:
    asyncio.run(_fill_groups(store := bench.scratch / "groups.db"))
    query = 'query($group: String!) { search(input: {groupIds: [$group], query: "knows"}) { edges { score } } }'
    peaks = []
    with serving(store, cache_mb=CACHE_MB) as everwas:
        for numbers in (range(SMALL_GROUPS // 5), range(SMALL_GROUPS // 5, SMALL_GROUPS)):
            everwas.times(query, ({"group": f"g{number}"} for number in numbers))
            peaks.append(f"{everwas.peak_mb():.0f} MB after {numbers.stop:,}")
    return Figure(f"Peak memory, searching small groups in turn with a {CACHE_MB} MB cache", ", ".join(peaks))


def measure(bench: Bench) -> Iterator[Figure]:
    (small, small_mb), (large, large_mb) = _at_size(bench, 100_000), _at_size(bench, 1_000_000)
    for work in REPORTED:
        yield Figure(work, f"{small[work]:,.1f} → {large[work]:,.1f} ms ({large[work] / small[work]:.1f}×)")
    yield Figure("Peak memory, with every index loaded", f"{small_mb:,.0f} → {large_mb:,.0f} MB")
    yield _many_groups(bench)

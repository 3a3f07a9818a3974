"""From 100,000 facts to 1,000,000, and from one group to 10,000. The vectors are random."""

import argparse
import asyncio
import os
import shutil
import signal
import time
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.speed.data import name_of, query_about, sample_triples, skewed_triples, write_lines
from benchmarks.speed.datamind import BEST_PATHS
from benchmarks.speed.harness import GROUP, PAGE_FIELDS, SEARCH, UPSERT, Bench, Figure, Served, run_import, serving
from benchmarks.speed.pages import cursors, page_query
from benchmarks.speed.recall import MODES, NO_FILTER, recalls
from benchmarks.speed.report import tables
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
SMALL, LARGE = 100_000, 1_000_000
PARTS = ("start", "search", "other", "groups")
PATIENCE_SECONDS = 600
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


def _store_of(folder: Path, size: int) -> Path:
    """Builds the store, unless the folder has it from an earlier run."""
    store = folder / f"{size}.db"
    if not store.exists():
        triples = write_lines(store.with_suffix(".jsonl"), skewed_triples(size))
        (unfinished := folder / f"unfinished-{size}.db").unlink(missing_ok=True)
        store.with_suffix(".import-ms").write_text(str(run_import(triples, unfinished)))
        asyncio.run(_fill_vectors(unfinished))
        unfinished.rename(store)
    return store


def _queries(store: Path) -> list[str]:
    return list(map(query_about, sample_triples(store.with_suffix(".jsonl"), 100)))


def _first_answers(everwas: Served, query: str) -> dict[str, float]:
    return {
        "search": everwas.median(SEARCH, [{"query": query}]),
        "path query": everwas.median(BEST_PATHS, [{"start": name_of(0)}]),
    }


def _saved_files(store: Path, *kinds: str) -> list[Path]:
    """Waits until the server has saved these indexes."""
    folder, deadline = Path(f"{store}-indexes"), time.monotonic() + PATIENCE_SECONDS
    while len(files := [file for kind in kinds for file in folder.glob(f"*/*.{kind}")]) < len(kinds):
        assert time.monotonic() < deadline, "The indexes were not saved."
        time.sleep(0.2)
    return files


def _warm_start(store: Path) -> Iterator[Figure]:
    """Starts a server with no saved indexes, kills it once it has saved them, and starts another."""
    shutil.rmtree(f"{store}-indexes", ignore_errors=True)
    size, (query, another, *_) = f"{int(store.stem):,} facts", _queries(store)
    with serving(store, request_seconds=PATIENCE_SECONDS) as everwas:
        built, files = _first_answers(everwas, query), _saved_files(store, "FactIndex", "Adjacency")
        os.kill(everwas.pid, signal.SIGKILL)
    with serving(store) as everwas:
        restored = _first_answers(everwas, another)
    for work, took in restored.items():
        yield Figure(
            f"The first {work} of {size}: building its index, and after a restart",
            f"{built[work]:,.0f} → {took:,.0f} ms (1/{built[work] / took:.1f})",
        )
    sizes = (f"{file.stat().st_size / int(store.stem):.0f} in {file.suffix[1:]}" for file in files)
    yield Figure(f"Saved bytes a fact, at {size}", ", ".join(sizes))


def _searches(small: Path, large: Path) -> Iterator[Figure]:
    patient = partial(serving, request_seconds=PATIENCE_SECONDS)
    with patient(small) as of_small, patient(large) as of_large:
        served = {small: of_small, large: of_large}
        queries, times = {store: _queries(store) for store in served}, {small: [], large: []}
        for everwas in served.values():
            everwas(SEARCH, query="first")
        for store in served:
            _saved_files(store, "FactIndex")
        # They take turns, so that a busy moment of the machine falls on both.
        for start in range(0, 100, 20):
            for store, everwas in served.items():
                times[store] += everwas.times(SEARCH, ({"query": text} for text in queries[store][start : start + 20]))
        yield _compared("Hybrid search", median(times[small]), median(times[large]))
        found = [recalls(everwas, store, queries[store], [NO_FILTER]) for store, everwas in served.items()]
    for mode in MODES:
        shares = " → ".join(f"{own[NO_FILTER.name, mode]:.3f}" for own in found)
        yield Figure(f"Recall of the exact top 10, {mode.lower()}", shares)


def _other_work(store: Path) -> tuple[dict[str, float], float]:
    """Milliseconds by kind of work, and the server's peak megabytes."""
    rows, places = sample_triples(store.with_suffix(".jsonl"), 200), cursors(store, 400)
    with serving(store, request_seconds=PATIENCE_SECONDS) as everwas:
        times = {"Start-up to ready": everwas.ready_ms}
        times["A fact by uuid"] = everwas.median(BY_UUID, ({"uuid": place["after"]} for place in places[:200]))
        times["An entity by name"] = everwas.median(BY_NAME, ({"name": row["object"]} for row in rows))
        times["A page of 100 facts"] = everwas.median(page_query(PAGE_FIELDS), places[200:])
        # A store that is kept has the facts of earlier runs.
        writes = ({"triples": [{**row, "object": f"{row['object']} {int(time.time())}"}]} for row in rows)
        times["One durable upsert"] = everwas.median(UPSERT, writes)
        if (imported := store.with_suffix(".import-ms")).exists():
            times["Import"] = float(imported.read_text())
        # So that the peak counts every index of the group.
        _first_answers(everwas, "first")
        everwas('{ search(input: {groupIds: ["bench"], query: "first"}) { entities { score } } }')
        everwas('{ searchEntities(groupIds: ["bench"], query: "first") { score } }')
        return times, everwas.peak_mb()


def _compared(work: str, small: float, large: float) -> Figure:
    return Figure(work, f"{small:,.1f} → {large:,.1f} ms ({large / small:.1f}×)")


async def _fill_groups(path: Path) -> None:
    memory = Memory(await open_store(str(path)))
    triples = [Triple(**row) for row in skewed_triples(40)][:10]

    async def fill(draft: Draft) -> None:
        await give_vectors(draft, Fact, await upsert_triples(draft, triples))
        await give_vectors(draft, Entity, [entity.uuid for entity in draft.staged(Entity)])

    for number in range(SMALL_GROUPS):
        await memory.writer.write(f"g{number}", None, fill, len(triples))
    await memory.store.close()


def _many_groups(store: Path) -> Figure:
    asyncio.run(_fill_groups(store))
    query = 'query($group: String!) { search(input: {groupIds: [$group], query: "knows"}) { edges { score } } }'
    peaks = []
    with serving(store, cache_mb=CACHE_MB) as everwas:
        for numbers in (range(SMALL_GROUPS // 5), range(SMALL_GROUPS // 5, SMALL_GROUPS)):
            everwas.times(query, ({"group": f"g{number}"} for number in numbers))
            peaks.append(f"{everwas.peak_mb():.0f} MB after {numbers.stop:,}")
    return Figure(f"Peak memory, searching small groups in turn with a {CACHE_MB} MB cache", ", ".join(peaks))


def figures(folder: Path, parts: Collection[str] = PARTS) -> Iterator[Figure]:
    if "start" in parts:
        yield from _warm_start(_store_of(folder, 133_000))
        yield from _warm_start(_store_of(folder, LARGE))
    if "search" in parts:
        yield from _searches(_store_of(folder, SMALL), _store_of(folder, LARGE))
    if "other" in parts:
        (small, small_mb), (large, large_mb) = (_other_work(_store_of(folder, size)) for size in (SMALL, LARGE))
        yield from (_compared(work, took, large[work]) for work, took in small.items() if work in large)
        yield Figure("Peak memory, with every index loaded", f"{small_mb:,.0f} → {large_mb:,.0f} MB")
    if "groups" in parts:
        with TemporaryDirectory() as scratch:
            yield _many_groups(Path(scratch, "groups.db"))


def measure(bench: Bench) -> Iterator[Figure]:
    return figures(bench.scratch)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.growth", description=__doc__)
    parser.add_argument("--keep", type=Path, help="keep the stores (6 GB) in this folder, for later runs to reuse")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        print(tables(list(figures(folder, arguments.only))))


if __name__ == "__main__":
    main()

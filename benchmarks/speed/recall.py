"""How many of the ten best hits, by exact cosines over every record, a search returns. Also under filters."""

import asyncio
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from benchmarks.speed.harness import EMBEDDER, GROUP, Bench, Client, Figure, serving
from memory.common.indexing import Facet, having, token
from memory.common.names import fold
from memory.common.terms import query_terms
from memory.common.times import format_instant
from memory.search.index import EntityIndex, FactIndex, SearchIndex
from memory.search.relevance import Keywords, Query
from server.opening import open_memory
from server.settings import load_settings
from store.protocol import GraphStore
from store.query import Compare, Condition, In, Select
from store.records import Entity, Fact
from store.registry import open_store

MODES = ("SEMANTIC", "HYBRID")
_FIELDS = {FactIndex: "edges", EntityIndex: "entities"}
_LABEL = """mutation($entities: [EntityInput!]!) {
  upsertEntities(groupId: "bench", entities: $entities) { entities { uuid } }
}"""
_PAGE = 20_000
# Records with the same text tie, and any of them will do.
_TIE = 1e-6


class Case(NamedTuple):
    """A filter as a search takes it, and as the store does."""

    name: str
    asked: dict[str, Any]
    conditions: tuple[Condition, ...]


NO_FILTER = Case("with no filter", {}, ())


async def _exact_cosines(store: GraphStore, index: SearchIndex, queries: np.ndarray) -> np.ndarray:
    cosines, after = np.full((len(queries), len(index.uuids)), np.nan, np.float32), None
    while page := await store.project(
        Select(index.KIND, (GROUP,), order=("uuid",), after=after, limit=_PAGE), ("uuid", "vector")
    ):
        uuids, stored = zip(*page, strict=True)
        cosines[:, index.rows_of(uuids)] = queries @ np.frombuffer(b"".join(stored), "<f4").reshape(len(page), -1).T
        after = uuids[-1:]
    return cosines


async def _recalls(
    path: Path, kind: type[SearchIndex], texts: Sequence[str], cases: Sequence[Case], found: dict[Any, list[str]]
) -> dict[tuple[str, str], float]:
    shares: dict[tuple[str, str], list[float]] = {(case.name, mode): [] for case in cases for mode in MODES}
    async with open_memory(load_settings(store=str(path), embedder=EMBEDDER)) as memory:
        store, baseline = memory.store, (await memory.embeddings.require_model()).baseline
        # One at a time, as the server does: the model's output varies a little with its batch.
        vectors = np.array([(await memory.embeddings.embed([text], query=True))[0] for text in texts])
        async with memory.views.open(kind, await memory.reader().group(GROUP)) as index:
            allowed = {case.name: index.columns["alive"].copy() for case in cases}
            for case in filter(lambda case: case.conditions, cases):
                passing = await store.project(Select(kind.KIND, (GROUP,), case.conditions), ("uuid",))
                allowed[case.name] = index.mask_of(index.rows_of(uuid for (uuid,) in passing))
            for text, cosines in zip(texts, await _exact_cosines(store, index, vectors), strict=True):
                query = Query(text, query_terms(text), baseline=baseline)
                _, keyword_scores = Keywords.in_index(index, query).measure_all()
                if kind is EntityIndex:
                    keyword_scores[await index.rows_with_token(store, token(GROUP, Facet.NAME, fold(text)))] = 1
                for mode, scores in zip(MODES, (cosines, query.blend(keyword_scores, cosines)), strict=True):
                    for name, mask in allowed.items():
                        tenth = np.partition(scores[mask], -10)[-10]
                        rows = index.rows_of(found[name, mode, text])
                        shares[name, mode].append(np.count_nonzero(mask[rows] & (scores[rows] >= tenth - _TIE)) / 10)
    return {key: fmean(own) for key, own in shares.items()}


def recalls(
    everwas: Client, store: Path, texts: Sequence[str], cases: Sequence[Case], kind: type[SearchIndex] = FactIndex
) -> dict[tuple[str, str], float]:
    """By the case's name and the mode. `everwas` serves the store, in which every record has a vector."""
    document = (
        f"query($input: SearchInput!) {{ search(input: $input) {{ hits: {_FIELDS[kind]} {{ node {{ uuid }} }} }} }}"
    )
    found = {}
    for case in cases:
        for mode in MODES:
            for text in texts:
                asked = {"groupIds": [GROUP], "query": text, "mode": mode, **case.asked}
                found[case.name, mode, text] = [hit["node"]["uuid"] for hit in everwas(document, input=asked)["hits"]]
    return asyncio.run(_recalls(store, kind, texts, cases, found))


async def _fact_cases(path: Path) -> tuple[list[Case], list[str]]:
    """Also gives every tenth entity."""
    store = await open_store(str(path))
    try:
        times = sorted(await store.project(Select(Fact, (GROUP,)), ("created_at",)))
        counts = await store.tally(Select(Fact, (GROUP,)), "name_key")
        entities = await store.project(Select(Entity, (GROUP,), order=("name_key", "uuid")), ("uuid",))
    finally:
        await store.close()
    early, middle = times[len(times) // 10][0], times[len(times) // 2][0]
    relation = sorted(counts, key=counts.__getitem__)[len(counts) // 2]
    return [
        NO_FILTER,
        Case(
            "stored early on",
            {"edges": {"createdAt": {"to": format_instant(early + 1)}}},
            (Compare("created_at", "<=", early),),
        ),
        Case("known halfway", {"time": {"knownAt": format_instant(middle)}}, (Compare("created_at", "<=", middle),)),
        Case("of one relation", {"edges": {"relations": [relation]}}, (In("name_key", (relation,)),)),
    ], [uuid for (uuid,) in entities[::10]]


def measure(bench: Bench) -> Iterator[Figure]:
    store = Path(shutil.copy(bench.embedded, bench.scratch))
    fact_cases, marked = asyncio.run(_fact_cases(store))
    labelled = Case("with a label", {"entities": {"labels": ["Marked"]}}, (having([GROUP], Facet.LABEL, ["marked"]),))
    with serving(store) as everwas:
        for start in range(0, len(marked), 500):
            everwas(_LABEL, entities=[{"uuid": uuid, "labels": ["Marked"]} for uuid in marked[start : start + 500]])
        for what, kind, cases in (("facts", FactIndex, fact_cases), ("entities", EntityIndex, [NO_FILTER, labelled])):
            found = recalls(everwas, store, bench.queries, cases, kind)
            for case in cases:
                yield Figure(
                    f"Recall of the exact top 10 {what} {case.name}, over {len(bench.queries)} queries",
                    ", ".join(f"{found[case.name, mode]:.3f} {mode.lower()}" for mode in MODES),
                )

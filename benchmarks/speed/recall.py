"""How many of the exact ten nearest vectors a semantic search returns."""

import asyncio
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from benchmarks.speed.harness import GROUP, Bench, Figure, serving
from memory.core import Memory
from store.query import Select
from store.records import Fact
from store.registry import open_store

SEMANTIC = """query($query: String!) {
  search(input: {groupIds: ["bench"], query: $query, mode: SEMANTIC}) { edges { node { uuid } } }
}"""


async def _exact(bench: Bench) -> list[set[str]]:
    memory = Memory(await open_store(str(bench.embedded)))
    try:
        uuids, stored = zip(*await memory.store.project(Select(Fact, (GROUP,)), ("uuid", "vector")), strict=True)
        vectors = np.frombuffer(b"".join(stored), "<f4").reshape(len(uuids), -1)
        # One at a time, as the server does: the model's output varies a little with its batch.
        queries = [(await memory.embeddings.embed([query], query=True))[0] for query in bench.queries]
    finally:
        await memory.store.close()
    return [{uuids[place] for place in np.argpartition(vectors @ query, -10)[-10:]} for query in queries]


def measure(bench: Bench) -> Iterator[Figure]:
    with serving(bench.embedded) as everwas:
        found = [{hit["node"]["uuid"] for hit in everwas(SEMANTIC, query=query)["edges"]} for query in bench.queries]
    recall = fmean(len(ours & exact) / 10 for ours, exact in zip(found, asyncio.run(_exact(bench)), strict=True))
    yield Figure(f"Vector recall of the exact top 10, over {len(found)} queries", f"{recall:.3f}")

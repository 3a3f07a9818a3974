"""A search of episodes with links, beside the same search with `multiHop: false`, at two sizes.

Each episode has a title, names three others, and mentions those four and a hub. The vectors are random. It needs no
file of triples, so it also runs alone: `python -m benchmarks.speed.hops`.
"""

import asyncio
import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.speed.data import RELATIONS, name_of
from benchmarks.speed.growth import give_vectors
from benchmarks.speed.harness import GROUP, Bench, Figure, serving
from benchmarks.speed.report import tables
from memory.core import Memory
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.sagas import new_link
from memory.write.draft import Draft
from store.records import Entity, Episode, LinkType
from store.registry import open_store

SIZES, BATCH, QUERIES = (2000, 20_000), 1000, 200
HUB = "Hubert"
FILLER = "It was a long road, and the people of the valley still tell of it when the nights grow cold. " * 4
SEARCH = """query($query: String!, $multiHop: Boolean!) {
  search(input: {groupIds: ["bench"], query: $query, multiHop: $multiHop}) { episodes { score node { uuid name } } }
}"""
ADD = """mutation($content: String!) {
  ingest(groupId: "bench", episodes: [{content: $content}]) { jobs { status } }
}"""


async def _add_entities(draft: Draft, names: Sequence[str]) -> None:
    await upsert_entities(draft, [EntityUpsert(name=name, uuid=name) for name in names])
    await give_vectors(draft, Entity, list(names))


async def _add_episodes(draft: Draft, casts: Sequence[Sequence[str]]) -> None:
    items = [
        NewEpisode(name=title, content=f"{title}\nWith {HUB}, it {RELATIONS[n % 8]} {', '.join(others)}. {FILLER}")
        for n, (title, *others) in enumerate(casts)
    ]
    episodes = await add_episodes(draft, items)
    await give_vectors(draft, Episode, [episode.uuid for episode in episodes])
    for episode, cast in zip(episodes, casts, strict=True):
        for name in {HUB, *cast}:
            new_link(draft, LinkType.MENTIONS, episode.uuid, name)


async def _fill(path: Path, names: list[str]) -> None:
    """How often a name is mentioned follows a power law."""
    chance, weights = random.Random(1), list(accumulate((rank + 1) ** -0.7 for rank in range(len(names))))
    casts = [[name, *chance.choices(names, cum_weights=weights, k=3)] for name in names]
    memory = Memory(await open_store(str(path)))
    await memory.writer.write(GROUP, None, partial(_add_entities, names=[HUB]))
    for start in range(0, len(names), BATCH):
        await memory.writer.write(GROUP, None, partial(_add_entities, names=names[start : start + BATCH]))
    for start in range(0, len(names), BATCH):
        await memory.writer.write(GROUP, None, partial(_add_episodes, casts=casts[start : start + BATCH]))
    await memory.store.close()


def _at_size(scratch: Path, size: int) -> Iterator[Figure]:
    names, store = list(map(name_of, range(size))), scratch / f"hops-{size}.db"
    asyncio.run(_fill(store, names))
    queries = [f"Who is it that {name} and {HUB} follow?" for name in random.Random(2).sample(names, QUERIES)]
    times: dict[bool, list[float]] = {False: [], True: []}
    with serving(store) as everwas:
        first_ms = everwas.timed(SEARCH, query="first", multiHop=True)[0]
        for number, query in enumerate(queries):
            # Each goes first in turn, since the first loads the words' posting lists for both.
            for multi_hop in (False, True) if number % 2 else (True, False):
                times[multi_hop].append(everwas.timed(SEARCH, query=query, multiHop=multi_hop)[0])
        after_writes = []
        for query in queries[:20]:
            everwas(ADD, content=query)
            after_writes.append(everwas.timed(SEARCH, query=query, multiHop=True)[0])
    plain, linked = median(times[False]), median(times[True])
    yield Figure(f"{size:,} episodes: without links → with", f"{plain:.1f} → {linked:.1f} ms ({linked / plain:.2f}×)")
    yield Figure(f"{size:,} episodes: with links, just after an ingest", f"{median(after_writes):.1f} ms")
    yield Figure(f"{size:,} episodes: the first search, which loads the index", f"{first_ms:,.0f} ms")


def _measure(scratch: Path) -> Iterator[Figure]:
    for size in SIZES:
        yield from _at_size(scratch, size)


def measure(bench: Bench) -> Iterator[Figure]:
    return _measure(bench.scratch)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(tables(list(_measure(Path(folder)))))

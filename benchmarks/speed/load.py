"""Many clients at once, and small queries beside heavy work."""

import asyncio
import json
import random
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing
from pathlib import Path

from benchmarks.speed.data import sample_triples, skewed_triples, write_lines
from benchmarks.speed.harness import (
    PAGE_FIELDS,
    SEARCH,
    UPSERT,
    Bench,
    Client,
    Figure,
    Served,
    import_command,
    percentile,
    serving,
)
from benchmarks.speed.pages import cursors, page_query
from tests.support.server import client_of, environment

CLIENTS, SUBSCRIPTIONS, SECONDS = 64, 200, 20
SMALL = 'query($name: String!) { neighbors(groupId: "bench", of: {name: $name}, first: 10) { nodes { fact } } }'
HEAVY_WALK = """query($start: String!) {
  reachable(groupId: "bench", start: {name: $start}, path: {minHops: 4, maxHops: 4, direction: BOTH}) { totalCount }
}"""


def _spread(times: list[float]) -> str:
    return f"p50 {percentile(times, 0.5):,.1f} ms, p99 {percentile(times, 0.99):,.1f} ms, of {len(times):,}"


def _crowd(url: str, clients: int, seconds: float, step: Callable[[Client, random.Random], None]) -> None:
    """Each client sends its next request as soon as it has a reply. Any error ends the benchmark."""
    deadline = time.monotonic() + seconds

    def run(number: int) -> None:
        chance = random.Random(number)
        with closing(Client(url)) as client:
            while time.monotonic() < deadline:
                step(client, chance)

    with ThreadPoolExecutor(clients) as threads:
        list(threads.map(run, range(clients)))


async def _while_subscribed(url: str, work: Callable[[], None]) -> list[int]:
    """How many changes each subscriber got. A last write tells them when they have had all."""
    watch = 'subscription { graphChanged(groupId: "bench") { uuid } }'

    async def listen(socket) -> int:
        await socket.subscribe("1", watch)
        count = 0
        while json.loads(await socket.connection.recv())["payload"]["data"]["graphChanged"]["uuid"] != "last":
            count += 1
        return count

    async with client_of(url) as client, AsyncExitStack() as stack:
        sockets = [await stack.enter_async_context(client.socket()) for _ in range(SUBSCRIPTIONS)]
        counts = asyncio.gather(*map(listen, sockets))
        await asyncio.sleep(2)
        await asyncio.to_thread(work)
        await client.one(UPSERT, triples=[{"subject": "The", "relation": "very", "object": "end", "uuid": "last"}])
        return await counts


def _mixed(bench: Bench, everwas: Served, names: list[str]) -> Iterator[Figure]:
    times: defaultdict[str, list[float]] = defaultdict(list)

    def step(client: Client, chance: random.Random) -> None:
        triple = {"subject": chance.choice(names), "relation": "seen_with", "object": chance.choice(names)}
        kinds = [
            ("reads", SMALL, {"name": triple["subject"]}),
            ("searches", SEARCH, {"query": chance.choice(bench.queries)}),
            ("writes", UPSERT, {"triples": [triple]}),
        ]
        ((kind, query, variables),) = chance.choices(kinds, weights=(7, 2, 1))
        times[kind].append(client.timed(query, **variables)[0])

    everwas(SEARCH, query="warm")
    counts = asyncio.run(_while_subscribed(everwas.url, lambda: _crowd(everwas.url, CLIENTS, SECONDS, step)))
    assert len(set(counts)) == 1
    assert everwas.pending(), "The backlog ran out before the load ended."
    rate = sum(map(len, times.values())) / SECONDS
    what = f"{CLIENTS} clients, {SUBSCRIPTIONS} subscriptions and an embedding backlog"
    yield Figure(what, f"{rate:,.0f} requests/s, no error, and {counts[0]:,} changes to each subscriber")
    yield from (Figure(f"… its {kind}", _spread(times[kind])) for kind in sorted(times))


def _beside(everwas: Served, names: list[str], what: str, heavy: Callable[[], object]) -> Figure:
    times = []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(heavy)
        while not running.done():
            times += everwas.times(SMALL, ({"name": name} for name in names[len(times) % 100 :][:10]))
        running.result()
    return Figure(f"A small query, during {what}", _spread(times))


def _walk(url: str, names: list[str]) -> None:
    # A walk that runs out of its budget has been as heavy as one can be, so that error is welcome here.
    async def walk() -> None:
        async with client_of(url) as client:
            for name in names:
                assert await client.code(HEAVY_WALK, start=name) in (None, "LIMIT_EXCEEDED")

    asyncio.run(walk())


def _workers(store: Path) -> Figure:
    rates, places = [], cursors(store, 1000)
    for workers in (1, 2):
        pages: list[float] = []
        with serving(store, embedder="none", workers=workers) as everwas:

            def step(client: Client, chance: random.Random, pages: list[float] = pages) -> None:
                pages.append(client.timed(page_query(PAGE_FIELDS), **chance.choice(places))[0])

            _crowd(everwas.url, 16, SECONDS / 2, step)
        rates.append(f"{len(pages) / SECONDS * 2:,.0f} with {workers}")
    return Figure("Pages a second by `--workers`, the clients sharing the same cores", ", ".join(rates))


def measure(bench: Bench) -> Iterator[Figure]:
    names = [row["subject"] for row in sample_triples(bench.triples, 200)]
    more = write_lines(bench.scratch / "more.jsonl", skewed_triples(50_000))
    store = shutil.copy(bench.embedded, bench.scratch / "load.db")
    with serving(store) as everwas:
        yield _beside(everwas, names, "four-hop walks through hubs", lambda: _walk(everwas.url, names[:10]))
        importing = import_command(more, store)
        yield _beside(
            everwas,
            names,
            "an import of 50,000 rows",
            lambda: subprocess.run(importing, env=environment({}), check=True, capture_output=True),
        )
        with closing(Client(everwas.url)) as other:
            rows = list(skewed_triples(10_000, seed=2))
            yield _beside(
                everwas, names, "an upsert of 10,000 triples", lambda: other(UPSERT, group="bulk", triples=rows)
            )
        yield from _mixed(bench, everwas, names)
    yield _workers(bench.embedded)

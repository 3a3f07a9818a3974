"""A page of facts, beside stock Strawberry serving the same reply from memory. Both are measured over HTTP."""

import os
import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from typing import BinaryIO

import msgspec

from benchmarks.speed.harness import PAGE_FIELDS, Bench, Client, Row, serving
from tests.support.databases import free_port

ENDS = "source { name } target { name }"
ROUNDS, REQUESTS = 10, 30


def _cache(file: BinaryIO) -> None:
    while file.read(2**20):
        pass


def _uncache(file: BinaryIO) -> None:
    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


_CASES = (
    ("A page of 100 facts × 10 fields, at any cursor", "stock Strawberry", PAGE_FIELDS, _cache),
    ("The same with source and target names", "stock Strawberry with a DataLoader", f"{PAGE_FIELDS} {ENDS}", _cache),
    ("The plain page, with the store's file not in the OS cache", "stock Strawberry", PAGE_FIELDS, _uncache),
)


def page_query(fields: str) -> str:
    return f"""query($after: String) {{
      entityEdges(groupIds: ["bench"], first: 100, after: $after) {{ nodes {{ {fields} }} }}
    }}"""


def cursors(store: Path, count: int) -> list[dict[str, str]]:
    """At facts anywhere, but so near the end that the page would be short."""
    with closing(sqlite3.connect(store)) as connection:
        uuids = connection.execute("SELECT uuid FROM Fact ORDER BY uuid").fetchall()
    return [{"after": uuid} for (uuid,) in random.Random(1).sample(uuids[100:], count)]


@contextmanager
def stock_server(facts: Path) -> Iterator[Client]:
    port = free_port()
    process = subprocess.Popen([sys.executable, "-m", "benchmarks.speed.stock_server", facts, str(port)])
    try:
        with closing(Client(f"http://127.0.0.1:{port}")) as client:
            while process.poll() is None:
                try:
                    client("{ __typename }")
                    break
                except ConnectionError:
                    time.sleep(0.1)
            yield client
    finally:
        process.terminate()
        process.wait()


def measure(bench: Bench) -> Iterator[Row]:
    places = cursors(bench.embedded, ROUNDS * REQUESTS)
    with serving(bench.embedded) as everwas:
        facts = bench.scratch / "page.json"
        facts.write_bytes(msgspec.json.encode(everwas(page_query(f"{PAGE_FIELDS} targetNodeUuid {ENDS}"))["nodes"]))
        with stock_server(facts) as stock:
            for work, peer, fields, prepare in _CASES:
                query, ours, theirs = page_query(fields), [], []
                assert everwas(query) == stock(query)
                # In turns, so that a slow spell of the machine falls on both.
                for turn in range(ROUNDS):
                    with bench.embedded.open("rb") as file:
                        prepare(file)
                    ours += everwas.times(query, places[turn::ROUNDS])
                    theirs += stock.times(query, places[turn::ROUNDS])
                yield Row(work, median(ours), peer, median(theirs))

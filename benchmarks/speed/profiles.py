"""The profile of an entity with 10,000 facts, and a context with it, beside a plain search of the same group.

It needs no file of triples, so it also runs alone: `python -m benchmarks.speed.profiles`.
"""

import random
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.speed.data import RELATIONS, name_of
from benchmarks.speed.harness import SEARCH, UPSERT, Bench, Figure, Served, serving
from benchmarks.speed.report import tables

FACTS, MESSAGES, ROUNDS, REQUESTS = 10_000, 260, 10, 20
ALLERGY = "Eve is allergic to peanuts"
PROFILE = "query($uuid: ID!) { entityNode(uuid: $uuid) { profile } }"
CONTEXT = """query($query: String!, $speaker: String) {
  search(input: {groupIds: ["bench"], query: $query, speaker: $speaker}) { context }
}"""
INGEST = (
    """mutation($episodes: [EpisodeInput!]!) { ingest(groupId: "bench", episodes: $episodes) { jobs { status } } }"""
)


def _triples() -> list[dict[str, Any]]:
    """One in ten joins another entity, and one in five has ended."""
    chance = random.Random(1)
    return [
        {"subject": "Eve", "relation": chance.choice(RELATIONS), "object": name_of(number)}
        | {"validAt": str(chance.randint(2000, 2019))}
        | ({"valueType": "TEXT"} if number % 10 else {})
        | ({"invalidAt": "2021"} if chance.random() < 0.2 else {})
        for number in range(FACTS - 1)
    ]


def _message(triple: dict[str, Any]) -> dict[str, Any]:
    words = f"{triple['relation'].removesuffix('s')} {triple['object']}"
    said = {"content": f"Eve: I {words}.", "sourceType": "MESSAGE", "saga": "chat", "validAt": "2020"}
    return said | {"facts": [triple | {"quote": f"I {words}"}]}


def _fill(everwas: Served, triples: list[dict[str, Any]]) -> str:
    """Gives Eve's uuid, once every record has its vector."""
    allergy = {"subject": "Eve", "relation": "is allergic to", "object": "peanuts", "valueType": "TEXT", "pinned": True}
    everwas(UPSERT, triples=[allergy, *triples])
    everwas(INGEST, episodes=list(map(_message, triples[:MESSAGES])))
    while everwas.pending():
        time.sleep(1)
    return str(everwas('{ searchEntities(groupIds: ["bench"], query: "Eve") { node { uuid } } }')[0]["node"]["uuid"])


def _measure(scratch: Path) -> Iterator[Figure]:
    triples = _triples()
    asked = random.Random(2).sample(triples[:MESSAGES], ROUNDS * REQUESTS)
    queries = [f"Do I {triple['relation'].removesuffix('s')} {triple['object']}?" for triple in asked]
    with serving(scratch / "profiles.db") as everwas:
        eve = _fill(everwas, triples)
        first_ms, entity = everwas.timed(PROFILE, uuid=eve)
        assert ALLERGY in entity["profile"]
        assert ALLERGY in everwas(CONTEXT, query=queries[0], speaker="Eve")["context"]
        # No two kinds of request send the same query, so that none gains from another's.
        cases = {
            "A plain search of its group": (SEARCH, [{"query": f"So: {query}"} for query in queries]),
            "The profile of an entity with 10,000 facts": (PROFILE, [{"uuid": eve}] * len(queries)),
            "A `context` with no speaker": (CONTEXT, [{"query": f"And {query}"} for query in queries]),
            "A `context` with that profile": (CONTEXT, [{"query": query, "speaker": "Eve"} for query in queries]),
        }
        # The server keeps each word's posting list, which the first kind of request would otherwise load for all.
        everwas.times(*cases["A `context` with no speaker"])
        times: dict[str, list[float]] = {what: [] for what in cases}
        after_writes = []
        # In turns, so that a slow spell of the machine falls on all.
        for turn in range(ROUNDS):
            for what, (document, variables) in cases.items():
                times[what] += everwas.times(document, variables[turn::ROUNDS])
            everwas(UPSERT, triples=[{"subject": "Eve", "relation": "met", "object": name_of(FACTS + turn)}])
            after_writes.append(everwas.timed(PROFILE, uuid=eve)[0])
    plain = median(times["A plain search of its group"])
    for what, each in (times | {"The profile, just after a write to it": after_writes}).items():
        yield Figure(what, f"{median(each):.1f} ms ({median(each) / plain:.2f}×)")
    yield Figure("The first profile after a start, which ranks all the facts", f"{first_ms:.0f} ms")


def measure(bench: Bench) -> Iterator[Figure]:
    return _measure(bench.scratch)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(tables(list(_measure(Path(folder)))))

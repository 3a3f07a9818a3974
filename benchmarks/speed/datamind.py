"""Import, upsert, entity search and paths, beside DataMind's NetworkX store."""

import random
import shutil
from collections.abc import Iterator
from math import isclose
from statistics import fmean, median

from benchmarks.speed.data import name_of, sample_triples, skewed_triples, write_lines
from benchmarks.speed.harness import UPSERT, Bench, Figure, Row, run_import, serving
from benchmarks.speed.peers import Call, peer

FIND = 'query($query: String!) { searchEntities(groupIds: ["bench"], query: $query) { node { name } } }'
BEST_PATHS = """query($start: String!) {
  traverse(groupId: "bench", start: {name: $start}, path: {maxHops: 3}) { truncated paths { score nodes { name } } }
}"""
PEER = "DataMind"


def measure(bench: Bench) -> Iterator[Row | Figure]:
    with peer("datamind") as call:
        yield _bulk_import(bench, call)
        yield from _entity_search(bench, call)
        yield _upsert(bench, call)
        yield from _paths(bench, call)


def _bulk_import(bench: Bench, call: Call) -> Row:
    ours, theirs = [], []
    for attempt in range(3):
        store = bench.scratch / f"import-{attempt}.db"
        ours.append(run_import(bench.triples, store))
        elapsed, edges = call("load", bench.triples, bench.scratch / "graph.json")
        theirs.append(elapsed)
    with serving(store, embedder="none") as everwas:
        # Names that differ only in case are one entity here, so a few rows may coincide.
        assert isclose(
            everwas('{ group(groupId: "bench") { entityEdgeCount } }')["entityEdgeCount"], edges, rel_tol=0.001
        )
    return Row("Bulk import, until searchable by keyword", median(ours), PEER, median(theirs))


def _entity_search(bench: Bench, call: Call) -> Iterator[Row | Figure]:
    names = [row["subject"] for row in sample_triples(bench.triples, 100) if len(row["subject"]) > 8][:20]
    typos = [name[: len(name) // 2] + name[len(name) // 2 + 1 :] for name in names]
    with serving(bench.embedded) as everwas:
        ours = [[hit["node"]["name"] for hit in everwas(FIND, query=typo)] for typo in typos]
        our_ms = everwas.median(FIND, ({"query": typo} for typo in typos * 5))
    times, theirs = zip(*(call("search", typo) for typo in typos), strict=True)
    found = [
        sum(name.casefold() in map(str.casefold, hits) for name, hits in zip(names, side, strict=True))
        for side in (ours, theirs)
    ]
    assert found[0] >= found[1]
    yield Row("Fuzzy entity search", our_ms, PEER, median(times))
    yield Figure("Misspelt names found in the top 5", f"{found[0]} of {len(names)}; {PEER} {found[1]}")


def _upsert(bench: Bench, call: Call) -> Row:
    rows = [{**row, "object": f"{row['object']} again"} for row in sample_triples(bench.triples, 200, seed=2)]
    with serving(shutil.copy(bench.embedded, bench.scratch / "upserts.db")) as everwas:
        assert everwas(UPSERT, triples=rows[:1]) == {"created": 1}
        ours = everwas.median(UPSERT, ({"triples": [row]} for row in rows[1:]))
        assert everwas.pending() == 0
    theirs = median(call("upsert", [row])[0] for row in rows[:3])
    return Row("One durable upsert, with its vectors", ours, PEER, theirs)


def _paths(bench: Bench, call: Call) -> Iterator[Row]:
    """On a generated graph: DataMind walks only outward, and a file of triples may have no long outward paths."""
    triples = write_lines(bench.scratch / "skewed.jsonl", skewed_triples(100_000))
    run_import(triples, store := bench.scratch / "skewed.db")
    call("load", triples, bench.scratch / "graph.json")
    # As often as they are a subject, so that hubs come up as they would in use; and the five largest in any case.
    starts = [*map(name_of, range(5)), *(row["subject"] for row in sample_triples(triples, 95))]
    random.Random(1).shuffle(starts)
    theirs = []
    with serving(store, embedder="none") as everwas:
        for start in starts:
            elapsed, scores = call("best_paths", start)
            theirs.append(elapsed)
            found = everwas(BEST_PATHS, start=start)
            assert not found["truncated"]
            assert all(isclose(path["score"], score) for path, score in zip(found["paths"], scores, strict=True))
        ours = everwas.times(BEST_PATHS, ({"start": start} for start in starts))
    uncapped = f"{PEER}, uncapped"
    yield Row("The best 20 three-hop paths: mean, hubs included", fmean(ours), uncapped, fmean(theirs))
    yield Row("The same: the median start", median(ours), uncapped, median(theirs))

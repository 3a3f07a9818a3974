"""Runs the speed benchmarks on a JSON Lines file of 100,000 triples or more, and prints their tables. Linux only."""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.data import query_about, sample_triples
from benchmarks.speed.harness import Bench, Row, run_import, serving
from benchmarks.speed.report import chart, tables

PARTS = (
    "pages",
    "datamind",
    "graphiti",
    "mem0",
    "recall",
    "profiles",
    "hops",
    "files",
    "steps",
    "growth",
    "postgres",
    "users",
    "years",
    "writers",
    "load",
    "neighbours",
)


def embed(triples: Path, store: Path) -> None:
    if not store.exists():
        run_import(triples, store)
    with serving(store) as everwas:
        while pending := everwas.pending():
            print(f"{pending:,} records to embed", file=sys.stderr)
            time.sleep(20)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("triples", type=Path)
    parser.add_argument("--embedded", type=Path, help="keep the embedded store here, to spare later runs that wait")
    parser.add_argument("--conversations", type=Path, help="the folder of LoCoMo, for the parts mem0 and users")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--chart", type=Path, help="write the comparisons to this SVG file")
    arguments = parser.parse_args()

    rows = []
    with TemporaryDirectory() as folder:
        embedded = arguments.embedded or Path(folder) / "embedded.db"
        embed(arguments.triples, embedded)
        queries = list(map(query_about, sample_triples(arguments.triples, 100)))
        for part in arguments.only:
            with TemporaryDirectory() as scratch:
                bench = Bench(arguments.triples, Path(scratch), embedded, queries, arguments.conversations)
                results = list(import_module(f"benchmarks.speed.{part}").measure(bench))
            print(f"## {part}\n\n{tables(results)}\n", flush=True)
            rows += (result for result in results if isinstance(result, Row))
    if arguments.chart:
        arguments.chart.write_text(chart(rows))


main()

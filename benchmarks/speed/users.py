"""What one user costs on PostgreSQL, from which to size a deployment.

    python -m benchmarks.speed.users FOLDER

runs it alone. The folder is LoCoMo's. Each conversation is a user's group, and each turn comes in a request of its own.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.locomo import FIRST, read_conversations
from benchmarks.speed.harness import Bench, Figure, Served, serving
from benchmarks.speed.mem0 import INGEST, SEARCH, as_episode
from benchmarks.speed.postgres import SETTINGS, disk_bytes
from benchmarks.speed.report import tables
from tests.support.databases import PostgresServer


def _cpu_ms(everwas: Served) -> float:
    user, system = Path(f"/proc/{everwas.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) * 1000 / os.sysconf("SC_CLK_TCK")


def _measure(folder: Path) -> Iterator[Figure]:
    turns, questions = read_conversations(folder)
    searches = [{"group": one.conversation, "query": one.question, "first": FIRST} for one in questions]
    with PostgresServer.running(**SETTINGS) as database:
        with serving(database.address) as everwas:
            everwas(INGEST, group="loading", episodes=[as_episode(turns[0])])
            disk, cpu = disk_bytes(database.address), _cpu_ms(everwas)
            everwas.times(INGEST, ({"group": turn.conversation, "episodes": [as_episode(turn)]} for turn in turns))
            yield Figure("Everwas's CPU time for a turn", f"{(_cpu_ms(everwas) - cpu) / len(turns):.0f} ms")
            yield Figure("Disk for a turn", f"{(disk_bytes(database.address) - disk) / len(turns) / 1000:.1f} kB")
        with serving(database.address) as everwas:
            everwas(SEARCH, **searches[0] | {"group": "loading"})
            firsts = {search["group"]: search for search in searches}.values()
            yield Figure(
                f"The first search of a user's {len(turns) // len(firsts)} turns, which builds the indexes",
                f"{median(everwas.times(SEARCH, firsts)):.0f} ms",
            )
            cpu = _cpu_ms(everwas)
            everwas.times(SEARCH, searches)
            yield Figure("Everwas's CPU time for a later search", f"{(_cpu_ms(everwas) - cpu) / len(searches):.0f} ms")
            yield Figure("The process's peak memory", f"{everwas.peak_mb():.0f} MB")


def measure(bench: Bench) -> Iterator[Figure]:
    if bench.conversations:
        yield from _measure(bench.conversations)
    else:
        yield Figure("A user's costs", "Not measured: give LoCoMo's folder with --conversations")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(tables(list(_measure(Path(sys.argv[1])))))

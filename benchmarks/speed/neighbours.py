"""One group's small query, while the heaviest requests run in another.

Run it alone, or as a part of the whole. Alone, it takes words that choose kinds of request, such as "32 MB".
"""

import http.client
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import msgspec

from benchmarks.speed.harness import UPSERT, Bench, Client, Figure, percentile, serving
from benchmarks.speed.heavy_requests import FIRST_WRITE, HEAVY_REQUESTS
from benchmarks.speed.report import tables

_SMALL = '{ neighbors(groupId: "bench", of: {name: "Ana"}, first: 10) { nodes { fact } } }'
_EVERY_SECONDS = 0.05
# A request or a job that would take longer is stopped then, and stopping it is measured too.
_LONGEST_SECONDS = 12
_AT_ONCE = 8


def _send(url: str, body: bytes) -> str:
    """Gives how it ended. The reply stays undecoded, since decoding it would hold up this process's own clock."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=600)) as connection:
        connection.request("POST", "/graphql", body, {"content-type": "application/json"})
        reply = connection.getresponse().read()
    if b'"errors"' in reply[:20] or b'"errors"' in reply[-1000:]:
        code = msgspec.json.decode(reply)["errors"][0]["extensions"]["code"]
        assert code != "INTERNAL"
        return code
    if b'"RUNNING"' not in reply[:200]:
        return "done"
    with closing(Client(url)) as client:
        running = client('{ ingestJobs(groupIds: ["heavy"], status: RUNNING) { nodes { uuid } } }')["nodes"]
        for job in running:
            client("mutation($job: ID!) { cancelIngest(jobUuids: [$job]) { __typename } }", job=job["uuid"])
    return "cancelled"


def _beside(client: Client, heavy: Callable[[], str], copies: int) -> tuple[list[float], str]:
    """Each query is timed from when it was due, so a stall counts against every query that it holds back."""
    times, started = [], time.perf_counter()
    with ThreadPoolExecutor(copies) as threads:
        running = [threads.submit(heavy) for _ in range(copies)]
        for due in count(started, _EVERY_SECONDS):
            time.sleep(max(due - time.perf_counter(), 0))
            client.timed(_SMALL)
            times.append((time.perf_counter() - due) * 1000)
            if all(one.done() for one in running) and time.perf_counter() < due + _EVERY_SECONDS:
                break
    return times, f"{', '.join(sorted({one.result() for one in running}))} in {time.perf_counter() - started:.1f} s"


def _spread(times: list[float]) -> str:
    return f"p50 {percentile(times, 0.5):,.0f} ms, p99 {percentile(times, 0.99):,.0f} ms, of {len(times):,}"


def _figures(folder: Path, chosen: Sequence[str] = ()) -> Iterator[Figure]:
    every: list[float] = []
    limits = {"request_seconds": _LONGEST_SECONDS, "ingest_wait_seconds": _LONGEST_SECONDS}
    with serving(folder / "neighbours.db", embedder="none", **limits) as everwas:
        everwas(UPSERT, triples=[{"subject": "Ana", "relation": "knows", "object": f"Bo {n}"} for n in range(100)])
        everwas(_SMALL)
        rounds = [(name, 1) for name in HEAVY_REQUESTS]
        rounds.insert(-1, ("a document of 50,000 tokens", _AT_ONCE))
        for name, copies in rounds:
            label = name + f", {copies} at once" * (copies > 1)
            is_chosen = not chosen or any(words in label for words in chosen)
            if not is_chosen and name != FIRST_WRITE:
                continue
            query, variables = HEAVY_REQUESTS[name]()
            body = msgspec.json.encode({"query": query, "variables": variables})
            del variables
            times, ending = _beside(everwas, partial(_send, everwas.url, body), copies)
            if is_chosen:
                every += times
                yield Figure(f"Beside {label} ({ending})", _spread(times))
    if not every:
        sys.exit(f"No kind of request has those words. The kinds are: {'; '.join(HEAVY_REQUESTS)}.")
    yield Figure("Beside all of them", _spread(every))


def measure(bench: Bench) -> Iterator[Figure]:
    return _figures(bench.scratch)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(tables(list(_figures(Path(scratch), sys.argv[1:]))))

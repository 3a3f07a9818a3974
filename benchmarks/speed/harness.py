"""Real servers, a thin HTTP client, and the figures that they give."""

import http.client
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import msgspec

from tests.support.server import ServerProcess, command, environment

GROUP = "bench"
EMBEDDER = "Xenova/all-MiniLM-L6-v2"
SEARCH = """query($query: String!) {
  search(input: {groupIds: ["bench"], query: $query, first: 10}) { edges { score node { uuid fact } } }
}"""
UPSERT = """mutation($group: String! = "bench", $triples: [TripleInput!]!) {
  upsertTriples(groupId: $group, triples: $triples) { created }
}"""
PAGE_FIELDS = "id uuid groupId name fact confidence validAt invalidAt createdAt sourceNodeUuid"


class Row(msgspec.Struct):
    """One comparison, in milliseconds."""

    work: str
    ours: float
    peer: str
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


class Figure(msgspec.Struct):
    what: str
    value: str


@dataclass(frozen=True)
class Bench:
    triples: Path
    # Empty at the start of a run.
    scratch: Path
    # A SQLite store of the triples in the group `bench`, with real vectors. Copy it before writing.
    embedded: Path
    # Seeded questions about the triples.
    queries: list[str]
    # LoCoMo's folder.
    conversations: Path | None = None


class Client:
    """One kept-alive connection."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=3600)

    def timed(self, query: str, /, **variables: Any) -> tuple[float, Any]:
        """The milliseconds until the reply's last byte, and the value of its only root field."""
        body = msgspec.json.encode({"query": query, "variables": variables})
        started = time.perf_counter()
        self._connection.request("POST", "/graphql", body, {"content-type": "application/json"})
        raw = self._connection.getresponse().read()
        elapsed = (time.perf_counter() - started) * 1000
        reply = msgspec.json.decode(raw)
        assert "errors" not in reply, reply["errors"]
        return elapsed, next(iter(reply["data"].values()))

    def __call__(self, query: str, /, **variables: Any) -> Any:
        # The server closes a connection that has been idle for a while.
        self._connection.close()
        return self.timed(query, **variables)[1]

    def times(self, query: str, variables: Iterable[dict[str, Any]]) -> list[float]:
        self._connection.close()
        return [self.timed(query, **each)[0] for each in variables]

    def median(self, query: str, variables: Iterable[dict[str, Any]]) -> float:
        return median(self.times(query, variables))

    def close(self) -> None:
        self._connection.close()


class Served(Client):
    def __init__(self, url: str, pid: int, ready_ms: float) -> None:
        super().__init__(url)
        self.pid = pid
        self.ready_ms = ready_ms
        self._status = Path(f"/proc/{pid}/status")

    def peak_mb(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", self._status.read_text())[0]) / 1024

    def pending(self) -> int:
        return int(self('{ group(groupId: "bench") { pendingEmbeddings } }')["pendingEmbeddings"])


@contextmanager
def serving(store: Path | str, embedder: str = EMBEDDER, **settings: Any) -> Iterator[Served]:
    """`everwas serve` with its defaults, but for the line that it logs for each request."""
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        chosen = {"store": store, "embedder": embedder, "log_level": "warning", **settings}
        server = ServerProcess(Path(folder) / "log", (), chosen)
        try:
            url = server.wait_for(r"ready at (http://\S+)/graphql")[1]
            with closing(Served(url, server.process.pid, (time.perf_counter() - started) * 1000)) as client:
                yield client
        finally:
            server.stop()


def import_command(file: Path, store: Path | str, group: str = GROUP) -> list[str]:
    return command("import", file, "--store", store, "--group", group)


def run_import(file: Path, store: Path | str) -> float:
    """The milliseconds that the whole command takes."""
    return elapsed_ms(
        lambda: subprocess.run(import_command(file, store), env=environment({}), check=True, capture_output=True)
    )


def elapsed_ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def percentile(times: list[float], share: float) -> float:
    return sorted(times)[min(int(len(times) * share), len(times) - 1)]

"""Storing and searching chat turns, beside plain Mem0 with `infer=False` and the same embedding model.

    python -m benchmarks.speed.mem0 FOLDER

runs it alone. The folder is LoCoMo's, as `benchmarks.locomo` reads it. Each conversation is a group, or a user.
"""

import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from benchmarks.locomo import FIRST, Question, Turn, read_conversations
from benchmarks.speed.harness import EMBEDDER, Bench, Figure, Row, Served, serving
from benchmarks.speed.peers import Call, peer
from benchmarks.speed.report import tables
from memory.embedding.files import TOKENIZER_FILE, files_on_disk

PEER = "Mem0"
INGEST = """mutation($group: String!, $episodes: [EpisodeInput!]!) {
  ingest(groupId: $group, episodes: $episodes) { jobs { status } }
}"""
SEARCH = """query($group: String!, $query: String!, $first: Int!) {
  search(input: {groupIds: [$group], query: $query, first: $first}) {
    episodes { score node { externalId content createdAt } }
  }
}"""
COUNTS = "query($group: String!) { group(groupId: $group) { pendingEmbeddings entityEdgeCount } }"


def as_episode(turn: Turn) -> dict[str, str]:
    return {
        "content": turn.content,
        "sourceType": "MESSAGE",
        "validAt": turn.at,
        "externalId": turn.id,
        "saga": turn.saga,
    }


class _Pair:
    """Both sides, on empty stores. They take turns, so that a change in the machine's load falls on both."""

    def __init__(self, everwas: Served, mem0: Call) -> None:
        self._everwas = everwas
        self._mem0 = mem0
        self._turn_ids: dict[str, str] = {}

    def store(self, turns: Sequence[Turn]) -> tuple[float, float]:
        """Everwas answers once every job has ended, and by then each record has its vector."""
        group = turns[0].conversation
        ours, reply = self._everwas.timed(INGEST, group=group, episodes=list(map(as_episode, turns)))
        assert reply["jobs"] == [{"status": "SUCCEEDED"}] * len(turns)
        assert self._everwas.timed(COUNTS, group=group)[1]["pendingEmbeddings"] == 0
        theirs, ids = self._mem0("add", group, [turn.content for turn in turns])
        self._turn_ids.update(zip(ids, (turn.id for turn in turns), strict=True))
        return ours, theirs

    def search(self, question: Question) -> tuple[float, float, float, float]:
        """Each side's time, and then the share of the evidence that each found."""
        group, query = question.conversation, question.question
        ours, reply = self._everwas.timed(SEARCH, group=group, query=query, first=FIRST)
        theirs, ids = self._mem0("search", group, query, FIRST)
        found = ({hit["node"]["externalId"] for hit in reply["episodes"]}, set(map(self._turn_ids.get, ids)))
        our_recall, their_recall = (len(side & question.evidence) / len(question.evidence) for side in found)
        return ours, theirs, our_recall, their_recall

    def facts(self, turns: Sequence[Turn]) -> int:
        return sum(self._everwas(COUNTS, group=group)["entityEdgeCount"] for group in {t.conversation for t in turns})


@contextmanager
def _pair(scratch: Path) -> Iterator[_Pair]:
    with (
        TemporaryDirectory(dir=scratch) as folder,
        serving(Path(folder) / "turns.db") as everwas,
        socket.socket() as port,
    ):
        # The first turn waits for the model, and for the engine's word lists.
        first = Turn("warm-up", "warm-up", "1", "2020-01-01", "Ana: I moved to Oslo last year.")
        everwas(INGEST, group="loading", episodes=[{"content": first.content}])
        files = files_on_disk(EMBEDDER)
        assert files
        with peer("mem0", Path(folder), files.weights, files.folder / TOKENIZER_FILE) as mem0:
            port.bind(("127.0.0.1", 0))
            mem0("open", f"http://127.0.0.1:{port.getsockname()[1]}/v1")
            everwas.close()
            pair = _Pair(everwas, mem0)
            pair.store([first])
            yield pair


def _storing(pair: _Pair, requests: Sequence[Sequence[Turn]], how: str) -> Row:
    ours, theirs = (sum(times) / sum(map(len, requests)) for times in zip(*map(pair.store, requests), strict=True))
    return Row(f"Storing a chat turn, {how}: mean", ours, PEER, theirs)


def _measure(folder: Path, scratch: Path) -> Iterator[Row | Figure]:
    turns, questions = read_conversations(folder)
    with _pair(scratch) as pair:
        yield _storing(pair, [[turn] for turn in turns], "one to a request")
    with _pair(scratch) as pair:
        sessions = [list(own) for _, own in groupby(turns, attrgetter("conversation", "saga"))]
        yield _storing(pair, sessions, "a session to a request")
        ours, theirs, our_recall, their_recall = zip(*map(pair.search, questions), strict=True)
        yield Row(f"Searching chat turns for the best {FIRST}", median(ours), PEER, median(theirs))
        yield Figure(
            f"Evidence among them, over {len(questions):,} questions",
            f"{fmean(our_recall):.3f}; {PEER} {fmean(their_recall):.3f}",
        )
        yield Figure(f"Facts extracted from the {len(turns):,} turns", f"{pair.facts(turns):,}; {PEER} extracts none")


def measure(bench: Bench) -> Iterator[Row | Figure]:
    if bench.conversations:
        yield from _measure(bench.conversations, bench.scratch)
    else:
        yield Figure(PEER, "Not measured: give LoCoMo's folder with --conversations")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as temporary:
        print(tables(list(_measure(Path(sys.argv[1]), Path(temporary)))))

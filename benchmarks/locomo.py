"""Evidence recall of episode search on LoCoMo (Maharana et al., 2024), with no language model.

    python -m benchmarks.locomo FOLDER

The folder holds turns.jsonl (conversation, saga, id, at, content) and questions.jsonl (conversation, question,
evidence). Each conversation is a group, and each turn one MESSAGE episode.
"""

import argparse
import asyncio
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import msgspec

from memory.common.times import parse_moment
from memory.core import Memory
from memory.edit.episodes import NewEpisode, add_episodes
from memory.options import EmbeddingOptions, Options
from memory.search.request import SearchMode, SearchRequest
from memory.search.searching import Search
from store.records import EpisodeSource
from store.registry import open_store

FIRST = 10


class Turn(msgspec.Struct):
    conversation: str
    saga: str
    id: str
    at: str
    content: str


class Question(msgspec.Struct):
    conversation: str
    question: str
    evidence: set[str]


async def remember(memory: Memory, turns: list[Turn]) -> None:
    conversations = defaultdict(list)
    for turn in turns:
        conversations[turn.conversation].append(
            NewEpisode(
                content=turn.content,
                source_type=EpisodeSource.MESSAGE,
                valid_at=parse_moment(turn.at).at,
                external_id=turn.id,
                saga=turn.saga,
            )
        )
    for group_id, episodes in conversations.items():
        await memory.writer.write(group_id, None, partial(add_episodes, items=episodes))
        while await memory.embedding_backlog.pending_count(group_id):  # noqa: ASYNC110
            await asyncio.sleep(0.2)


async def recall(memory: Memory, question: Question, mode: SearchMode) -> float:
    request = SearchRequest([question.conversation], question.question, mode, FIRST)
    search = await Search.begin(memory, memory.reader(), request)
    found = {hit.record.external_id for hit in await search.episodes()}
    return len(found & question.evidence) / len(question.evidence)


async def measure(turns: list[Turn], questions: list[Question], embedder: str, scratch: Path) -> None:
    store = await open_store(str(scratch / "locomo.db"))
    memory = Memory(store, Options(embedding=EmbeddingOptions(embedder=embedder)))
    try:
        async with memory.working():
            await memory.embeddings.require_model()
            await remember(memory, turns)
            print(f"Evidence recall@{FIRST}: {len(questions)} questions over {len(turns)} turns, with {embedder}")
            for mode in SearchMode:
                recalls = defaultdict(list)
                for question in questions:
                    recalls[question.conversation].append(await recall(memory, question, mode))
                each = ", ".join(f"{name}: {fmean(own):.3f}" for name, own in recalls.items())
                print(f"{mode:9}{fmean(one for own in recalls.values() for one in own):.3f}  ({each})")
    finally:
        await store.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embedder", default=EmbeddingOptions().embedder)
    arguments = parser.parse_args()
    turns = msgspec.json.Decoder(Turn).decode_lines((arguments.folder / "turns.jsonl").read_bytes())
    questions = msgspec.json.Decoder(Question).decode_lines((arguments.folder / "questions.jsonl").read_bytes())
    with TemporaryDirectory() as scratch:
        asyncio.run(measure(turns, [one for one in questions if one.evidence], arguments.embedder, Path(scratch)))


if __name__ == "__main__":
    main()

"""Evidence recall of episode search on LoCoMo (Maharana et al., 2024).

    python -m benchmarks.locomo FOLDER [--engine NAME] [--no-extract]

The folder holds turns.jsonl (conversation, saga, id, at, content) and questions.jsonl (conversation, question,
evidence). Each conversation is a group, and each turn one MESSAGE episode.
"""

import argparse
import asyncio
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import msgspec

from benchmarks.ingesting import add_ingest_options, ingest, running
from memory.common.times import parse_moment
from memory.core import Memory
from memory.edit.episodes import NewEpisode
from memory.loops.service import Loops
from memory.options import EmbeddingOptions
from memory.search.request import SearchMode, SearchRequest
from memory.search.searching import Search
from store.records import EpisodeSource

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


def read_conversations(folder: Path) -> tuple[list[Turn], list[Question]]:
    """Gives the turns, and the questions that have evidence."""
    turns = msgspec.json.Decoder(Turn).decode_lines((folder / "turns.jsonl").read_bytes())
    questions = msgspec.json.Decoder(Question).decode_lines((folder / "questions.jsonl").read_bytes())
    return turns, [one for one in questions if one.evidence]


async def remember(loops: Loops, turns: list[Turn], extract: bool) -> None:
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
        await ingest(loops, group_id, episodes, extract)


async def recall(memory: Memory, question: Question, mode: SearchMode) -> float:
    request = SearchRequest([question.conversation], question.question, mode, FIRST)
    search = await Search.begin(memory, memory.reader(), request)
    found = {hit.record.external_id for hit in await search.episodes()}
    return len(found & question.evidence) / len(question.evidence)


async def measure(turns: list[Turn], questions: list[Question], arguments: argparse.Namespace) -> None:
    async with running(arguments.store, engine=arguments.engine, embedder=arguments.embedder) as loops:
        await remember(loops, turns, arguments.extract)
        print(f"Evidence recall@{FIRST}: {len(questions)} questions over {len(turns)} turns, with {arguments.embedder}")
        for mode in SearchMode:
            recalls = defaultdict(list)
            for question in questions:
                recalls[question.conversation].append(await recall(loops.memory, question, mode))
            each = ", ".join(f"{name}: {fmean(own):.3f}" for name, own in recalls.items())
            print(f"{mode:9}{fmean(one for own in recalls.values() for one in own):.3f}  ({each})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embedder", default=EmbeddingOptions().embedder)
    add_ingest_options(parser)
    arguments = parser.parse_args()
    asyncio.run(measure(*read_conversations(arguments.folder), arguments))


if __name__ == "__main__":
    main()

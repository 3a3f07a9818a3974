"""Reads MetaQA (Zhang et al., 2018; CC BY 3.0), or any data of its form, for the two benchmarks that use it."""

import argparse
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from memory.files.importing import Import
from memory.files.reading import add_file
from memory.files.rows import ParsedFiles
from memory.loops.service import Loops
from server.opening import open_loops
from server.settings import load_settings

GROUP = "metaqa"


class Case(msgspec.Struct):
    question: str
    topic: str
    answers: list[str]
    hops: int
    # Relations from the topic; `^` marks one that is followed backwards.
    path: list[str]


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("facts", type=Path, help="JSON Lines of subject, relation and object")
    made.add_argument("questions", type=Path, help="JSON Lines of question, topic, answers, hops and path")
    return made


def read_cases(path: Path) -> list[Case]:
    return msgspec.json.Decoder(Case).decode_lines(path.read_bytes())


@asynccontextmanager
async def remembering(name: str, facts: str, **flags: object) -> AsyncIterator[Loops]:
    """A fresh store that holds the facts. No worker runs, so the facts themselves get no vectors."""
    contents = ParsedFiles()
    add_file(contents, name, facts)
    with TemporaryDirectory() as scratch:
        async with open_loops(load_settings(store=f"{scratch}/metaqa.db", **flags)) as loops:
            await Import(loops.memory, GROUP).run(contents)
            yield loops

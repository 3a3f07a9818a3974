"""Stores episodes as a user's ingest does, for the benchmarks of search and extraction."""

import argparse
import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

from memory.common.access import OPEN
from memory.edit.episodes import NewEpisode
from memory.edit.timelines import set_ontology
from memory.loops.jobs.queue import ENDED
from memory.loops.service import Loops
from memory.options import EngineName
from server.opening import open_loops
from server.settings import load_settings
from store.jobs import JobStatus
from store.ontology import Ontology, RelationType
from store.query import Select
from store.records import Entity, Fact

_BATCH = 100


class NamedFact(NamedTuple):
    subject: str
    # A name, or a value's text.
    object: str
    fact: Fact


def add_engine_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", choices=get_args(EngineName), default="local")


def add_ingest_options(parser: argparse.ArgumentParser) -> None:
    add_engine_option(parser)
    parser.add_argument("--no-extract", dest="extract", action="store_false", help="only store the episodes")
    parser.add_argument("--store", help="a store to keep, so that the next run need not ingest again")


@asynccontextmanager
async def running(store: str | None, **flags: object) -> AsyncIterator[Loops]:
    """Opens the store, or a fresh one, with its workers running and the embedding model loaded."""
    with TemporaryDirectory() as scratch:
        settings = load_settings(store=store or f"{scratch}/episodes.db", **flags)
        async with open_loops(settings) as loops, loops.memory.working(), loops.working():
            if not loops.memory.embeddings.is_off:
                await loops.memory.embeddings.require_model()
            yield loops


async def ingest(loops: Loops, group_id: str, episodes: Sequence[NewEpisode], extract: bool) -> None:
    """Returns once every job has succeeded and every record has its vector."""
    for start in range(0, len(episodes), _BATCH):
        # A wait may time out. Sending the episodes again adds nothing, and waits for the same jobs.
        while True:
            jobs = await loops.jobs.ingest(OPEN, group_id, episodes[start : start + _BATCH], extract)
            if all(job.status in ENDED for job in jobs):
                break
        if errors := [job.error for job in jobs if job.status is JobStatus.FAILED]:
            raise SystemExit(f"{len(errors)} jobs failed. The first says: {errors[0]}")
    while not loops.memory.embeddings.is_off and await loops.memory.embedding_backlog.pending_count(group_id):  # noqa: ASYNC110
        await asyncio.sleep(0.5)


async def facts_of_each(
    episodes: Sequence[NewEpisode], engine: str, relations: Sequence[str] = ()
) -> list[list[NamedFact]]:
    """Ingests each episode into a group of its own. A model is free to name relations, so it is given `relations`."""
    ontology = Ontology(relation_types=tuple(RelationType(name=name) for name in relations))
    found = []
    async with running(None, engine=engine, embedder="none") as loops:
        for number, episode in enumerate(episodes):
            group_id = f"text-{number}"
            if relations and loops.engine.calls_model:
                await loops.memory.writer.write(group_id, None, partial(set_ontology, ontology=ontology))
            await ingest(loops, group_id, [episode], extract=True)
            reader = loops.memory.reader()
            names = {entity.uuid: entity.name for entity in await reader.select(Select(Entity, (group_id,)))}
            facts = await reader.select(Select(Fact, (group_id,)))
            found.append(
                [NamedFact(names[one.source], one.value.text if one.value else names[one.target], one) for one in facts]
            )
    return found

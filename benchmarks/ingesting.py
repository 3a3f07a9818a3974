"""Stores episodes as a user's ingest does, for the benchmarks of episode search."""

import argparse
import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

from memory.common.access import OPEN
from memory.edit.episodes import NewEpisode
from memory.loops.jobs.queue import ENDED
from memory.loops.service import Loops
from server.opening import open_loops
from server.settings import load_settings
from store.jobs import JobStatus

_BATCH = 100


def add_ingest_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", choices=("local", "claude"), default="local")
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

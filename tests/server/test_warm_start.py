"""Saved indexes, with real processes and the real threshold."""

import asyncio
import mmap
import re
import sys
from pathlib import Path

import pytest

from memory.views.cache import FEWEST_RECORDS_SAVED
from tests.support.agent import over_stdio
from tests.support.scribe import triple
from tests.support.server import PATIENCE_SECONDS, client_of

SEARCH = 'query($q: String!) { search(input: {groupIds: ["notes"], query: $q, first: 1}) { edges { node { uuid } } } }'


@pytest.fixture
async def facts(scribe):
    return await scribe.upsert(
        *(triple(f"Pier {n % 70}|faces|Buoy {n // 70}") for n in range(FEWEST_RECORDS_SAVED + 9))
    )


async def best(server, query):
    async with client_of(server.url) as client:
        return (await client.one(SEARCH, q=query))["edges"][0]["node"]["uuid"]


def files_in(folder):
    return list(folder.glob("*/*.FactIndex"))


async def saved_file(folder):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (files := files_in(folder)):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return files[0]


def mapped_kb(server, file):
    """How much of the file the process has in memory, in all and as its own copy, and its share of that."""
    fields = re.search(
        rf"{re.escape(str(file))}\n((?:\w+:.*\n)+)", Path(f"/proc/{server.process.pid}/smaps").read_text()
    )
    return [int(re.search(rf"^{name}: +(\d+)", fields[1], re.MULTILINE)[1]) for name in ("Rss", "Anonymous", "Pss")]


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
async def test_after_a_kill_workers_map_the_same_pages_and_copy_few_to_catch_up(launch, facts, scribe, tmp_path):
    first = launch(index_folder=tmp_path / "indexes")
    await best(first, "pier")
    file = await saved_file(tmp_path / "indexes")
    first.kill()
    (late,) = await scribe.upsert(triple("Lighthouse|faces|Reef"))

    workers = [launch(index_folder=tmp_path / "indexes") for _ in range(2)]
    assert [await best(worker, "lighthouse") for worker in workers] == [late.uuid] * 2
    # One worker may have more of the file in memory than the other, so only the smaller can share all of its pages.
    mappings = sorted(mapped_kb(worker, file) for worker in workers)
    for (resident, copied, share), most_share in zip(mappings, (0.6, 0.8), strict=True):
        assert 0 < copied * 1024 < 20 * mmap.PAGESIZE
        assert share - copied < most_share * (resident - copied)


@pytest.mark.stores("sqlite")
async def test_a_server_that_is_stopped_saves_first_and_a_command_erases_from_its_file(launch, facts, store, tmp_path):
    server, folder = launch(), Path(f"{store.path}-indexes")
    await best(server, "pier")
    assert server.stop() == 0
    (file,) = files_in(folder)
    assert facts[0].uuid.encode() in file.read_bytes()

    async with over_stdio(tmp_path / "log", "--group", "notes", "--store", store.path) as agent:
        await agent("forget", ids=[facts[0].uuid])
        assert not any(facts[0].uuid.encode() in path.read_bytes() for path in files_in(folder))
        saved = (await saved_file(folder)).read_bytes()
    assert (facts[0].uuid.encode() in saved, facts[1].uuid.encode() in saved) == (False, True)

    async with over_stdio(tmp_path / "log", "--group", "notes", "--store", store.path, index_folder="none") as agent:
        await agent("forget", ids=[facts[1].uuid])
    assert not files_in(folder)

"""A waiting ingest's episodes are embedded while their jobs run."""

import asyncio

import pytest

from memory.common.access import OPEN
from memory.edit.episodes import NewEpisode
from memory.edit.erase.erase import delete_nodes
from memory.edit.erase.forget import forget_edges
from memory.embedding.vectors import stored_vectors
from memory.options import Options
from store.jobs import Job, JobStatus
from store.records import Episode, Fact
from tests.support.scribe import triple

TEXTS = ["Odile Marsh works at Brinewick.", "The tide was late.", "Bring the ladder.", "We sang.", "It snowed in May."]


@pytest.fixture
def options():
    return Options()


@pytest.fixture
async def ingest(loops, scribe):
    await loops.memory.embeddings.require_model()
    await scribe.upsert(triple("Ivo|likes|Tea"))
    return lambda texts: loops.jobs.ingest(OPEN, scribe.group, [NewEpisode(content=text) for text in texts])


@pytest.fixture
async def held(ingest, scribe, monkeypatch):
    """An ingest whose job has ended, and the event that lets its episode's vector arrive."""
    embeddings, allowed = scribe.memory.embeddings, asyncio.Event()
    vectors_soon = embeddings.vectors_soon

    async def late(records):
        if isinstance(records[0], Episode) and not records[0].blanked:
            await allowed.wait()
        return await vectors_soon(records)

    monkeypatch.setattr(embeddings, "vectors_soon", late)
    ingesting = asyncio.create_task(ingest(TEXTS[:1]))
    while [job.status for job in await scribe.all(Job)] != [JobStatus.SUCCEEDED]:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert not ingesting.done()
    return ingesting, allowed


async def likeness(scribe):
    """Of each episode's stored vector to that of its text."""
    episodes = await scribe.all(Episode)
    stored = await stored_vectors(scribe.memory.store, Episode, [episode.uuid for episode in episodes])
    fresh = await scribe.memory.embeddings.embed([episode.content for episode in episodes])
    return [
        round(float(own @ stored[one.uuid]), 3) for one, own in zip(episodes, fresh, strict=True) if one.uuid in stored
    ]


@pytest.mark.parametrize("count", [1, len(TEXTS)])
async def test_every_record_has_its_own_vector_by_the_reply(ingest, scribe, count):
    jobs = await ingest(TEXTS[:count])

    assert [job.status for job in jobs] == [JobStatus.SUCCEEDED] * count
    assert await scribe.memory.embedding_backlog.pending_count(scribe.group) == 0
    assert await likeness(scribe) == [1] * count


async def test_an_episode_that_is_deleted_meanwhile_gets_no_vector(held, scribe):
    ingesting, allowed = held
    await scribe.write(delete_nodes, [episode.uuid for episode in await scribe.all(Episode)])
    version = scribe.draft.group.version
    allowed.set()
    await ingesting

    assert (await scribe.memory.reader().group(scribe.group)).version == version


async def test_the_vector_of_words_that_were_forgotten_meanwhile_is_not_stored(held, scribe):
    ingesting, allowed = held
    await scribe.write(forget_edges, [fact.uuid for fact in await scribe.all(Fact) if fact.episode_uuids])
    allowed.set()
    await ingesting

    assert "brinewick" not in await scribe.stored_text()
    assert await likeness(scribe) == [1]


async def test_the_backlog_embeds_what_a_cancelled_request_left(held, scribe):
    held[0].cancel()
    async with asyncio.timeout(60):
        while await scribe.memory.embedding_backlog.pending_count(scribe.group):  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    assert await likeness(scribe) == [1]

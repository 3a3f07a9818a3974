"""CRASH_ROUNDS sets how many times the server is killed."""

import asyncio
import os
import random
from collections import Counter
from contextlib import suppress
from itertools import count

import httpx2

from tests.support.server import client_of

ROUNDS = int(os.environ.get("CRASH_ROUNDS", "2"))
GROUPS = ["north", "south"]
BATCH = 20
UPSERT = (
    "mutation($g: String!, $triples: [TripleInput!]!) { upsertTriples(groupId: $g, triples: $triples) { created } }"
)
INGEST = (
    "mutation($g: String!, $e: [EpisodeInput!]!) { ingest(groupId: $g, episodes: $e, wait: false) { jobs { uuid } } }"
)
FACTS = """query($groups: [String!]!, $after: String) {
    entityEdges(groupIds: $groups, filter: {relations: ["HOLDS"]}, first: 1000, after: $after) {
        nodes { source { name } target { name } revisions(first: 1) { totalCount } } pageInfo { endCursor hasNextPage }
    }
}"""
EPISODES = """query($groups: [String!]!, $after: String) {
    episodicNodes(groupIds: $groups, first: 1000, after: $after) {
        nodes { externalId job { status edges { name } } } pageInfo { endCursor hasNextPage }
    }
}"""
UNFINISHED = """query($groups: [String!]!) {
    queued: ingestJobs(groupIds: $groups, status: QUEUED) { totalCount }
    running: ingestJobs(groupIds: $groups, status: RUNNING) { totalCount }
}"""


async def upsert(client, group_id, number):
    triples = [{"subject": f"batch {number}", "relation": "HOLDS", "object": f"item {n}"} for n in range(BATCH)]
    await client.one(UPSERT, g=group_id, triples=triples)
    return f"batch {number}"


async def ingest(client, group_id, number):
    text = f"Odile Marsh joined Brinewick in March {1000 + number % 1000}."
    await client.one(INGEST, g=group_id, e=[{"content": text, "externalId": f"note {number}"}])
    return f"note {number}"


async def everything(client, query):
    found, page = [], {"endCursor": None, "hasNextPage": True}
    while page["hasNextPage"]:
        connection = await client.one(query, groups=GROUPS, after=page["endCursor"])
        found, page = found + connection["nodes"], connection["pageInfo"]
    return found


async def test_no_acknowledged_write_is_lost_none_is_partial_and_every_job_ends(launch):
    chance, numbers, acknowledged = random.Random(6), count(), set()
    # Every kill uses up an attempt of the job that it interrupts.
    settings = {"job_lease_seconds": 1, "job_attempts": ROUNDS + 2, "log_level": "warning"}

    async def keep_writing(client, write, group_id, begun):
        with suppress(httpx2.TransportError):
            while True:
                acknowledged.add(await write(client, group_id, next(numbers)))
                begun.set()

    for _ in range(ROUNDS):
        server = launch(**settings)
        async with client_of(server.url) as client, asyncio.TaskGroup() as writers:
            kinds = {upsert: asyncio.Event(), ingest: asyncio.Event()}
            for write, begun in kinds.items():
                for group_id in GROUPS * 2:
                    writers.create_task(keep_writing(client, write, group_id, begun))
            for begun in kinds.values():
                await begun.wait()
            await asyncio.sleep(chance.uniform(0, 0.6))
            server.kill()

    async with client_of(launch(**settings).url) as client:
        async with asyncio.timeout(60 + 20 * ROUNDS):
            while any(jobs["totalCount"] for jobs in (await client.reply(UNFINISHED, groups=GROUPS))["data"].values()):  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        facts, episodes = await everything(client, FACTS), await everything(client, EPISODES)
    batches = Counter(fact["source"]["name"] for fact in facts)
    print(f"{ROUNDS} kills, {len(acknowledged)} acknowledged writes, {len(facts)} facts, {len(episodes)} jobs")
    assert acknowledged <= batches.keys() | {episode["externalId"] for episode in episodes}
    assert set(batches.values()) == {BATCH}
    assert {fact["revisions"]["totalCount"] for fact in facts} == {1}
    assert {(episode["job"]["status"], len(episode["job"]["edges"])) for episode in episodes} == {("SUCCEEDED", 1)}

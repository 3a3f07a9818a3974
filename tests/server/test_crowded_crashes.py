"""Many writers of one group, whose writes share commits, on servers that are killed or that race each other."""

import asyncio
import random
from contextlib import suppress
from itertools import count, pairwise

import httpx2

from tests.server.test_crashes import ROUNDS, UPSERT
from tests.support.server import client_of

WRITERS = 32
FACTS = """query($after: String) {
    entityEdges(groupIds: ["desk"], time: {allTime: true}, first: 1000, after: $after) {
        nodes { name validAt invalidAt source { name } target { name } } pageInfo { endCursor hasNextPage }
    }
}"""


async def hand_over(client, name):
    """Each write ends the one before it, so one that is lost or torn leaves a gap in the timeline."""
    triples = [
        {"subject": "Desk", "relation": "HELD_BY", "object": name, "replaces": True},
        {"subject": name, "relation": "HAD", "object": "Desk"},
    ]
    assert await client.one(UPSERT, g="desk", triples=triples) == {"created": 2}


async def holders(client):
    facts, page = [], {"endCursor": None, "hasNextPage": True}
    while page["hasNextPage"]:
        connection = await client.one(FACTS, after=page["endCursor"])
        facts, page = facts + connection["nodes"], connection["pageInfo"]
    spells = sorted((fact for fact in facts if fact["name"] == "HELD_BY"), key=lambda fact: fact["validAt"].rstrip("Z"))
    assert all(earlier["invalidAt"] == later["validAt"] for earlier, later in pairwise(spells))
    assert spells[-1]["invalidAt"] is None
    names = sorted(fact["target"]["name"] for fact in spells)
    assert names == sorted(fact["source"]["name"] for fact in facts if fact["name"] == "HAD")
    return set(names)


async def test_a_kill_loses_no_acknowledged_write_of_a_shared_commit(launch):
    chance, numbers, acknowledged = random.Random(7), count(), set()

    async def keep_writing(client, server, last):
        with suppress(httpx2.TransportError):
            while True:
                await hand_over(client, name := f"holder {next(numbers)}")
                acknowledged.add(name)
                if len(acknowledged) == last:
                    server.kill()

    for _ in range(ROUNDS):
        server, last = launch(log_level="warning"), len(acknowledged) + chance.randint(WRITERS, 4 * WRITERS)
        async with client_of(server.url) as client:
            await asyncio.gather(*(keep_writing(client, server, last) for _ in range(WRITERS)))

    async with client_of(launch().url) as client:
        assert acknowledged <= await holders(client)


async def test_a_crowd_on_one_server_does_not_starve_a_writer_on_another(launch):
    numbers, acknowledged = count(), set()

    async def keep_writing(client, is_done):
        while not is_done():
            await hand_over(client, name := f"holder {next(numbers)}")
            acknowledged.add(name)

    async with client_of(launch(log_level="warning").url) as crowded, client_of(launch().url) as quiet:
        own = set()
        crowd = asyncio.gather(*(keep_writing(crowded, lambda: len(own) == 5) for _ in range(WRITERS)))
        for number in range(5):
            await hand_over(quiet, name := f"guest {number}")
            own.add(name)
        await crowd
        assert await holders(quiet) == acknowledged | own

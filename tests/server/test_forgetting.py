"""An erased note and a forgotten fact, as a client and an operator see them."""

import asyncio
import subprocess
from pathlib import Path

import pytest

from memory.common.indexing import Facet, token
from tests.support.server import client_of, command, environment

INGEST = """mutation($text: String!) {
    ingest(groupId: "g", episodes: [{content: $text, saga: "diary"}]) { jobs { episode { uuid } } } }"""
BUILD = 'mutation { buildCommunities(groupId: "g") { communities { totalCount } } }'
DELETE = "mutation($uuid: ID!) { deleteNodes(uuids: [$uuid]) { deletedIds } }"
EVERYTHING = """{
    entityEdges(groupIds: ["g"], time: {allTime: true}) { nodes { fact revisions { nodes { fact reason } } } }
    entityNodes(groupIds: ["g"]) { nodes { name aliases summary } }
    communityNodes(groupIds: ["g"]) { nodes { name summary } }
    ingestJobs(groupIds: ["g"]) { nodes { summary chainOfThought { text arguments } } }
    search(input: {groupIds: ["g"], query: "quillfern", time: {allTime: true}}) { context }
}"""


FORGET = "mutation($uuid: ID!) { forgetEdges(uuids: [$uuid]) { remainingEpisodes { content } } }"
FACTS = '{ entityEdges(groupIds: ["g"]) { nodes { uuid target { name } } } }'


@pytest.mark.stores("sqlite")
async def test_forgotten_words_are_nowhere_in_the_compacted_file(launch, store_address):
    async with client_of(launch().url) as client:
        await client.one(INGEST, text="Ivo works at Tarn Mills. Ivo moved to Quillfern in 2015.")
        await client.one(BUILD)
        await client.one(INGEST, text="Ivo still lives in Quillfern, and works at Tarn Mills.")
        facts = {fact["target"]["name"]: fact["uuid"] for fact in (await client.one(FACTS))["nodes"]}
        first, _ = (await client.one(FORGET, uuid=facts["Quillfern"]))["remainingEpisodes"]
        assert first["content"].startswith("Ivo works at Tarn Mills. █")
        assert [fact["target"]["name"] for fact in (await client.one(FACTS))["nodes"]] == ["Tarn Mills"]
        await asyncio.to_thread(subprocess.check_call, command("compact"), env=environment({"store": store_address}))
        stored = await asyncio.to_thread(bytes_of, Path(store_address))
    assert b"tarn mills" in stored
    assert b"quillfern" not in stored
    assert token("g", Facet.WORD, "quillfern").encode() not in stored


def bytes_of(store):
    return b"".join(file.read_bytes() for file in store.parent.glob(f"{store.name}*")).lower()


async def test_no_trace_of_an_erased_note_is_read_or_exported_after_a_restart(launch, store_address):
    first = launch()
    async with client_of(first.url) as client:
        (job,) = (await client.one(INGEST, text="Ivo moved to Quillfern in 2015."))["jobs"]
        await client.one(BUILD)
        await client.one(INGEST, text="Ivo moved to Tarn in 2020.")
        assert "quillfern" in str(await client.reply(EVERYTHING)).lower()
        await client.one(DELETE, uuid=job["episode"]["uuid"])
    first.stop()

    async with client_of(launch().url) as client:
        reply = await client.reply(EVERYTHING)
    export, settings = command("export", "--group", "g"), environment({"store": store_address})
    exported = await asyncio.to_thread(subprocess.check_output, export, env=settings, text=True)

    assert "errors" not in reply
    for text in (str(reply).lower(), exported.lower()):
        assert "tarn" in text
        assert "quillfern" not in text

"""An erased note, as a client and an operator see it after a restart."""

import asyncio
import subprocess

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

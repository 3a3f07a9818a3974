"""Records what a release promises: `python -m tests.released.record`. A format that is recorded is never rewritten."""

import asyncio
import json
import shutil
from base64 import b64encode
from pathlib import Path

from memory.core import Memory
from server.demo import load_demo
from store.formats import FORMAT_VERSION
from store.registry import open_store
from tests.released.surface import surface
from tests.support.api import Api
from tests.support.embedder import embedded, serving
from tests.support.files import Files

HERE = Path(__file__).parent
WRITES = """mutation($often: [EpisodeInput!]!, $document: FileInput!, $edited: FileInput!) {
  upsertEntities(groupId: "demo", entities: [
    {uuid: "kept", name: "Zoë Hart", externalId: "p-1", aliases: ["佐伊"], attributes: {deep: {mixed: [1, 2.5, "x"]}}}
    {uuid: "merged", name: "Z. Hart", labels: ["Person"], summary: "Keeps bees."}
  ]) { __typename }
  upsertTriples(groupId: "demo", triples: [
    {uuid: "ended", subject: "Z. Hart", relation: "co-führt", object: "R&D / Ops", validAt: "0001", confidence: 0.3}
    {uuid: "reworded", subject: "Zoë Hart", relation: "owns", object: "北京大学", invalidAt: "9999-12-31"}
  ]) { __typename }
  invalidateEdges(uuids: ["ended"], invalidAt: "2020-02-29T12:00:00.000001Z", reason: "She moved on.") { __typename }
  updateEdge(uuid: "reworded", patch: {fact: "It is hers.", attributes: {share: 0.5}}) { __typename }
  mergeEntities(keep: "kept", merge: ["merged"]) { __typename }
  ingest(groupId: "demo", episodes: [
    {content: "Zoë Hart: I moved to Tarn yesterday.", sourceType: MESSAGE, validAt: "2024-05-10", saga: "Chat"}
  ]) { __typename }
  values: ingest(groupId: "demo", episodes: [
    {content: "Zoë has 4 hives.", validAt: "2023-04", attributes: {room: "yard"}, facts: [
      {subject: "Zoë Hart", relation: "hives", object: "4", valueType: NUMBER, unit: "box", quote: "4 hives"}
    ]}
    {content: "Zoë has 6 hives.", validAt: "2024-04", facts: [
      {subject: "Zoë Hart", relation: "hives", object: "6", valueType: NUMBER, replaces: true, pinned: true}
    ]}
  ]) { __typename }
  often: ingest(groupId: "demo", episodes: $often) { __typename }
  document: ingestFile(groupId: "demo", file: $document) { __typename }
  edited: ingestFile(groupId: "demo", file: $edited) { __typename }
  buildCommunities(groupId: "demo") { __typename }
}"""
# A fact with this many sources keeps some of them on a shelf.
OFTEN = [
    {"content": "Zoë Hart works at Tarn Honey.", "validAt": f"2024-06-{day:02}", "externalId": f"day-{day}"}
    for day in range(1, 25)
]


def handbook(keeper):
    text = f"# Apiary\n\n## Staff\n\n{keeper} works at Tarn Honey.\n\n## Winter\n\n{'Keep the frames dry. ' * 50}"
    return {
        "name": "apiary.md",
        "base64": b64encode(text.encode()).decode(),
        "externalId": "apiary",
        "newVersion": True,
    }


async def record_format(folder):
    folder.mkdir()
    shutil.copy(HERE / "questions.graphql", folder)
    with serving() as endpoint:
        memory = Memory(await open_store(str(folder / "store.db")), endpoint.options("words-8"))
        async with Api(memory).working() as api:
            await load_demo(memory)
            await api(WRITES, often=OFTEN, document=handbook("Ivo Marsh"), edited=handbook("Una Reed"))
            await embedded(memory, "demo")
        answers = await api((folder / "questions.graphql").read_text())
        (folder / "answers.json").write_text(json.dumps(answers, ensure_ascii=False) + "\n")
        (folder / "export.jsonl").write_bytes(await Files(memory, "demo").export())
        await memory.store.close()
    (folder / "store.db-lock").unlink(missing_ok=True)


if __name__ == "__main__":
    shutil.copy(HERE.parents[1] / "schema/schema.graphql", HERE)
    (HERE / "surface.txt").write_text("\n".join(surface()) + "\n")
    if not (newest := HERE / f"format-{FORMAT_VERSION}").exists():
        asyncio.run(record_format(newest))

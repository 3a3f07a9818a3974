"""A preview lists what the erasure then does, and stores nothing."""

import json

import pytest

from memory.edit.erase import preview
from tests.support.graphs import harbour
from tests.support.scribe import Scribe, triple

PREVIEW = """query($of: ErasureInput!) { previewErasure(of: $of) {
    facts { nodes { id } } entities { nodes { id } } episodes { nodes { id } }
    reopened { nodes { uuid } } remainingEpisodes { nodes { uuid } } blanked { text start end episode { uuid } } } }"""
STORED = """{ entityEdges(groupIds: ["g"], time: {allTime: true}) { nodes { id } }
    entityNodes(groupIds: ["g"]) { nodes { id } } episodicNodes(groupIds: ["g"]) { nodes { id } } }"""
MUTATIONS = {
    "deleteNodes": "deleteNodes(uuids: %s)",
    "deleteEdges": "deleteEdges(uuids: %s)",
    "deleteEdgesWithEpisodes": "deleteEdges(uuids: %s, withEpisodes: true)",
    "forgetEdges": "forgetEdges(uuids: %s)",
}


def ids(*pages):
    return {node["id"] for page in pages for node in page["nodes"]}


@pytest.mark.parametrize(
    ("mutation", "what"),
    [*(("deleteNodes", what) for what in ("entity", "episode")), *((name, "fact") for name in list(MUTATIONS)[1:])],
)
async def test_it_lists_what_the_mutation_then_does(api, memory, mutation, what):
    await harbour(api, "g")
    scribe = Scribe(memory, "g")
    note = await scribe.note("Tam sails on Tern. It rains.", "2025", triple("Tam|SAILS_ON|Tern", "2025"))
    (fact,) = (await api.one('{ entityEdges(groupIds: ["g"]) { nodes { uuid targetNodeUuid } } }'))["nodes"]
    uuids = [{"entity": fact["targetNodeUuid"], "episode": note.uuid, "fact": fact["uuid"]}[what]]
    before, stored = ids(*(await api(STORED)).values()), await scribe.stored_text()

    told = await api.one(PREVIEW, of={mutation: uuids})
    assert await scribe.stored_text() == stored

    call = MUTATIONS[mutation] % json.dumps(uuids)
    done = await api.one(f"mutation {{ {call} {{ reopened {{ uuid }} remainingEpisodes {{ uuid }} }} }}")
    assert ids(told["facts"], told["entities"], told["episodes"]) == before - ids(*(await api(STORED)).values())
    assert told["reopened"]["nodes"] == done["reopened"] != []
    assert told["remainingEpisodes"]["nodes"] == done["remainingEpisodes"]
    assert bool(told["blanked"]) == (mutation == "forgetEdges")
    for words in told["blanked"]:
        assert words["text"] == "Tam sails on Tern."
        assert (await scribe.fresh(note)).content == "█" * words["end"] + " It rains."


async def test_too_much_is_refused_and_can_still_be_erased(api, monkeypatch):
    graph = await harbour(api, "g")
    monkeypatch.setattr(preview, "MOST_RECORDS", 3)
    assert (await api.error(PREVIEW, of={"deleteNodes": [graph.tam]})).code == "LIMIT_EXCEEDED"
    await api("mutation($u: ID!) { deleteNodes(uuids: [$u]) { deletedIds } }", u=graph.tam)
    assert (await api.error(PREVIEW, of={"deleteNodes": [graph.tam]})).code == "NOT_FOUND"


async def test_an_empty_list_is_refused(api):
    for name in MUTATIONS:
        assert (await api.error(PREVIEW, of={name: []})).code == "BAD_USER_INPUT"

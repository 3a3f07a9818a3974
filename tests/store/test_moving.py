"""A group that is exported from one store and imported into another answers the same."""

import pytest

from memory.core import Memory
from memory.edit.corrections import retract_facts
from memory.edit.erase.erase import delete_group
from memory.edit.merge.merge import merge_entities
from store.registry import open_store
from tests.support.api import Api
from tests.support.files import Files
from tests.support.scribe import triple

FACTS = """nodes { id fact confidence attributes validAt invalidAt expiredAt retracted episodeUuids
    source { name aliases } revisions { nodes { recordedAt cause actor fact validAt invalidAt } } }"""
EVERYTHING = f"""query($then: DateTime) {{
    now: entityEdges(groupIds: ["notes"], time: {{allTime: true}}) {{ {FACTS} }}
    then: entityEdges(groupIds: ["notes"], time: {{knownAt: $then}}) {{ {FACTS} }}
    entityNodes(groupIds: ["notes"]) {{ nodes {{ id name labels createdAt merges {{ mergeId names }} }} }}
    episodicNodes(groupIds: ["notes"]) {{ nodes {{ id content saga {{ id }} next {{ id }} }} }}
    episodicEdges(groupIds: ["notes"]) {{ nodes {{ id createdAt }} }}
    search(input: {{groupIds: ["notes"], query: "Odile lives"}}) {{ edges {{ node {{ id }} }} }}
    traverse(groupId: "notes", start: {{name: "Tam"}}) {{ paths {{ score edges {{ id }} }} }}
}}"""


@pytest.mark.stores("postgresql", "neo4j", "falkordb")
async def test_a_group_goes_to_sqlite_and_back_with_its_history(memory, scribe, api, options, tmp_path):
    await scribe.single_valued("LIVES_IN")
    await scribe.note("Odile lives in Tarn", "2020-01-01", triple("Odile|LIVES_IN|Tarn", "2019"), saga="Diary")
    then = (await api.one('{ entity(groupId: "notes", name: "Tarn") { createdAt } }'))["createdAt"]
    await scribe.note("O. moved\0", "2022-01-01", triple("O.|LIVES_IN|海港", "2021"), saga="Diary")
    odd = {"confidence": 0.1 + 0.2, "attributes": {"deep": {"mixed": [1, "two"]}}, "subject_type": "R&D / Ops"}
    _, wrong = await scribe.upsert(triple("Tam|co-führt|Odile", **odd), triple("Tam|OWNS|Tarn"))
    await scribe.write(retract_facts, [wrong.uuid])
    await scribe.write(merge_entities, (await scribe.entity("Odile")).uuid, [(await scribe.entity("O.")).uuid])
    answers = await api(EVERYTHING, then=then)
    assert [len(answers[key]["nodes"]) for key in ("now", "then")] == [4, 1]

    elsewhere = Memory(await open_store(str(tmp_path / "elsewhere.db")), options)
    try:
        here, there = Files(memory, "notes"), Files(elsewhere, "notes")
        await there.restore(await here.export())
        assert await Api(elsewhere)(EVERYTHING, then=then) == answers

        await scribe.write(delete_group)
        await here.restore(await there.export())
        assert await api(EVERYTHING, then=then) == answers
    finally:
        await elsewhere.store.close()

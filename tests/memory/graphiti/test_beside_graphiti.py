"""Everwas and the real graphiti-core, taking turns on one database."""

import asyncio
import subprocess
from datetime import datetime
from functools import partial

import pytest

from memory.edit.corrections import retract_facts
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.erase.erase import delete_group, delete_nodes
from memory.edit.facts import upsert_triples
from memory.edit.merge.merge import merge_entities, undo_merge
from memory.graphiti import adopt, warn_if_unadopted
from store.instants import to_datetime
from store.records import Entity, Fact
from tests.support.peer import graphiti_on
from tests.support.scribe import days, triple
from tests.support.server import command, environment

pytestmark = pytest.mark.stores("neo4j", "falkordb")

GROUP = "notes"
EDGE = "uuid groupId createdAt sourceNodeUuid targetNodeUuid"
NODE = "uuid groupId createdAt name"
FIELDS = {
    "EntityNode": f"{NODE} summary attributes",
    "EpisodicNode": f"{NODE} content sourceDescription validAt",
    "CommunityNode": f"{NODE} summary",
    "SagaNode": f"{NODE} summary",
    "EntityEdge": f"{EDGE} name fact validAt invalidAt expiredAt",
    **dict.fromkeys(("EpisodicEdge", "CommunityEdge", "HasEpisodeEdge", "NextEpisodeEdge"), EDGE),
}


@pytest.fixture
async def graphiti(store_address):
    async with graphiti_on(store_address) as call:
        yield call


async def joins_brinewick(graphiti):
    facts = [("Odile", "WORKS_AT", "Brinewick", "2021-03-01T00:00:00Z"), ("Tam", "MANAGES", "Brinewick", None)]
    return await graphiti("add_episode", GROUP, "Odile: I joined Brinewick, under Tam", "2021-03-02T09:00:00Z", facts)


async def moves_to_quillfern(graphiti):
    facts = [("Odile", "WORKS_AT", "Quillfern", "2023-06-01T00:00:00Z")]
    text, at = "Odile: I moved to Quillfern", "2023-06-02T18:00:00+09:00"
    return await graphiti("add_episode", GROUP, text, at, facts, "Odile works at Brinewick")


async def adopted(memory, **options):
    return {report.group_id: report async for report in adopt(memory, **options)}


async def changes_nothing(memory):
    return not any(report.added or report.updated or report.removed for report in (await adopted(memory)).values())


async def employers(api, time):
    query = """query($time: TimeFilter) { search(input: {groupIds: ["notes"], query: "Odile works", time: $time,
        edges: {relations: ["WORKS_AT"]}}) { edges { node { target { name } } } } }"""
    return sorted(hit["node"]["target"]["name"] for hit in (await api.one(query, time=time))["edges"])


def comparable(record, fields):
    """The same for a record from GraphQL and for one from Graphiti."""
    values = {key.replace("_", "").lower(): value for key, value in record.items()}
    found = {field: values[field.lower()] for field in fields.split()}
    return {
        key: datetime.fromisoformat(value) if value and key.endswith("At") else value for key, value in found.items()
    }


async def test_all_nine_types_read_as_graphiti_saved_them_and_adoption_changes_none(graphiti, memory, api, caplog):
    first, second = await joins_brinewick(graphiti), await moves_to_quillfern(graphiti)
    await graphiti("build_communities", GROUP)
    theirs = await graphiti("read", GROUP, GROUP)
    await warn_if_unadopted(memory.store)
    assert f"At least {sum(map(len, theirs.values()))} records" in caplog.text

    rehearsed = await adopted(memory, dry_run=True)
    assert await api.one("{ groups { totalCount } }") == {"totalCount": 0}
    assert await adopted(memory) == rehearsed

    assert await graphiti("read", GROUP, GROUP) == theirs
    for name, fields in FIELDS.items():
        time = ", time: {allTime: true}" * (name == "EntityEdge")
        ours = await api.one(
            f'{{ {name[0].lower()}{name[1:]}s(groupIds: ["notes"]{time}) {{ nodes {{ {fields} }} }} }}'
        )
        assert theirs[name]
        assert [comparable(each, fields) for each in ours["nodes"]] == [comparable(e, fields) for e in theirs[name]]
    odile = await api.one('{ entity(groupId: "notes", name: "odile") { labels attributes } }')
    assert odile == {"labels": ["Person"], "attributes": {"desk": 4}}
    query = (
        "query($u: ID!) { episodicNode(uuid: $u) { speaker saga { name } next { uuid } entityEdges { totalCount } } }"
    )
    said = {"speaker": "Odile", "saga": {"name": "Standup"}, "next": {"uuid": second}, "entityEdges": {"totalCount": 2}}
    assert await api.one(query, u=first) == said
    assert await employers(api, None) == ["Quillfern"]
    assert await employers(api, {"validAt": "2022"}) == ["Brinewick"]

    caplog.clear()
    await warn_if_unadopted(memory.store)
    assert "adopt" not in caplog.text
    assert await changes_nothing(memory)


async def test_adopting_again_takes_in_what_graphiti_added_ended_and_removed(graphiti, memory, api, scribe):
    await joins_brinewick(graphiti)
    await adopted(memory)
    nested = {"shifts": [{"day": 1}], "ratio": 0.1 + 0.2}
    await scribe.write(upsert_entities, [EntityUpsert(name="Odile", aliases=["O"], labels=["R&D"], attributes=nested)])
    before = scribe.draft.now

    move = await moves_to_quillfern(graphiti)
    report = (await adopted(memory))[GROUP]
    assert (report.added["Entity"], report.added["RELATES_TO"], report.updated["RELATES_TO"]) == (1, 1, 1)
    assert await employers(api, None) == ["Quillfern"]
    assert await employers(api, {"validAt": "2024", "knownAt": to_datetime(before).isoformat()}) == ["Brinewick"]
    odile = await scribe.entity("O")
    assert odile.labels == ("Person", "R&D")
    assert await changes_nothing(memory)

    await graphiti("remove_episode", GROUP, move)
    assert (await adopted(memory))[GROUP].removed["Episodic"] == 1
    assert await scribe.entity("Quillfern") is None
    assert sorted(days(fact) for fact in await scribe.all(Fact) if fact.name == "WORKS_AT") == [
        ("2021-03-01", "2023-06-01")
    ]
    assert await changes_nothing(memory)


async def test_graphiti_reads_and_searches_what_everwas_wrote_and_keeps_its_vectors(graphiti, memory, scribe):
    await joins_brinewick(graphiti)
    await adopted(memory)
    before = await graphiti("read", GROUP, GROUP)
    vectors = {edge["uuid"]: edge["fact_embedding"] for edge in before["EntityEdge"]}
    names = {node["name"]: node for node in before["EntityNode"]}
    assert all(vectors.values())

    odd = {"deep": {"a": [1, "b"]}, "mixed": [1, "b"], "tags": ["x"], "name": "not its name", "a`b": 1, "nul": "a\0b"}
    labels = ["Port", "R&D / Ops", "Episodic", "EverwasFact"]
    note = await scribe.note(
        "Ivo sails\0", "2024-01-01", triple("Ivo|SAILS_TO|Tarn", "2020", attributes=odd), saga="Log"
    )
    await scribe.write(upsert_entities, [EntityUpsert(name="Tarn", labels=labels, attributes=odd)])
    await scribe.write(
        upsert_entities, [EntityUpsert(name="Odile", summary="Keeps the wiki", remove_labels=["Person"])]
    )
    (wrong,) = await scribe.upsert(triple("Ivo|OWNS|Tarn"))
    await scribe.write(retract_facts, [wrong.uuid])
    tarn = await scribe.entity("Tarn")
    await scribe.write(merge_entities, tarn.uuid, [names["Brinewick"]["uuid"]])

    after = await graphiti("read", GROUP, GROUP)
    entities = {node["name"]: node for node in after["EntityNode"]}
    facts = {edge["name"]: edge for edge in after["EntityEdge"]}
    assert sorted(entities) == ["Ivo", "Odile", "Tam", "Tarn"]
    assert sorted(entities["Tarn"]["labels"]) == ["Entity", "Port"]
    assert entities["Odile"] == names["Odile"] | {"summary": "Keeps the wiki", "labels": ["Entity"]}
    shown = {"deep": '{"a":[1,"b"]}', "mixed": '[1,"b"]', "tags": ["x"]}
    assert entities["Tarn"]["attributes"].items() >= shown.items() <= facts["SAILS_TO"]["attributes"].items()
    assert facts["SAILS_TO"]["valid_at"].startswith("2020-01-01T00:00:00")
    assert facts["OWNS"]["valid_at"] == facts["OWNS"]["invalid_at"] is not None
    assert facts["WORKS_AT"]["target_node_uuid"] == tarn.uuid
    assert {edge["uuid"]: edge["fact_embedding"] for edge in facts.values() if edge["uuid"] in vectors} == vectors
    assert [e["entity_edges"] for e in after["EpisodicNode"] if e["uuid"] == note.uuid] == [[facts["SAILS_TO"]["uuid"]]]
    assert len(after["SagaNode"]) == len(after["HasEpisodeEdge"]) == 2
    found = await graphiti("search", GROUP, "Ivo sails")
    assert "Ivo sails to Tarn" in found["facts"]
    assert "Ivo" in found["entities"]
    assert await changes_nothing(memory)

    await scribe.write(delete_group)
    assert not any((await graphiti("read", GROUP, GROUP)).values())


async def test_erasing_an_adopted_episode_erases_what_came_from_it_on_both_sides(graphiti, memory, scribe):
    await joins_brinewick(graphiti)
    move = await moves_to_quillfern(graphiti)
    await adopted(memory)
    assert "Quillfern" in (await scribe.entity("Odile")).summary

    await scribe.write(delete_nodes, [move])

    assert "quillfern" not in await scribe.stored_text()
    assert "Quillfern" not in str(await graphiti("read", GROUP, GROUP))
    assert len(await scribe.all(Fact)) == 2
    assert await changes_nothing(memory)


async def test_the_command_adopts_direct_saves_and_names_what_it_skips(graphiti, store_address, memory, api):
    # On FalkorDB these all go to the default graph, whatever their group.
    for group_id, uuid in [("", "a"), ("", "b"), ("team-7", "c"), ("not a group", "d")]:
        await graphiti("save", None, "EntityNode", {"uuid": uuid, "name": uuid.upper(), "group_id": group_id})
    for uuid, target in [("ab", "b"), ("ac", "c")]:
        ends = {"source_node_uuid": "a", "target_node_uuid": target, "valid_at": "2020-01-01T18:00:00+09:00"}
        await graphiti(
            "save", None, "EntityEdge", {"uuid": uuid, "name": "KNOWS", "fact": "A knows", "group_id": "", **ends}
        )

    run = partial(subprocess.run, env=environment({"store": store_address}), capture_output=True, text=True, check=True)
    assert (await asyncio.to_thread(run, command("adopt"))).stdout.splitlines() == [
        'Group "": added 2 Entity, 1 RELATES_TO.',
        '  Skipped: RELATES_TO "ac" has an end that is not a fitting node of this group.',
        'Group "not a group": nothing to do.',
        "  Skipped: 1 records have this group_id, which no group can have.",
        'Group "team-7": added 1 Entity.',
    ]

    fact = await api.one('{ entityEdge(uuid: "ab") { validAt attributes target { name } } }')
    assert fact == {"validAt": "2020-01-01T09:00:00Z", "attributes": {}, "target": {"name": "B"}}
    await api.upsert("team-7", ("C", "KNOWS", "E"))
    assert [edge["source_node_uuid"] for edge in (await graphiti("read", "team-7", None))["EntityEdge"]] == ["c"]


async def test_a_write_during_adoption_is_not_mistaken_for_one_that_graphiti_deleted(memory, scribe, monkeypatch):
    await scribe.upsert(triple("Odile|KNOWS|Tam"))
    natives, interruptions = memory.store.natives, [triple("Ivo|KNOWS|Sela")]

    async def interrupted(group_id, label):
        found = await natives(group_id, label)
        if label == "NEXT_EPISODE" and interruptions:
            await scribe.upsert(interruptions.pop())
        return found

    monkeypatch.setattr(memory.store, "natives", interrupted)
    assert await changes_nothing(memory)
    assert len(await scribe.all(Entity)) == 4


async def test_after_any_write_of_ours_the_two_layouts_agree(memory, scribe):
    async def write(change, *arguments):
        result = await scribe.write(change, *arguments)
        assert await changes_nothing(memory), change.__name__
        return result

    await scribe.single_valued("LIVES_IN")
    odd = {"huge": 2**70, "flag": True, "empty": [], "ratio": 0.1 + 0.2, "": 1, "é \"'": "x\0y", "fact": 1}
    first = await scribe.note("Odile is in Tarn", "2020", triple("Odile|LIVES_IN|Tarn", "0001"), saga="Diary")
    await scribe.note(
        "O. moved", "2022", triple("O.|LIVES_IN|Sele", "2021", "9999-12-31", attributes=odd), saga="Diary"
    )
    await scribe.note("Backfilled", "2021", triple("Odile|LIVES_IN|Tarn", "0001"), saga="Diary")
    await write(upsert_entities, [EntityUpsert(name="Padded", uuid=" padded ", attributes=odd)])
    (knows,) = await write(upsert_triples, [triple("Padded|KNOWS|Odile")])
    odile, twin = await scribe.entity("Odile"), await scribe.entity("O.")
    await write(upsert_entities, [EntityUpsert(uuid=odile.uuid, name="Odile Marsh", attributes=odd, labels=["Person"])])
    await write(upsert_entities, [EntityUpsert(uuid=odile.uuid, attributes={"flag": 1, "ratio": None})])
    merge = await write(merge_entities, odile.uuid, [twin.uuid])
    await write(undo_merge, merge.uuid)
    await write(retract_facts, [fact.uuid for fact in await scribe.all(Fact) if fact.uuid != knows])
    await write(delete_nodes, [first.uuid, twin.uuid])

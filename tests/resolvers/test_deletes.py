from tests.support.graphs import facts, harbour
from tests.support.scribe import Scribe, triple

PAYLOAD = "{ deletedIds reopened { fact } remainingEpisodes { uuid } }"
DELETE_NODES = f"mutation($u: [ID!]!) {{ deleteNodes(uuids: $u) {PAYLOAD} }}"
DELETE_EDGES = (
    f"mutation($u: [ID!]!, $all: Boolean! = false) {{ deleteEdges(uuids: $u, withEpisodes: $all) {PAYLOAD} }}"
)


async def test_deleting_a_fact_reopens_the_one_before_and_names_its_sources(api):
    graph = await harbour(api, "g")
    assert await api.one(DELETE_EDGES, u=[graph.new["uuid"]]) == {
        "deletedIds": [graph.new["id"]],
        "reopened": [{"fact": "Tam sails on Kestrel"}],
        "remainingEpisodes": [{"uuid": graph.second}],
    }
    assert (await api.error(DELETE_EDGES, u=[graph.new["uuid"]])).code == "NOT_FOUND"
    assert (await api.one(DELETE_EDGES, u=[graph.old["uuid"]], all=True))["remainingEpisodes"] == []
    assert await api.one("query($u: ID!) { episodicNode(uuid: $u) { id } }", u=graph.first) is None


async def test_deleted_ids_are_exactly_those_that_a_client_can_no_longer_fetch(api):
    graph = await harbour(api, "g")
    lists = ["entityNodes", "episodicNodes", "episodicEdges", "communityEdges", "hasEpisodeEdges", "nextEpisodeEdges"]
    query = "{" + " ".join(f'{name}(groupIds: ["g"]) {{ nodes {{ id }} }}' for name in lists)
    query += ' entityEdges(groupIds: ["g"], time: {allTime: true}) { nodes { id } } }'

    async def ids():
        return {node["id"] for page in (await api(query)).values() for node in page["nodes"]}

    before = await ids()
    deleted = (await api.one(DELETE_NODES, u=[graph.heron, graph.first]))["deletedIds"]
    assert set(deleted) == before - await ids() != set()
    for node_id in deleted:
        assert await api.one("query($id: ID!) { node(id: $id) { id } }", id=node_id) is None


async def test_a_memo_deleted_from_one_group_stays_in_the_other_and_a_second_source_keeps_a_fact(api, memory):
    said = (triple("Odile|works at|Brinewick"), triple("Odile|owns|Boat"))
    memo = await Scribe(memory, "north").note("Odile works at Brinewick and owns a boat.", "2024", *said)
    again = await Scribe(memory, "north").note("Odile is at Brinewick.", "2024-02", said[0])
    await Scribe(memory, "south").note("Odile works at Brinewick and owns a boat.", "2024", *said)
    await api(DELETE_NODES, u=[memo.uuid])
    left = await api.one('{ entityEdges(groupIds: ["north"]) { nodes { fact episodeUuids } } }')
    assert left["nodes"] == [{"fact": "Odile works at Brinewick", "episodeUuids": [again.uuid]}]
    assert await facts(api, "south") == ["Odile owns Boat", "Odile works at Brinewick"]


async def test_a_deleted_group_is_gone_and_can_start_again(api):
    for group in ("g", "other"):
        await api.upsert(group, ("A", "r", "B"))
    delete = 'mutation { deleteGroup(groupId: "g") { deletedCount } }'
    assert [await api.one(delete), await api.one(delete)] == [{"deletedCount": 3}, {"deletedCount": 0}]
    assert await api('{ group(groupId: "g") { id } groups { nodes { groupId } } }') == {
        "group": None,
        "groups": {"nodes": [{"groupId": "other"}]},
    }
    await api.upsert("g", ("C", "r", "D"))
    assert (await facts(api, "g"), await facts(api, "other")) == (["C r D"], ["A r B"])

import pytest

from schema.ids import encode_id
from tests.support.graphs import harbour, link, upsert_entities

NODE = "query($id: ID!) { node(id: $id) { __typename id } }"
KINDS = {
    "entityNode": 3,
    "episodicNode": 2,
    "communityNode": 1,
    "sagaNode": 1,
    "entityEdge": 1,
    "episodicEdge": 4,
    "communityEdge": 2,
    "hasEpisodeEdge": 2,
    "nextEpisodeEdge": 1,
}


def names(page):
    return [node["name"] for node in page["nodes"]]


async def test_every_kind_is_listed_and_fetched_again_by_uuid_and_by_id(api):
    await harbour(api)
    await harbour(api, "other")
    for kind, count in KINDS.items():
        selection = "__typename id uuid groupId createdAt"
        page = await api.one(f'{{ {kind}s(groupIds: ["harbour"]) {{ totalCount nodes {{ {selection} }} }} }}')
        assert (page["totalCount"], len(page["nodes"])) == (count, count)
        record = page["nodes"][0]
        assert record["groupId"] == "harbour"
        assert await api.one(NODE, id=record["id"]) == {"__typename": kind[0].upper() + kind[1:], "id": record["id"]}
        by_kind = await api(
            "query($u: ID!) {" + " ".join(f"{other}(uuid: $u) {{ {selection} }}" for other in KINDS) + "}",
            u=record["uuid"],
        )
        assert by_kind == dict.fromkeys(KINDS) | {kind: record}


async def test_many_uuids_come_back_in_order_with_null_for_the_missing(api):
    graph = await harbour(api)
    (mention,) = await link(api, "harbour", "MENTIONS", (graph.first, graph.tam))
    uuids = [graph.crew, "nothing", graph.old["uuid"], graph.tam, mention["uuid"], graph.first, graph.tam]
    found = await api("query($u: [ID!]!) { graphNodes(uuids: $u) { name } graphEdges(uuids: $u) { uuid } }", u=uuids)
    assert [node and node["name"] for node in found["graphNodes"]] == [
        *("Crew", None, None, "Tam", None, "Tam signed on to Kestrel.", "Tam")
    ]
    assert [edge and edge["uuid"] for edge in found["graphEdges"]] == [None, None, uuids[2], None, uuids[4], None, None]
    assert await api.one("{ graphNodes(uuids: []) { id } }") == []
    too_many = await api.error("query($u: [ID!]!) { graphNodes(uuids: $u) { id } }", u=["x"] * 10_001)
    assert too_many.code == "LIMIT_EXCEEDED"


async def test_an_episode_leads_to_all_that_surrounds_it(api):
    graph = await harbour(api)
    query = """query($u: ID!) { episodicNode(uuid: $u) {
        content sourceType sourceDescription speaker externalId attributes validAt
        saga { name summary episodes { nodes { uuid } } } previous { uuid } next { uuid attributes next { uuid } }
        mentions { totalCount } entityEdges { nodes { fact episodeUuids episodes { nodes { uuid } } } } } }"""
    first = {"uuid": graph.first}
    assert await api.one(query, u=graph.first) == {
        "content": "Tam signed on to Kestrel.",
        "sourceType": "TEXT",
        "sourceDescription": "",
        "speaker": "Ada",
        "externalId": "log-1",
        "attributes": {},
        "validAt": "2024-01-05T00:00:00Z",
        "saga": {"name": "Log", "summary": "", "episodes": {"nodes": [first, {"uuid": graph.second}]}},
        "previous": None,
        "next": {"uuid": graph.second, "attributes": {"page": 2}, "next": None},
        "mentions": {"totalCount": 2},
        "entityEdges": {
            "nodes": [{"fact": "Tam sails on Kestrel", "episodeUuids": [graph.first], "episodes": {"nodes": [first]}}]
        },
    }
    assert (await api.one(query, u=graph.second))["previous"] == first


async def test_an_entity_leads_to_its_episodes_and_communities(api):
    await harbour(api)
    tam = await api.one("""{ entity(groupId: "harbour", name: " TAM ") {
        labels nameEmbedding mentionedIn(orderBy: {field: VALID_AT, descending: true}) { nodes { name } }
        communities { name summary nameEmbedding members { nodes { name } } } } }""")
    assert (tam["labels"], tam["nameEmbedding"]) == (["Person"], None)
    assert names(tam["mentionedIn"]) == ["Tam moved to Heron.", "Tam signed on to Kestrel."]
    (crew,) = tam["communities"]
    assert (crew["name"], crew["summary"], sorted(names(crew["members"]))) == ("Crew", "Aboard", ["Heron", "Tam"])


async def test_links_lead_to_both_of_their_ends(api):
    graph = await harbour(api)
    fleet = await api.one('mutation { upsertCommunity(groupId: "harbour", community: {name: "Fleet"}) { uuid } }')
    await link(api, "harbour", "HAS_MEMBER", (fleet["uuid"], graph.crew))
    for kind in ("episodicEdges", "communityEdges", "hasEpisodeEdges", "nextEpisodeEdges"):
        page = await api.one(
            f'{{ {kind}(groupIds: ["harbour"]) {{ nodes {{'
            " sourceNodeUuid targetNodeUuid source { uuid } target { uuid } } } }"
        )
        assert page["nodes"]
        for edge in page["nodes"]:
            assert (edge["source"]["uuid"], edge["target"]["uuid"]) == (edge["sourceNodeUuid"], edge["targetNodeUuid"])
    members = await api.one("query($u: ID!) { communityNode(uuid: $u) { members { totalCount } } }", u=fleet["uuid"])
    assert members == {"members": {"totalCount": 0}}


async def test_an_episode_and_its_job_lead_to_each_other(api):
    (job,) = (
        await api.one("""mutation { ingest(groupId: "g", episodes: [{content: "Hello."}], extract: false) {
            jobs { id episode { job { id } } } } }""")
    )["jobs"]
    assert job["episode"]["job"]["id"] == job["id"]
    assert await api.one(NODE, id=job["id"]) == {"__typename": "IngestJob", "id": job["id"]}


async def test_entities_and_sagas_are_found_by_name_or_own_id(api):
    await harbour(api)
    await upsert_entities(
        api, "g", {"name": "Noor", "externalId": "n1", "aliases": ["Nono"]}, {"name": "Noor", "externalId": "n2"}
    )
    assert await api("""{
        alias: entity(groupId: "g", name: "nono") { externalId }
        own: entity(groupId: "g", externalId: "n2") { externalId }
        elsewhere: entity(groupId: "g", name: "Tam") { name }
        saga(groupId: "harbour", name: "LOG") { name }
        none: saga(groupId: "g", name: "Log") { name } }""") == {
        "alias": {"externalId": "n1"},
        "own": {"externalId": "n2"},
        "elsewhere": None,
        "saga": {"name": "Log"},
        "none": None,
    }
    shared = await api.error('{ entity(groupId: "g", name: "Noor") { id } }')
    assert shared.code == "AMBIGUOUS"
    assert {candidate["externalId"] for candidate in shared.extensions["candidates"]} == {"n1", "n2"}
    assert (await api.error('{ entity(groupId: "g") { id } }')).code == "BAD_USER_INPUT"


async def test_an_id_is_good_only_for_its_own_type_and_group(api):
    (entity,) = await upsert_entities(api, "", {"name": "Odd", "uuid": "a:b@1/é"})
    assert await api.one(NODE, id=entity["id"]) == {"__typename": "EntityNode", "id": entity["id"]}
    assert await api.one(NODE, id=encode_id("EntityNode", "other", entity["uuid"])) is None
    assert await api.one(NODE, id=encode_id("SagaNode", "", entity["uuid"])) is None


@pytest.mark.parametrize(
    "node_id",
    [
        "",
        "é",
        "5d4e2d31-d1ab-4096-a5c0-858f2230975e",
        encode_id("Nothing", "g", "u"),
        encode_id("EntityNode@1", "g", "u"),
        encode_id(f"EntityEdge@{10**30}", "g", "u"),
    ],
)
async def test_what_is_not_an_id_is_refused(api, node_id):
    assert (await api.error(NODE, id=node_id)).code == "BAD_USER_INPUT"


TEXT_ARGUMENTS = [
    'query($x: ID!) { entityNode(uuid: $x) { id } entityEdge(uuid: $x, knownAt: "2999") { id } }',
    'query($x: ID!) { graphNodes(uuids: [$x, "b"]) { id } graphEdges(uuids: [$x, "b"]) { id } }',
    'query($x: String!) { entity(groupId: "g", name: $x) { id } saga(groupId: "g", name: $x) { id } }',
    'query($x: String!) { entity(groupId: "g", externalId: $x) { id } }',
    'query($x: String!) { entityNodes(groupIds: ["g"], filter: {nameContains: $x}) { nodes { id } } }',
    'query($x: String!) { entityNodes(groupIds: ["g"], filter: {labels: [$x, "b"]}) { nodes { id } } }',
    'query($x: String!) { entityNodes(groupIds: ["g"], after: $x) { nodes { id } } }',
    'query($x: String!) { entityEdges(groupIds: ["g"], filter: {relations: [$x, "b"]}) { nodes { id } } }',
    'query($x: ID!) { entityEdges(groupIds: ["g"], filter: {sourceNodeUuid: $x}) { nodes { id } } }',
    'query($x: String!) { episodicNodes(groupIds: ["g"], filter: {saga: $x, externalId: $x}) { nodes { id } } }',
    'query($x: String!) { neighbors(groupId: "g", of: {name: $x}) { nodes { id } } }',
    'query($x: String!) { entityNode(uuid: "Tam") { edges(filter: {relations: [$x]}) { nodes { fact } } } }',
    "query($x: String!) { group(groupId: $x) { id } }",
    "mutation($x: ID!) { deleteNodes(uuids: [$x]) { deletedIds } }",
    'mutation($x: ID!) { mergeEntities(keep: "Tam", merge: [$x, $x]) { mergeId } }',
    "mutation($x: ID!) { undoMerge(mergeId: $x) { entities { id } } }",
]


async def test_text_that_no_store_can_hold_finds_nothing_and_breaks_nothing(api):
    await upsert_entities(api, "g", {"name": "Tam", "uuid": "Tam", "externalId": "Tam", "labels": ["Tam"]})
    await api.upsert("g", ("Tam", "Tam", "Heron"))
    for query in TEXT_ARGUMENTS:
        result = await api.execute(query, x="Tam\0x")
        assert {error["extensions"]["code"] for error in result.get("errors", ())} <= {"BAD_USER_INPUT", "NOT_FOUND"}, (
            query
        )
        assert "'id'" not in str(result.get("data")), query
        assert "'fact'" not in str(result.get("data")), query

from importlib.metadata import version

from tests.support.graphs import facts, harbour, single_valued, upsert_entities

ONTOLOGY = {
    "entityTypes": [
        {
            "name": "Person",
            "description": "A human",
            "properties": [{"name": "age", "kind": "INT", "required": False, "description": "In years"}],
        }
    ],
    "relationTypes": [
        {
            "name": "KNOWS",
            "description": None,
            "sourceLabels": ["Person"],
            "targetLabels": [],
            "singleValued": False,
            "phrases": ["knows"],
            "properties": [{"name": "how", "kind": "STRING", "required": True, "description": None}],
        }
    ],
    "strict": True,
    "instructions": "People only.",
}
SET_ONTOLOGY = """mutation($o: OntologyInput!) { setOntology(groupId: "g", ontology: $o) { ontology {
        strict instructions entityTypes { name description properties { ...property } }
        relationTypes { name description sourceLabels targetLabels singleValued phrases properties { ...property } }
    } } }
    fragment property on Property { name kind required description }"""


async def test_a_group_counts_what_it_holds(api):
    await harbour(api, "g")
    await harbour(api, "other")
    await api.upsert("g", ("Ada", "Knows", "Tam", {"subjectType": "person"}))
    await upsert_entities(api, "g", {"name": "Tam", "labels": ["Mate"]}, {"name": "Plain"})
    group = await api.one("""{ group(groupId: "g") { id groupId entityCount entityEdgeCount episodeCount
        pendingEmbeddings labels { name count } relations { name count } } }""")
    assert await api.one("query($id: ID!) { node(id: $id) { ... on Group { groupId } } }", id=group.pop("id")) == {
        "groupId": "g"
    }
    assert group == {
        "groupId": "g",
        "entityCount": 5,
        "entityEdgeCount": 3,
        "episodeCount": 2,
        "pendingEmbeddings": 0,
        "labels": [{"name": "Person", "count": 2}, {"name": "Ship", "count": 2}, {"name": "Mate", "count": 1}],
        "relations": [{"name": "SAILS_ON", "count": 2}, {"name": "Knows", "count": 1}],
    }


async def test_the_best_connected_entities_are_ranked_by_facts_at_either_end_and_of_any_time(api):
    await api.upsert(
        "g",
        ("Ada", "knows", "Tam"),
        ("Bo", "knew", "Tam", {"validAt": "2001", "invalidAt": "2002"}),
        ("Tam", "knows", "Cy"),
        ("Ada", "is aged", "40", {"valueType": "NUMBER"}),
    )
    await api.upsert("other", *(("Bo", "knows", f"Friend {number}") for number in range(5)))
    query = 'query($n: Int!) { group(groupId: "g") { bestConnected(first: $n) { entity { name } factCount } } }'

    async def ranked(first):
        return [(one["entity"]["name"], one["factCount"]) for one in (await api.one(query, n=first))["bestConnected"]]

    assert await ranked(2) == [("Tam", 3), ("Ada", 2)]
    assert sorted(await ranked(10)) == [("Ada", 2), ("Bo", 1), ("Cy", 1), ("Tam", 3)]


async def test_groups_page_in_order_of_id(api):
    for group in ("b", "", "a"):
        await upsert_entities(api, group, {"name": "Tam"})
    query = "query($c: String) { groups(first: 1, after: $c) { totalCount edges { cursor node { groupId } } } }"
    cursor = None
    for expected in ("", "a", "b"):
        page = await api.one(query, c=cursor)
        assert (page["totalCount"], page["edges"][0]["node"]["groupId"]) == (3, expected)
        cursor = page["edges"][0]["cursor"]


async def test_an_ontology_comes_back_as_sent_and_binds_later_writes(api):
    assert await api.one(SET_ONTOLOGY, o=ONTOLOGY) == {"ontology": ONTOLOGY}
    upsert = 'mutation($t: TripleInput!) { upsertTriples(groupId: "g", triples: [$t]) { created } }'
    good = {"subject": "A", "subjectType": "person", "relation": "knows", "object": "B", "attributes": {"how": "well"}}
    for fault in ({"relation": "LIKES"}, {"subjectType": None}, {"attributes": None}, {"attributes": {"how": 3}}):
        assert (await api.error(upsert, t=good | fault)).code == "BAD_USER_INPUT"
    assert await api.one(upsert, t=good) == {"created": 1}
    empty = {"entityTypes": [], "relationTypes": [], "strict": False, "instructions": None}
    assert await api.one(SET_ONTOLOGY, o={"entityTypes": None}) == {"ontology": empty}
    assert (await api.error(SET_ONTOLOGY, o={"entityTypes": [{"name": "A"}, {"name": "a"}]})).code == "BAD_USER_INPUT"


async def test_declaring_a_relation_single_valued_ends_stored_facts(api):
    await api.upsert("g", ("Tam", "on", "Kestrel", {"validAt": "2020"}), ("Tam", "on", "Heron", {"validAt": "2021"}))
    await single_valued(api, "g", "on")
    assert await facts(api, "g") == ["Tam on Heron"]


async def test_building_communities_replaces_the_old_ones(api):
    await api.upsert("g", ("A", "r", "B"), ("B", "s", "A"), ("C", "r", "D"))
    for _ in range(2):
        built = await api.one("""mutation { buildCommunities(groupId: "g") {
            communities { totalCount nodes { members { nodes { name } } } } } }""")
        members = [sorted(m["name"] for m in node["members"]["nodes"]) for node in built["communities"]["nodes"]]
        assert (built["communities"]["totalCount"], sorted(members)) == (2, [["A", "B"], ["C", "D"]])


async def test_server_info(api, store):
    assert await api.one("{ serverInfo { version store engine model embeddingModel } }") == {
        "version": version("everwas"),
        "store": store.name,
        "engine": "LOCAL",
        "model": None,
        "embeddingModel": None,
    }

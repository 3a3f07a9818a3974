import pytest

from tests.support.graphs import facts, single_valued

MERGE = """mutation($keep: ID!, $merge: [ID!]!) { mergeEntities(keep: $keep, merge: $merge) {
    mergeId deletedIds entity { uuid merges { mergeId at names } edges { totalCount } } } }"""
UNDO = "mutation($id: ID!) { undoMerge(mergeId: $id) { entities { uuid } } }"
STATE = """{ entityNodes(groupIds: ["g"]) { nodes { id name externalId labels aliases merges { mergeId } } }
    entityEdges(groupIds: ["g"]) { nodes { id fact source { uuid } target { uuid } } } }"""


async def namesakes(api):
    return await api.upsert(
        "g",
        ("Noor Vale", "works at", "Brinewick", {"subjectId": "n-1", "subjectType": "Chemist"}),
        ("Noor Vale", "works at", "Tarn Mills", {"subjectId": "n-2", "subjectType": "Pilot"}),
    )


async def test_namesakes_stay_apart_and_their_merge_is_undone_exactly(api):
    keep, other = (edge["sourceNodeUuid"] for edge in await namesakes(api))
    assert keep != other
    before = await api(STATE)
    merged = await api.one(MERGE, keep=keep, merge=[other])
    (record,) = merged["entity"]["merges"]
    assert (record["mergeId"], record["names"]) == (merged["mergeId"], ["Noor Vale"])
    assert merged["entity"]["edges"] == {"totalCount": 2}
    assert await api.one(UNDO, id=merged["mergeId"]) == {"entities": [{"uuid": keep}, {"uuid": other}]}
    assert await api(STATE) == before
    assert (await api.error(UNDO, id=merged["mergeId"])).code == "NOT_FOUND"


async def test_the_ids_of_a_merged_entity_lead_to_the_kept_one(api):
    keep, other = (edge["sourceNodeUuid"] for edge in await namesakes(api))
    gone = await api.one("query($u: ID!) { entityNode(uuid: $u) { id } }", u=other)
    assert (await api.one(MERGE, keep=keep, merge=[other]))["deletedIds"] == [gone["id"]]
    found = await api(
        """query($u: ID!, $id: ID!) { entityNode(uuid: $u) { uuid } graphNodes(uuids: [$u]) { uuid }
            node(id: $id) { ... on GraphNode { uuid } } entity(groupId: "g", externalId: "n-2") { uuid }
            neighbors(groupId: "g", of: {uuid: $u}) { totalCount } }""",
        u=other,
        id=gone["id"],
    )
    kept = {"uuid": keep}
    assert list(found.values()) == [kept, [kept], kept, kept, {"totalCount": 2}]
    assert len(await facts(api, "g", f'filter: {{sourceNodeUuid: "{other}"}}')) == 2


async def test_facts_that_coincide_fold_and_their_ids_are_reported(api):
    first, second = await api.upsert("g", ("Bob", "knows", "Ada"), ("Robert", "knows", "Ada"))
    merged = await api.one(MERGE, keep=first["sourceNodeUuid"], merge=[second["sourceNodeUuid"]])
    assert await facts(api, "g") == ["Bob knows Ada"]
    assert len({first["id"], second["id"]} & set(merged["deletedIds"])) == 1


async def test_a_merge_never_crosses_groups(api):
    keep = (await namesakes(api))[0]["sourceNodeUuid"]
    (elsewhere,) = await api.upsert("other", ("Noor Vale", "r", "B"))
    for merge, code in (
        ([elsewhere["sourceNodeUuid"]], "NOT_FOUND"),
        ([keep], "BAD_USER_INPUT"),
        ([], "BAD_USER_INPUT"),
    ):
        assert (await api.error(MERGE, keep=keep, merge=merge)).code == code


@pytest.mark.parametrize("start", ["2020", None])
async def test_the_past_has_no_gap_where_a_fact_had_lost_to_its_own_duplicate(api, start):
    spellings = [("Ivo", "works at", name, {"validAt": start}) for name in ("Brine", "Brine Ltd")]
    if start:
        await single_valued(api, "g", "works at")
    (first,), (second,) = [await api.upsert("g", triple) for triple in spellings]
    await single_valued(api, "g", "works at")
    (tied,) = await api.upsert("g", ("Odile", "likes", "tea"))
    (moved,) = await api.upsert("g", ("Ivo", "works at", "Tarn", {"validAt": "2023"}))

    async def employers():
        walk = """query($time: TimeFilter) {
            reachable(groupId: "g", start: {name: "Ivo"}, time: $time) { nodes { name } }
            neighbors(groupId: "g", of: {name: "Ivo"}, time: $time) { nodes { target { name } } } }"""
        seen = []
        for known in (first, tied, moved):
            for year in ("2021", "2024"):
                found = await api(walk, time={"validAt": year, "knownAt": known["createdAt"]})
                (employer,) = found["reachable"]["nodes"]
                assert found["neighbors"]["nodes"] == [{"target": employer}]
                seen.append(employer["name"])
        return seen

    before = await employers()
    assert before == ["Brine", "Brine", "Brine Ltd", "Brine Ltd", "Brine Ltd", "Tarn"]
    merged = await api.one(MERGE, keep=first["targetNodeUuid"], merge=[second["targetNodeUuid"]])
    assert await employers() == [*["Brine"] * 5, "Tarn"]
    await api.one(UNDO, id=merged["mergeId"])
    assert await employers() == before

"""`searchEntities` and `retrieve`."""

import pytest

from tests.support.searching import put_entities, say

BY_NAME = """query($query: String!, $filter: EntityFilter, $first: Int! = 5) {
    searchEntities(groupIds: ["g"], query: $query, filter: $filter, first: $first) { score node { name } }
}"""
RETRIEVE = 'query($k: String!, $first: Int! = 20) { retrieve(groupIds: ["g"], keyword: $k, first: $first) { name } }'


async def named(api, query, **more):
    return {hit["node"]["name"]: hit["score"] for hit in await api.one(BY_NAME, query=query, **more)}


async def retrieved(api, keyword, **more):
    return [node["name"] for node in await api.one(RETRIEVE, k=keyword, **more)]


async def test_exact_names_come_before_parts_and_parts_before_likenesses(api):
    await put_entities(api, "Mountarnie", "Tern", "Tarnwick", "Tarn Valley Mill", "Tarn", "Brinewick")
    scores = await named(api, " TARN ")
    assert list(scores) == ["Tarn", "Tarn Valley Mill", "Tarnwick", "Mountarnie", "Tern"]
    assert scores["Tarn"] == 1 > scores["Tarn Valley Mill"] > scores["Mountarnie"] >= 0.8 > scores["Tern"]


async def test_an_alias_or_id_scores_one_in_its_own_group(api):
    (uuid,) = await put_entities(api, {"name": "Odile Marsh", "aliases": ["Dilly"], "externalId": "e-17"})
    (elsewhere,) = await put_entities(api, "Ivo", group_id="north")
    for query in ("dilly", "e-17", uuid):
        assert await named(api, query) == {"Odile Marsh": 1}
    assert await named(api, elsewhere) == await named(api, "Ivo") == {}


@pytest.mark.parametrize("query", ["Odlie Marshbank", "Marshbank Odile", "marshbnak", "Dr Odile Marshbank of Tarn"])
async def test_a_garbled_name_is_found_among_many(api, query):
    await put_entities(api, "Odile Marshbank", *(f"Odd Millers Market Hall Bakery {n}" for n in range(300)))
    assert next(iter(await named(api, query))) == "Odile Marshbank"


async def test_the_filter_applies_before_the_cut(api):
    await put_entities(api, {"name": "The Harbour Trust", "labels": ["Charity"]}, *(f"Harbour {n}" for n in range(300)))
    for query in ("harbour", "harbuor"):
        assert list(await named(api, query, filter={"labels": ["Charity"]}, first=1)) == ["The Harbour Trust"]
    assert await named(api, "Harbour 7", filter={"labels": ["Ship"]}) == {}


async def test_names_follow_renames_and_deletes(api):
    kestrel, heron = await put_entities(api, "Kestrel", "Heron")
    assert await named(api, "Heron") == {"Heron": 1}
    await api("mutation($u: ID!) { deleteNodes(uuids: [$u]) { deletedIds } }", u=heron)
    await put_entities(api, {"uuid": kestrel, "name": "Osprey"})
    assert await named(api, "Heron") == {}
    assert await named(api, "Kestrel") == await named(api, "osprey") == {"Osprey": 1}


async def test_odd_names_and_odd_queries(api):
    names = (r"D:\maps", "R&D / Ops", "张伟", "(")
    await put_entities(api, *names)
    for name in names:
        assert (await named(api, name))[name] == 1
        assert await retrieved(api, name) == [name]
    assert list(await named(api, "张")) == ["张伟"]
    for query in ("", " ", '"', "%", "\0", "z" * 5000):
        assert await named(api, query) == {}
        assert await retrieved(api, query) == []
    assert await named(api, "张伟", first=0) == {}


async def test_retrieve_looks_in_names_summaries_content_and_attributes(api, memory):
    await put_entities(
        api,
        "Saltmarsh",
        "Salt",
        {"name": "Odile", "summary": "She sells SALT."},
        {"name": "Tam", "attributes": {"likes": [{"food": "sea salt"}], "badge": 4711}},
        {"name": "Ivo", "attributes": {"salt": True}, "labels": ["Salt"]},
    )
    await put_entities(api, "Salt works", group_id="north")
    await say(memory, "g", "Buy salt by the sea, 在北京买盐。", name="list", saga="Salt diary")
    await api('mutation { upsertCommunity(groupId: "g", community: {name: "Trade", summary: "Salts"}) { uuid } }')
    names = await retrieved(api, "salt")
    assert names[:3] == ["Salt", "Saltmarsh", "Salt diary"]
    assert sorted(names[3:]) == ["Odile", "Tam", "Trade", "list"]
    assert await retrieved(api, "salt", first=1) == ["Salt"]
    assert await retrieved(api, "sea salt") == await retrieved(api, "4711") == ["Tam"]
    assert await retrieved(api, "北京") == ["list"]

"""The filters on values, pins and speakers, and where a value's stand-in may not appear."""

import pytest

from tests.support.searching import found, say

EDGES = """query($filter: EntityEdgeFilter, $time: TimeFilter) {
    entityEdges(groupIds: ["g"], filter: $filter, time: $time) { totalCount nodes { target { name } } }
}"""
VALUES = [
    ("NUMBER", "82000", "EUR"),
    ("NUMBER", "19.90", "usd"),
    ("NUMBER", "9007199254740993", None),
    ("TEXT", "Ｐeanut  Oil", None),
    ("TEXT", "82000", None),
    ("BOOLEAN", "true", None),
    ("DATE", "2025-03", None),
]
EUROS, DOLLARS, ACCOUNT, OIL, CODE, YES, MARCH = (" ".join(filter(None, value[1:])) for value in VALUES)


@pytest.fixture
async def facts(api):
    triples = [("Eve", "has", written, {"valueType": kind, "unit": unit}) for kind, written, unit in VALUES]
    return await api.upsert("g", ("Eve", "has", "Ben", {"pinned": True}), *triples)


async def objects(api, time=None, **wanted):
    """Checks that a list, its count and a search agree."""
    page = await api.one(EDGES, filter=wanted, time=time)
    names = [fact["target"]["name"] for fact in page["nodes"]]
    assert page["totalCount"] == len(names)
    hits = await found(api, "edges", "Eve", edges=wanted, time=time, first=len(names) or 1)
    assert sorted(hits) == sorted(f"Eve has {name}" for name in names)
    return set(names)


async def test_each_operator_compares_by_value(api, facts):
    for test, expected in [
        ({"value": 82000.0}, {EUROS}),
        ({"value": "82000"}, {EUROS, CODE}),
        ({"value": "8.2e4", "unit": " eur"}, {EUROS}),
        ({"value": 82000, "unit": "USD"}, set()),
        ({"value": "82000 eur"}, {EUROS}),
        ({"value": 19.9}, {DOLLARS}),
        ({"value": 9007199254740992}, set()),
        ({"value": 9007199254740993}, {ACCOUNT}),
        ({"value": "peanut oil"}, {OIL}),
        ({"value": True}, {YES}),
        ({"value": 1}, set()),
        ({"value": "2025-03-01T01:00:00+01:00"}, {MARCH}),
        ({"unit": "USD"}, {DOLLARS}),
        ({"operator": "NE", "value": 82000}, {DOLLARS, ACCOUNT, OIL, CODE, YES, MARCH}),
        ({"operator": "LT", "value": 82000}, {DOLLARS}),
        ({"operator": "LTE", "value": 82000}, {DOLLARS, EUROS}),
        ({"operator": "GT", "value": "2025-02-28"}, {MARCH}),
        ({"operator": "GTE", "value": "peanut"}, {OIL}),
        ({"operator": "IN", "value": [19.9, "PEANUT OIL", False]}, {DOLLARS, OIL}),
        ({"operator": "IN", "value": []}, set()),
        ({"operator": "CONTAINS", "value": "NUT o"}, {OIL}),
        ({"operator": "STARTS_WITH", "value": "2025"}, {MARCH}),
        ({"operator": "EXISTS", "unit": "EUR"}, {EUROS}),
        ({"operator": "EXISTS", "value": False}, {"Ben"}),
    ]:
        assert await objects(api, values=[test]) == expected, test
    assert await objects(api, values=[{"operator": "GT", "value": 20}, {"operator": "LT", "value": 1e6}]) == {EUROS}


async def test_values_and_pins_are_filtered_as_they_were_known(api, facts):
    then = {"knownAt": facts[0]["createdAt"]}
    await api.upsert("g", ("Eve", "has", "82000", {"valueType": "NUMBER", "unit": "EUR", "pinned": True}))
    assert await objects(api, isValue=False) == {"Ben"}
    assert await objects(api, pinned=True) == {"Ben", EUROS}
    assert await objects(api, then, pinned=True) == {"Ben"}
    assert await objects(api, pinned=False, values=[{"unit": "EUR"}]) == set()
    assert await objects(api, then, pinned=False, isValue=True, values=[{"unit": "EUR"}]) == {EUROS}


@pytest.mark.any_store
async def test_a_filter_that_cannot_be_met_says_what_it_needs(api):
    for test, cause in [
        ({}, "a string, a number or a boolean"),
        ({"value": {"a": 1}}, "a string, a number or a boolean"),
        ({"operator": "IN", "value": "tea"}, "a list"),
        ({"operator": "GT", "value": True}, "a number, a date or a string"),
        ({"operator": "GT", "value": "2025-13-01"}, "is not a time"),
        ({"operator": "CONTAINS", "value": 5}, "a string"),
        ({"operator": "EXISTS", "value": "yes"}, "true, false or nothing"),
    ]:
        error = await api.error(EDGES, filter={"values": [test]})
        assert (error.code, cause in str(error)) == ("BAD_USER_INPUT", True), test


async def test_episodes_are_filtered_by_speaker_and_attributes(api, memory):
    await say(memory, "g", "Eve  Marsh: tea one", "Ben: tea two", "tea three", attributes={"channel": "web"})
    await say(memory, "g", "tea four", speaker="EVE MARSH", attributes={"channel": "phone"})
    query = 'query($f: EpisodeFilter) { episodicNodes(groupIds: ["g"], filter: $f) { totalCount nodes { content } } }'
    on_the_web = [{"key": "channel", "value": "web"}]
    for wanted, expected in [
        ({"speakers": ["eve marsh", "Zed"]}, ["Eve  Marsh: tea one", "tea four"]),
        ({"speakers": ["Eve"]}, []),
        ({"speakers": [], "attributes": on_the_web}, ["Ben: tea two", "Eve  Marsh: tea one", "tea three"]),
        ({"speakers": ["eve marsh"], "attributes": on_the_web}, ["Eve  Marsh: tea one"]),
    ]:
        page = await api.one(query, f=wanted)
        assert (sorted(node["content"] for node in page["nodes"]), page["totalCount"]) == (expected, len(expected))
        assert sorted(await found(api, "episodes", "tea", episodes=wanted, first=len(expected) or 1)) == expected


async def test_a_stand_in_is_in_no_search_count_or_community_of_entities(api, facts):
    (ben_oil,) = await api.upsert("g", ("Ben", "avoids", "peanut oil", {"valueType": "TEXT"}))
    query = """query($uuid: String!) {
        byName: searchEntities(groupIds: ["g"], query: "peanut oil") { score }
        byUuid: searchEntities(groupIds: ["g"], query: $uuid) { score }
        retrieve(groupIds: ["g"], keyword: "peanut") { name }
        entityNodes(groupIds: ["g"]) { totalCount }
    }"""
    assert await api(query, uuid=ben_oil["targetNodeUuid"]) == {
        "byName": [],
        "byUuid": [],
        "retrieve": [],
        "entityNodes": {"totalCount": 2},
    }
    assert await found(api, "entities", "peanut") == []
    built = await api.one('mutation { buildCommunities(groupId: "g") { communities { nodes { summary } } } }')
    assert built["communities"]["nodes"] == [{"summary": "Members: Ben, Eve. Eve has Ben."}]
    for near, expected in (
        (facts[0]["sourceNodeUuid"], f"Eve has {OIL}"),
        (ben_oil["targetNodeUuid"], "Ben avoids peanut oil"),
    ):
        assert await found(api, "edges", "peanuts", near=near, first=1) == [expected]

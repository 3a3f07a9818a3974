import pytest

from tests.support.graphs import facts, harbour, upsert_entities

PEOPLE = [
    {"name": "Ada Reed", "labels": ["Person"], "attributes": {"age": 30, "city": "Tarn", "tags": ["a", 1], "on": True}},
    {"name": "Bo Reedy", "labels": ["Person", "Pilot"], "attributes": {"age": 41.5, "city": "Old Tarn", "on": 1}},
    {"name": "Cy", "labels": ["pilot"], "attributes": {"age": "unknown"}},
    {"name": "Dock 100%"},
]


async def initials(api, wanted):
    query = 'query($f: EntityFilter) { entityNodes(groupIds: ["g"], filter: $f) { totalCount nodes { name } } }'
    page = await api.one(query, f=wanted)
    assert page["totalCount"] == len(page["nodes"])
    return "".join(sorted(node["name"][0] for node in page["nodes"]))


async def test_entity_filters(api):
    first, *_ = await upsert_entities(api, "g", *PEOPLE[:3])
    (last,) = await upsert_entities(api, "g", PEOPLE[3])
    for wanted, expected in [
        (None, "ABCD"),
        ({"labels": None, "nameContains": None, "attributes": None, "createdAt": None}, "ABCD"),
        ({"labels": ["PILOT"]}, "BC"),
        ({"labels": ["Pilot", "Person"], "nameContains": "REED"}, "AB"),
        ({"nameContains": "%"}, "D"),
        ({"createdAt": {"from": first["createdAt"], "to": last["createdAt"]}}, "ABC"),
        ({"attributes": [{"key": "age", "operator": "GT", "value": 1}, {"key": "city", "value": "Tarn"}]}, "A"),
    ]:
        assert await initials(api, wanted) == expected, wanted


async def test_attribute_operators(api):
    await upsert_entities(api, "g", *PEOPLE)
    for key, operator, value, expected in [
        ("age", "EQ", 30.0, "A"),
        ("on", "EQ", True, "A"),
        ("age", "NE", 30, "BC"),
        ("age", "LT", 41.5, "A"),
        ("age", "LTE", 41.5, "AB"),
        ("age", "GT", 30, "B"),
        ("age", "GTE", 30, "AB"),
        ("city", "GT", "P", "A"),
        ("age", "IN", [30, "unknown"], "AC"),
        ("city", "CONTAINS", "tarn", "AB"),
        ("tags", "CONTAINS", 1, "A"),
        ("city", "STARTS_WITH", "old", "B"),
        ("city", "EXISTS", None, "AB"),
        ("city", "EXISTS", False, "CD"),
    ]:
        test = {"key": key, "operator": operator, "value": value}
        assert await initials(api, {"attributes": [test]}) == expected, test


async def test_fact_filters(api):
    graph = await harbour(api, "g")
    await api.upsert("g", ("Ada", "knows", "Tam", {"confidence": 0.4, "attributes": {"since": "school"}}))
    old, new, knows = "Tam sails on Kestrel", "Tam sails on Heron", "Ada knows Tam"
    for wanted, expected in {
        'relations: ["sails_on"]': [new],
        f'sourceNodeUuid: "{graph.tam}"': [new],
        f'targetNodeUuid: "{graph.tam}"': [knows],
        "minConfidence: 0.5": [new],
        'attributes: [{key: "since", value: "school"}]': [knows],
        'validAt: {from: "2024-01", to: "2024-01"}': [old],
        'invalidAt: {to: "2025"}': [old],
        'createdAt: {from: "2020"}': [knows, new, old],
        'expiredAt: {from: "2020"}': [old],
    }.items():
        assert await facts(api, "g", f"filter: {{{wanted}}}") == expected, wanted
    assert await facts(api, "g", 'filter: {invalidAt: {to: "2025"}}, time: {}') == []


async def test_episode_filters(api):
    graph = await harbour(api, "g")
    for wanted, expected in {
        "sourceTypes: [TEXT, JSON]": {graph.first, graph.second},
        "sourceTypes: [MESSAGE]": set(),
        'saga: "log"': {graph.first, graph.second},
        'saga: "none"': set(),
        'externalId: "log-1"': {graph.first},
        'validAt: {from: "2024-05"}': {graph.second},
    }.items():
        page = await api.one(f'{{ episodicNodes(groupIds: ["g"], filter: {{{wanted}}}) {{ nodes {{ uuid }} }} }}')
        assert {node["uuid"] for node in page["nodes"]} == expected, wanted


async def test_neighbors_by_selector_direction_and_time(api):
    graph = await harbour(api, "g")
    await api.upsert("g", ("Ada", "knows", "Tam", {"subjectId": "a-1"}), ("Tam", "likes", "Tam"))
    old, new, knows, likes = "Tam sails on Kestrel", "Tam sails on Heron", "Ada knows Tam", "Tam likes Tam"
    for arguments, expected in {
        'of: {name: "tam"}': [knows, likes, new],
        f'of: {{uuid: "{graph.tam}"}}, direction: OUT': [likes, new],
        'of: {name: "Tam"}, direction: IN, filter: {relations: ["knows"]}': [knows],
        'of: {externalId: "a-1"}': [knows],
        'of: {label: "ship"}, time: {allTime: true}': [new, old],
    }.items():
        page = await api.one(f'{{ neighbors(groupId: "g", {arguments}) {{ totalCount nodes {{ fact }} }} }}')
        assert (sorted(node["fact"] for node in page["nodes"]), page["totalCount"]) == (expected, len(expected))
    tam = await api.one("""{ entity(groupId: "g", name: "Tam") {
        edges(direction: OUT, time: {validAt: "2024-03"}, orderBy: {field: NAME}) { nodes { fact } } } }""")
    assert [node["fact"] for node in tam["edges"]["nodes"]] == [likes, old]
    misspelt = await api.error('{ neighbors(groupId: "g", of: {name: "Kestral"}) { totalCount } }')
    assert (misspelt.code, misspelt.extensions["nearest"][0]) == ("NOT_FOUND", "Kestrel")
    await api.error('{ neighbors(groupId: "g", of: {name: "Tam", label: "Ship"}) { totalCount } }')


async def test_aggregates_count_every_match_and_sum_the_numbers(api):
    await upsert_entities(api, "g", *PEOPLE)
    figures = "{ count sum mean min max }"
    found = await api(f"""{{
        age: aggregateEntities(groupIds: ["g"], attribute: "age") {figures}
        pilots: aggregateEntities(groupIds: ["g"], filter: {{labels: ["Pilot"]}}) {figures}
        text: aggregateEntities(groupIds: ["g"], attribute: "city") {figures}
        on: aggregateEntities(groupIds: ["g"], attribute: "on") {{ sum }} }}""")
    empty = dict.fromkeys(("sum", "mean", "min", "max"))
    assert found == {
        "age": {"count": 4, "sum": 71.5, "mean": 35.75, "min": 30, "max": 41.5},
        "pilots": {"count": 2, **empty},
        "text": {"count": 4, **empty},
        "on": {"sum": 1},
    }


async def test_a_sum_past_the_largest_float_is_a_coded_error(api):
    await upsert_entities(api, "g", *({"name": name, "attributes": {"n": 1e308}} for name in "ab"))
    assert (await api.error('{ aggregateEntities(groupIds: ["g"], attribute: "n") { sum } }')).code == "LIMIT_EXCEEDED"


@pytest.mark.parametrize(
    "arguments",
    [
        'time: {validAt: "2020", allTime: true}',
        'time: {validDuring: {from: "2021", to: "2020"}}',
        'time: {validAt: "2021-02-30"}',
        "time: {knownAt: 2021}",
        "filter: {minConfidence: 1.5}",
        'filter: {attributes: [{key: "k", operator: IN, value: 3}]}',
        'filter: {attributes: [{key: "k"}]}',
    ],
)
async def test_a_filter_that_makes_no_sense_is_refused(api, arguments):
    assert (
        await api.error(f'{{ entityEdges(groupIds: ["g"], {arguments}) {{ totalCount }} }}')
    ).code == "BAD_USER_INPUT"

"""Facts whose object is a value, and the precision of dates."""

import pytest

UPSERT = """mutation($t: [TripleInput!]!) { upsertTriples(groupId: "g", triples: $t) {
    created updated unchanged invalidated { fact }
    edges { uuid fact replaces pinned validAt validAtPrecision invalidAt invalidAtPrecision
        value { type text number unit boolean date } target { id uuid name isValue } source { uuid isValue } } } }"""
FACTS = """query($time: TimeFilter) { entityEdges(groupIds: ["g"], time: $time, orderBy: {field: VALID_AT}) {
    nodes { fact target { uuid } } } }"""
NODE = "query($u: ID!) { entityNode(uuid: $u) { name isValue edges(time: {allTime: true}) { totalCount } } }"
NO_VALUE = {"number": None, "unit": None, "boolean": None, "date": None}


def value(subject, relation, written, kind="NUMBER", **more):
    return {"subject": subject, "relation": relation, "object": written, "valueType": kind, **more}


async def edges(api, *triples):
    return (await api.one(UPSERT, t=list(triples)))["edges"]


async def facts(api, **time):
    return [node["fact"] for node in (await api.one(FACTS, time=time))["nodes"]]


async def test_each_type_of_value_comes_back_typed_with_a_stand_in(api):
    stored = await edges(
        api,
        value("Ana", "EARNS", " 82000 ", unit="EUR"),
        value("Ana", "ALLERGIC_TO", "peanuts", "TEXT", pinned=True),
        value("Ana", "DRIVES", "False", "BOOLEAN"),
        value("Ana", "DUE_ON", "2025-03", "DATE"),
    )
    assert [edge["value"] for edge in stored] == [
        NO_VALUE | {"type": "NUMBER", "text": "82000 EUR", "number": 82000, "unit": "EUR"},
        NO_VALUE | {"type": "TEXT", "text": "peanuts"},
        NO_VALUE | {"type": "BOOLEAN", "text": "False", "boolean": False},
        NO_VALUE | {"type": "DATE", "text": "2025-03", "date": "2025-03-01T00:00:00Z"},
    ]
    assert [edge["pinned"] for edge in stored] == [False, True, False, False]
    salary = stored[0]
    assert (salary["fact"], salary["source"]["isValue"]) == ("Ana earns 82000 EUR", False)
    assert await api.one(NODE, u=salary["target"]["uuid"]) == {
        "name": "82000 EUR",
        "isValue": True,
        "edges": {"totalCount": 1},
    }
    refetched = await api.one("query($id: ID!) { node(id: $id) { __typename id } }", id=salary["target"]["id"])
    assert refetched == {"__typename": "EntityNode", "id": salary["target"]["id"]}
    assert await api.acting_as(groups=["other"]).one(NODE, u=salary["target"]["uuid"]) is None
    listed = await api(
        '{ entityNodes(groupIds: ["g"]) { nodes { name } } entity(groupId: "g", name: "peanuts") { id } }'
    )
    assert listed == {"entityNodes": {"nodes": [{"name": "Ana"}]}, "entity": None}


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        (("1000", "NUMBER", "EUR"), ("1e3", "NUMBER", " eur"), True),
        (("0", "NUMBER", None), ("-0.0", "NUMBER", None), True),
        (("Tree  Nuts", "TEXT", None), ("tree nuts", "TEXT", None), True),
        (("2025-03-01", "DATE", None), ("2025-03-01T01:00+01:00", "DATE", None), True),
        (("1000", "NUMBER", "EUR"), ("1000", "NUMBER", "USD"), False),
        (("1000", "NUMBER", None), ("1000", "TEXT", None), False),
        (("12345678901234567891", "NUMBER", None), ("12345678901234567892", "NUMBER", None), False),
    ],
)
async def test_values_match_by_value(api, first, second, is_same):
    stored = [(await edges(api, value("Ana", "HAS", text, kind, unit=unit)))[0] for text, kind, unit in (first, second)]
    assert (stored[0] == stored[1]) is is_same


@pytest.mark.parametrize(
    ("triple", "cause"),
    [
        (value("Ana", "EARNS", "82,000"), "not a NUMBER"),
        (value("Ana", "EARNS", "nan"), "not a NUMBER"),
        (value("Ana", "EARNS", "1e999"), "not a NUMBER"),
        (value("Ana", "DRIVES", "maybe", "BOOLEAN"), "not a BOOLEAN"),
        (value("Ana", "DUE_ON", "soon", "DATE"), "not a time"),
        (value("Ana", "EARNS", "1", None, unit="EUR"), "unit needs a valueType"),
        (value("Ana", "EARNS", "1", objectType="Sum"), "no objectType"),
        (value("Ana", "EARNS", "1", quote="one"), "quote needs an episode"),
    ],
)
async def test_a_bad_value_is_refused_with_its_cause(api, triple, cause):
    error = await api.error(UPSERT, t=[value("Ana", "IS_AGED", "34"), triple])
    assert (error.code, error.message[:11]) == ("BAD_USER_INPUT", "triples[1]:")
    assert cause in error.message
    assert await facts(api) == []


async def test_a_stand_in_is_refused_by_every_entity_mutation_and_goes_with_its_last_fact(api):
    first, _, again = await edges(
        api,
        *(
            value("Atlas", "STATUS", s, "TEXT", validAt=y)
            for s, y in (("Open", "2020"), ("x", "2021"), ("open", "2022"))
        ),
    )
    assert first["target"] == again["target"]
    uuid, atlas = first["target"]["uuid"], first["source"]["uuid"]
    for mutation in (
        f'upsertEntities(groupId: "g", entities: [{{uuid: "{uuid}", name: "x"}}])',
        f'upsertTriples(groupId: "g", triples: [{{subject: "x", subjectId: "{uuid}", relation: "r", object: "y"}}])',
        f'mergeEntities(keep: "{uuid}", merge: ["{atlas}"])',
        f'mergeEntities(keep: "{atlas}", merge: ["{uuid}"])',
        f'deleteNodes(uuids: ["{uuid}"])',
        f'upsertLinks(groupId: "g", links: [{{type: MENTIONS, sourceNodeUuid: "{uuid}", targetNodeUuid: "{uuid}"}}])',
    ):
        error = await api.error(f"mutation {{ {mutation} {{ __typename }} }}")
        assert (error.code, "only stands in for a value" in error.message) == ("BAD_USER_INPUT", True)
    delete = "mutation($u: ID!) { deleteEdges(uuids: [$u]) { deletedIds } }"
    assert first["target"]["id"] not in (await api.one(delete, u=first["uuid"]))["deletedIds"]
    assert first["target"]["id"] in (await api.one(delete, u=again["uuid"]))["deletedIds"]
    assert await api.one(NODE, u=uuid) is None


async def test_equal_values_fold_when_their_subjects_merge_and_part_on_undo(api):
    ana, twin = await edges(api, value("Ana", "IS_AGED", "34"), value("Ana P.", "IS_AGED", "34", pinned=True))
    assert ana["target"]["uuid"] != twin["target"]["uuid"]
    pins = '{ entityEdges(groupIds: ["g"], orderBy: {field: CREATED_AT}) { nodes { pinned targetNodeUuid } } }'
    before = await api.one(pins)
    merge = "mutation($k: ID!, $m: ID!) { mergeEntities(keep: $k, merge: [$m]) { mergeId } }"
    merged = await api.one(merge, k=ana["source"]["uuid"], m=twin["source"]["uuid"])
    assert (await api.one(pins))["nodes"] == [{"pinned": True, "targetNodeUuid": ana["target"]["uuid"]}]
    await api.one("mutation($m: ID!) { undoMerge(mergeId: $m) { __typename } }", m=merged["mergeId"])
    assert await api.one(pins) == before


async def test_a_relation_can_declare_its_value_type(api):
    declare = """mutation($r: RelationTypeInput!) {
        setOntology(groupId: "g", ontology: {relationTypes: [$r]}) { ontology { relationTypes { valueType } } } }"""
    assert (await api.error(declare, r={"name": "c", "valueType": "NUMBER", "targetLabels": ["A"]})).code == (
        "BAD_USER_INPUT"
    )
    declared = await api.one(declare, r={"name": "COSTS", "valueType": "NUMBER"})
    assert declared == {"ontology": {"relationTypes": [{"valueType": "NUMBER"}]}}
    assert (await edges(api, value("Pro", "costs", "12", None, unit="EUR")))[0]["value"]["number"] == 12
    assert "declared to have NUMBER" in (await api.error(UPSERT, t=[value("Pro", "costs", "12", "TEXT")])).message


async def test_a_changing_price_is_kept_on_both_clocks(api):
    await edges(api, value("Pro", "COSTS", "10", validAt="2022", replaces=True))
    known = (await api.one('{ entityEdges(groupIds: ["g"]) { nodes { createdAt } } }'))["nodes"][0]["createdAt"]
    changed = await api.one(UPSERT, t=[value("Pro", "COSTS", "12", validAt="2024-03", replaces=True)])
    assert changed["invalidated"] == [{"fact": "Pro costs 10"}]
    assert await facts(api) == ["Pro costs 12"]
    assert await facts(api, validAt="2023") == ["Pro costs 10"]
    assert await facts(api, knownAt=known) == ["Pro costs 10"]

    (old,) = await edges(api, value("Pro", "COSTS", "10", validAt="2022"))
    assert (old["replaces"], old["validAtPrecision"], old["invalidAtPrecision"]) == (True, "YEAR", "MONTH")
    patch = """mutation($u: ID!) { updateEdge(uuid: $u, patch: {replaces: false, pinned: true}) {
        edges { invalidAtPrecision revisions { nodes { replaces pinned } } } } }"""
    patched, reopened = (await api.one(patch, u=changed["edges"][0]["uuid"]))["edges"]
    assert patched["revisions"]["nodes"] == [{"replaces": True, "pinned": False}, {"replaces": False, "pinned": True}]
    assert reopened["invalidAtPrecision"] is None
    assert await facts(api) == ["Pro costs 10", "Pro costs 12"]


@pytest.mark.parametrize(
    ("dates", "precisions"),
    [
        ({}, (None, None)),
        ({"replaces": True}, ("SAID", None)),
        ({"validAt": "2018", "invalidAt": "2018"}, ("YEAR", "YEAR")),
        ({"validAt": "2021-01", "invalidAt": "2021-01"}, ("MONTH", "MONTH")),
        ({"validAt": "2021-02-28", "invalidAt": "2021-03-01T00:00:00Z"}, ("DAY", "INSTANT")),
    ],
)
async def test_a_dates_precision_is_what_was_sent(api, dates, precisions):
    (edge,) = await edges(api, value("Ana", "IS", "well", "TEXT", **dates))
    assert (edge["validAtPrecision"], edge["invalidAtPrecision"]) == precisions
    assert (await api.one(UPSERT, t=[value("Ana", "IS", "well", "TEXT", **dates)]))["unchanged"] == 1


async def test_corrections_keep_the_precision_of_their_dates(api):
    (edge,) = await edges(api, value("Ana", "IS", "well", "TEXT", validAt="2018"))
    shown = "{ edges { validAtPrecision invalidAtPrecision } }"
    for mutation, precisions in (
        ("invalidateEdges(uuids: [$u])", ["YEAR", "SAID"]),
        ('invalidateEdges(uuids: [$u], invalidAt: "2020-05")', ["YEAR", "MONTH"]),
        ('updateEdge(uuid: $u, patch: {validAt: "2018-01-01", invalidAt: "2021"})', ["DAY", "YEAR"]),
        ("updateEdge(uuid: $u, patch: {validAt: null, invalidAt: null})", [None, None]),
    ):
        (changed,) = (await api.one(f"mutation($u: ID!) {{ {mutation} {shown} }}", u=edge["uuid"]))["edges"]
        assert list(changed.values()) == precisions

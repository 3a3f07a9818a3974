from datetime import UTC, datetime

import pytest

from tests.support.graphs import facts, harbour, single_valued, store_episodes

OLD, NEW = "Tam sails on Kestrel", "Tam sails on Heron"


async def edge(api, uuid, selection, known_at=None):
    query = f"query($u: ID!, $k: DateTime) {{ entityEdge(uuid: $u, knownAt: $k) {{ {selection} }} }}"
    return await api.one(query, u=uuid, k=known_at)


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "backfilled"])
async def test_a_later_value_ends_the_earlier_in_either_order_of_arrival(api, step):
    await single_valued(api, "g", "SAILS_ON")
    for ship, start in [("Kestrel", "2024-01"), ("Heron", "2024-06")][::step]:
        await api.upsert("g", ("Tam", "SAILS_ON", ship, {"validAt": start}))
    for time, expected in {
        'validAt: "2024-03"': [OLD],
        'validAt: "2024-06"': [NEW],
        'validAt: "2024-07"': [NEW],
        'validAt: "2023"': [],
        'validDuring: {from: "2024", to: "2024"}': [NEW, OLD],
        'validDuring: {to: "2024-06"}': [OLD],
        "allTime: true": [NEW, OLD],
    }.items():
        assert await facts(api, "g", f"time: {{{time}}}") == expected, time


async def test_an_offset_counts_and_times_come_back_in_utc(api):
    (stored,) = await api.upsert("g", ("Shop", "is", "open", {"validAt": "2024-05-01T18:00:00+09:00"}))
    assert await facts(api, "g", 'time: {validAt: "2024-05-01T09:30:00Z"}') == ["Shop is open"]
    assert await facts(api, "g", 'time: {validAt: "2024-05-01T08:30:00Z"}') == []
    assert await edge(api, stored["uuid"], "validAt") == {"validAt": "2024-05-01T09:00:00Z"}


async def test_the_first_and_last_years_come_back(api):
    (stored,) = await api.upsert("g", ("Era", "is", "long", {"validAt": "0001", "invalidAt": "9999-12-31"}))
    found = await edge(api, stored["uuid"], "validAt invalidAt")
    assert found == {"validAt": "0001-01-01T00:00:00Z", "invalidAt": "9999-12-31T00:00:00Z"}


async def test_a_fact_that_ends_next_year_holds_and_has_not_expired(api):
    (stored,) = await api.upsert("g", ("Ivo", "leases", "Dock", {"invalidAt": str(datetime.now(UTC).year + 1)}))
    assert await facts(api, "g") == ["Ivo leases Dock"]
    assert await edge(api, stored["uuid"], "expiredAt") == {"expiredAt": None}


async def test_a_value_that_comes_back_is_a_third_fact(api):
    await single_valued(api, "g", "desk")
    for desk in "494":
        await api.upsert("g", ("Sela", "desk", desk))
    assert await facts(api, "g") == ["Sela desk 4"]
    assert await facts(api, "g", "time: {allTime: true}") == ["Sela desk 4", "Sela desk 4", "Sela desk 9"]


async def test_what_was_learned_late_is_unknown_at_an_earlier_moment(api):
    await single_valued(api, "g", "lives in")
    (old,) = await api.upsert("g", ("Ivo", "lives in", "Elm", {"validAt": "2024-01-01"}))
    (note,) = await store_episodes(api, "g", ("Ivo lived in Elm.", "2024-01-09"))
    await api.upsert("g", ("Ivo", "lives in", "Elm", {"validAt": "2024-01-01", "episodeUuids": [note]}))
    (new,) = await api.upsert("g", ("Ivo", "lives in", "Tarn", {"validAt": "2024-01-03"}))
    then = old["createdAt"]
    assert await facts(api, "g", f'time: {{validAt: "2024-01-05", knownAt: "{then}"}}') == ["Ivo lives in Elm"]
    assert await facts(api, "g", 'time: {validAt: "2024-01-05"}') == ["Ivo lives in Tarn"]
    assert await edge(api, new["uuid"], "id", then) is None

    selection = """id uuid invalidAt source { name } supersededBy { uuid } episodes { totalCount }
        revisions { totalCount nodes { cause causedBy { uuid } } }"""
    past, present = await edge(api, old["uuid"], selection, then), await edge(api, old["uuid"], selection)
    asserted = {"cause": "ASSERTED", "causedBy": None}
    assert past == {
        "id": past["id"],
        "uuid": old["uuid"],
        "invalidAt": None,
        "source": {"name": "Ivo"},
        "supersededBy": None,
        "episodes": {"totalCount": 0},
        "revisions": {"totalCount": 1, "nodes": [asserted]},
    }
    assert past["id"] != present["id"] == old["id"]
    assert (present["supersededBy"], present["episodes"]) == ({"uuid": new["uuid"]}, {"totalCount": 1})
    assert present["revisions"]["nodes"][-1] == {"cause": "SUPERSEDED", "causedBy": {"uuid": new["uuid"]}}
    refetch = f"query($id: ID!) {{ node(id: $id) {{ ... on EntityEdge {{ {selection} }} }} }}"
    assert await api.one(refetch, id=past["id"]) == past


async def test_a_successor_is_read_as_known_at_the_same_moment(api):
    graph = await harbour(api)
    await api(
        'mutation($u: ID!) { updateEdge(uuid: $u, patch: {fact: "Later"}) { edges { id } } }', u=graph.new["uuid"]
    )
    past = await edge(api, graph.old["uuid"], "supersededBy { id fact }", graph.new["createdAt"])
    assert past["supersededBy"]["fact"] == NEW
    assert past["supersededBy"]["id"] != graph.new["id"]


async def test_time_is_not_inherited_by_nested_fields(api):
    await harbour(api, "g")
    page = await api.one("""{ entityEdges(groupIds: ["g"], time: {validAt: "2024-02"}) {
        nodes { fact source { edges { nodes { fact } } } } } }""")
    assert page["nodes"] == [{"fact": OLD, "source": {"edges": {"nodes": [{"fact": NEW}]}}}]


async def test_revisions_page_oldest_first_with_actor_and_reason(api):
    (stored,) = await api.upsert("g", ("A", "r", "B"))
    editor = api.acting_as(api.grant.role, actor="editor")
    for n in range(1, 5):
        await editor(
            "mutation($u: ID!, $c: Float, $why: String) {"
            " updateEdge(uuid: $u, patch: {confidence: $c}, reason: $why) { edges { id } } }",
            u=stored["uuid"],
            c=n / 10,
            why=f"try {n}",
        )
    query = """query($u: ID!, $after: String) { entityEdge(uuid: $u) { revisions(first: 2, after: $after) {
        totalCount nodes { recordedAt actor reason confidence fact attributes validAt invalidAt episode { id } }
        pageInfo { hasNextPage endCursor } } } }"""
    found, after, more = [], None, []
    for _ in range(4):
        page = (await api.one(query, u=stored["uuid"], after=after))["revisions"]
        found, after = found + page["nodes"], page["pageInfo"]["endCursor"]
        more.append((page["totalCount"], page["pageInfo"]["hasNextPage"]))
    assert more == [(5, True), (5, True), (5, False), (5, False)]
    assert found[0]["recordedAt"] == stored["createdAt"]
    assert [(item["actor"], item["reason"], item["confidence"]) for item in found] == [
        (None, None, 1),
        *(("editor", f"try {n}", n / 10) for n in range(1, 5)),
    ]


async def test_a_patch_tells_a_null_date_from_one_left_out(api):
    (stored,) = await api.upsert("g", ("A", "r", "B", {"validAt": "2020", "invalidAt": "2022"}))
    query = (
        "mutation($u: ID!, $p: EntityEdgePatch!) { updateEdge(uuid: $u, patch: $p) { edges { validAt invalidAt } } }"
    )
    for patch, years in [
        ({"fact": None, "confidence": None, "attributes": None, "retracted": None}, ("2020", "2022")),
        ({"invalidAt": None}, ("2020", None)),
        ({"validAt": None, "invalidAt": "2030"}, (None, "2030")),
    ]:
        (found,) = (await api.one(query, u=stored["uuid"], p=patch))["edges"]
        assert tuple(date and date[:4] for date in found.values()) == years
    assert (await api.error(query, u=stored["uuid"], p={"validAt": "2031"})).code == "BAD_USER_INPUT"
    assert (await api.error(query, u="nothing", p={})).code == "NOT_FOUND"


async def test_retracting_reopens_the_fact_before_and_an_update_undoes_it(api):
    graph = await harbour(api, "g")
    query = "mutation($u: ID!) { retractEdges(uuids: [$u, $u]) { edges { fact retracted invalidAt } } }"
    assert (await api.one(query, u=graph.new["uuid"]))["edges"] == [
        {"fact": NEW, "retracted": True, "invalidAt": None},
        {"fact": OLD, "retracted": False, "invalidAt": None},
    ]
    assert (await facts(api, "g"), await facts(api, "g", "time: {allTime: true}")) == ([OLD], [NEW, OLD])
    await api(
        "mutation($u: ID!) { updateEdge(uuid: $u, patch: {retracted: false}) { edges { id } } }", u=graph.new["uuid"]
    )
    assert await facts(api, "g") == [NEW]


async def test_invalidating_only_shortens(api):
    graph = await harbour(api, "g")
    query = """mutation($u: ID!, $at: DateTime) { invalidateEdges(uuids: [$u], invalidAt: $at) {
        edges { invalidAt statedInvalidAt expiredAt } } }"""
    (ended,) = (await api.one(query, u=graph.new["uuid"]))["edges"]
    assert ended["invalidAt"] == ended["statedInvalidAt"] == ended["expiredAt"] is not None
    assert await facts(api, "g") == []
    for at in ("2024-09", "2024-12"):
        (ended,) = (await api.one(query, u=graph.new["uuid"], at=at))["edges"]
        assert ended["invalidAt"] == "2024-09-01T00:00:00Z"


async def test_a_correction_touches_one_group(api):
    uuids = [(await api.upsert(group, ("A", "r", "B")))[0]["uuid"] for group in ("north", "south")]
    query = "mutation($u: [ID!]!) { retractEdges(uuids: $u) { edges { id } } }"
    for sent, code in ((uuids, "BAD_USER_INPUT"), ([], "BAD_USER_INPUT"), ([uuids[0], "nothing"], "NOT_FOUND")):
        assert (await api.error(query, u=sent)).code == code
    assert await facts(api, "north") == ["A r B"]

import pytest

from memory.common.access import Role
from memory.paths import best_first, reach

SHOWN = "{ truncated paths { score validAt invalidAt simultaneous nodes { name } edges { id name invalidAt } } }"
TRAVERSE = f"""query($start: EntitySelector!, $path: PathFilter, $time: TimeFilter, $first: Int! = 20) {{
    traverse(groupId: "g", start: $start, path: $path, time: $time, first: $first) {SHOWN} }}"""
BETWEEN = f"""query($start: EntitySelector!, $to: EntitySelector!, $path: PathFilter) {{
    paths(groupId: "g", from: $start, to: $to, path: $path) {SHOWN} }}"""
REACHABLE = """query($start: EntitySelector!, $path: PathFilter, $time: TimeFilter, $first: Int! = 50, $after: String) {
    reachable(groupId: "g", start: $start, path: $path, time: $time, first: $first, after: $after) {
        totalCount nodes { name } pageInfo { hasNextPage endCursor } } }"""
ODILE = {"name": "odile"}


def chains(result):
    return [" ".join(node["name"] for node in path["nodes"]) for path in result["paths"]]


@pytest.fixture
async def careers(api):
    person, firm = {"subjectType": "Person"}, {"objectType": "City"}
    return await api.upsert(
        "g",
        ("Odile", "works_at", "Kestrel", {"validAt": "2010", "invalidAt": "2015", **person}),
        ("Odile", "works_at", "Heron", {"validAt": "2015", "confidence": 0.5, **person}),
        ("Tam", "works_at", "Kestrel", {"validAt": "2018", **person}),
        ("Kestrel", "based_in", "Tarn", {"validAt": "2012", **firm}),
        ("Heron", "based_in", "Brine", firm),
    )


async def test_traverse_follows_what_holds_now_and_includes_prefixes(api, careers):
    result = await api.one(TRAVERSE, start=ODILE)
    assert chains(result) == ["Odile Heron Brine", "Odile Heron"]
    assert [path["score"] for path in result["paths"]] == [0.75, 0.5]


async def test_a_path_has_the_span_in_which_all_its_facts_held(api, careers):
    result = await api.one(TRAVERSE, start=ODILE, path={"minHops": 2}, time={"validAt": "2013"})
    (path,) = result["paths"]
    assert (path["validAt"], path["invalidAt"]) == ("2012-01-01T00:00:00Z", "2015-01-01T00:00:00Z")


async def test_people_who_never_overlapped_are_joined_only_without_simultaneous(api, careers):
    steps = [{"relations": ["WORKS_AT"]}, {"relations": ["works_at"], "direction": "IN"}]
    asked = {"start": ODILE, "time": {"allTime": True}}
    assert chains(await api.one(TRAVERSE, path={"steps": steps}, **asked)) == []
    result = await api.one(TRAVERSE, path={"steps": steps, "simultaneous": False}, **asked)
    assert chains(result) == ["Odile Kestrel Tam"]
    assert [result["paths"][0][key] for key in ("simultaneous", "validAt", "invalidAt")] == [False, None, None]


async def test_paths_run_from_label_to_label(api, careers):
    result = await api.one(BETWEEN, start={"label": "person"}, to={"label": "City"})
    assert chains(result) == ["Tam Kestrel Tarn", "Odile Heron Brine"]


async def test_known_at_gives_the_revisions_of_that_moment(api, careers):
    before = careers[1]
    await api.upsert("g", ("Odile", "works_at", "Heron", {"validAt": "2015", "invalidAt": "2020"}))
    assert chains(await api.one(TRAVERSE, start=ODILE)) == []
    result = await api.one(TRAVERSE, start=ODILE, path={"maxHops": 1}, time={"knownAt": before["createdAt"]})
    ((edge,),) = [path["edges"] for path in result["paths"]]
    assert edge["invalidAt"] is None
    assert edge["id"] != before["id"]


async def test_reachable_pages_through_every_end_once(api, careers):
    asked = {"start": ODILE, "path": {"maxHops": 3, "direction": "BOTH"}, "time": {"allTime": True}, "first": 3}
    page = await api.one(REACHABLE, **asked)
    rest = await api.one(REACHABLE, **asked, after=page["pageInfo"]["endCursor"])
    assert sorted(node["name"] for node in page["nodes"] + rest["nodes"]) == ["Brine", "Heron", "Kestrel", "Tarn"]
    assert (page["totalCount"], page["pageInfo"]["hasNextPage"], rest["pageInfo"]["hasNextPage"]) == (4, True, False)


async def test_an_entity_with_no_facts_has_no_paths(api):
    await api('mutation { upsertEntities(groupId: "g", entities: [{name: "Odile"}]) { entities { uuid } } }')
    assert await api.one(TRAVERSE, start=ODILE) == {"truncated": False, "paths": []}
    assert (await api.one(REACHABLE, start=ODILE))["totalCount"] == 0


async def test_an_unknown_start_names_the_nearest(api, careers):
    error = await api.error(TRAVERSE, start={"name": "Odille"})
    assert (error.code, error.extensions["nearest"][0]) == ("NOT_FOUND", "Odile")


async def test_another_group_is_neither_walked_nor_granted(api, careers):
    (debt,) = await api.upsert("other", ("Heron", "owes", "Bank"))
    assert chains(await api.one(TRAVERSE, start={"name": "Heron"})) == ["Heron Brine"]
    assert (await api.error(TRAVERSE, start={"uuid": debt["sourceNodeUuid"]})).code == "NOT_FOUND"
    assert (await api.acting_as(Role.READ, ["other"]).error(TRAVERSE, start=ODILE)).code == "FORBIDDEN"


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"path": {"maxHops": 7}}, "LIMIT_EXCEEDED"),
        ({"path": {"steps": [{}] * 7}}, "LIMIT_EXCEEDED"),
        ({"path": {"minHops": 0}}, "BAD_USER_INPUT"),
        ({"path": {"minHops": 3}}, "BAD_USER_INPUT"),
        ({"path": {"minConfidence": 2}}, "BAD_USER_INPUT"),
        ({"first": -1}, "BAD_USER_INPUT"),
    ],
)
async def test_a_bad_filter_is_refused(api, careers, asked, code):
    for query in (TRAVERSE, REACHABLE):
        assert (await api.error(query, start=ODILE, **asked)).code == code


async def test_the_one_way_through_a_hub_is_found_and_shown_to_be_the_only_one(api, monkeypatch):
    monkeypatch.setattr(best_first, "WORK_BUDGET", 2000)
    spokes = [("hub", "has", f"spoke {number}") for number in range(600)]
    await api.upsert("g", ("Odile", "has", "hub"), *spokes, ("spoke 77", "has", "Tam"))
    result = await api.one(BETWEEN, start=ODILE, to={"name": "Tam"}, path={"maxHops": 6, "direction": "BOTH"})
    assert (chains(result), result["truncated"]) == (["Odile hub spoke 77 Tam"], False)


async def test_a_search_that_runs_out_says_so(api, monkeypatch):
    monkeypatch.setattr(best_first, "WORK_BUDGET", 200)
    monkeypatch.setattr(best_first, "_loose_bound_budget", lambda first: 0)
    names = ["Odile", *"abcde"]
    await api.upsert("g", *((one, "knows", other) for one in names for other in names if one < other))
    # Six entities have many walks of six hops, and no such path.
    endless = {"start": ODILE, "path": {"minHops": 6, "maxHops": 6, "direction": "BOTH"}}
    assert await api.one(TRAVERSE, **endless) == {"truncated": True, "paths": []}
    assert (await api.error(REACHABLE, **endless)).code == "LIMIT_EXCEEDED"
    cut_short = await api.one(TRAVERSE, start=ODILE, path={"maxHops": 6, "direction": "BOTH"}, first=100)
    assert cut_short["truncated"]
    assert "Odile a" in chains(cut_short)


async def test_reachable_refuses_a_sweep_that_is_too_wide(api, careers, monkeypatch):
    monkeypatch.setattr(reach, "SWEEP_BUDGET", -1000)
    assert (await api.error(REACHABLE, start=ODILE)).code == "LIMIT_EXCEEDED"


@pytest.mark.parametrize("time", [None, {"allTime": True}])
async def test_reachable_does_not_spend_its_budget_turning_back_to_a_hub(api, monkeypatch, time):
    monkeypatch.setattr(best_first, "WORK_BUDGET", 2000)
    spokes = [(name, "is in", "hub") for name in ("Odile", *(f"spoke {number}" for number in range(200)))]
    await api.upsert("g", *spokes, ("spoke 7", "knows", "Tam"), ("Tam", "knows", "Ivo"))
    path = {"minHops": 4, "maxHops": 4, "direction": "BOTH"}
    assert (await api.one(REACHABLE, start=ODILE, path=path, time=time))["nodes"] == [{"name": "Ivo"}]

import pytest

from tests.support.graphs import store_episodes, upsert_entities


async def walk(api, field, arguments="", selection="uuid", size=3, between=None):
    query = f"""query($after: String) {{ {field}(groupIds: ["g"], first: {size}, after: $after {arguments}) {{
        nodes {{ {selection} }} edges {{ cursor node {{ {selection} }} }}
        pageInfo {{ hasNextPage hasPreviousPage startCursor endCursor }} }} }}"""
    found, after = [], None
    while True:
        page = await api.one(query, after=after)
        info = page["pageInfo"]
        assert page["nodes"] == [edge["node"] for edge in page["edges"]]
        assert (info["startCursor"], info["endCursor"]) == (page["edges"][0]["cursor"], page["edges"][-1]["cursor"])
        assert info["hasPreviousPage"] == (after is not None)
        found += page["nodes"]
        if not info["hasNextPage"]:
            return found
        after = info["endCursor"]
        if between:
            await between(found)


async def fill(api):
    for part in (range(5), range(5, 11)):
        await api.upsert(
            "g",
            *(
                (
                    f"{'aB'[n % 2]}{n}",
                    f"r{n % 3}",
                    "hub",
                    {"validAt": f"{2000 + n % 4}", "confidence": n % 5 / 4, "attributes": {"rank": n * 7 % 5}},
                )
                for n in part
            ),
        )


@pytest.mark.parametrize("descending", [False, True])
async def test_every_order_of_facts_gives_each_once_and_sorted(api, descending):
    await fill(api)
    orders = {
        "UUID": lambda fact: "",
        "CREATED_AT": lambda fact: fact["createdAt"].rstrip("Z"),
        "VALID_AT": lambda fact: fact["validAt"],
        "NAME": lambda fact: fact["name"],
        "CONFIDENCE": lambda fact: fact["confidence"],
        'ATTRIBUTE, attribute: "rank"': lambda fact: fact["attributes"]["rank"],
    }
    for time in ("", 'time: {knownAt: "2999"}'):
        for field, key in orders.items():
            order = f"orderBy: {{field: {field}, descending: {str(descending).lower()}}} {time}"
            found = await walk(api, "entityEdges", order, "uuid createdAt validAt name confidence attributes")
            keys = [(key(fact), fact["uuid"]) for fact in found]
            assert keys == sorted(set(keys), reverse=descending)
            assert len(keys) == 11


async def test_entities_sort_by_name_whatever_the_case_and_by_attribute_with_the_missing_last(api):
    ranks = {"b": 10, "A": 2.5, "d": "x", "C": None, "e": -1}
    await upsert_entities(api, "g", *({"name": name, "attributes": {"rank": rank}} for name, rank in ranks.items()))
    for order, expected in {
        "field: NAME": "AbCde",
        'field: ATTRIBUTE, attribute: "rank"': "eAbdC",
        'field: ATTRIBUTE, attribute: "rank", descending: true': "dbAeC",
    }.items():
        found = await walk(api, "entityNodes", f"orderBy: {{{order}}}", "name", size=2)
        assert "".join(entity["name"] for entity in found) == expected


async def test_episodes_said_at_one_time_sort_by_arrival(api):
    later = await store_episodes(api, "g", *((f"Turn {n}", "2024-02") for n in range(7)))
    earlier = await store_episodes(api, "g", ("Backfilled", "2024-01"))
    for field, expected in (("VALID_AT", earlier + later), ("CREATED_AT", later + earlier)):
        assert [node["uuid"] for node in await walk(api, "episodicNodes", f"orderBy: {{field: {field}}}")] == expected


async def test_the_default_order_is_uuid_descending_and_takes_a_bare_uuid(api):
    await fill(api)
    uuids = [node["uuid"] for node in await walk(api, "entityNodes")]
    assert uuids == sorted(uuids, reverse=True)
    query = 'query($after: String) { entityNodes(groupIds: ["g"], after: $after) { totalCount nodes { uuid } } }'
    await api("mutation($u: ID!) { deleteNodes(uuids: [$u]) { deletedIds } }", u=uuids[4])
    page = await api.one(query, after=uuids[4])
    assert ([node["uuid"] for node in page["nodes"]], page["totalCount"]) == (uuids[5:], 11)


async def test_paging_during_writes_repeats_and_skips_nothing(api):
    await fill(api)
    before = {node["uuid"] for node in await walk(api, "entityEdges")}

    async def write(found):
        await api.upsert("g", (f"new{len(found)}", "r", "hub"))
        await api("mutation($u: ID!) { deleteEdges(uuids: [$u]) { deletedIds } }", u=found[-1]["uuid"])

    found = [node["uuid"] for node in await walk(api, "entityEdges", between=write)]
    assert len(found) == len(set(found))
    assert before <= set(found)


async def test_no_match_and_first_zero_are_empty_pages(api):
    await fill(api)
    page = "{ totalCount nodes { id } pageInfo { hasNextPage startCursor endCursor } }"
    found = await api(f'{{ a: entityNodes(groupIds: ["x"]) {page} b: entityNodes(groupIds: ["g"], first: 0) {page} }}')
    ends = {"startCursor": None, "endCursor": None}
    assert found["a"] == {"totalCount": 0, "nodes": [], "pageInfo": {"hasNextPage": False, **ends}}
    assert found["b"] == {"totalCount": 12, "nodes": [], "pageInfo": {"hasNextPage": True, **ends}}


async def test_several_groups_are_one_list_and_the_empty_id_is_a_group_of_its_own(api):
    for group in ("", "a", "b"):
        await upsert_entities(api, group, {"name": "Tam"})
    query = "query($g: [String!]!) { entityNodes(groupIds: $g) { nodes { groupId } } }"
    for groups in ([""], ["a", "b", "a"]):
        assert sorted(node["groupId"] for node in (await api.one(query, g=groups))["nodes"]) == sorted(set(groups))
    for groups in ([], ["no spaces"]):
        assert (await api.error(query, g=groups)).code == "BAD_USER_INPUT"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("first: -1", "BAD_USER_INPUT"),
        ("first: 1001", "LIMIT_EXCEEDED"),
        ('after: "nonsense"', "BAD_USER_INPUT"),
        ('after: ""', "BAD_USER_INPUT"),
        ("orderBy: {field: CONFIDENCE}", "BAD_USER_INPUT"),
        ("orderBy: {field: ATTRIBUTE}", "BAD_USER_INPUT"),
        ('orderBy: {field: NAME, attribute: "rank"}', "BAD_USER_INPUT"),
    ],
)
async def test_bad_page_arguments_are_refused_whatever_is_selected(api, arguments, code):
    for selection in ("totalCount", "nodes { id } pageInfo { endCursor }"):
        error = await api.error(f'{{ entityNodes(groupIds: ["g"], {arguments}) {{ {selection} }} }}')
        assert [found["extensions"]["code"] for found in error.errors] == [code]


async def test_a_cursor_is_good_only_for_its_own_list_and_order(api):
    await fill(api)
    cursor = (await api.one('{ entityNodes(groupIds: ["g"]) { pageInfo { endCursor } } }'))["pageInfo"]["endCursor"]
    for field in (
        'entityEdges(groupIds: ["g"], after: $c)',
        'entityNodes(groupIds: ["g"], orderBy: {field: NAME}, after: $c)',
        'changes(groupId: "g", after: $c)',
        "groups(after: $c)",
    ):
        assert (await api.error(f"query($c: String) {{ {field} {{ totalCount }} }}", c=cursor)).code == "BAD_USER_INPUT"

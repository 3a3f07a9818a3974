import asyncio

from memory.common.access import Role
from tests.support.graphs import single_valued, upsert_entities

FOLLOW = """subscription($after: String) { graphChanged(groupId: "g", after: $after) {
    cursor kind nodeType node { ... on EntityNode { summary } } } }"""
CURSOR = '{ group(groupId: "g") { changeCursor } }'


async def test_changes_list_each_write_in_order_with_the_record_as_it_is_now(api):
    await single_valued(api, "g", "on")
    writer = api.acting_as(Role.WRITE, actor="app")
    (old,) = await writer.upsert("g", ("Tam", "on", "Kestrel", {"validAt": "2020"}))
    (new,) = await writer.upsert("g", ("Tam", "on", "Heron", {"validAt": "2021"}))
    await writer("mutation($u: ID!) { deleteEdges(uuids: [$u]) { deletedIds } }", u=new["uuid"])
    query = """query($after: String, $during: TimeRange) {
        changes(groupId: "g", first: 4, after: $after, during: $during) {
        totalCount pageInfo { hasNextPage endCursor }
        nodes { kind groupId at actor nodeId nodeType uuid node { id } } } }"""
    found, after, more = [], None, True
    while more:
        page = await api.one(query, after=after)
        found, after, more = found + page["nodes"], page["pageInfo"]["endCursor"], page["pageInfo"]["hasNextPage"]
    assert page["totalCount"] == len(found) == 9
    assert (found[0]["nodeType"], found[0]["node"]["id"]) == ("Group", found[0]["nodeId"])
    assert {change["actor"] for change in found[1:]} == {"app"}

    def story(edge):
        return [(change["kind"], change["node"]) for change in found if change["nodeId"] == edge["id"]]

    assert story(old) == [(kind, {"id": old["id"]}) for kind in ("CREATED", "INVALIDATED", "UPDATED")]
    assert story(new) == [("CREATED", None), ("DELETED", None)]
    during = await api.one(query, during={"from": old["createdAt"], "to": new["createdAt"]})
    assert (during["totalCount"], {change["at"] for change in during["nodes"]}) == (3, {old["createdAt"]})


async def test_a_subscription_resumes_from_a_cursor_and_reads_each_event_afresh(api):
    await upsert_entities(api, "g", {"name": "A"})
    cursor = (await api.one(CURSOR))["changeCursor"]
    await upsert_entities(api, "g", {"name": "A", "summary": "missed"})
    async with asyncio.timeout(20):
        async with api.subscribe(FOLLOW, after=cursor) as events:
            missed = await anext(events)
            await upsert_entities(api, "other", {"name": "B"})
            await upsert_entities(api, "g", {"name": "A", "summary": "live"})
            live = await anext(events)
        async with api.subscribe(FOLLOW, after=missed["cursor"]) as events:
            assert await anext(events) == live
    assert [(event["kind"], event["node"]["summary"]) for event in (missed, live)] == [
        ("UPDATED", "missed"),
        ("UPDATED", "live"),
    ]


async def test_the_change_cursor_is_never_later_than_the_data_read_beside_it(api, store, monkeypatch):
    await upsert_entities(api, "g", {"name": "A"})
    select, listed = store.select, asyncio.Event()

    async def slow_to_read_groups(queries):
        if queries[0].kind.__name__ != "Group":
            found = await select(queries)
            listed.set()
            return found
        monkeypatch.setattr(store, "select", select)
        await asyncio.wait([waiting := asyncio.create_task(listed.wait())], timeout=0.1)
        waiting.cancel()
        await upsert_entities(api, "g", {"name": "B"})
        return await select(queries)

    monkeypatch.setattr(store, "select", slow_to_read_groups)
    read = await api('{ entityNodes(groupIds: ["g"]) { nodes { name } } group(groupId: "g") { changeCursor } }')
    assert list(read) == ["entityNodes", "group"]
    later = await api.one(
        'query($c: String) { changes(groupId: "g", after: $c) { nodes { node { ... on GraphNode { name } } } } }',
        c=read["group"]["changeCursor"],
    )
    seen = [*read["entityNodes"]["nodes"], *(change["node"] for change in later["nodes"])]
    assert {entity["name"] for entity in seen} == {"A", "B"}

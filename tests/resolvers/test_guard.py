import asyncio

import pytest
from graphql import (
    get_named_type,
    get_nullable_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_non_null_type,
)

from memory.common.access import Role
from store.instants import SECOND
from tests.support.api import ApiError, shared_schema
from tests.support.graphs import facts, harbour

FOLLOW = 'subscription($after: String) { graphChanged(groupId: "g", after: $after) { kind } }'


def some(kind):
    """A literal of the type, in which every string is the group "theirs"."""
    kind = get_nullable_type(kind)
    if is_list_type(kind):
        return f"[{some(kind.of_type)}]"
    if is_input_object_type(kind):
        chosen = list(kind.fields.items())[:1] if kind.is_one_of else needed(kind.fields)
        return "{" + ", ".join(f"{name}: {some(field.type)}" for name, field in chosen) + "}"
    return {"Int": "1", "Float": "1", "Boolean": "true"}.get(kind.name) or next(
        iter(getattr(kind, "values", ['"theirs"']))
    )


def needed(fields):
    return [(name, field) for name, field in fields.items() if is_non_null_type(field.type)]


def calls(operation):
    """The least call of every root field, present and future."""
    for name, field in getattr(shared_schema()._schema, f"{operation}_type").fields.items():
        arguments = ", ".join(f"{argument}: {some(spec.type)}" for argument, spec in needed(field.args))
        selection = "" if is_leaf_type(get_named_type(field.type)) else "{ __typename }"
        yield f"{operation} {{ {name}{f'({arguments})' if arguments else ''} {selection} }}"


async def refusal(api, query):
    if not query.startswith("subscription"):
        return (await api.error(query)).code
    with pytest.raises(ApiError) as raised:
        async with asyncio.timeout(10), api.subscribe(query) as events:
            await anext(events)
    return raised.value.code


@pytest.mark.parametrize("operation", ["query", "mutation", "subscription"])
async def test_every_root_field_needs_a_live_grant_for_the_groups_that_it_names(api, operation):
    expired = api.acting_as(Role.ADMIN, expires_at=api.memory.clock.now())
    for query in calls(operation):
        assert await refusal(api.acting_as(None), query) == "UNAUTHENTICATED", query
        assert await refusal(expired, query) == "UNAUTHENTICATED", query
        if "groupId" in query:
            assert await refusal(api.acting_as(Role.ADMIN, ["mine"]), query) == "FORBIDDEN", query
        if operation == "mutation":
            assert await refusal(api.acting_as(Role.READ), query) == "FORBIDDEN", query


async def test_only_an_admin_deletes_a_group(api):
    await api.acting_as(Role.WRITE, ["g"]).upsert("g", ("A", "r", "B"))
    delete = 'mutation { deleteGroup(groupId: "g") { deletedCount } }'
    assert (await api.acting_as(Role.WRITE).error(delete)).code == "FORBIDDEN"
    assert await api.acting_as(Role.ADMIN, ["g"]).one(delete) == {"deletedCount": 3}


async def test_records_of_other_groups_do_not_exist(api):
    graph = await harbour(api, "theirs")
    await api.upsert("mine", ("A", "r", "B"))
    merge = await api.one(
        "mutation($a: ID!, $b: ID!) { mergeEntities(keep: $a, merge: [$b]) { mergeId } }",
        a=graph.heron,
        b=graph.kestrel,
    )
    group = await api.one('{ group(groupId: "theirs") { id } }')
    mine, fact = api.acting_as(Role.ADMIN, ["mine"]), graph.new["uuid"]
    found = await mine(f"""{{
        entityNode(uuid: "{graph.tam}") {{ id }} merged: entityNode(uuid: "{graph.kestrel}") {{ id }}
        entityEdge(uuid: "{fact}") {{ id }} past: entityEdge(uuid: "{fact}", knownAt: "2999") {{ id }}
        episodicNode(uuid: "{graph.first}") {{ id }} node(id: "{graph.new["id"]}") {{ id }}
        group: node(id: "{group["id"]}") {{ id }} graphNodes(uuids: ["{graph.crew}"]) {{ id }}
        graphEdges(uuids: ["{fact}"]) {{ id }} groups {{ totalCount nodes {{ groupId }} }} }}""")
    assert list(found.values()) == [*[None] * 7, [None], [None], {"totalCount": 1, "nodes": [{"groupId": "mine"}]}]
    for call in (
        f'updateEdge(uuid: "{fact}", patch: {{confidence: 0}})',
        f'invalidateEdges(uuids: ["{fact}"])',
        f'retractEdges(uuids: ["{fact}"])',
        f'deleteEdges(uuids: ["{fact}"])',
        f'deleteNodes(uuids: ["{graph.tam}"])',
        f'mergeEntities(keep: "{graph.tam}", merge: ["{graph.heron}"])',
        f'undoMerge(mergeId: "{merge["mergeId"]}")',
    ):
        assert (await mine.error(f"mutation {{ {call} {{ __typename }} }}")).code == "NOT_FOUND", call
    assert await facts(api, "theirs") == ["Tam sails on Heron"]
    assert (await mine.error('{ entityNodes(groupIds: ["mine", "theirs"]) { totalCount } }')).code == "FORBIDDEN"
    assert await api.acting_as(Role.READ, []).one("{ groups { totalCount } }") == {"totalCount": 0}


async def test_a_subscription_sends_nothing_once_its_grant_has_expired(api, memory, monkeypatch):
    await api.upsert("g", ("A", "r", "B"))
    cursor = (await api.one('{ changes(groupId: "g", first: 1) { nodes { cursor } } }'))["nodes"][0]["cursor"]
    expires_at = memory.clock.now() + 3600 * SECOND
    async with api.acting_as(Role.READ, expires_at=expires_at).subscribe(FOLLOW, after=cursor) as events:
        assert await anext(events) == {"kind": "CREATED"}
        monkeypatch.setattr(memory.clock, "wall", lambda: expires_at)
        with pytest.raises(ApiError, match="UNAUTHENTICATED"):
            await anext(events)


async def test_an_idle_subscription_ends_when_its_grant_expires(api, memory):
    short_lived = api.acting_as(Role.READ, expires_at=memory.clock.now() + SECOND // 5)
    assert await refusal(short_lived, FOLLOW) == "UNAUTHENTICATED"

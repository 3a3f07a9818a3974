"""Walks every root field with another tenant's ids, and with a key that may only read."""

import json
from string import Template

import pytest
from graphql import get_named_type, is_leaf_type, is_required_argument, is_union_type

from tests.support.api import shared_schema
from tests.support.server import code_of

KEYS = [
    {"key": "root", "groups": ["*"], "role": "admin"},
    {"key": "intruder", "groups": ["ours"], "role": "admin"},
    {"key": "writer", "groups": ["ours"], "role": "write"},
    {"key": "reader", "groups": ["ours"], "role": "read"},
]
# $name is the other tenant's, and $own_name the caller's.
GROUP, GROUPS = "groupId: $group", "groupIds: [$group]"
LISTED = [GROUPS, "groupIds: [$own_group, $group]"]
TRIPLE = 'subject: "a", relation: "r", object: "b"'
QUESTION = [f'input: {{{groups}, question: "Where does Odile work?"}}' for groups in LISTED]
WALKED = [f"{GROUP}, start: {{uuid: $entity}}", "groupId: $own_group, start: {uuid: $entity}"]
GLOBAL_IDS = ("group", "entity", "episode", "community", "saga", "fact", "mention", "member", "part", "next", "job")
ARGUMENTS = {
    "Query": {
        "node": [f"id: ${name}_id" for name in GLOBAL_IDS],
        "serverInfo": [""],
        "viewer": [""],
        "group": [GROUP],
        "groups": ["", "after: $groups_cursor"],
        "graphNodes": ["uuids: [$entity, $episode, $community, $saga, $merged]"],
        "graphEdges": ["uuids: [$fact, $mention, $member, $part, $next]"],
        "entityNode": ["uuid: $entity", "uuid: $merged"],
        "episodicNode": ["uuid: $episode"],
        "communityNode": ["uuid: $community"],
        "sagaNode": ["uuid: $saga"],
        "entityEdge": ["uuid: $fact", 'uuid: $fact, knownAt: "9999"'],
        "episodicEdge": ["uuid: $mention"],
        "communityEdge": ["uuid: $member"],
        "hasEpisodeEdge": ["uuid: $part"],
        "nextEpisodeEdge": ["uuid: $next"],
        "entity": [f'{GROUP}, name: "Odile"', "groupId: $own_group, externalId: $entity"],
        "saga": [f'{GROUP}, name: "notes"'],
        "entityNodes": [*LISTED, "groupIds: [$own_group], after: $entity"],
        "episodicNodes": LISTED,
        "communityNodes": LISTED,
        "sagaNodes": LISTED,
        "entityEdges": [
            *LISTED,
            "groupIds: [$own_group], after: $facts_cursor",
            "groupIds: [$own_group], filter: {sourceNodeUuid: $entity}",
            "groupIds: [$own_group], filter: {targetNodeUuid: $target}",
        ],
        "episodicEdges": LISTED,
        "communityEdges": LISTED,
        "hasEpisodeEdges": LISTED,
        "nextEpisodeEdges": LISTED,
        "changes": [GROUP, "groupId: $own_group, after: $change_cursor"],
        "aggregateEntities": LISTED,
        "neighbors": [f"{GROUP}, of: {{uuid: $entity}}", "groupId: $own_group, of: {uuid: $entity}"],
        "traverse": WALKED,
        "paths": [
            f"{GROUP}, from: {{uuid: $entity}}, to: {{uuid: $target}}",
            "groupId: $own_group, from: {uuid: $own_entity}, to: {uuid: $target}",
        ],
        "reachable": WALKED,
        "searchEntities": [f'{groups}, query: "Odile"' for groups in LISTED],
        "similarEntities": [f"{GROUPS}, to: {{uuid: $entity}}", "groupIds: [$own_group], to: {uuid: $entity}"],
        "retrieve": [f'{groups}, keyword: "Odile"' for groups in LISTED],
        "search": [
            *(f'input: {{{groups}, query: "Odile"}}' for groups in LISTED),
            'input: {groupIds: [$own_group], query: "Odile", near: $entity}',
        ],
        "ask": QUESTION,
        "cypher": [f'{GROUP}, query: "RETURN 1"', 'groupId: $own_group, query: "MATCH (n) RETURN n"'],
        "ingestJob": ["uuid: $job"],
        "ingestJobs": LISTED,
        "previewErasure": [
            "of: {deleteNodes: [$entity, $episode]}",
            "of: {deleteEdges: [$own_fact, $fact]}",
            "of: {deleteEdgesWithEpisodes: [$fact, $mention]}",
            "of: {forgetEdges: [$fact]}",
        ],
    },
    "Mutation": {
        "upsertTriples": [
            f"{GROUP}, triples: [{{{TRIPLE}}}]",
            f"groupId: $own_group, triples: [{{{TRIPLE}, episodeUuids: [$episode]}}]",
        ],
        "upsertEntities": [f'{GROUP}, entities: [{{name: "a"}}]'],
        "upsertSaga": [f'{GROUP}, saga: {{name: "a"}}'],
        "upsertCommunity": [f'{GROUP}, community: {{name: "a"}}'],
        "upsertLinks": [
            f"{GROUP}, links: [{{type: MENTIONS, sourceNodeUuid: $episode, targetNodeUuid: $target}}]",
            "groupId: $own_group, links: [{type: MENTIONS, sourceNodeUuid: $own_episode, targetNodeUuid: $entity}]",
            "groupId: $own_group, links: [{type: MENTIONS, sourceNodeUuid: $episode, targetNodeUuid: $own_entity}]",
        ],
        "ingest": [f'{GROUP}, episodes: [{{content: "a"}}]'],
        "ingestFile": [f'{GROUP}, file: {{name: "a.txt", base64: "YQ=="}}'],
        "retryIngest": ["jobUuids: [$job]"],
        "cancelIngest": ["jobUuids: [$job]"],
        "updateEdge": ["uuid: $fact, patch: {confidence: 0.5}"],
        "invalidateEdges": ["uuids: [$fact]", "uuids: [$own_fact, $fact]"],
        "retractEdges": ["uuids: [$fact]", "uuids: [$own_fact, $fact]"],
        "deleteEdges": ["uuids: [$fact, $mention, $member, $part], withEpisodes: true"],
        "forgetEdges": ["uuids: [$fact]"],
        "deleteNodes": ["uuids: [$entity, $episode, $community, $saga]"],
        "deleteGroup": [GROUP],
        "mergeEntities": [
            "keep: $entity, merge: [$target]",
            "keep: $own_entity, merge: [$entity]",
            "keep: $entity, merge: [$own_entity]",
        ],
        "undoMerge": ["mergeId: $merge"],
        "setOntology": [f"{GROUP}, ontology: {{}}"],
        "buildCommunities": [GROUP],
        "generateEmbeddings": [GROUP],
    },
    "Subscription": {
        "ask": QUESTION,
        "ingestProgress": ["jobUuid: $job"],
        "graphChanged": [f"{GROUP}, after: $change_cursor"],
    },
}
# What an owner may still be told, with vectors off, no Cypher in the store, or a job that has succeeded.
OWNERS_CODES = {
    "similarEntities": "UNSUPPORTED",
    "generateEmbeddings": "UNSUPPORTED",
    "cypher": "UNSUPPORTED",
    "retryIngest": "CONFLICT",
}
SEED = """mutation($g: String!) {
    ingest(groupId: $g, episodes: [{content: "One.", saga: "notes"}, {content: "Two.", saga: "notes"}]) { __typename }
    upsertCommunity(groupId: $g, community: {name: "all"}) { uuid }
    upsertEntities(groupId: $g, entities: [{name: "O."}]) { entities { uuid } }
    upsertTriples(groupId: $g, triples: [{subject: "Odile", relation: "WORKS_AT", object: "Brinewick"}]) {
        edges { id uuid source { id uuid } target { id uuid } }
    }
}"""
JOIN = """mutation($g: String!, $community: ID!, $episode: ID!, $entity: ID!, $merged: ID!) {
    mergeEntities(keep: $entity, merge: [$merged]) { mergeId }
    upsertLinks(groupId: $g, links: [
        {type: MENTIONS, sourceNodeUuid: $episode, targetNodeUuid: $entity}
        {type: HAS_MEMBER, sourceNodeUuid: $community, targetNodeUuid: $entity}
    ]) { edges { id uuid } }
}"""
FIRST_OF_EACH = """query($g: String!) {
    episode: episodicNodes(groupIds: [$g]) { nodes { id uuid } }
    community: communityNodes(groupIds: [$g]) { nodes { id uuid } }
    saga: sagaNodes(groupIds: [$g]) { nodes { id uuid } }
    part: hasEpisodeEdges(groupIds: [$g]) { nodes { id uuid } }
    next: nextEpisodeEdges(groupIds: [$g]) { nodes { id uuid } }
    job: ingestJobs(groupIds: [$g]) { nodes { id uuid } }
}"""
CURSORS = """query($g: String!) {
    group(groupId: $g) { id }
    groups { pageInfo { endCursor } }
    changes(groupId: $g, first: 1) { pageInfo { endCursor } }
    entityEdges(groupIds: [$g]) { pageInfo { endCursor } }
}"""


async def seeded(root, group_id):
    """Fills a group with a record of every kind, and gives their ids and cursors."""

    async def data(query, **variables):
        reply = await root.reply(query, g=group_id, **variables)
        assert "errors" not in reply
        return reply["data"]

    seed = await data(SEED)
    (fact,), (merged,) = seed["upsertTriples"]["edges"], seed["upsertEntities"]["entities"]
    records = {name: page["nodes"][0] for name, page in (await data(FIRST_OF_EACH)).items()}
    records |= {"fact": fact, "entity": fact["source"], "target": fact["target"]}
    joined = await data(JOIN, merged=merged["uuid"], **{name: record["uuid"] for name, record in records.items()})
    records["mention"], records["member"] = joined["upsertLinks"]["edges"]
    pages = await data(CURSORS)
    return {
        "group": group_id,
        "group_id": pages["group"]["id"],
        "merged": merged["uuid"],
        "merge": joined["mergeEntities"]["mergeId"],
        "groups_cursor": pages["groups"]["pageInfo"]["endCursor"],
        "change_cursor": pages["changes"]["pageInfo"]["endCursor"],
        "facts_cursor": pages["entityEdges"]["pageInfo"]["endCursor"],
        **{name: record["uuid"] for name, record in records.items()},
        **{f"{name}_id": record["id"] for name, record in records.items()},
    }


def selection(kind, depth=3):
    """Every field that needs no argument, as far down as `depth`."""
    kind = get_named_type(kind)
    if is_leaf_type(kind):
        return ""
    fields = {} if is_union_type(kind) else kind.fields
    chosen = (
        name + selection(field.type, depth - 1)
        for name, field in fields.items()
        if (depth > 1 or is_leaf_type(get_named_type(field.type)))
        and not any(map(is_required_argument, field.args.values()))
    )
    return f" {{ __typename {' '.join(chosen)} }}"


async def call(client, root, name, arguments, ids, own_ids):
    values = ids | {f"own_{key}": value for key, value in own_ids.items()}
    filled = Template(arguments).substitute({key: json.dumps(value) for key, value in values.items()})
    field = shared_schema()._schema.type_map[root].fields[name]
    query = f"{root.lower()} {{ {name}{f'({filled})' if filled else ''}{selection(field.type)} }}"
    async with client.events(query) as events:
        return await anext(events)


def calls(*roots):
    return [(root, name, text) for root in roots for name, texts in ARGUMENTS[root].items() for text in texts]


async def state(root, group_id):
    return await root.one("query($g: String!) { group(groupId: $g) { changeCursor ontology { strict } } }", g=group_id)


@pytest.fixture
async def root(serve):
    return (await serve(api_keys=KEYS)).using("root")


@pytest.mark.parametrize("name", ARGUMENTS)
def test_every_root_field_is_known_here(name):
    assert set(ARGUMENTS[name]) == set(shared_schema()._schema.type_map[name].fields)


async def test_another_tenants_group_is_forbidden_and_its_ids_are_as_good_as_unknown(root):
    theirs, ours = await seeded(root, "theirs"), await seeded(root, "ours")
    before = [await state(root, "theirs"), await state(root, "ours")]
    replies = {each: await call(root.using("intruder"), *each, theirs, ours) for each in calls(*ARGUMENTS)}
    assert [await state(root, "theirs"), await state(root, "ours")] == before

    await root.one('mutation { deleteGroup(groupId: "theirs") { deletedCount } }')
    for each, reply in replies.items():
        _, name, arguments = each
        if "group" in Template(arguments).get_identifiers() or name == "cypher":
            assert code_of(reply) == "FORBIDDEN", each
        else:
            assert code_of(reply) not in ("GRAPHQL_VALIDATION_FAILED", "LIMIT_EXCEEDED", "INTERNAL"), (each, reply)
            assert reply == await call(root.using("intruder"), *each, theirs, ours), each


async def test_the_same_calls_work_for_the_owner(root):
    """Or the test above could pass on calls that fail for everyone."""
    ids = await seeded(root, "read")
    for kind, fields in ARGUMENTS.items():
        for name, (arguments, *_) in fields.items():
            own = await seeded(root, name) if kind == "Mutation" else ids
            reply = await call(root, kind, name, arguments, own, own)
            assert code_of(reply) in (None, OWNERS_CODES.get(name)), (name, reply)
            assert code_of(reply) or reply["data"][name], name


async def test_another_tenants_uuid_cannot_be_taken_over(root):
    theirs, ours = await seeded(root, "theirs"), await seeded(root, "ours")
    before = await state(root, "theirs")
    for name, arguments in {
        "upsertTriples": f"triples: [{{{TRIPLE}, uuid: $fact}}]",
        "upsertEntities": 'entities: [{name: "a", uuid: $entity}]',
        "upsertSaga": 'saga: {name: "a", uuid: $saga}',
        "upsertCommunity": 'community: {name: "a", uuid: $community}',
        "upsertLinks": "links: [{type: MENTIONS, sourceNodeUuid: $own_episode, targetNodeUuid: $own_target, "
        "uuid: $mention}]",
        "ingest": 'episodes: [{content: "One.", uuid: $episode}]',
    }.items():
        reply = await call(root.using("intruder"), "Mutation", name, f"groupId: $own_group, {arguments}", theirs, ours)
        assert code_of(reply) == "CONFLICT", name
    as_an_end = f"groupId: $own_group, triples: [{{{TRIPLE}, subjectId: $entity}}]"
    reply = await call(root.using("intruder"), "Mutation", "upsertTriples", as_an_end, theirs, ours)
    assert reply["data"]["upsertTriples"]["edges"][0]["source"]["groupId"] == "ours"
    assert await state(root, "theirs") == before


async def test_a_reading_key_changes_nothing_and_only_an_admin_deletes_a_group(root):
    ours = await seeded(root, "ours")
    before = await state(root, "ours")
    for each in calls("Mutation"):
        assert code_of(await call(root.using("reader"), *each, ours, ours)) == "FORBIDDEN", each
    preview = "Query", "previewErasure", "of: {forgetEdges: [$fact]}"
    assert code_of(await call(root.using("reader"), *preview, ours, ours)) == "FORBIDDEN"
    assert code_of(await call(root.using("writer"), "Mutation", "deleteGroup", GROUP, ours, ours)) == "FORBIDDEN"
    assert await state(root, "ours") == before
    assert code_of(await call(root.using("intruder"), "Mutation", "deleteGroup", GROUP, ours, ours)) is None

import asyncio

import pytest
from graphql import get_introspection_query

from tests.support.server import code_of

pytestmark = pytest.mark.any_store

NESTED = """query($outer: Int! = 50, $inner: Int!) {
    entityNodes(groupIds: ["g"], first: $outer) { edges { node { ...Facts } } }
} fragment Facts on GraphNode { ... on EntityNode { edges(first: $inner) { nodes { uuid } } } }"""


def levels(count):
    """Pages within pages, each of the default size and with all that a client would select."""
    inner = "name"
    for _ in range(count - 1):
        fact = f"source {{ name }} target {{ {inner} }}"
        inner = f"name edges {{ totalCount pageInfo {{ endCursor }} edges {{ node {{ {fact} }} }} }}"
    return f'{{ entityNodes(groupIds: ["g"]) {{ edges {{ node {{ {inner} }} }} }} }}'


async def test_ordinary_use_is_within_the_default_limits(client):
    everything = {"specified_by_url": True, "directive_is_repeatable": True, "input_value_deprecation": True}
    facts = """{ entityEdges(groupIds: ["g"], first: 1000) {
        nodes { source { name } target { name } episodes { nodes { name } } }
    } }"""
    for query in (get_introspection_query(**everything), levels(3), facts):
        assert await client.code(query) is None
    assert await client.code(NESTED, outer=1000, inner=100) is None


async def test_page_sizes_multiply_through_variables_defaults_and_fragments(serve):
    client = await serve(max_cost=10_000)
    assert await client.code(NESTED, inner=100) is None
    assert await client.code(NESTED, inner=200) == "LIMIT_EXCEEDED"
    assert await client.code(NESTED, outer=1000, inner=10) == "LIMIT_EXCEEDED"
    facts = "edges(first: 1000) { nodes { uuid } }"
    search = f"query($in: SearchInput!) {{ search(input: $in) {{ entities {{ node {{ {facts} }} }} }} }}"
    for first, code in [(5, None), (11, "LIMIT_EXCEEDED")]:
        assert await client.code(search, **{"in": {"groupIds": ["g"], "query": "a", "first": first}}) == code
    batch = f"query($uuids: [ID!]!) {{ graphNodes(uuids: $uuids) {{ ... on EntityNode {{ {facts} }} }} }}"
    assert [await client.code(batch, uuids=["x"] * count) for count in (5, 11)] == [None, "LIMIT_EXCEEDED"]


async def test_a_profile_counts_as_the_facts_that_it_may_show(serve):
    client = await serve(max_cost=10_000)
    query = 'query($chars: Int! = 2000) { entityNodes(groupIds: ["g"]) { nodes { profile(maxChars: $chars) } } }'
    assert [await client.code(query), await client.code(query, chars=20_000)] == [None, "LIMIT_EXCEEDED"]
    assert await client.code('{ entityNode(uuid: "x") { profile(maxChars: 2000000000) } }') is None


async def test_what_is_past_a_default_limit_is_refused(client):
    doubling = "".join(f"fragment F{n} on Query {{ ...F{n + 1} ...F{n + 1} }}" for n in range(40))
    for query, cause in [
        (levels(4), "page sizes"),
        ("{" + " ".join(f"a{n}: __typename" for n in range(201)) + "}", "aliases"),
        ("{ ...F0 }" + doubling + "fragment F40 on Query { serverInfo { version } }", "page sizes"),
        ('{ episodicNode(uuid: "x") {' + "next {" * 20 + "name" + "}" * 22, "nest 22 deep"),
        ("{" + "a {" * 5000, "nested too deeply"),
        ("{" + "a " * 50_001 + "}", "tokens"),
        ("{ __typename }" + " " * 2_000_000, "code points"),
        ("#\n" * 50_001 + "{ __typename }", "tokens"),
    ]:
        reply = await client.reply(query)
        assert code_of(reply) == "LIMIT_EXCEEDED", cause
        assert cause in reply["errors"][0]["message"]
    assert await client.code(NESTED, outer=1000, inner=1000) == "LIMIT_EXCEEDED"


async def test_a_long_batch_is_refused_before_its_items_are_read(client):
    query = 'mutation($triples: [TripleInput!]!) { upsertTriples(groupId: "g", triples: $triples) { created } }'
    assert [await client.code(query, triples=[{}] * count) for count in (1, 10_001)] == [
        "BAD_USER_INPUT",
        "LIMIT_EXCEEDED",
    ]


async def test_deep_json_is_refused(client):
    for depth, code in [(63, None), (64, "LIMIT_EXCEEDED"), (100_000, "LIMIT_EXCEEDED")]:
        body = '{"query": "{ __typename }", "variables": {"a": ' + "[" * depth + "]" * depth + "}}"
        response = await client.http.post("/graphql", content=body, headers={"content-type": "application/json"})
        assert code_of(response.json()) == code


async def test_a_slow_operation_is_stopped_but_the_loops_have_their_own_time(serve, memory, monkeypatch):
    client = await serve(request_seconds=0.05)
    select = memory.store.select

    async def slow(queries):
        await asyncio.sleep(0.1)
        return await select(queries)

    for query, code in [
        ('{ entityNodes(groupIds: ["g"]) { nodes { name } } }', "LIMIT_EXCEEDED"),
        ('{ ask(input: {groupIds: ["g"], question: "Who?"}) { outcome } }', None),
        ('mutation { ingest(groupId: "g", episodes: [{content: "Hello."}]) { jobs { status } } }', None),
    ]:
        monkeypatch.setattr(memory.store, "select", slow)
        assert await client.code(query) == code

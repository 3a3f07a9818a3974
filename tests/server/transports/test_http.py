import hashlib
import json

import pytest

from tests.support.server import code_of

pytestmark = pytest.mark.any_store

JSON, GRAPHQL_JSON = "application/json", "application/graphql-response+json"
URQL_ACCEPTS = f"{GRAPHQL_JSON}, application/graphql+json, {JSON}, text/event-stream, multipart/mixed"
MUTATION = 'mutation { upsertTriples(groupId: "g", triples: [{subject: "a", relation: "r", object: "b"}]) { created } }'
COUNT = '{ entityEdges(groupIds: ["g"]) { totalCount } }'


async def test_get_and_post_run_the_named_operation(client):
    await client.upsert("g", "Zoë")
    query = 'query A { __typename } query B($n: String) { entity(groupId: "g", name: $n) { name } }'
    sent = {"query": query, "operationName": "B"}
    posted = await client.http.post("/graphql", json=sent | {"variables": {"n": "zoë"}})
    got = await client.http.get("/graphql", params=sent | {"variables": '{"n": "zoë"}'})
    assert posted.json() == got.json() == {"data": {"entity": {"name": "Zoë"}}}
    assert got.headers["cache-control"] == "no-store"


async def test_the_reply_has_the_type_that_was_asked_for(client):
    for accept, expected in [
        ("*/*", JSON),
        (GRAPHQL_JSON, GRAPHQL_JSON),
        (f"{GRAPHQL_JSON};q=0.5, {JSON}", JSON),
        (f"{JSON};q=nonsense", JSON),
        (URQL_ACCEPTS, GRAPHQL_JSON),
        ("text/event-stream", "text/event-stream"),
    ]:
        response = await client.post("{ __typename }", headers={"accept": accept})
        assert response.headers["content-type"] == f"{expected}; charset=utf-8"


async def test_an_operation_that_cannot_run_has_no_data_and_the_status_of_its_media_type(client):
    for accept, status in [(JSON, 200), (GRAPHQL_JSON, 400)]:
        response = await client.post("{ nothing }", headers={"accept": accept})
        assert (response.status_code, list(response.json())) == (status, ["errors"])


async def test_a_body_that_is_no_request_is_a_400(client):
    bodies = [b"", b"{", b"null", b'"x"', b"[]", b"{}", b'{"query": 1}', b'{"query": "\xff"}', b'{"query": "\\ud800"}']
    for body in [*bodies, b'{"query": "{ __typename }", "variables": []}']:
        response = await client.http.post("/graphql", content=body, headers={"content-type": JSON})
        assert (response.status_code, code_of(response.json())) == (400, "BAD_USER_INPUT"), body
    response = await client.http.get("/graphql", params={"query": "{ __typename }", "variables": "{"})
    assert response.status_code == 400


async def test_a_mutation_is_taken_only_as_a_json_post(client):
    by_get = await client.http.get("/graphql", params={"query": MUTATION})
    assert (by_get.status_code, by_get.headers["allow"]) == (405, "POST")
    streamed = await client.http.get("/graphql", params={"query": MUTATION}, headers={"accept": "text/event-stream"})
    assert streamed.status_code == 405
    for kind in (
        "text/plain",
        "application/x-www-form-urlencoded",
        "multipart/form-data",
        "text/plain;application/json",
    ):
        body = json.dumps({"query": MUTATION})
        assert (await client.http.post("/graphql", content=body, headers={"content-type": kind})).status_code == 415
    assert await client.one(COUNT) == {"totalCount": 0}


async def test_a_browser_gets_graphiql(client):
    response = await client.http.get("/graphql", headers={"accept": "text/html,*/*;q=0.8"})
    assert "graphiql" in response.text.lower()


def persisted(query):
    return {"persistedQuery": {"version": 1, "sha256Hash": hashlib.sha256(query.encode()).hexdigest()}}


async def test_persisted_queries_are_learned_checked_and_bounded(serve):
    client = await serve(max_persisted_queries=2)

    async def by_hash(query):
        return (await client.http.get("/graphql", params={"extensions": json.dumps(persisted(query))})).json()

    first, second, third = (f"{{ {alias}: __typename }}" for alias in "abc")
    assert await by_hash(first) == {
        "errors": [{"message": "PersistedQueryNotFound", "extensions": {"code": "PERSISTED_QUERY_NOT_FOUND"}}]
    }
    forged = await client.http.post("/graphql", json={"query": second, "extensions": persisted(first)})
    assert forged.status_code == 400
    for query in (first, second, third):
        await client.http.post("/graphql", json={"query": query, "extensions": persisted(query)})
        assert await by_hash(first) == {"data": {"a": "Query"}}
    assert code_of(await by_hash(second)) == "PERSISTED_QUERY_NOT_FOUND"


@pytest.mark.parametrize("chunked", [False, True])
async def test_a_large_body_is_a_413(serve, chunked):
    client = await serve(max_body_bytes=1000)
    body = json.dumps({"query": "{ __typename }" + " " * 1000}).encode()

    async def chunks():
        yield body[:600]
        yield body[600:]

    response = await client.http.post("/graphql", content=chunks() if chunked else body, headers={"content-type": JSON})
    assert (response.status_code, code_of(response.json())) == (413, "LIMIT_EXCEEDED")

"""What a client needs to list episodes and show one: as known at a moment, in part, and with its facts' words."""

import pytest

from memory.common.shelves import MOST_UNSHELVED
from server.options import RequestLimits

INGEST = """mutation($e: [EpisodeInput!]!) {
    ingest(groupId: "g", episodes: $e) { jobs { episode { uuid createdAt } edges { uuid } } } }"""
LIST = """query($at: DateTime, $filter: EpisodeFilter) {
    episodicNodes(groupIds: ["g"], knownAt: $at, filter: $filter, orderBy: {field: CREATED_AT}) {
        totalCount nodes { content } } }"""
FACTS = """query($u: ID!, $at: DateTime) { episodicNode(uuid: $u) { entityEdges(knownAt: $at) {
    totalCount nodes { fact quotes(episodeUuid: $u) { text start episode { uuid } } } } } }"""


def likes_tea(opening=""):
    fact = {"subject": "Eve", "relation": "LIKES", "object": "Tea", "quote": "Eve likes tea"}
    return {"content": f"{opening}Eve likes tea.", "facts": [fact]}


async def ingest(api, *episodes):
    return (await api.one(INGEST, e=list(episodes)))["jobs"]


async def test_the_list_has_the_episodes_and_versions_that_were_stored_by_then(api):
    (first,) = await ingest(api, {"content": "One", "externalId": "page", "facts": []})
    await ingest(api, {"content": "Two", "externalId": "page", "newVersion": True, "facts": []})
    then, page = first["episode"]["createdAt"], {"externalId": "page"}

    assert (await api.one(LIST))["totalCount"] == 2
    assert await api.one(LIST, at=then) == {"totalCount": 1, "nodes": [{"content": "One"}]}
    assert (await api.one(LIST, filter=page))["nodes"] == [{"content": "Two"}]
    assert (await api.one(LIST, filter=page, at=then))["nodes"] == [{"content": "One"}]
    assert (await api.one(LIST, filter=page, at="2000"))["nodes"] == []


async def test_an_episodes_facts_read_as_they_were_known(api):
    (job,) = await ingest(api, likes_tea())
    uuid, then = job["episode"]["uuid"], job["episode"]["createdAt"]
    reword = 'mutation($u: ID!) { updateEdge(uuid: $u, patch: {fact: "Eve loves tea"}) { edges { uuid } } }'
    await api(reword, u=job["edges"][0]["uuid"])

    async def wordings(at):
        page = (await api.one(FACTS, u=uuid, at=at))["entityEdges"]
        return page["totalCount"], [node["fact"] for node in page["nodes"]]

    assert await wordings(None) == (1, ["Eve loves tea"])
    assert await wordings(then) == (1, ["Eve likes Tea"])
    assert await wordings("2000") == (0, [])


@pytest.mark.parametrize("sources", [2, 2 * MOST_UNSHELVED])
async def test_quotes_can_be_those_of_one_episode(api, sources):
    jobs = await ingest(api, *(likes_tea("." * place) for place in range(sources)))
    for place, job in enumerate(jobs):
        uuid = job["episode"]["uuid"]
        for at in (None, job["episode"]["createdAt"]):
            (fact,) = (await api.one(FACTS, u=uuid, at=at))["entityEdges"]["nodes"]
            assert fact["quotes"] == [{"text": "Eve likes tea", "start": place, "episode": {"uuid": uuid}}]


async def test_the_opening_and_the_length_count_code_points(api):
    await ingest(api, {"content": "🥜 and tea", "facts": []})
    query = 'query($n: Int!) { episodicNodes(groupIds: ["g"]) { nodes { opening(maxChars: $n) contentLength } } }'
    assert (await api.one(query, n=5))["nodes"] == [{"opening": "🥜 and", "contentLength": 9}]
    assert "maxChars is -1" in (await api.error(query, n=-1)).message


async def test_the_server_tells_how_large_a_request_may_be(api):
    assert await api.one("{ serverInfo { maxBodyBytes } }") == {"maxBodyBytes": RequestLimits().max_body_bytes}

"""A fact's revisions and sources from the newest, and an entity's mentions as they were known."""

import pytest

from tests.support.scribe import Scribe, triple

REVISIONS = """query($u: ID!, $known: DateTime, $newest: Boolean!, $first: Int!, $after: String) {
    entityEdge(uuid: $u, knownAt: $known) { revisions(newestFirst: $newest, first: $first, after: $after) {
        nodes { recordedAt cause confidence retracted validAtPrecision episode { uuid } }
        pageInfo { hasNextPage endCursor } } } }"""
SOURCES = """query($u: ID!, $after: String) { entityEdge(uuid: $u) {
    episodes(first: 3, after: $after, orderBy: {field: VALID_AT, descending: true}) {
        nodes { content } pageInfo { endCursor } } } }"""
MENTIONS = """query($known: DateTime, $after: String) { entity(groupId: "notes", name: "Tam") {
    mentionedIn(knownAt: $known, first: 2, after: $after, orderBy: {field: VALID_AT, descending: true}) {
        totalCount nodes { content } pageInfo { endCursor } } } }"""


async def revisions(api, **variables):
    found, info = [], {"hasNextPage": True, "endCursor": None}
    while info["hasNextPage"]:
        page = (await api.one(REVISIONS, after=info["endCursor"], **variables))["revisions"]
        found, info = found + page["nodes"], page["pageInfo"]
    return found


@pytest.mark.parametrize("first", [1, 7, 100])
async def test_newest_first_is_the_same_list_backward(api, memory, first):
    scribe, said = Scribe(memory), triple("Tam|sails on|Heron", "2020")
    (fact,) = await scribe.upsert(said)
    for turn in range(45):
        await scribe.note(f"Turn {turn}", "2024", said)
        if turn % 20 == 5:
            await scribe.upsert(triple("Tam|sails on|Heron", "2020", confidence=turn / 100))
    await api("mutation($u: ID!) { retractEdges(uuids: [$u]) { edges { id } } }", u=fact.uuid)

    oldest_first = await revisions(api, u=fact.uuid, newest=False, first=100)
    assert [(one["retracted"], one["validAtPrecision"]) for one in oldest_first[-2:]] == [
        (False, "YEAR"),
        (True, "YEAR"),
    ]
    assert await revisions(api, u=fact.uuid, newest=True, first=first) == oldest_first[::-1]
    known = oldest_first[35]["recordedAt"]
    assert await revisions(api, u=fact.uuid, newest=True, first=first, known=known) == oldest_first[35::-1]


async def test_mentions_leave_out_what_was_stored_later(api, memory):
    for year in range(2000, 2030):
        await Scribe(memory).note(str(year), str(year), triple("Tam|sails on|Heron"))
    listed = '{ episodicNodes(groupIds: ["notes"], orderBy: {field: CREATED_AT}) { nodes { createdAt } } }'
    known = (await api.one(listed))["nodes"][2]["createdAt"]
    page = (await api.one(MENTIONS, known=known))["mentionedIn"]
    assert (page["totalCount"], page["nodes"]) == (3, [{"content": "2002"}, {"content": "2001"}])
    rest = await api.one(MENTIONS, known=known, after=page["pageInfo"]["endCursor"])
    assert rest["mentionedIn"]["nodes"] == [{"content": "2000"}]
    assert (await api.one(MENTIONS))["mentionedIn"]["totalCount"] == 30


@pytest.mark.parametrize("count", [4, 40])
async def test_a_facts_sources_can_be_listed_from_the_latest(api, memory, count):
    (fact,) = await Scribe(memory).upsert(triple("Tam|sails on|Heron", "1990"))
    years = [str(2000 + (7 * turn) % count) for turn in range(count)]
    for year in years:
        await Scribe(memory).note(year, year, triple("Tam|sails on|Heron", "1990"))
    page = (await api.one(SOURCES, u=fact.uuid))["episodes"]
    rest = (await api.one(SOURCES, u=fact.uuid, after=page["pageInfo"]["endCursor"]))["episodes"]
    assert [node["content"] for node in page["nodes"] + rest["nodes"]] == sorted(years, reverse=True)[:6]

from collections import Counter

import pytest

from memory.core import Memory
from tests.support.api import Api
from tests.support.graphs import link, single_valued, store_episodes

pytestmark = pytest.mark.any_store

SCREENS = {
    "facts with their ends": """entityEdges(groupIds: ["g"], first: $n, time: {allTime: true}) {
        pageInfo { endCursor } edges { cursor node { fact source { name } target { name labels } } } }""",
    "facts with their history": """entityEdges(groupIds: ["g"], first: $n, filter: {invalidAt: {}}) { nodes {
        factEmbedding supersededBy { fact target { name } } episodes { nodes { content } }
        revisions { totalCount nodes { cause causedBy { fact } episode { name } } } } }""",
    "facts as known": """entityEdges(groupIds: ["g"], first: $n, time: {knownAt: "2999", validAt: "2020"}) {
        nodes { source { name } supersededBy { fact } } }""",
    "entity cards": """entityNodes(groupIds: ["g"], first: $n, filter: {labels: ["Person"]}) { nodes {
        name nameEmbedding communities { name } merges { names } mentionedIn(first: 3) { totalCount nodes { name } }
        edges(first: 5) { totalCount nodes { fact target { name edges { nodes { fact } } } } } } }""",
    "a conversation": """saga(groupId: "g", name: "Log") { episodes(first: $n) { nodes { content job { status }
        saga { name } previous { name } next { name } mentions { nodes { name } }
        entityEdges { nodes { fact } } } } }""",
    "an activity feed": """changes(groupId: "g", first: $n) { nodes { kind node { id } } }""",
}


@pytest.fixture
def calls(store, monkeypatch):
    counted = Counter()

    def counting(name, read):
        def call(*arguments):
            counted[name] += 1
            return read(*arguments)

        return call

    for name in ("select", "count", "project", "tally"):
        monkeypatch.setattr(store, name, counting(name, getattr(store, name)))
    return counted


@pytest.fixture
def api(store, options):
    """No background work, so that every call counted is the query's."""
    return Api(Memory(store, options))


async def fill(api, people):
    await single_valued(api, "g", "on")
    notes = await store_episodes(api, "g", *((f"Note {n}", "2024", {"saga": "Log"}) for n in range(people)))
    for year in ("2020", "2021"):
        more = {"validAt": year, "subjectType": "Person"}
        edges = await api.upsert(
            "g",
            *((f"P{n}", "on", f"Ship {n} {year}", {"episodeUuids": [note], **more}) for n, note in enumerate(notes)),
        )
    await link(api, "g", "MENTIONS", *zip(notes, (edge["sourceNodeUuid"] for edge in edges), strict=True))
    await api('mutation { buildCommunities(groupId: "g") { __typename } }')


async def test_store_calls_do_not_grow_with_the_page(api, calls, monkeypatch):
    # Each turn of a large result makes calls of its own.
    monkeypatch.setattr("schema.paced_executor._ITEMS_A_TURN", 10**9)
    await fill(api, 60)
    for name, screen in SCREENS.items():
        counts = []
        for size in (3, 60):
            calls.clear()
            await api(f"query($n: Int!) {{ {screen} }}", n=size)
            counts.append(calls.total())
        # Reads that end in the same turn of the loop may share their next call, so the count can vary a little.
        assert max(counts) <= screen.count("{") + 2, (name, counts)


async def test_a_page_is_read_once_and_counted_only_when_asked(api, calls):
    await fill(api, 3)
    for selection, expected in {
        "nodes { id } edges { cursor } pageInfo { hasNextPage }": {"select": 1},
        "totalCount": {"count": 1},
        "nodes { source { name } target { name } }": {"select": 2},
    }.items():
        calls.clear()
        await api(f'{{ entityEdges(groupIds: ["g"]) {{ {selection} }} }}')
        assert calls == expected

"""A small graph with every kind of node and edge, and ways to look at lists of it."""

from types import SimpleNamespace

from memory.common.times import parse_moment
from memory.edit.episodes import NewEpisode, add_episodes


async def single_valued(api, group, *relations):
    await api(
        "mutation($g: String!, $types: [RelationTypeInput!]) {"
        " setOntology(groupId: $g, ontology: {relationTypes: $types}) { id } }",
        g=group,
        types=[{"name": name, "singleValued": True} for name in relations],
    )


async def upsert_entities(api, group, *entities):
    query = """mutation($g: String!, $items: [EntityInput!]!) { upsertEntities(groupId: $g, entities: $items) {
        entities { id uuid name externalId labels aliases summary attributes createdAt } } }"""
    return (await api.one(query, g=group, items=list(entities)))["entities"]


async def store_episodes(api, group, *episodes):
    """Each is `(content, when it was said[, {more fields}])`. Gives their uuids; nothing is extracted."""
    items = [
        NewEpisode(content=content, valid_at=parse_moment(said).at, **(more[0] if more else {}))
        for content, said, *more in episodes
    ]
    stored, _ = await api.memory.writer.write(group, None, lambda draft: add_episodes(draft, items))
    return [episode.uuid for episode in stored]


async def link(api, group, kind, *pairs):
    query = """mutation($g: String!, $links: [LinkInput!]!) {
        upsertLinks(groupId: $g, links: $links) { edges { __typename id uuid } } }"""
    links = [{"type": kind, "sourceNodeUuid": source, "targetNodeUuid": target} for source, target in pairs]
    return (await api.one(query, g=group, links=links))["edges"]


async def facts(api, group, arguments=""):
    """The sentences of `entityEdges`, sorted."""
    page = await api.one(f'{{ entityEdges(groupIds: ["{group}"] {arguments}) {{ nodes {{ fact }} totalCount }} }}')
    assert page["totalCount"] == len(page["nodes"])
    return sorted(node["fact"] for node in page["nodes"])


async def harbour(api, group="harbour"):
    """Tam moves from Kestrel to Heron, as two notes of one saga say. Tam and Heron are a community."""
    await single_valued(api, group, "SAILS_ON")
    first, second = await store_episodes(
        api,
        group,
        ("Tam signed on to Kestrel.", "2024-01-05", {"saga": "Log", "external_id": "log-1", "speaker": "Ada"}),
        ("Tam moved to Heron.", "2024-06-02", {"saga": "Log", "attributes": {"page": 2}}),
    )
    typed = {"subjectType": "Person", "objectType": "Ship"}
    old, new = await api.upsert(
        group,
        ("Tam", "SAILS_ON", "Kestrel", {"validAt": "2024-01", "episodeUuids": [first], **typed}),
        ("Tam", "SAILS_ON", "Heron", {"validAt": "2024-06", "episodeUuids": [second], **typed}),
    )
    tam, kestrel, heron = old["sourceNodeUuid"], old["targetNodeUuid"], new["targetNodeUuid"]
    await link(api, group, "MENTIONS", (first, tam), (first, kestrel), (second, tam), (second, heron))
    made = await api.one(
        'mutation($g: String!) { upsertCommunity(groupId: $g, community: {name: "Crew", summary: "Aboard"}) { uuid } }',
        g=group,
    )
    await link(api, group, "HAS_MEMBER", (made["uuid"], tam), (made["uuid"], heron))
    return SimpleNamespace(
        first=first, second=second, old=old, new=new, tam=tam, kestrel=kestrel, heron=heron, crew=made["uuid"]
    )

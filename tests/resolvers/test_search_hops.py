"""Multi-hop search of episodes. Vectors are off, so only a link finds an episode with none of the query's words."""

import pytest

from memory.search import mention_index
from memory.search.mention_index import MentionIndex
from tests.support.searching import put_entities, searched

QUESTION = "Where was the director of Salt Harbour born?"
FILM = {"name": "Salt Harbour (1931 film)", "content": "A silent drama, directed by Ines Valk."}
DIRECTOR = {"name": "Ines Valk", "content": "A maker of films, from Orvo."}
OTHERS = [{"name": f"Person {n}", "content": "A director, born at sea."} for n in range(12)]
# These two have no title and no word in common.
LEAK, REPAIR = {"content": "The boiler leaks, says Quillfern."}, {"content": "Call QF on Mondays."}


async def store(api, *episodes, extract=False, group_id="g"):
    document = """mutation($g: String!, $items: [EpisodeInput!]!, $extract: Boolean!) {
        ingest(groupId: $g, episodes: $items, extract: $extract) { jobs { episode { uuid createdAt } } }
    }"""
    return [job["episode"] for job in (await api.one(document, g=group_id, items=episodes, extract=extract))["jobs"]]


async def mention(api, entity, *episodes):
    document = 'mutation($links: [LinkInput!]!) { upsertLinks(groupId: "g", links: $links) { __typename } }'
    await api(
        document,
        links=[{"type": "MENTIONS", "sourceNodeUuid": one["uuid"], "targetNodeUuid": entity} for one in episodes],
    )


async def names(api, query=QUESTION, **more):
    return [
        hit["node"]["name"] for hit in (await searched(api, "episodes { node { name } }", query, **more))["episodes"]
    ]


async def test_a_title_in_the_best_hit_leads_to_its_episode(api):
    await store(api, DIRECTOR, FILM, *OTHERS)
    result = await searched(api, "episodes { score isMatch node { name } via { name } } context", QUESTION, first=2)
    film, director = result["episodes"]
    assert (film["node"]["name"], film["isMatch"], film["via"]) == (FILM["name"], True, None)
    assert (director["node"]["name"], director["isMatch"], director["via"]) == ("Ines Valk", False, film["node"])
    assert 0 < director["score"] < film["score"] <= 1
    assert "from Orvo" in result["context"]
    assert await names(api, first=1) == [FILM["name"]]
    assert "Ines Valk" not in await names(api, multiHop=False, first=100)
    assert "Ines Valk" not in await names(api, mode="KEYWORD", first=100)


@pytest.mark.any_store
async def test_the_episode_that_the_query_names_goes_before_those_that_only_have_its_words(api):
    await store(api, {"name": "Orvo", "content": "A small town. " * 20}, {"name": "Ferries", "content": "To Orvo."})
    assert await names(api, "Where is Orvo?", multiHop=False) == ["Ferries", "Orvo"]
    assert await names(api, "Where is Orvo?") == ["Orvo", "Ferries"]


@pytest.mark.any_store
async def test_a_comparison_gets_both_chains(api):
    film = {"name": "Red Kite", "content": "A comedy by Bo Rask."}
    await store(api, FILM, DIRECTOR, film, {"name": "Bo Rask", "content": "A painter."}, *OTHERS)
    found = await names(api, "Whose director was born first, Salt Harbour or Red Kite?", first=4)
    assert set(found) == {FILM["name"], "Ines Valk", "Red Kite", "Bo Rask"}


@pytest.mark.any_store
async def test_a_chain_may_have_three_episodes(api):
    await store(api, FILM, DIRECTOR, {"name": "Orvo", "content": "A town of 900 people."}, *OTHERS)
    assert await names(api, first=3) == [FILM["name"], "Ines Valk", "Orvo"]


@pytest.mark.any_store
async def test_of_two_links_the_one_with_the_unexplained_words_is_first(api):
    film = {"name": "Red Kite", "content": "A comedy with Bo Rask and Cy Lund."}
    people = {"name": "Bo Rask", "content": "A sailor."}, {"name": "Cy Lund", "content": "Known for a comedy."}
    await store(api, film, *people)
    assert await names(api, "Which sailor is in the comedy Red Kite?") == ["Red Kite", "Bo Rask", "Cy Lund"]


async def test_extracted_mentions_link_episodes_that_have_no_titles(api):
    texts = "Ines Valk designed the lighthouse.", "Ines Valk lives in Oslo.", "Bo Rask lives in Riga."
    await store(api, *({"content": text} for text in texts), extract=True)
    assert await names(api, "Which city is home to the lighthouse's designer?") == list(texts[:2])


@pytest.mark.any_store
async def test_a_rare_entity_links_more_strongly_and_a_hub_not_at_all(api, monkeypatch):
    monkeypatch.setattr(mention_index, "_HUB_EPISODES", 4)
    leak, *others = await store(api, LEAK, *({"content": f"Note {n}"} for n in range(7)))
    rare, common, hub = await put_entities(api, "Rare", "Common", "Hub")
    for entity, episodes in ((rare, others[:1]), (common, others[1:3]), (hub, others[3:])):
        await mention(api, entity, leak, *episodes)
    assert await names(api, "boiler") == [LEAK["content"], "Note 0", "Note 2", "Note 1"]


@pytest.mark.parametrize(
    ("hidden", "search"),
    [
        ({"validAt": "2024"}, {"time": {"validAt": "2021"}}),
        ({"validAt": "2010"}, {"time": {"validDuring": {"from": "2019", "to": "2021"}}}),
        ({"sourceType": "MESSAGE"}, {"episodes": {"sourceTypes": ["TEXT"]}}),
        ({"attributes": {"open": False}}, {"episodes": {"attributes": [{"key": "open", "value": True}]}}),
    ],
)
async def test_a_hidden_episode_is_neither_found_nor_a_bridge(api, hidden, search):
    shown = {"validAt": "2020", "attributes": {"open": True}}
    await store(api, FILM | shown, DIRECTOR | shown | hidden, {"name": "Orvo", "content": "A town."} | shown)
    assert await names(api) == [FILM["name"], "Ines Valk", "Orvo"]
    assert await names(api, **search) == [FILM["name"]]


async def test_links_stay_within_a_group(api):
    await store(api, FILM)
    await store(api, DIRECTOR, group_id="other")
    assert await names(api, groupIds=["g", "other"]) == [FILM["name"]]


async def test_a_mention_counts_from_when_it_was_stored(api):
    episodes = await store(api, LEAK, REPAIR)
    assert len(await names(api, "boiler")) == 1
    await mention(api, *await put_entities(api, "Quillfern"), *episodes)
    assert await names(api, "boiler") == [LEAK["content"], REPAIR["content"]]
    assert await names(api, "boiler", time={"knownAt": episodes[0]["createdAt"]}) == [LEAK["content"]]


async def test_links_follow_merges_and_deletes_without_a_new_load(api, monkeypatch):
    leak, repair = await store(api, LEAK, REPAIR)
    full, short = await put_entities(api, "Quillfern", "QF")
    await mention(api, full, leak)
    await mention(api, short, repair)
    assert len(await names(api, "boiler")) == 1
    monkeypatch.setattr(MentionIndex, "read_all", None)
    await api("mutation($a: ID!, $b: ID!) { mergeEntities(keep: $a, merge: [$b]) { __typename } }", a=full, b=short)
    assert len(await names(api, "boiler")) == 2
    await api("mutation($uuid: ID!) { deleteNodes(uuids: [$uuid]) { deletedIds } }", uuid=full)
    assert len(await names(api, "boiler")) == 1


async def test_mentions_are_loaded_in_batches(api, monkeypatch):
    monkeypatch.setattr(mention_index, "_BATCH_LINKS", 2)
    episodes = await store(api, LEAK, *({"content": f"Note {n}"} for n in range(4)))
    await mention(api, *await put_entities(api, "Quillfern"), *episodes)
    assert len(await names(api, "boiler")) == 5


async def test_a_deleted_episode_is_no_bridge(api):
    _, director, _ = await store(api, FILM, DIRECTOR, {"name": "Orvo", "content": "A town."})
    assert len(await names(api)) == 3
    await api("mutation($uuid: ID!) { deleteNodes(uuids: [$uuid]) { deletedIds } }", uuid=director["uuid"])
    assert await names(api) == [FILM["name"]]


async def test_forgotten_words_lead_nowhere(api):
    def says(subject, relation, target, quote):
        return {"facts": [{"subject": subject, "relation": relation, "object": target, "quote": quote}]}

    film = FILM | says("Salt Harbour", "DIRECTED_BY", "Ines Valk", "directed by Ines Valk")
    await store(api, film, DIRECTOR | says("Ines Valk", "IS_FROM", "Orvo", "from Orvo"))
    assert await names(api) == [FILM["name"], "Ines Valk"]
    (fact,) = (await searched(api, "edges { node { uuid } }", "directed"))["edges"]
    await api("mutation($uuid: ID!) { forgetEdges(uuids: [$uuid]) { deletedIds } }", uuid=fact["node"]["uuid"])
    assert await names(api) == [FILM["name"]]

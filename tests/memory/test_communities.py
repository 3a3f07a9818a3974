from itertools import combinations

from memory.communities import build_communities
from store.records import Community, Entity, Link
from tests.support.scribe import triple


async def built(scribe):
    await build_communities(scribe.memory, scribe.group, None)
    names = {entity.uuid: entity.name for entity in await scribe.all(Entity)}
    links = await scribe.all(Link)
    return sorted(
        (community.name, "".join(sorted(names[link.target] for link in links if link.source == community.uuid)))
        for community in await scribe.all(Community)
    )


async def test_two_entities_joined_by_two_facts_are_one_community(scribe):
    await scribe.upsert(triple("A|knows|B"), triple("B|knows|A"), triple("C|knows|C"))
    assert await built(scribe) == [("A, B", "AB")]


async def test_clusters_of_current_facts_replace_the_old_ones_and_repeat(scribe):
    cliques = [triple(f"{a}|knows|{b}") for clique in ("ABCD", "WXYZ") for a, b in combinations(clique, 2)]
    await scribe.upsert(*cliques, triple("D|knows|W"), triple("A|knew|Q", "1990", "1995"))
    assert await built(scribe) == await built(scribe) == [("A, B, C", "ABCD"), ("W, X, Y", "WXYZ")]


async def test_a_group_with_no_facts_has_none(scribe):
    assert await built(scribe) == []

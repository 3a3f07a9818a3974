"""Erases text that was written from erased records: job steps, entity summaries, and community names."""

from msgspec.structs import replace

from memory.claims import without_summary_by
from memory.community_text import plain_description
from memory.draft import Draft
from memory.indexing import Facet, having
from memory.names import fold
from memory.withdrawal import withdraw_summaries_from_merges
from store.jobs import Job
from store.query import Compare
from store.records import Community, Entity, Link


async def erase(draft: Draft, gone: set[str], withdrawn: set[str]) -> None:
    """`withdrawn` are the records that stay, but lost some of their text."""
    group = (draft.group_id,)
    from_them = having(group, Facet.SOURCE, gone | withdrawn)

    jobs = await draft.select(Job, from_them)
    for job in jobs:
        draft.put(replace(job, steps=(), summary=None))
    authors = {job.episode_uuid for job in jobs}
    for entity in await draft.select(Entity, having(group, Facet.SOURCE, authors)):
        draft.put(without_summary_by(entity, authors))
    await withdraw_summaries_from_merges(draft, authors)

    for community in await draft.select(Community, from_them):
        links = await draft.select(Link, Compare("source", "=", community.uuid))
        members = await draft.get(Entity, [link.target for link in links])
        if not links:
            draft.remove(community)
            for link in await draft.select(Link, Compare("target", "=", community.uuid)):
                draft.remove(link)
            continue
        leading = [members[uuid] for uuid in community.sources if uuid in members] or list(members.values())
        name, summary = plain_description([member.name for member in leading], [], len(members))
        sources = (community.uuid, *(member.uuid for member in leading))
        draft.put(replace(community, name=name, name_key=fold(name), summary=summary, sources=sources))

"""Erases text that was written from erased records: job steps, entity summaries, and community names."""

from msgspec.structs import replace

from memory.common.community_text import plain_description
from memory.common.indexing import Facet, having
from memory.common.names import fold
from memory.edit.claims import without_summary_by
from memory.edit.erase.scrub_history import scrub_summaries_in_merges
from memory.write import leftovers
from memory.write.draft import Draft
from memory.write.shelves import claimed_by, with_all_claims
from store.jobs import Job
from store.query import Compare, Select
from store.records import Community, Entity, Link


async def scrub_derived_text(draft: Draft, gone: set[str], withdrawn: set[str]) -> None:
    """Erases what was written from the records that are `gone`, or `withdrawn`: kept, but with less text."""
    tainted = gone | withdrawn
    newly = tainted
    # A run that read a summary may have repeated it, so what it wrote goes when that summary does.
    while newly := await _erase_runs_that_saw(draft, newly) - tainted:
        tainted = tainted | newly
    await _rename_communities(draft, tainted)


async def _erase_runs_that_saw(draft: Draft, uuids: set[str]) -> set[str]:
    """Erases the steps and summaries of the jobs that read these records. Gives the entities that lost a summary."""
    group = (draft.group_id,)
    # A write that erases many records is large already, and each further one would have to list them all.
    most = max(leftovers.MOST_AT_ONCE, len(uuids))
    jobs = await draft.query(Select(Job, group, (having(group, Facet.SOURCE, uuids),), limit=most))
    if len(jobs) == most:
        leftovers.leave(draft, read_by_jobs=uuids)
    for job in jobs:
        draft.put(replace(job, steps=(), summary=None, dropped=(), sources=()))
    authors = {job.episode_uuid for job in jobs}
    await scrub_summaries_in_merges(draft, authors)
    entities = await claimed_by(draft, Entity, authors)
    summarized = [e for e in entities if any(c.summary is not None and c.episode in authors for c in e.claims)]
    entities = await with_all_claims(draft, summarized)
    return {entity.uuid for entity in entities if draft.put(without_summary_by(entity, authors)) != entity}


async def _rename_communities(draft: Draft, sources: set[str]) -> None:
    for community in await draft.select(Community, having((draft.group_id,), Facet.SOURCE, sources)):
        links = await draft.select(Link, Compare("source", "=", community.uuid))
        members = await draft.get(Entity, [link.target for link in links])
        if not links:
            draft.remove(community)
            for link in await draft.select(Link, Compare("target", "=", community.uuid)):
                draft.remove(link)
            continue
        leading = [members[uuid] for uuid in community.sources if uuid in members] or list(members.values())
        name, summary = plain_description([member.name for member in leading], [], len(members))
        named_from = (community.uuid, *(member.uuid for member in leading))
        draft.put(replace(community, name=name, name_key=fold(name), summary=summary, sources=named_from))

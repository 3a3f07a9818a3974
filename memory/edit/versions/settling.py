"""Brings a document's facts into line with its versions, when one has been read or deleted."""

from collections.abc import Collection
from typing import NamedTuple

from memory.edit.versions.chain import close_gaps, versions_of
from memory.edit.versions.outdating import outdate, those_read, unsaid_facts
from memory.edit.versions.restating import Restating
from memory.write.draft import Draft
from memory.write.shelves import claimed_by
from store.records import Episode, Fact


class Settled(NamedTuple):
    """The uuids of the facts that a version supports beyond those read from it, and of those that it ended."""

    restated: list[str]
    ended: list[str]


async def settle_read_version(draft: Draft, uuid: str, by_engine: bool) -> Settled:
    """Call it once an episode's facts are in the draft. A caller's facts are taken to be all that it says."""
    episode = (await draft.get(Episode, (uuid,)))[uuid]
    if not (versions := await versions_of(draft, episode)):
        return Settled([], [])
    place = [version.uuid for version in versions].index(uuid)
    restating = Restating(draft, episode, {version.uuid for version in versions[:place]})
    restated = await restating.carry_over(await unsaid_facts(draft, versions, versions[place])) if by_engine else []
    stated = [fact.uuid for fact in await claimed_by(draft, Fact, (uuid,)) if uuid in fact.episode_uuids]
    restated += await restating.resume_stated(stated)
    ended = await outdate(draft, versions, versions[place])
    for later in await those_read(draft, versions[place + 1 :]):
        ended += await outdate(draft, versions, later)
    return Settled(restated, ended)


async def settle_deleted_versions(draft: Draft, deleted: Collection[Episode]) -> None:
    """Closes the gaps that these episodes leave. What one of them had ended now ends at the next that was read."""
    for versions, after_gap in await close_gaps(draft, deleted):
        for version in (await those_read(draft, versions[after_gap:]))[:1]:
            await outdate(draft, versions, version)

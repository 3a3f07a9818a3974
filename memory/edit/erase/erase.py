"""Deletes nodes, edges and groups, with everything that depends on them.

Say that `lives_in` is single-valued, and that note B is deleted:

    A  "Ana has lived in Oslo since 2018, and works at Acme."
    B  "Ana moved to Rome in 2022, and works at Acme."

1. Ana LIVES_IN Rome had no other source, so it goes, with its revisions.
2. Ana WORKS_AT Acme stays, and loses B's claim, in its earlier revisions too.
3. Nothing refers to Rome any more, and only a note had named it, so it goes.
4. Ana's timeline is recomputed, and Oslo holds again.
5. `scrub_history` removes B's text from the copies that merges keep. `scrub_text` removes the job steps, summaries and
   community names that were written from anything erased.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from memory.common.errors import ItemErrors
from memory.common.values import stand_in
from memory.edit.claims import entity_without, fact_without, is_supported_without
from memory.edit.erase.scrub_history import scrub_merges
from memory.edit.erase.scrub_text import scrub_derived_text
from memory.edit.erase.withdrawing import (
    clear_shelves_of,
    entities_to_withdraw_from,
    facts_to_withdraw_from,
    revisions_with_text_of,
    text_of,
    withdraw_from_history,
)
from memory.edit.links import saga_chain_conflict
from memory.edit.sagas import rechain
from memory.edit.sentences import default_sentence_of, load_ends, reword_default_sentences
from memory.edit.timelines import recompute_timelines
from memory.edit.versions.chain import with_earlier_versions
from memory.edit.versions.settling import settle_deleted_versions
from memory.read.ownership import not_found
from memory.write.changesets import node_type
from memory.write.draft import Draft
from memory.write.revisions import RevisionNote, revise, revised
from memory.write.shelves import sources_of
from store.bookkeeping import Group, Merge, Redirect
from store.jobs import Job
from store.kinds import EDGE_KINDS, NODE_KINDS
from store.query import Compare, In, RowIn, Select, Touches
from store.records import (
    Community,
    Entity,
    Episode,
    Fact,
    Link,
    LinkType,
    PastFact,
    Record,
    RevisionCause,
    Saga,
    StandIn,
)


@dataclass(frozen=True, slots=True)
class Erased:
    """What a delete did. Its properties are right only once the draft is committed."""

    draft: Draft
    # The uuids of the sources of what was deleted. A fact's are among them only if they were asked for.
    sources: set[str]
    # Those whose last fact was deleted.
    stand_ins: list[StandIn]

    @property
    def deleted(self) -> list[Record]:
        return [*deleted_records(self.draft), *self.stand_ins]

    @property
    def reopened(self) -> list[Fact]:
        draft = self.draft
        return [fact for fact in revised(draft) if (before := draft.stored(Fact, fact.uuid)) and fact.end > before.end]

    def update_reopened(self, reopened: dict[str, Fact]) -> None:
        """Adds to what earlier parts of the erasure reopened, by uuid, some of which this one changed or deleted."""
        for before, after in self.draft.changes():
            if isinstance(after, Fact) and after.uuid in reopened:
                reopened[after.uuid] = after
            elif isinstance(before, Fact):
                reopened.pop(before.uuid, None)
        reopened.update((fact.uuid, fact) for fact in self.reopened)


def deleted_records(draft: Draft) -> list[Record]:
    """Gives the deleted records that a client may have cached: nodes, edges and jobs."""
    gone = (before for before, after in draft.changes() if before and not after)
    return [record for record in gone if node_type(record) or isinstance(record, Job)]


async def delete_nodes(draft: Draft, uuids: Sequence[str]) -> Erased:
    return await Erasure(draft).run(await load_records(draft, uuids, NODE_KINDS, "node"))


async def delete_edges(draft: Draft, uuids: Sequence[str]) -> Erased:
    return await Erasure(draft).run(await load_edges(draft, uuids))


async def load_edges(draft: Draft, uuids: Sequence[str]) -> list[Record]:
    """Refuses the edges that cannot be deleted."""
    records = await load_records(draft, uuids, EDGE_KINDS, "edge")
    chained = await draft.get(Episode, [link.source for link in records if isinstance(link, Link)])
    errors = ItemErrors("uuids")
    for index, link in enumerate(records):
        if isinstance(link, Link) and link.type is LinkType.NEXT_EPISODE and chained[link.source].saga_uuid:
            errors.add(index, saga_chain_conflict())
    errors.raise_any()
    return records


async def with_sources(draft: Draft, edges: Sequence[Record]) -> list[Record]:
    sources = sorted(await sources_of(draft, [fact for fact in edges if isinstance(fact, Fact)]))
    sources += (link.source for link in edges if isinstance(link, Link) and link.type is LinkType.MENTIONS)
    return [*edges, *(await draft.get(Episode, sources)).values()]


async def facts_resting_on(draft: Draft, uuids: Sequence[str]) -> list[Fact]:
    """Gives the facts that would go with these episodes."""
    named = await draft.get(Episode, uuids)
    episodes = {episode.uuid for episode in await with_earlier_versions(draft, named.values())}
    return [fact for fact in await facts_to_withdraw_from(draft, episodes) if not is_supported_without(fact, episodes)]


async def delete_group(draft: Draft) -> int:
    """Erases the draft's group, and gives the number of nodes and edges that it had."""
    group = draft.group
    if group.created_at == draft.now:
        return 0
    counts = await draft.store.count([Select(kind, (draft.group_id,)) for kind in (*NODE_KINDS, *EDGE_KINDS)])
    draft.erases_group = True
    draft.group = Group(uuid=group.uuid, group_id=group.group_id, created_at=draft.now)
    return sum(counts)


async def find_records(draft: Draft, uuids: Sequence[str], kinds: Sequence[type[Record]]) -> dict[str, Record]:
    found: dict[str, Record] = {}
    for kind in kinds:
        found |= await draft.get(kind, [uuid for uuid in uuids if uuid not in found])
    return found


async def load_records(draft: Draft, uuids: Sequence[str], kinds: Sequence[type[Record]], noun: str) -> list[Record]:
    draft.limits.batch("uuids", uuids)
    found = await find_records(draft, uuids, kinds)
    errors = ItemErrors("uuids")
    for index, uuid in enumerate(uuids):
        if uuid not in found:
            errors.add(index, not_found(noun, uuid))
    errors.raise_any()
    return [found[uuid] for uuid in uuids]


class Erasure:
    """One delete, with all that follows from it."""

    def __init__(self, draft: Draft, lists_sources: bool = False, doomed: Collection[str] = ()) -> None:
        self.draft = draft
        self._lists_sources = lists_sources
        # The uuids of the records that a later write erases, and that need not be kept in order until then.
        self._doomed = doomed
        self.group = (draft.group_id,)
        self.gone: set[str] = set()
        # Records that stay, but lost text that a deleted episode gave them.
        self.withdrawn: set[str] = set()
        # Entities that erased text named. The extracted ones go if nothing else refers to them.
        self.named: set[str] = set()
        self.sources: set[str] = set()
        self.changed_facts: list[Fact] = []
        self._stand_ins: list[StandIn] = []

    def erased(self) -> Erased:
        return Erased(self.draft, self.sources, self._stand_ins)

    async def run(self, records: Sequence[Record]) -> Erased:
        draft = self.draft
        await self._erase_facts([record for record in records if isinstance(record, Fact)])
        await self._erase_links([record for record in records if isinstance(record, Link)])
        await self._erase_entities([record for record in records if isinstance(record, Entity)])
        await self.unlink(await self._erase_nodes([one for one in records if isinstance(one, Saga | Community)]))
        episodes = await with_earlier_versions(draft, [record for record in records if isinstance(record, Episode)])
        await self._erase_episodes(episodes)
        await self._erase_entities(await self._unreferenced(self.named))
        await recompute_timelines(draft, [fact for fact in self.changed_facts if fact.source not in self._doomed])
        await settle_deleted_versions(draft, episodes)
        await self._reword_after_lost_names()
        self.withdrawn |= await scrub_merges(draft, self.gone, self.named)
        await scrub_derived_text(draft, self.gone, self.withdrawn)
        if episodes:
            await clear_shelves_of(draft, {episode.uuid for episode in episodes})
        self._stand_ins = await self._lost_stand_ins()
        return self.erased()

    async def unlink(self, links: Collection[Link]) -> None:
        """Removes links of an entity, saga or community that is being erased."""
        self._remove(links)
        self.sources.update(link.source for link in links if link.type is LinkType.MENTIONS)
        members = [link.target for link in links if link.type is LinkType.HAS_EPISODE]
        for episode in (await self.draft.get(Episode, members)).values():
            self.draft.put(replace(episode, saga_uuid=None))

    async def _reword_after_lost_names(self) -> None:
        """An entity that was renamed by erased words has its former name again, and so must its facts."""
        for entity in self.draft.staged(Entity):
            if (before := self.draft.stored(Entity, entity.uuid)) and before.name != entity.name:
                await reword_default_sentences(self.draft, (entity.uuid,), (before.name,))

    async def _lost_stand_ins(self) -> list[StandIn]:
        erased = {fact.target: stand_in(fact) for fact in self.changed_facts if fact.value and fact.uuid in self.gone}
        queries = [Select(Fact, self.group, (Compare("target", "=", uuid),), limit=1) for uuid in erased]
        staying = await self.draft.query_all(queries)
        return [lost for lost, others in zip(erased.values(), staying, strict=True) if not others]

    def _remove(self, records: Collection[Record]) -> None:
        for record in records:
            self.draft.remove(record)
            self.gone.add(record.uuid)

    async def _erase_facts(self, facts: Collection[Fact]) -> None:
        if facts:
            self._remove(facts)
            for past in await self.draft.select(PastFact, In("fact_uuid", [fact.uuid for fact in facts])):
                self.draft.remove(past)
            if self._lists_sources:
                self.sources.update(await sources_of(self.draft, facts))
            self.changed_facts += facts

    async def _erase_links(self, links: Collection[Link]) -> None:
        self._remove(links)
        leaving = await self.draft.get(Episode, [link.target for link in links if link.type is LinkType.HAS_EPISODE])
        for episode in leaving.values():
            self.draft.put(replace(episode, saga_uuid=None))
        await rechain(self.draft, leaving.values())

    async def _erase_nodes(self, nodes: Collection[Record]) -> list[Link]:
        """Removes the nodes, and gives the links that were removed with them."""
        links = await self.draft.select(Link, Touches([node.uuid for node in nodes])) if nodes else []
        self._remove([*nodes, *links])
        return links

    async def _erase_entities(self, entities: Collection[Entity]) -> None:
        if not entities:
            return
        draft, uuids = self.draft, [entity.uuid for entity in entities]
        await self._erase_facts(await draft.select(Fact, Touches(uuids)))
        await self.unlink(await self._erase_nodes(entities))
        redirects = await draft.select(Redirect, In("target", uuids))
        self._remove(redirects)
        self._remove(await draft.select(Merge, In("kept", [*uuids, *(redirect.uuid for redirect in redirects)])))

    async def _erase_episodes(self, episodes: Collection[Episode]) -> None:
        if not episodes:
            return
        draft, named, uuids = self.draft, self.named, {episode.uuid for episode in episodes}
        named.update(link.target for link in await self._erase_nodes(episodes) if link.type is LinkType.MENTIONS)
        await rechain(draft, episodes)
        self._remove(await draft.select(Job, In("episode_uuid", uuids)))
        await self._withdraw_from_facts(uuids)
        for entity in await entities_to_withdraw_from(draft, uuids):
            changed = draft.put(entity_without(entity, uuids))
            if not entity.shelf or replace(changed, claims=entity.claims) != entity:
                self.withdrawn.add(entity.uuid)
            named.add(entity.uuid)
        named.update(end for fact in self.changed_facts for end in fact.entity_ends)

    async def _withdraw_from_facts(self, episodes: set[str]) -> None:
        draft = self.draft
        facts = await facts_to_withdraw_from(draft, episodes, self._doomed)
        await load_ends(draft, facts)
        await self._erase_facts([fact for fact in facts if not is_supported_without(fact, episodes)])
        staying = [fact for fact in facts if fact.uuid not in self.gone]
        for fact in staying:
            await self._withdraw_from(fact, episodes)
        await withdraw_from_history(draft, await revisions_with_text_of(draft, episodes, staying), episodes)

    async def _withdraw_from(self, fact: Fact, episodes: set[str]) -> None:
        draft = self.draft
        changed = fact_without(fact, episodes, default_sentence_of(draft, fact))
        if changed.start != fact.start:
            identity = (fact.source, fact.name_key, fact.target, changed.start)
            twins = await draft.select(Fact, RowIn(("source", "name_key", "target", "start"), [identity]))
            # The start that the other sources imply may be no start that this fact can have.
            if twins or changed.start >= changed.own_end:
                changed = replace(changed, start=fact.start, start_precision=fact.start_precision)
        is_reopened = changed.own_end > fact.own_end or changed.retracted < fact.retracted
        cause = RevisionCause.REOPENED if is_reopened else RevisionCause.UPDATED
        # The revision that this replaces is cleaned with the rest of its history.
        self.changed_facts.append(revise(draft, changed, RevisionNote(cause)))
        # One repetition among many leaves the fact reading as it did, so what was written from it may stay.
        if not fact.shelf or text_of(changed) != text_of(fact):
            self.withdrawn.add(fact.uuid)

    async def _unreferenced(self, uuids: Collection[str]) -> list[Entity]:
        draft = self.draft
        orphans = []
        for entity in (await draft.get(Entity, uuids)).values():
            if entity.extracted and not await self._is_referenced(entity.uuid):
                orphans.append(entity)
        return orphans

    async def _is_referenced(self, uuid: str) -> bool:
        draft, is_target = self.draft, Compare("target", "=", uuid)
        mentioned = Select(Link, self.group, (is_target, Compare("type", "=", LinkType.MENTIONS)), limit=1)
        related = Select(Fact, self.group, (Touches((uuid,)),), limit=1)
        if await draft.query(mentioned):
            return True
        if await draft.query(related):
            return True
        # A community that was built from the graph follows it; one that a caller made holds on to its members.
        communities = await draft.get(Community, [link.source for link in await draft.select(Link, is_target)])
        return any(not community.sources for community in communities.values())

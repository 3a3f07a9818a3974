"""Reads the claims that a record does not hold itself: all of them, or those of some episodes."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Collection, Iterable
from dataclasses import dataclass
from itertools import chain

from memory.common.indexing import Facet, having
from memory.common.limits import check_first
from memory.common.shelves import shape_of, with_only, with_shelved
from memory.read.history import standing_at, versions
from memory.read.paging import DEFAULT_ORDER, Listing, Order, Page
from memory.read.reader import Reader
from store.instants import Instant
from store.query import Compare, Condition, In, Select
from store.records import AnyFact, Entity, Episode, Fact, TextSpan
from store.shelves import ShelvedClaim

SUPPORTS = Compare("supports", "=", True)
BY_EPISODE = Compare("episode_uuid", ">", "")


def _on_shelf(fact: AnyFact) -> tuple[Condition, ...]:
    assert fact.shelf
    known_at = None if isinstance(fact, Fact) else fact.known_at or fact.replaced_at - 1
    return Compare("shelf_uuid", "=", fact.shelf.uuid), *standing_at(known_at)


async def quotes_of(reader: Reader, fact: AnyFact, episode_uuid: str | None) -> list[tuple[str, TextSpan]]:
    """Gives the fact's quotes in one episode, without reading its other sources; or with None, in all of them."""
    if episode_uuid is None:
        return (await with_all_sources(reader, fact)).quotes
    if fact.shelf:
        where = (Compare("episode_uuid", "=", episode_uuid), *_on_shelf(fact))
        fact = with_shelved(fact, await reader.select(Select(ShelvedClaim, (fact.group_id,), where)))
    return [(uuid, span) for uuid, span in fact.quotes if uuid == episode_uuid]


async def with_all_sources(reader: Reader, fact: AnyFact) -> AnyFact:
    """Gives the fact with every claim. Unlike any other read of it, this grows with its sources."""
    if not fact.shelf:
        return fact
    rows = await reader.select(Select(ShelvedClaim, (fact.group_id,), _on_shelf(fact), ("place",)))
    return with_only(fact, [row.claim for row in rows])


async def with_sources_before(reader: Reader, fact: AnyFact, moment: Instant, most: int) -> AnyFact:
    """Gives the fact with at least the last `most` claims at hand that supported it before the moment."""
    if not fact.shelf:
        return fact
    where, groups = (*_on_shelf(fact), Compare("turn", "<", moment)), (fact.group_id,)
    queries = [
        Select(ShelvedClaim, groups, (*where, Compare("shape", "=", shape)), ("turn", "place"), True, limit=most)
        for shape in {shape_of(claim) for claim in fact.claims if claim.supports and claim.episode}
    ]
    return with_shelved(fact, chain.from_iterable(await asyncio.gather(*map(reader.select, queries))))


async def entity_with_claims_of(reader: Reader, entity: Entity, episodes: Collection[str]) -> Entity:
    if not entity.shelf:
        return entity
    where = In("episode_uuid", episodes), Compare("shelf_uuid", "=", entity.shelf.uuid)
    return with_shelved(entity, await reader.select(Select(ShelvedClaim, (entity.group_id,), where)))


async def shelved_support(
    reader: Reader, groups: Collection[str], episodes: Collection[str], known_at: Instant | None = None
) -> list[ShelvedClaim]:
    """Gives the claims on facts' shelves by which these episodes support them."""
    where = In("episode_uuid", episodes), SUPPORTS, *standing_at(known_at)
    return await reader.select(Select(ShelvedClaim, groups, where)) if episodes else []


async def supported_by(
    reader: Reader, groups: Collection[str], episodes: Collection[str], known_at: Instant | None, *where: Condition
) -> list[AnyFact]:
    """Gives the facts that any of the episodes supports, each with those episodes' claims at hand."""
    listing = versions(reader, Select(Fact, groups, (having(groups, Facet.SUPPORT, episodes), *where)), known_at)
    return await with_shelved_support(reader, groups, episodes, known_at, listing, *where)


async def with_shelved_support(
    reader: Reader,
    groups: Collection[str],
    episodes: Collection[str],
    known_at: Instant | None,
    listed: Awaitable[Collection[AnyFact]],
    *where: Condition,
) -> list[AnyFact]:
    """Adds to facts that list any of the episodes as a source all those that have one of them on their shelves."""
    listing, shelved = await asyncio.gather(listed, shelved_support(reader, groups, episodes, known_at))
    rows = by_owner(shelved)
    others = rows.keys() - {fact.fact_uuid for fact in listing}
    rest = await versions(reader, Select(Fact, groups, (In("uuid", others), *where)), known_at) if others else []
    found = (with_shelved(fact, rows.get(fact.fact_uuid, ())) for fact in (*listing, *rest))
    return [fact for fact in found if not set(fact.episode_uuids).isdisjoint(episodes)]


def by_owner(rows: Iterable[ShelvedClaim]) -> dict[str, list[ShelvedClaim]]:
    owned = defaultdict(list)
    for row in rows:
        owned[row.owner_uuid].append(row)
    return owned


@dataclass(frozen=True, slots=True)
class Sources:
    """The episodes that support a fact. In the default order, a page reads only its own part of the shelf."""

    reader: Reader
    fact: AnyFact
    order: Order = DEFAULT_ORDER

    async def page(self, first: int, after: str | None = None) -> Page[Episode]:
        if not self.fact.shelf:
            return await self._among(self.fact.episode_uuids).page(first, after)
        if self.order != DEFAULT_ORDER:
            every = Select(ShelvedClaim, (self.fact.group_id,), (*_on_shelf(self.fact), SUPPORTS))
            shelved = await self.reader.store.project(every, ("episode_uuid",))
            return await self._among({uuid for (uuid,) in shelved if uuid}).page(first, after)
        start = None if after is None else await self._among(()).start(after)
        uuids: dict[str, None] = {}
        size, where = check_first(first) + 1, (*_on_shelf(self.fact), SUPPORTS)
        while len(uuids) < size:
            query = Select(ShelvedClaim, (self.fact.group_id,), where, ("episode_uuid",), True, start, size)
            rows = await self.reader.store.project(query, ("episode_uuid",))
            uuids |= {uuid: None for (uuid,) in rows}
            if len(rows) < size:
                break
            start = rows[-1]
        return await self._among(uuids).page(first, after)

    async def count(self) -> int:
        if isinstance(self.fact, Fact):
            return self.fact.source_count
        return len((await with_all_sources(self.reader, self.fact)).episode_uuids)

    def _among(self, uuids: Collection[str]) -> Listing[Episode]:
        return Listing(self.reader, Select(Episode, (self.fact.group_id,), (In("uuid", uuids),)), self.order)


@dataclass(frozen=True, slots=True)
class SupportedFacts:
    """The facts that an episode supports."""

    reader: Reader
    episode: Episode
    known_at: Instant | None = None

    async def page(self, first: int, after: str | None = None) -> Page[Fact]:
        return await (await self._listing()).page(first, after)

    async def count(self) -> int:
        return await (await self._listing()).count()

    async def _listing(self) -> Listing[Fact]:
        groups, episodes = (self.episode.group_id,), (self.episode.uuid,)
        if self.known_at is not None:
            known = [fact.fact_uuid for fact in await supported_by(self.reader, groups, episodes, self.known_at)]
            return Listing(self.reader, Select(Fact, groups, (In("uuid", known),)), known_at=self.known_at)
        query = Select(Fact, groups, (having(groups, Facet.SUPPORT, episodes),))
        if rows := await shelved_support(self.reader, groups, episodes):
            listing = [uuid for (uuid,) in await self.reader.store.project(query, ("uuid",))]
            query = Select(Fact, groups, (In("uuid", {*listing, *(row.owner_uuid for row in rows)}),))
        return Listing(self.reader, query)

"""How many hops lie between an entity and the records around it."""

from dataclasses import dataclass, field

import numpy as np

from memory.embedding.vectors import Floats
from memory.history import versions
from memory.reader import Reader
from memory.search.catalog import Catalog
from memory.when import When
from store.instants import Instant
from store.query import Compare, In, Select, Touches
from store.records import Community, Entity, Episode, Fact, Link, LinkType, Named

# What a record keeps of its score at 0, 1 and 2 hops, and further off.
_KEPT = (1.0, 0.7, 0.55)
_KEPT_FAR_OFF = 0.4
# Bounds the walk through a hub. The entity's own facts are all taken.
_MOST_EDGES_PER_HOP = 2000
_LINKS: dict[type[Named], LinkType] = {Episode: LinkType.MENTIONS, Community: LinkType.HAS_MEMBER}


@dataclass(slots=True)
class Surroundings:
    """Uuids by hop. A fact is as near as its nearer end, and an episode or community as its nearest entity."""

    group_id: str
    entities: list[set[str]]
    facts: list[set[str]] = field(default_factory=list)

    async def factors(self, reader: Reader, catalog: Catalog) -> Floats:
        factors = np.full(len(catalog.uuids), _KEPT_FAR_OFF, np.float32)
        if catalog.group_id == self.group_id:
            for kept, uuids in reversed(list(zip(_KEPT, await self._rings(reader, catalog.KIND), strict=False))):
                factors[catalog.rows_of(uuids)] = kept
        return factors

    async def _rings(self, reader: Reader, kind: type[Named]) -> list[set[str]]:
        if kind not in _LINKS:
            return self.facts if kind is Fact else self.entities
        rings = []
        for hop, entities in enumerate(filter(None, self.entities[: len(_KEPT)])):
            where = (Compare("type", "=", _LINKS[kind]), In("target", entities))
            links = Select(Link, (self.group_id,), where, ("uuid",), limit=_MOST_EDGES_PER_HOP if hop else None)
            rings.append({source for (source,) in await reader.store.project(links, ("source",))})
        return rings


async def surroundings(reader: Reader, centre: Entity, when: When, now: Instant) -> Surroundings:
    """Along the facts that hold at the search's time."""
    found, seen = Surroundings(centre.group_id, [{centre.uuid}]), {centre.uuid}
    while found.entities[-1] and len(found.facts) < len(_KEPT):
        where = (Touches(found.entities[-1]), *when.fact_conditions(now))
        query = Select(Fact, (centre.group_id,), where, ("uuid",), limit=_MOST_EDGES_PER_HOP if found.facts else None)
        facts = await versions(reader, query, when.known_at)
        found.facts.append({fact.fact_uuid for fact in facts})
        found.entities.append({end for fact in facts for end in (fact.source, fact.target)} - seen)
        seen |= found.entities[-1]
    return found

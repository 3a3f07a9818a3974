"""Short ways for a test to write to one group of a Memory, and to look at it."""

import msgspec

from memory.common.times import format_instant, parse_moment
from memory.common.triple import Triple
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.facts import upsert_triples
from memory.edit.links import LinkUpsert, upsert_links
from memory.edit.timelines import set_ontology
from memory.read.selectors import find_entity
from store.kinds import ALL_KINDS
from store.ontology import Ontology, RelationType
from store.query import Select
from store.records import Fact, LinkType


def triple(words, start=None, end=None, **more):
    """`words` is "subject|relation|object"."""
    subject, relation, object_ = words.split("|")
    dates = {"valid_at": start and parse_moment(start), "invalid_at": end and parse_moment(end)}
    return Triple(subject=subject, relation=relation, object=object_, **dates, **more)


def days(fact):
    return tuple(date and format_instant(date)[:10] for date in (fact.valid_at, fact.invalid_at))


class Scribe:
    def __init__(self, memory, group="notes"):
        self.memory, self.group = memory, group

    async def write(self, change, *arguments, **named):
        result, self.draft = await self.memory.writer.write(
            self.group, "scribe", lambda draft: change(draft, *arguments, **named), ticks=100
        )
        return result

    async def upsert(self, *triples, episode=None):
        uuids = await self.write(upsert_triples, triples, episode)
        return [self.draft.loaded(Fact, uuid) for uuid in uuids]

    async def single_valued(self, *names):
        relations = tuple(RelationType(name=name, single_valued=True) for name in names)
        await self.write(set_ontology, Ontology(relation_types=relations))

    async def note(self, content, said="2024-01-01", *triples, **more):
        """An episode, with the facts and mentions that an extraction would give."""
        (episode,) = await self.write(
            add_episodes, [NewEpisode(content=content, valid_at=parse_moment(said).at, **more)]
        )
        ends = {end for fact in await self.upsert(*triples, episode=episode) for end in fact.entity_ends}
        await self.write(upsert_links, [LinkUpsert(LinkType.MENTIONS, episode.uuid, end) for end in ends])
        return episode

    async def all(self, kind, *where):
        return await self.memory.reader().select(Select(kind, (self.group,), where, ("created_at", "uuid")))

    async def entity(self, name=None, external_id=None):
        return await find_entity(self.memory.reader(), self.group, name, external_id)

    async def fresh(self, record):
        return await self.memory.reader().one(type(record), record.uuid)

    async def stored_text(self):
        return msgspec.json.encode([await self.all(kind) for kind in ALL_KINDS]).decode().casefold()

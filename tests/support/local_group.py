"""A group that is told things, through real ingest on the local engine."""

from functools import partial

from memory.common.access import OPEN
from memory.common.times import format_instant, parse_moment
from memory.common.triple import Triple
from memory.edit.episodes import NewEpisode
from memory.edit.facts import upsert_triples
from memory.edit.timelines import set_ontology
from store.jobs import JobStatus, StepKind
from store.ontology import Ontology
from store.query import Select
from store.records import Entity, Episode, Fact

SAID = "2024-06-12"


class Group:
    def __init__(self, loops):
        self.loops = loops
        self.memory = loops.memory

    async def tell(self, content, said=SAID, **fields):
        moment = parse_moment(said)
        episode = NewEpisode(content=content, valid_at=moment.at, utc_offset=moment.utc_offset, **fields)
        (job,) = await self.loops.jobs.ingest(OPEN, "g", [episode])
        assert job.status is JobStatus.SUCCEEDED, job.error
        return job

    async def write(self, change, ticks=1, **arguments):
        await self.memory.writer.write("g", None, partial(change, **arguments), ticks=ticks)

    async def declare(self, *relations, **fields):
        await self.write(set_ontology, ontology=Ontology(relation_types=relations, **fields))

    async def upsert(self, subject, relation, target, **fields):
        await self.write(upsert_triples, triples=[Triple(subject=subject, relation=relation, object=target, **fields)])

    async def all(self, kind):
        return await self.memory.reader().select(Select(kind, ("g",)))

    async def labels(self):
        return {entity.name: entity.labels for entity in await self.all(Entity)}

    async def facts(self):
        names = {entity.uuid: entity.name for entity in await self.all(Entity)}
        names |= {fact.target: f"<{fact.value.text}>" for fact in await self.all(Fact) if fact.value}
        return sorted(
            f"{names[fact.source]} {fact.name} {names[fact.target]} {day(fact.valid_at)}..{day(fact.invalid_at)}"
            for fact in await self.all(Fact)
        )

    async def sentences(self):
        """Maps each fact's sentence to its quotes."""
        contents = {episode.uuid: episode.content for episode in await self.all(Episode)}
        return {
            fact.sentence: [contents[uuid][start:end] for uuid, (start, end) in fact.quotes]
            for fact in await self.all(Fact)
        }


def day(instant):
    return "" if instant is None else format_instant(instant)[:10]


def thoughts(job):
    return " ".join(step.text for step in job.steps if step.kind is StepKind.THOUGHT)

"""Writes the story into the group `demo`."""

from functools import partial

from memory.common.names import fold
from memory.common.times import Clock, parse_moment
from memory.common.triple import Triple
from memory.core import Memory
from memory.edit.corrections import retract_facts
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.facts import upsert_triples
from memory.edit.sagas import new_link
from memory.edit.timelines import set_ontology
from memory.write.draft import Draft
from memory.write.writer import Writer
from server.demo.story import CAST, CHAPTERS, ONTOLOGY, SAGA, Chapter, Said
from store.instants import Instant
from store.query import Compare, RowIn
from store.records import Episode, Fact, LinkType

GROUP = "demo"


class _ClockStoppedAt(Clock):
    """Gives the group a past, so that `knownAt` has something to show."""

    def __init__(self, instant: Instant) -> None:
        super().__init__()
        self._instant = instant

    def wall(self) -> Instant:
        return self._instant


async def load_demo(memory: Memory) -> None:
    """A chapter that is already there is left alone, and so is whatever was added since."""
    for chapter in CHAPTERS:
        writer = Writer(memory.store, memory.limits, _ClockStoppedAt(parse_moment(chapter.written).at), memory.notifier)
        await writer.write(GROUP, GROUP, partial(_write, chapter), ticks=len(chapter.facts))


async def _write(chapter: Chapter, draft: Draft) -> None:
    external_id = f"newsletter-{chapter.written[:7]}"
    if await draft.select(Episode, Compare("external_id", "=", external_id)):
        return
    if draft.group.ontology is None:
        await set_ontology(draft, ONTOLOGY)
    written = parse_moment(chapter.written).at
    issue = NewEpisode(content=chapter.text, name=chapter.title, valid_at=written, external_id=external_id, saga=SAGA)
    (episode,) = await add_episodes(draft, [issue])

    names = list(
        dict.fromkeys(name for said in chapter.facts + chapter.retracts for name in (said.subject, said.object))
    )
    cast = [EntityUpsert(name=name, labels=[CAST[name][0]], summary=CAST[name][1]) for name in names]
    uuids = {name: entity.uuid for name, entity in zip(names, await upsert_entities(draft, cast), strict=True)}
    for uuid in uuids.values():
        new_link(draft, LinkType.MENTIONS, episode.uuid, uuid)

    if chapter.retracts:
        triples = [(uuids[said.subject], fold(said.relation), uuids[said.object]) for said in chapter.retracts]
        mistakes = await draft.select(Fact, RowIn(("source", "name_key", "target"), triples))
        await retract_facts(draft, [fact.uuid for fact in mistakes], "The newsletter printed a correction.")
    await upsert_triples(draft, [_triple(said, episode) for said in chapter.facts])


def _triple(said: Said, episode: Episode) -> Triple:
    return Triple(
        subject=said.subject,
        relation=said.relation,
        object=said.object,
        valid_at=parse_moment(said.start) if said.start else None,
        invalid_at=parse_moment(said.end) if said.end else None,
        confidence=said.confidence,
        episode_uuids=[episode.uuid],
    )

"""Reads one episode, with no store at hand."""

from collections.abc import Iterable
from typing import NamedTuple

from memory.engines.local.ingest.mentions import Actor, Cast
from memory.engines.local.ingest.merge_statements import settled
from memory.engines.local.ingest.prose import read_passages
from memory.engines.local.ingest.relation_phrases import Phrasebook
from memory.engines.local.ingest.statements import Statement
from memory.engines.local.ingest.structured import Structured
from memory.engines.local.ingest.transcripts import turns
from store.records import Entity, Episode, EpisodeSource


class Reading(NamedTuple):
    statements: list[Statement]
    # Those that it names beyond doubt, whether or not it states anything of them.
    mentioned: list[Actor]


def read_episode(episode: Episode, known: Iterable[Entity], book: Phrasebook) -> Reading:
    """`known` are the group's entities whose names the text may have."""
    cast, now = Cast(), episode.valid_at
    for entity in known:
        cast.know(entity.name, entity.uuid, entity.aliases, entity.labels)
    match episode.source_type:
        case EpisodeSource.JSON:
            statements = Structured(cast, book, now).json(episode.content)
        case EpisodeSource.FACT_TRIPLE:
            statements = Structured(cast, book, now).triples(episode.content)
        case EpisodeSource.MESSAGE:
            statements = read_passages(turns(episode.content, episode.speaker), cast, book, now)
        case EpisodeSource.TEXT:
            statements = read_passages([(episode.speaker, episode.content)], cast, book, now)
    return Reading(settled(statements, now), [actor for actor in cast.mentioned if actor.sure or actor.uuid])

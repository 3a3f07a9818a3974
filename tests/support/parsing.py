"""Parses a text as the local engine does, with no store."""

import sys

from memory.common.times import parse_moment
from memory.engines.local.ingest.parse_episode import parse_episode
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.engines.local.ingest.sought_facts import complete_statements
from store.ontology import Ontology
from store.records import Episode, EpisodeSource

PHRASES = RelationPhrases(Ontology())
SAID = parse_moment("2024-06-12").at


def read(content, valid_at=SAID, **fields):
    episode = Episode(
        uuid="e",
        group_id="g",
        created_at=0,
        arrival=0,
        name="",
        name_key="",
        content=content,
        valid_at=valid_at,
        **fields,
    )
    parsed = parse_episode(episode, (), PHRASES)
    statements = complete_statements(parsed.statements, (), parsed.mentioned, valid_at)
    return parsed._replace(statements=[statement for statement in statements if not statement.only_ends])


def calls_to_read(content):
    count = 0

    def tally(*_):
        nonlocal count
        count += 1

    sys.setprofile(tally)
    try:
        read(content, source_type=EpisodeSource.MESSAGE)
    finally:
        sys.setprofile(None)
    return count

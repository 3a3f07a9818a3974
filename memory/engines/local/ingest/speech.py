"""Gives the grammar what is asserted, with the day on which it was said."""

from collections.abc import Sequence
from itertools import groupby

from memory.common.times import DAY
from memory.engines.local.ingest.mentions import Mentions
from memory.engines.local.ingest.passages import Speech
from memory.engines.local.ingest.prose import read_passages
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.engines.local.ingest.statements import Statement
from memory.english.dates import read_date
from memory.english.tokenizer import keys_of
from store.instants import Instant


def read_speech(
    speeches: Sequence[Speech], mentions: Mentions, phrases: RelationPhrases, now: Instant
) -> list[Statement]:
    """Reads the statements that are asserted. The rest of the text gives only mentions."""
    statements: list[Statement] = []
    asserted = (speech for speech in speeches if speech.is_asserted)
    for said, same_day in groupby(asserted, lambda speech: _said_at(speech.date, now)):
        first = statements[-1].place + 1 if statements else 0
        for statement in read_passages([speech.passage for speech in same_day], mentions, phrases, said):
            statement.place += first
            statements.append(statement)
    if shown := [speech.passage for speech in speeches if not speech.is_asserted]:
        read_passages(shown, mentions, phrases, now)
    return statements


def _said_at(written: str | None, now: Instant) -> Instant:
    """Gives the time from which a turn's "yesterday" counts: that of its own date, if that is surely an earlier day."""
    date = read_date(keys_of(written), 0, now) if written else None
    is_day = date is not None and date.moment.period_end == date.moment.at + DAY
    return min(date.moment.at + DAY - 1, now) if date and is_day else now

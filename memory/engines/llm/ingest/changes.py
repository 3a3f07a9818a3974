"""Turns the endings and corrections that a model read into writes. A quote is their only ground, and is enough."""

from collections.abc import Sequence

from memory.common.date_text import date_text, validity_text
from memory.common.errors import BadInput, quoted
from memory.common.names import fold
from memory.common.times import Moment, moment_of, said
from memory.common.triple import Triple
from memory.engines.llm.ingest.dates import span_of, whole_period
from memory.engines.llm.ingest.reading import ReadChange
from memory.engines.llm.ingest.references import unforgotten
from memory.loops.writes import Ending, Redating
from store.records import DatePrecision, Episode, Fact, TextSpan


def change_of(
    read: ReadChange, fact: Fact, quote: TextSpan, episode: Episode, stated: Sequence[Triple]
) -> Ending | Redating:
    """`stated` is the facts of the same reading."""
    if read.kind == "never_true":
        return Ending(fact.uuid, None, quote=quote)
    start, end = span_of(read, episode)
    if read.kind == "ended":
        given = start if read.on else end
        return Ending(fact.uuid, _end_of(fact, given or _start_of_next(fact, stated), episode), quote=quote)
    if not (start or end):
        raise BadInput("A redated fact needs its right dates, as `since`, `until` or `on`.")
    if read.since and not end and validity_text(fact).startswith(("on ", "in ")):
        start, end = whole_period(read.since, episode)
    elif read.on and fact.invalid_at is None and fact.valid_at and fact.start_precision is not DatePrecision.SAID:
        # "It was in 2019" moves the start of something that goes on, and does not end it.
        end = None
    return Redating(fact.uuid, start, end, quote, unforgotten(read.wording) or None)


def _start_of_next(fact: Fact, stated: Sequence[Triple]) -> Moment | None:
    following = (one.valid_at for one in stated if fold(one.relation) == fact.name_key and not one.invalid_at)
    return min((start for start in following if start and start.at > fact.start), default=None)


def _end_of(fact: Fact, given: Moment | None, episode: Episode) -> Moment:
    end = given or said(episode.valid_at)
    if end.at > fact.start:
        return end
    if end.period_end and end.period_end > fact.start:
        # It began and ended within one day, month or year.
        is_said_within = fact.start < episode.valid_at < end.period_end
        return said(episode.valid_at) if is_said_within else moment_of(end.period_end, end.precision)
    # A start that was only inferred from when something was said gives way to what was said later.
    if fact.start <= episode.valid_at and (fact.start_precision is DatePrecision.SAID or end.at == fact.start):
        return end
    raise BadInput(
        f"{quoted(fact.sentence)} starts on {date_text(fact.start, fact.start_precision)}, so it cannot end on "
        f"{date_text(end.at, end.precision)}. If it is a later state, leave it, and record the earlier one with "
        "`until`. If it was called off, it is never_true."
    )

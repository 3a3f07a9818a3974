"""Turns the dates that a model wrote into a start and an end."""

from memory.common.times import DAY, Moment, parse_moment, said
from memory.engines.llm.ingest.reading import ReadChange, ReadFact
from memory.loops.local_time import as_stored, local_now
from store.instants import SECOND
from store.records import Episode

_SAID = ("said", "now")


def span_of(item: ReadFact | ReadChange, episode: Episode) -> tuple[Moment | None, Moment | None]:
    """An event, and a state with the same period at both ends, holds for just that day, month or year."""
    is_one_period = item.since == item.until and item.since.lower() not in ("", *_SAID)
    if item.on or is_one_period:
        return whole_period(item.on or item.since, episode)
    return _moment(item.since, episode), _moment(item.until, episode)


def whole_period(text: str, episode: Episode) -> tuple[Moment | None, Moment]:
    period = Moment(local_now(episode)) if text.lower() in _SAID else parse_moment(text)
    start = period.at if period.period_end else (local := period.at + period.utc_offset * SECOND) - local % DAY
    end = period.period_end or start + DAY
    return as_stored(Moment(start, end), episode), Moment(end, 2 * end - start)


def _moment(text: str, episode: Episode) -> Moment | None:
    if not text:
        return None
    moment = said(episode.valid_at) if text.lower() in _SAID else parse_moment(text)
    # A model that copies `said_at` has read no date.
    is_copied = moment.period_end is None and moment.at == episode.valid_at
    return said(moment.at) if is_copied else as_stored(moment, episode)

"""Counts "today" by the clock of whoever sent the episode. The days that come of it are stored as days in UTC."""

from memory.common.times import Moment, said
from store.instants import FIRST_INSTANT, LAST_INSTANT, SECOND, Instant
from store.records import Episode


def local_now(episode: Episode) -> Instant:
    """Gives what the sender's clock showed, as if it were a clock in UTC."""
    return min(max(episode.valid_at + episode.utc_offset * SECOND, FIRST_INSTANT), LAST_INSTANT)


def as_stored(moment: Moment | None, episode: Episode) -> Moment | None:
    """Gives the time to store for one that was read by `local_now`.

    East of Greenwich, a day begins before its namesake in UTC does. What happened "today" has happened all the same, so
    until then it takes the time when it was said.
    """
    if moment is None:
        return None
    is_early = moment.period_end is not None and episode.valid_at < moment.at <= local_now(episode)
    return said(episode.valid_at) if moment.is_said or is_early else moment

"""Reading and writing times, and the server's clock."""

import re
import time
from calendar import isleap, monthrange
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from memory.common.errors import BadInput, quoted
from store.instants import FIRST_INSTANT, LAST_INSTANT, SECOND, Instant, to_datetime, to_instant
from store.records import DatePrecision

DAY = 86_400 * SECOND
_PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?", re.ASCII)


class Moment(NamedTuple):
    """A time as it was written. A year, month or day also knows where it ends."""

    at: Instant
    period_end: Instant | None = None
    # Nobody stated it: it is when something was said or written.
    is_said: bool = False
    # The seconds east of UTC with which it was written.
    utc_offset: int = 0

    @property
    def precision(self) -> DatePrecision:
        """The largest unit that its period fills, so that a week is known to the day and a quarter to the month."""
        if self.period_end is None:
            return DatePrecision.SAID if self.is_said else DatePrecision.INSTANT
        days = (self.period_end - self.at) // DAY
        return DatePrecision.YEAR if days >= 365 else DatePrecision.MONTH if days >= 28 else DatePrecision.DAY


def said(at: Instant) -> Moment:
    return Moment(at, is_said=True)


def moment_of(at: Instant, precision: DatePrecision | None) -> Moment:
    """Gives a stored date as a moment of the same precision, for use as one end of another fact."""
    days = (
        {DatePrecision.YEAR: 365, DatePrecision.MONTH: 28, DatePrecision.DAY: 1}.get(precision) if precision else None
    )
    return Moment(at, at + days * DAY) if days else Moment(at, is_said=precision is DatePrecision.SAID)


def period(year: int, month: int | None = None, day: int | None = None) -> Moment:
    start = to_instant(datetime(year, 1 if month is None else month, 1 if day is None else day))
    days = 365 + isleap(year) if month is None else monthrange(year, month)[1] if day is None else 1
    return Moment(start, start + days * DAY)


def parse_moment(text: str) -> Moment:
    written = text.strip().upper()
    try:
        if parts := _PERIOD.fullmatch(written):
            return period(*(int(part) for part in parts.groups() if part))
        if not _TIMESTAMP.fullmatch(written):
            raise ValueError("BC years cannot be stored" if written.startswith("-") else "its form is not known")
        exact = datetime.fromisoformat(written)
        at = to_instant(exact)
        if not FIRST_INSTANT <= at <= LAST_INSTANT:
            raise ValueError("in UTC its year is out of range")
    except ValueError as error:
        raise BadInput(
            f"{quoted(text)} is not a time: {error}. "
            "Write 2021, 2021-03, 2021-03-15 or 2021-03-15T09:30:00Z, with a year from 0001 to 9999."
        ) from None
    return Moment(at, utc_offset=int((exact.utcoffset() or timedelta()).total_seconds()))


@lru_cache(maxsize=8192)
def format_instant(instant: Instant) -> str:
    return to_datetime(instant).isoformat().removesuffix("+00:00") + "Z"


def span(start: Moment | None, end: Moment | None) -> tuple[Instant | None, Instant | None]:
    """Gives both ends as instants. The same year, month or day at both ends means that whole period."""
    if start and end:
        if start == end and end.period_end is not None:
            return start.at, end.period_end
        require_order(start.at, end.at)
    return start.at if start else None, end.at if end else None


def require_order(start: Instant, end: Instant) -> None:
    if end <= start:
        raise BadInput(
            f"The end {format_instant(max(end, FIRST_INSTANT))} is not after the start {format_instant(start)}. "
            "Give a later end, or leave it out."
        )


class Clock:
    """The wall clock, except that it never runs backward. Tests replace `wall`."""

    def __init__(self) -> None:
        self._latest: Instant = 0

    def wall(self) -> Instant:
        return time.time_ns() // 1000

    def now(self, at_least: Instant = 0) -> Instant:
        self._latest = max(self._latest, self.wall(), at_least)
        return self._latest

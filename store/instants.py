"""Time as whole microseconds since 1970 in UTC, which compare and index the same way everywhere."""

from datetime import UTC, datetime, timedelta
from typing import TypeAlias

Instant: TypeAlias = int

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_instant(moment: datetime) -> Instant:
    """A time with no offset is read as UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def to_datetime(instant: Instant) -> datetime:
    return _EPOCH + instant * _MICROSECOND


FIRST_INSTANT = to_instant(datetime.min)
LAST_INSTANT = to_instant(datetime.max)

# Open ends lie just outside years 1 to 9999, so that no comparison needs a case for null.
BEGINNING = FIRST_INSTANT - 1
FOREVER = LAST_INSTANT + 1

SECOND = 1_000_000


def start_or_none(start: Instant) -> Instant | None:
    return None if start == BEGINNING else start


def end_or_none(end: Instant) -> Instant | None:
    # A fact with no start that ends at its own start has ended, so its end must not read as open.
    return None if end == FOREVER else max(end, FIRST_INSTANT)

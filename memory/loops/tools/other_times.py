"""Finds what lies outside the time that a tool was asked about, so that "nothing then" does not read as "never"."""

import asyncio
from collections.abc import Sequence

from memory.common.date_text import is_event
from memory.common.when import Span, When
from memory.loops.run import Run
from memory.read.filters import Test
from memory.read.paging import Listing
from store.instants import Instant
from store.query import Compare, Condition, Select
from store.records import Fact, FactVersion

_HOLDS = Compare("holds", "=", True)


def ended_before(when: When, now: Instant) -> tuple[Condition, ...]:
    return _HOLDS, Compare("end", "<=", (when.window(now) or Span()).start)


def starting_after(when: When, now: Instant) -> tuple[Condition, ...]:
    return _HOLDS, Compare("start", ">=", (when.window(now) or Span()).end)


def has_happened(fact: FactVersion, when: When, now: Instant) -> bool:
    """Tells whether it is an event before the moment asked about. It is over, and it is still true that it happened."""
    return when.valid_during is None and fact.end <= when.moment(now) and is_event(fact)


async def count_at_other_times(run: Run, where: Sequence[Condition], when: When, test: Test = None) -> int:
    if when.valid_during == Span():
        return 0
    queries = [Select(Fact, run.groups, (*where, *dates(when, run.now))) for dates in (ended_before, starting_after)]
    listings = [Listing(run.reader, query, test=test, known_at=run.known_at) for query in queries]
    return sum(await asyncio.gather(*(listing.count() for listing in listings)))

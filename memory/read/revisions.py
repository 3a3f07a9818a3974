"""Lists a fact's revisions: those that are stored whole, and the restatements between them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from memory.read.history import as_known, as_restated
from memory.read.listings import known_at
from memory.read.paging import Page, decode_cursor, encode_cursor
from memory.read.reader import Reader
from store.instants import FOREVER, Instant
from store.query import Compare, Condition, Select
from store.records import AnyFact, PastFact
from store.shelves import Restatement

_recorded_at = attrgetter("recorded_at")


def _restated(whole: Sequence[PastFact], restatements: Sequence[Restatement]) -> Iterator[PastFact]:
    """Yields the revision that each restatement stands for. `whole` is oldest first."""
    for restated in restatements:
        if place := bisect_right(whole, restated.created_at, key=_recorded_at):
            yield as_restated(whole[place - 1], restated)


@dataclass(frozen=True, slots=True)
class Revisions:
    """A fact's revisions, up to the one that was read."""

    reader: Reader
    fact: AnyFact
    newest_first: bool = False

    async def page(self, first: int, after: str | None) -> Page[AnyFact]:
        place = None if after is None else decode_cursor(self._scope, after, [int])[0]
        found: list[AnyFact] = []
        if self.newest_first:
            end = FOREVER if place is None else min(place, FOREVER)
            found = [self.fact] if self.fact.recorded_at < end else []
            found += self._as_read(await self._before(end, first + 1))
        elif place is None or place < self.fact.recorded_at:
            start = -FOREVER if place is None else max(place, -FOREVER)
            found = [*self._as_read(await self._after(start, first + 1)), self.fact]
        return Page(found[:first], len(found) > first, after is not None, self._cursor)

    async def count(self) -> int:
        restated = await self.reader.count(self._restatements()) if self.fact.shelf else 0
        return await self.reader.count(self._whole()) + restated + 1

    async def _after(self, start: Instant, most: int) -> list[PastFact]:
        found = await self.reader.select(self._whole(Compare("recorded_at", ">", start), limit=most))
        if not self.fact.shelf:
            return found
        restatements = await self.reader.select(self._restatements(Compare("created_at", ">", start), limit=most))
        running = await self.reader.select(self._whole(Compare("recorded_at", "<=", start), limit=1, descending=True))
        return sorted([*found, *_restated(running + found, restatements)], key=_recorded_at)[:most]

    async def _before(self, end: Instant, most: int) -> list[PastFact]:
        found = await self.reader.select(self._whole(Compare("recorded_at", "<", end), limit=most, descending=True))
        if not self.fact.shelf:
            return found
        latest = self._restatements(Compare("created_at", "<", end), limit=most, descending=True)
        # A restatement that is older than all of these is not among the latest.
        restated = _restated(found[::-1], await self.reader.select(latest))
        return sorted([*found, *restated], key=_recorded_at, reverse=True)[:most]

    def _as_read(self, revisions: list[PastFact]) -> list[PastFact]:
        moment = known_at(self.fact)
        return revisions if moment is None else [as_known(past, moment) for past in revisions]

    def _whole(self, *where: Condition, limit: int | None = None, descending: bool = False) -> Select[PastFact]:
        own = (Compare("fact_uuid", "=", self.fact.fact_uuid), Compare("recorded_at", "<", self.fact.recorded_at))
        return Select(PastFact, (self.fact.group_id,), (*own, *where), ("recorded_at",), descending, limit=limit)

    def _restatements(
        self, *where: Condition, limit: int | None = None, descending: bool = False
    ) -> Select[Restatement]:
        assert self.fact.shelf
        own = (Compare("shelf_uuid", "=", self.fact.shelf.uuid), Compare("created_at", "<", self.fact.recorded_at))
        return Select(Restatement, (self.fact.group_id,), (*own, *where), ("created_at",), descending, limit=limit)

    @property
    def _scope(self) -> str:
        return f"Revision {self.fact.fact_uuid}{' -' * self.newest_first}"

    def _cursor(self, revision: Any) -> str:
        return encode_cursor(self._scope, (revision.recorded_at,))

"""The two clocks of a read: when a fact was true, and when the server knew it."""

from dataclasses import dataclass

from memory.common.errors import BadInput
from memory.common.times import Moment, span
from store.instants import BEGINNING, FOREVER, Instant
from store.query import Compare, Condition
from store.records import FactVersion


@dataclass(frozen=True, slots=True)
class Span:
    """The time from `start` up to, but not including, `end`."""

    start: Instant = BEGINNING
    end: Instant = FOREVER

    @classmethod
    def between(cls, start: Moment | None, end: Moment | None) -> "Span":
        first, last = span(start, end)
        return cls(BEGINNING if first is None else first, FOREVER if last is None else last)

    def contains(self, column: str) -> tuple[Condition, ...]:
        """Gives the conditions that the column's date is in the span. An open start or end is in no span."""
        return Compare(column, ">=", max(self.start, BEGINNING + 1)), Compare(column, "<", self.end)


@dataclass(frozen=True, slots=True)
class When:
    """A caller's time filter. With no valid time given, it means at `known_at`, or else now."""

    valid_at: Instant | None = None
    valid_during: Span | None = None
    all_time: bool = False
    known_at: Instant | None = None

    def __post_init__(self) -> None:
        if (self.valid_at is not None) + (self.valid_during is not None) + self.all_time > 1:
            raise BadInput("time has more than one of validAt, validDuring and allTime. Keep one.")

    def window(self, now: Instant) -> Span | None:
        """Gives the span in which a fact must hold at some moment. None takes every fact, retracted ones too."""
        if self.all_time or self.valid_during:
            return self.valid_during
        at = self.moment(now)
        return Span(at, at + 1)

    def moment(self, now: Instant) -> Instant:
        """Gives the valid time that the read takes for the present."""
        return next(at for at in (self.valid_at, self.known_at, now) if at is not None)

    def fact_conditions(self, now: Instant) -> tuple[Condition, ...]:
        """Gives the conditions on valid time. `memory.read.history.versions` adds those on recorded time."""
        if (window := self.window(now)) is None:
            return ()
        return Compare("holds", "=", True), Compare("start", "<", window.end), Compare("end", ">", window.start)

    def admits(self, fact: FactVersion, now: Instant) -> bool:
        window = self.window(now)
        return window is None or (fact.holds and fact.start < window.end and fact.end > window.start)

    def episode_conditions(self) -> tuple[Condition, ...]:
        conditions: list[Condition] = []
        if self.valid_at is not None:
            conditions.append(Compare("valid_at", "<=", self.valid_at))
        if self.valid_during:
            conditions += self.valid_during.contains("valid_at")
        if self.known_at is not None:
            conditions.append(Compare("created_at", "<=", self.known_at))
        return tuple(conditions)

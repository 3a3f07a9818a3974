"""Defines a statement, which is a fact as a text gives it, and works out from tense and dates when it holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from memory.common.times import Moment, said
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect
from memory.engines.local.ingest.relations import Relation
from memory.english.dates import Length
from memory.english.time_phrases import Bound, TimePhrase
from store.instants import Instant
from store.records import TextSpan


class Tense(Enum):
    PRESENT = auto()
    PERFECT = auto()
    PAST = auto()


class Effect(Enum):
    """What a statement does to the stored facts."""

    HOLDS = auto()
    # It holds, in place of the subject's earlier facts of this relation.
    REPLACES = auto()
    # It began in place of earlier facts, but is told as a memory: it ends nothing, and later facts end it.
    RECALLS = auto()
    ENDS = auto()
    # It held at some time. That is no reason to end a fact that is known to hold.
    HELD = auto()
    # It was never true.
    RETRACTS = auto()


OPENING = (Effect.HOLDS, Effect.REPLACES, Effect.RECALLS)


class Timing(NamedTuple):
    effect: Effect
    start: Moment | None = None
    end: Moment | None = None


class Sought(NamedTuple):
    """Describes the known fact that a statement is about, where its words leave a part out: "I quit my job".

    The statement's own ends and role must fit that fact too. An end with no name fits anything.
    """

    # With none it is a correction, about any fact just said that has the statement's subject at either end.
    relations: tuple[Relation, ...] = ()
    # Who or what takes the place of the statement's subject.
    heir: Referent | None = None
    # It is about no fact of this one: the new CEO is not the one who goes.
    spares: Referent | None = None
    # If a fact fits, this statement stores nothing: the bare title of "stepped down as CEO".
    supplants: "Statement | None" = None
    # It is about all the facts that fit, and not just the only one.
    every: bool = False
    # Of several that fit, it is about the one that the episode gave last.
    nearest: bool = False
    # Only the episode itself can have given that fact.
    is_local: bool = False
    # It ends this long after that fact's start.
    after: Length | None = None
    # The statement is too doubtful to stand if the subject has another fact of the relation.
    yields: bool = False


@dataclass(slots=True)
class Statement:
    subject: Referent
    relation: Relation
    object: Referent
    timing: Timing
    # The words of the episode's content that say it.
    quotes: list[TextSpan] = field(default_factory=list)
    # The fact's sentence, with `{}` for each end, where the text gave a better one than its relation has.
    wording: str | None = None
    # Counts up with each sentence or record of the episode.
    place: int = 0
    attributes: dict[str, str] = field(default_factory=dict)
    # From a bare "left", which ends whatever ties the subject to the object.
    departure: bool = False
    # It is in the past tense, so it does not say that the fact still holds.
    past: bool = False
    # An ending that is no proof that the fact ever held, like the coffee of "tea instead of coffee".
    only_ends: bool = False
    # It plainly tells the present state of something that people have one of, like "lives in Oslo".
    sole: bool = False
    # It tells of a beginning, like "joined Acme", and not of a state.
    begins: bool = False
    # If known facts fit this, statements about those take its place.
    sought: Sought | None = None
    # For a stored fact: a recent episode said it, so a correction may be about it.
    just_said: bool = False

    @property
    def ends(self) -> tuple[Referent, Referent]:
        """The source and target, in the direction in which the group stores the relation."""
        return (self.object, self.subject) if self.relation.flipped else (self.subject, self.object)

    @property
    def entity_ends(self) -> tuple[Referent, ...]:
        return (self.subject,) if self.object.value else self.ends

    @property
    def role(self) -> str:
        return self.attributes.get("role", "")


def end_after(start: Instant, end: Moment, now: Instant) -> Moment | None:
    """Returns an end that does not precede `start`, or None if there is none.

    Someone who joined in May 2019 and "left in 2019" did so by the end of that year, and not on its first day.
    """
    if start < end.at:
        return end
    latest = _over(end, now)
    return latest if start <= latest.at and start != end.period_end else None


def _over(period: Moment, now: Instant) -> Moment:
    """Returns the time by which the period was over, as precise as the period itself. It is `now` at the latest."""
    if (period.period_end or period.at) > now:
        return said(now)
    return Moment(period.period_end, 2 * period.period_end - period.at) if period.period_end else period


def infer_timing(
    aspect: Aspect, tense: Tense, times: Sequence[TimePhrase], lasting: bool, now: Instant
) -> Timing | None:
    """Works out when a statement holds. Returns None for what has not happened yet, and for contradictory dates."""
    by_bound = {time.bound: time for time in reversed(times)}
    at = by_bound.get(Bound.AT) or by_bound.get(Bound.AS_OF)
    start, end = _explicit_period(by_bound, tense, now)
    if aspect is Aspect.HOLDS and not lasting:
        found = _state_timing(by_bound, tense, start, end, now)
    elif at and tense is Tense.PRESENT and at.upcoming and aspect is not Aspect.HOLDS:
        return None  # "She starts in August."
    elif aspect is Aspect.ENDS:
        found = Timing(Effect.ENDS, None, (at.moment if at else start) or said(now))
        return found if found.end and found.end.at <= now else None
    else:
        effect = Effect.REPLACES if aspect is Aspect.MOVES else Effect.HOLDS
        found = Timing(effect, at.moment if at else start, end)
    if found.start and (found.start.at > now or not _in_order(found.start, found.end)):
        return None
    return found


def _explicit_period(
    by_bound: dict[Bound, TimePhrase], tense: Tense, now: Instant
) -> tuple[Moment | None, Moment | None]:
    if span := by_bound.get(Bound.SPAN):
        return span.moment, span.last
    since, until = by_bound.get(Bound.SINCE), by_bound.get(Bound.UNTIL)
    end = until.moment if until else None
    if until and until.upcoming and tense is not Tense.PAST and until.moment.at <= now:
        end = until.upcoming
    return since.moment if since else None, end


def _state_timing(
    by_bound: dict[Bound, TimePhrase], tense: Tense, start: Moment | None, end: Moment | None, now: Instant
) -> Timing:
    at, length, as_of = by_bound.get(Bound.AT), by_bound.get(Bound.FOR), by_bound.get(Bound.AS_OF)
    if tense is Tense.PERFECT and (start or length):
        return Timing(Effect.HOLDS, start or (length.moment if length else None), end)
    if tense is Tense.PRESENT:
        return Timing(Effect.HOLDS, start or (as_of.moment if as_of else None), end)
    if end:
        return Timing(Effect.HOLDS if start else Effect.ENDS, start, end)
    if during := at or as_of:
        return Timing(Effect.HELD, during.moment, _over(during.moment, now))
    before = by_bound.get(Bound.BEFORE)
    return Timing(Effect.HELD, start, before.moment if before and before.moment.at <= now else said(now))


def _in_order(start: Moment, end: Moment | None) -> bool:
    return end is None or start.at < end.at or (start == end and end.period_end is not None)

"""How something was said, and which sense of its wording that leaves."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.common.times import DAY
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Actor
from memory.engines.local.ingest.relation_phrases import Aspect, Sense
from memory.engines.local.ingest.statements import Tense
from memory.english.dates import MONTHS
from memory.english.time_phrases import Bound, TimePhrase
from store.instants import Instant

# Who "started Dune" last month is reading it; who started it years ago founded it.
_LONG_AGO = 150 * DAY


@dataclass(frozen=True, slots=True)
class Manner:
    tense: Tense = Tense.PRESENT
    times: tuple[TimePhrase, ...] = ()
    adverbs: frozenset[str] = frozenset()
    # Set by words around the wording, such as "stopped" or "no longer".
    aspect: Aspect | None = None
    role: str = ""
    # The verb has no preposition, so only the object's kind tells "joined Acme" from "joined Ana".
    bare: bool = False
    # It happened at some time that cannot be told, as in "years ago".
    long_ago: bool = False


def fitting(subject: Actor, senses: Sequence[Sense], other: Actor, manner: Manner, now: Instant) -> Sense | None:
    """The first sense that suits what both names seem to be, else the first that suits what they can be."""
    possible: list[tuple[int, Sense]] = []
    for sense in senses:
        if sense.relation is None:
            continue
        near, far = sense.relation.subject, sense.relation.object
        near, far = (far, near) if sense.inverse else (near, far)
        if not (subject.kind & near and other.kind & far and _is_met(sense.needs, far, subject, other, manner, now)):
            continue
        if (
            not other.likely & far
            and (manner.bare or other.seems(Kind.PLACE))
            and not _may_be_a_firm(other, far, manner)
        ):
            continue
        if subject.seems(Kind.PERSON) and Kind.PERSON not in near:
            continue
        if far is Kind.PLACE and sense.aspect is Aspect.MOVES and _is_rescheduling(subject, other):
            continue
        possible.append(((not subject.likely & near) + (not other.likely & far), sense))
    return min(possible, key=lambda ranked: ranked[0])[1] if possible else None


def _is_rescheduling(subject: Actor, other: Actor) -> bool:
    """In work notes, things move too: "The Launch moved to March", "PROJ-12 moved to Done"."""
    if other.seems(Kind.PLACE):
        return False
    is_code = any(map(str.isdigit, subject.name)) and not (subject.speaks or subject.labels)
    return is_code or other.name.lower() in MONTHS


def _may_be_a_firm(other: Actor, wanted: Kind, manner: Manner) -> bool:
    """In "joined Ann Taylor as a buyer", the rest of the clause outweighs the given name."""
    dated = any(time.bound is Bound.AT and not time.upcoming for time in manner.times)
    return Kind.COMPANY in wanted and other.seems(Kind.PERSON) and " " in other.name and (bool(manner.role) or dated)


def _has_a_persons_name(actor: Actor) -> bool:
    return actor.seems(Kind.PERSON) or (" " in actor.name and Kind.PERSON in actor.likely)


def _is_met(needs: str, wanted: Kind, subject: Actor, other: Actor, manner: Manner, now: Instant) -> bool:
    match needs:
        case "":
            return True
        case "known":
            return other.seems(wanted)
        case "role":
            return bool(manner.role)
        case "firm":
            return other.seems(wanted) or any(time.moment.at < now - _LONG_AGO for time in manner.times)
        case "name":
            return _has_a_persons_name(other)
        case "person":
            if wanted is Kind.PLACE:
                return subject.seems(Kind.PERSON)
            return _has_a_persons_name(subject) and not other.seems(Kind.PLACE)
        case "site":
            return subject.seems(Kind.ORGANIZATION | Kind.PLACE) and not other.seems(Kind.ORGANIZATION)
        case "time" if manner.aspect is Aspect.ENDS:
            return True
        case "time":
            stretches = (Bound.SINCE, Bound.SPAN) if manner.tense is not Tense.PERFECT else (Bound.SINCE, Bound.FOR)
            return any(time.bound in stretches and not time.upcoming for time in manner.times)
        case _:
            return other.seems(Kind[needs.upper()])

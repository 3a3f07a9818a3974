"""Holds what modifies a predicate (tense, dates, adverbs, job title), and chooses the sense that fits it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from memory.common.times import DAY
from memory.engines.local.ingest.lexicon.name_parts import WELL_KNOWN
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect, Sense
from memory.engines.local.ingest.statements import Tense
from memory.english.dates import MONTHS
from memory.english.time_phrases import Bound, TimePhrase
from store.instants import Instant
from store.records import DatePrecision

# Someone who "started Dune" last month is reading it; someone who started it years ago founded it.
_LONG_AGO = 150 * DAY


class Move(Enum):
    HOME = auto()
    DOUBTFUL = auto()
    # Such as to another tool.
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Modifiers:
    tense: Tense = Tense.PRESENT
    times: tuple[TimePhrase, ...] = ()
    adverbs: frozenset[str] = frozenset()
    # Set by words around the wording, such as "stopped" or "no longer".
    aspect: Aspect | None = None
    # The job title of "joined Acme as an editor".
    role: str = ""
    # The verb has no preposition, so only the object's kind tells "joined Acme" from "joined Ana".
    bare: bool = False
    # It happened at some time that cannot be told, as in "years ago".
    long_ago: bool = False
    # What it ends must have been told in the same episode.
    is_local: bool = False
    # It is told as a memory, as in "when I was a student".
    recalled: bool = False
    # It ends by a plain "not", which is no proof that it ever held.
    denied: bool = False
    # With `denied`: it was not true at any time.
    never: bool = False
    # How likely it is that a "moved" is about a place, as far as the rest of the clause shows.
    moved: Move = Move.HOME
    # The items that say it, from the first to the one after the last.
    words: tuple[int, int] = (0, 0)
    # The fact's sentence, with `{}` for the subject and the object.
    wording: str | None = None


def choose_sense(
    subject: Referent, senses: Sequence[Sense], other: Referent, modifiers: Modifiers, now: Instant
) -> Sense | None:
    """Returns the sense that best suits what both names seem to be, among those that suit what they can be."""
    possible: list[tuple[int, Sense]] = []
    for sense in senses:
        if sense.relation is None or sense.alone == bool(other.name):
            continue
        subject_kind, other_kind = sense.relation.subject, sense.relation.object
        subject_kind, other_kind = (other_kind, subject_kind) if sense.inverse else (subject_kind, other_kind)
        if not (
            subject.kind & subject_kind
            and other.kind & other_kind
            and _meets_condition(sense.condition, other_kind, subject, other, modifiers, now)
        ):
            continue
        if (
            not other.likely & other_kind
            and (modifiers.bare or other.seems(Kind.PLACE))
            and not _may_be_a_firm(other, other_kind, modifiers)
        ):
            continue
        if subject.seems(Kind.PERSON) and Kind.PERSON not in subject_kind:
            continue
        if other_kind is Kind.PLACE and sense.aspect is not Aspect.HOLDS and _is_no_place(subject, other, modifiers):
            continue
        possible.append(((not subject.likely & subject_kind) + (not other.likely & other_kind), sense))
    return min(possible, key=lambda ranked: ranked[0])[1] if possible else None


def _is_no_place(subject: Referent, other: Referent, modifiers: Modifiers) -> bool:
    """True of "The Launch moved to March", "PROJ-12 moved to Done" and "we moved to Quillo for our notes"."""
    if other.seems(Kind.PLACE):
        return False
    is_code = any(map(str.isdigit, subject.name)) and not (subject.is_speaker or subject.labels)
    return is_code or modifiers.moved is Move.OTHER or other.name.lower() in MONTHS


def _may_be_a_firm(other: Referent, wanted: Kind, modifiers: Modifiers) -> bool:
    """In "joined Ann Taylor as a buyer", the rest of the clause outweighs the given name."""
    if Kind.COMPANY in wanted and other.seems(Kind.PLACE) and Kind.COMPANY in other.kind:
        # Only its last word makes "Harbor Lane" a place.
        return " " in other.name and not (other.name[0].isdigit() or other.name.lower() in WELL_KNOWN)
    dated = any(time.bound is Bound.AT and not time.upcoming for time in modifiers.times)
    return Kind.COMPANY in wanted and other.seems(Kind.PERSON) and " " in other.name and (bool(modifiers.role) or dated)


def _has_a_persons_name(referent: Referent) -> bool:
    return referent.seems(Kind.PERSON) or (" " in referent.name and Kind.PERSON in referent.likely)


def _meets_condition(
    condition: str, wanted: Kind, subject: Referent, other: Referent, modifiers: Modifiers, now: Instant
) -> bool:
    """Checks a wording's `!` condition. `lexicon.relations` lists them."""
    match condition:
        case "":
            return True
        case "known":
            return other.seems(wanted)
        case "ceased":
            return modifiers.aspect is Aspect.ENDS
        case "dated":
            return any(time.length or time.moment.precision is not DatePrecision.DAY for time in modifiers.times)
        case "role":
            return bool(modifiers.role)
        case "firm":
            return other.seems(wanted) or any(time.moment.at < now - _LONG_AGO for time in modifiers.times)
        case "name":
            return _has_a_persons_name(other)
        case "person":
            if wanted is Kind.PLACE:
                return subject.seems(Kind.PERSON)
            return _has_a_persons_name(subject) and not other.seems(Kind.PLACE)
        case "site":
            return subject.seems(Kind.ORGANIZATION | Kind.PLACE) and not other.seems(Kind.ORGANIZATION)
        case "time" if modifiers.aspect is Aspect.ENDS:
            return True
        case "time":
            stretches = (Bound.SINCE, Bound.SPAN) if modifiers.tense is not Tense.PERFECT else (Bound.SINCE, Bound.FOR)
            return any(time.bound in stretches and not time.upcoming for time in modifiers.times)
        case _:
            return other.seems(Kind[condition.upper()])

"""Turns a wording and the two names around it into a statement, if their kinds allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory.local.ingest.cast import Actor
from memory.local.ingest.lexicon.relations import Kind
from memory.local.ingest.phrasebook import Aspect, Phrasebook, Sense
from memory.local.ingest.relations import Relation
from memory.local.ingest.statements import Effect, Statement, Tense, timing
from memory.local.ingest.time_phrases import Bound, TimePhrase
from memory.times import DAY, Moment
from store.instants import Instant

_MAX_SENTENCE_CHARS = 400
# Those of which people mostly have one, so that "now" tells of a change.
_ONE_AT_A_TIME = ("works_at", "lives_in", "located_in", "reports_to", "has_role")
_WITH_A_TITLE = ("works_at", "member_of", "leads")


@dataclass(frozen=True, slots=True)
class Manner:
    """How something was said."""

    tense: Tense = Tense.PRESENT
    times: tuple[TimePhrase, ...] = ()
    adverbs: frozenset[str] = frozenset()
    # Set by words around the wording, such as "stopped" or "no longer".
    aspect: Aspect | None = None
    role: str = ""
    # The verb has no preposition, so only the object's kind tells "joined Acme" from "joined Ana".
    bare: bool = False


class Ledger:
    def __init__(self, book: Phrasebook, now: Instant) -> None:
        self.statements: list[Statement] = []
        self.sentence = ""
        self._book = book
        self._now = now

    def state(self, subject: Actor, senses: Sequence[Sense], other: Actor, manner: Manner) -> Statement | None:
        sense = _fitting(subject, senses, other, manner) if subject is not other else None
        if sense is None or sense.relation is None:
            return None
        relation, aspect = sense.relation, self._aspect(sense, manner)
        if aspect is None:
            return None
        if relation.everyday and relation.everyday.in_the_past and (aspect, manner.tense) == (Aspect.HOLDS, Tense.PAST):
            relation = self._book.everyday[relation.everyday.in_the_past]
        when = timing(aspect, manner.tense, manner.times, relation.lasting, self._now)
        if when is None:
            return None
        if when.effect is Effect.HOLDS and _is_change(relation, manner):
            when = when._replace(effect=Effect.REPLACES)
        source, target = (other, subject) if sense.inverse else (subject, other)
        source.narrow(relation.subject)
        target.narrow(relation.object)
        statement = Statement(source, relation, target, when, departure=manner.bare and sense.aspect is Aspect.ENDS)
        # A long sentence says much else, and the default one reads better.
        statement.sentence = self.sentence if len(self.sentence) <= _MAX_SENTENCE_CHARS else None
        if manner.role and relation.meaning in _WITH_A_TITLE:
            statement.attributes["role"] = manner.role
        self.statements.append(statement)
        return statement

    def restate(self, earlier: Statement, aspect: Aspect, other: Actor, manner: Manner) -> Statement | None:
        """The same subject and relation again: the second half of "moved from Oslo to Tarn"."""
        return self.state(earlier.subject, [Sense(earlier.relation, aspect)], other, replace(manner, aspect=None))

    def senses(self, meaning: str, needs: str = "") -> list[Sense]:
        return [Sense(self._book.everyday[meaning], needs=needs)]

    @staticmethod
    def _aspect(sense: Sense, manner: Manner) -> Aspect | None:
        if manner.aspect is None or sense.aspect is manner.aspect:
            return sense.aspect
        # "No longer leaves" and "stopped being born" say nothing.
        lasting = sense.relation is not None and sense.relation.lasting
        return None if sense.aspect is Aspect.ENDS or (lasting and manner.aspect is Aspect.ENDS) else manner.aspect


def _is_change(relation: Relation, manner: Manner) -> bool:
    said_now = "now" in manner.adverbs and manner.adverbs.isdisjoint(("also", "too", "both", "part-time"))
    return said_now and relation.meaning in _ONE_AT_A_TIME


def _fitting(subject: Actor, senses: Sequence[Sense], other: Actor, manner: Manner) -> Sense | None:
    """The first sense that suits what both names seem to be, else the first that suits what they can be."""
    possible: list[tuple[int, Sense]] = []
    for sense in senses:
        if sense.relation is None:
            continue
        near, far = sense.relation.subject, sense.relation.object
        near, far = (far, near) if sense.inverse else (near, far)
        if not (subject.kind & near and other.kind & far and _is_met(sense.needs, far, subject, other, manner)):
            continue
        if (
            not other.likely & far
            and (manner.bare or other.seems(Kind.PLACE))
            and not _may_be_a_firm(other, far, manner)
        ):
            continue
        possible.append(((not subject.likely & near) + (not other.likely & far), sense))
    return min(possible, key=lambda ranked: ranked[0])[1] if possible else None


def _may_be_a_firm(other: Actor, wanted: Kind, manner: Manner) -> bool:
    """In "joined Ann Taylor as a buyer", the rest of the clause outweighs the given name."""
    dated = any(time.bound is Bound.AT and not time.upcoming for time in manner.times)
    return Kind.COMPANY in wanted and other.seems(Kind.PERSON) and (bool(manner.role) or (dated and " " in other.name))


def _is_met(needs: str, wanted: Kind, subject: Actor, other: Actor, manner: Manner) -> bool:
    match needs:
        case "":
            return True
        case "known":
            return other.seems(wanted)
        case "role":
            return bool(manner.role)
        case "firm":
            return other.seems(wanted) or any(_is_longer_than_a_week(time.moment) for time in manner.times)
        case "name":
            return other.seems(Kind.PERSON) or (" " in other.name and Kind.PERSON in other.likely)
        case "person":
            return subject.seems(Kind.PERSON) and not other.seems(Kind.PLACE)
        case "time" if manner.aspect is Aspect.ENDS:
            return True
        case "time":
            stretches = (Bound.SINCE, Bound.SPAN) if manner.tense is not Tense.PERFECT else (Bound.SINCE, Bound.FOR)
            return any(time.bound in stretches and not time.upcoming for time in manner.times)
        case _:
            return other.seems(Kind[needs.upper()])


def _is_longer_than_a_week(moment: Moment) -> bool:
    return (moment.period_end or moment.at) - moment.at > 7 * DAY

"""Turns a wording and the two names around it into a statement, if their kinds allow."""

from collections.abc import Sequence
from dataclasses import replace

from memory.engines.local.ingest.grammar.modifiers import Manner, fitting
from memory.engines.local.ingest.mentions import Actor
from memory.engines.local.ingest.relation_phrases import Aspect, Phrasebook, Sense
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Effect, Statement, Tense, timing
from store.instants import Instant

_MAX_SENTENCE_CHARS = 400
# Those of which people mostly have one, so that "now" tells of a change.
_ONE_AT_A_TIME = ("works_at", "lives_in", "located_in", "reports_to", "has_role")
_WITH_A_TITLE = ("works_at", "member_of", "leads")


class Ledger:
    def __init__(self, book: Phrasebook, now: Instant) -> None:
        self.statements: list[Statement] = []
        self.sentence = ""
        self._book = book
        self._now = now

    def state(self, subject: Actor, senses: Sequence[Sense], other: Actor, manner: Manner) -> Statement | None:
        sense = fitting(subject, senses, other, manner, self._now) if subject is not other else None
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
        elif when.effect is Effect.REPLACES and manner.long_ago and not when.start:
            when = when._replace(effect=Effect.HOLDS)
        source, target = (other, subject) if sense.inverse else (subject, other)
        # A name that is only known to be "based in" a place may yet prove to be a person.
        if relation.meaning != "located_in":
            source.narrow(relation.subject)
        target.narrow(relation.object)
        statement = Statement(source, relation, target, when, departure=manner.bare and sense.aspect is Aspect.ENDS)
        statement.past = manner.tense is Tense.PAST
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

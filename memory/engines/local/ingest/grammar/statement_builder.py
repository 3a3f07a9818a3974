"""Turns a wording and the two names around it into a statement, if their kinds allow."""

from collections.abc import Sequence
from dataclasses import replace

from memory.engines.local.ingest.grammar.modifiers import Modifiers, choose_sense
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect, RelationPhrases, Sense
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Effect, Statement, Tense, infer_timing
from store.instants import Instant

_MAX_SENTENCE_CHARS = 400
# People mostly have one of each of these, so "now" implies a change.
_ONE_AT_A_TIME = ("works_at", "lives_in", "located_in", "reports_to", "has_role")
_WITH_A_TITLE = ("works_at", "member_of", "leads")


class StatementBuilder:
    def __init__(self, phrases: RelationPhrases, now: Instant) -> None:
        self.statements: list[Statement] = []
        self.sentence_text = ""
        self._phrases = phrases
        self._now = now

    def add(
        self, subject: Referent, senses: Sequence[Sense], other: Referent, modifiers: Modifiers
    ) -> Statement | None:
        """Adds and returns a statement for the sense that fits the two referents, if one can be made."""
        sense = choose_sense(subject, senses, other, modifiers, self._now) if subject is not other else None
        if sense is None or sense.relation is None:
            return None
        relation, aspect = sense.relation, self._aspect(sense, modifiers)
        if aspect is None:
            return None
        if (
            relation.everyday
            and relation.everyday.in_the_past
            and (aspect, modifiers.tense) == (Aspect.HOLDS, Tense.PAST)
        ):
            relation = self._phrases.everyday[relation.everyday.in_the_past]
        when = infer_timing(aspect, modifiers.tense, modifiers.times, relation.lasting, self._now)
        if when is None:
            return None
        if when.effect is Effect.HOLDS and _is_change(relation, modifiers):
            when = when._replace(effect=Effect.REPLACES)
        elif when.effect is Effect.REPLACES and modifiers.long_ago and not when.start:
            when = when._replace(effect=Effect.HOLDS)
        source, target = (other, subject) if sense.inverse else (subject, other)
        # A name that is only known to be "based in" a place may yet prove to be a person.
        if relation.everyday_name != "located_in":
            source.narrow(relation.subject)
        target.narrow(relation.object)
        statement = Statement(source, relation, target, when, departure=modifiers.bare and sense.aspect is Aspect.ENDS)
        statement.past = modifiers.tense is Tense.PAST
        # A long sentence says much else, and the default one reads better.
        statement.sentence = self.sentence_text if len(self.sentence_text) <= _MAX_SENTENCE_CHARS else None
        if modifiers.role and relation.everyday_name in _WITH_A_TITLE:
            statement.attributes["role"] = modifiers.role
        self.statements.append(statement)
        return statement

    def add_related(
        self, earlier: Statement, aspect: Aspect, other: Referent, modifiers: Modifiers
    ) -> Statement | None:
        """Adds a statement with an earlier one's subject and relation: the second half of "moved from Oslo to Tarn"."""
        return self.add(earlier.subject, [Sense(earlier.relation, aspect)], other, replace(modifiers, aspect=None))

    def senses(self, everyday_name: str, condition: str = "") -> list[Sense]:
        """Returns the one sense of the everyday relation with this name."""
        return [Sense(self._phrases.everyday[everyday_name], condition=condition)]

    @staticmethod
    def _aspect(sense: Sense, modifiers: Modifiers) -> Aspect | None:
        if modifiers.aspect is None or sense.aspect is modifiers.aspect:
            return sense.aspect
        # "No longer leaves" and "stopped being born" say nothing.
        lasting = sense.relation is not None and sense.relation.lasting
        return (
            None if sense.aspect is Aspect.ENDS or (lasting and modifiers.aspect is Aspect.ENDS) else modifiers.aspect
        )


def _is_change(relation: Relation, modifiers: Modifiers) -> bool:
    said_now = "now" in modifiers.adverbs and modifiers.adverbs.isdisjoint(("also", "too", "both", "part-time"))
    return said_now and relation.everyday_name in _ONE_AT_A_TIME

"""Turns a wording and the two names around it into a statement, if their kinds allow."""

from collections.abc import Sequence
from dataclasses import replace

from memory.engines.local.ingest.grammar.modifiers import Modifiers, choose_sense
from memory.engines.local.ingest.grammar.quotes import Saying, find_quotes
from memory.engines.local.ingest.grammar.sentence import Sentence
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect, RelationPhrases, Sense
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Effect, Statement, Tense, infer_timing
from store.instants import Instant

# People mostly have one of each of these, so "now" implies a change.
_ONE_AT_A_TIME = ("works_at", "lives_in", "located_in", "reports_to", "has_role")
_BESIDES = ("also", "too", "both", "part-time")
_WITH_A_TITLE = ("works_at", "member_of", "leads")


class StatementBuilder:
    def __init__(self, phrases: RelationPhrases, now: Instant) -> None:
        self.statements: list[Statement] = []
        self._sayings: list[Saying] = []
        self._sentences = 0
        self._phrases = phrases
        self._now = now

    def end_sentence(self, sentence: Sentence, offsets: Sequence[int]) -> None:
        """Gives the sentence's statements their quotes. `offsets` lead from its passage to the episode's content."""
        self._sentences += 1
        for saying, (start, end) in zip(self._sayings, find_quotes(sentence, self._sayings), strict=True):
            saying.statement.quotes.append((offsets[start], offsets[end]))
            saying.statement.place = self._sentences
        self._sayings = []

    def add(
        self,
        subject: Referent,
        senses: Sequence[Sense],
        other: Referent,
        modifiers: Modifiers,
        value_at: tuple[int, int] | None = None,
    ) -> Statement | None:
        """Adds and returns a statement for the sense that fits the two referents, if one can be made.

        If `other` is a value, `value_at` gives its items.
        """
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
        if when.effect is Effect.HOLDS and _is_change(relation, aspect, modifiers):
            when = when._replace(effect=Effect.REPLACES)
        elif when.effect is Effect.REPLACES and _is_recalled(modifiers, is_dated=bool(when.start)):
            when = when._replace(effect=Effect.RECALLS)
        elif when.effect is Effect.REPLACES and modifiers.long_ago and not when.start:
            when = when._replace(effect=Effect.HOLDS)
        source, target = (other, subject) if sense.inverse else (subject, other)
        # A name that is only known to be "based in" a place may yet prove to be a person.
        if relation.everyday_name != "located_in":
            source.narrow(relation.subject)
        target.narrow(relation.object)
        statement = Statement(source, relation, target, when, departure=modifiers.bare and sense.aspect is Aspect.ENDS)
        statement.past = modifiers.tense is Tense.PAST
        is_state = aspect is Aspect.HOLDS and when.effect is Effect.HOLDS and not when.end
        statement.sole = (
            is_state and relation.everyday_name in _ONE_AT_A_TIME and modifiers.adverbs.isdisjoint(_BESIDES)
        )
        statement.only_ends = modifiers.denied
        if modifiers.wording:
            statement.wording = modifiers.wording.format(*(("{1}", "{0}") if sense.inverse else ("{0}", "{1}")))
        if modifiers.role and relation.everyday_name in _WITH_A_TITLE:
            statement.attributes["role"] = modifiers.role
        self.statements.append(statement)
        self._sayings.append(Saying(statement, subject, other, modifiers.words, value_at))
        return statement

    def add_related(
        self, earlier: Statement, aspect: Aspect, other: Referent, modifiers: Modifiers
    ) -> Statement | None:
        """Adds a statement with an earlier one's subject and relation: the second half of "moved from Oslo to Tarn"."""
        return self.add(earlier.subject, [Sense(earlier.relation, aspect)], other, replace(modifiers, aspect=None))

    def add_displaced(
        self, chosen: Statement, other: Referent, modifiers: Modifiers, value_at: tuple[int, int] | None = None
    ) -> None:
        """Ends the coffee of "drinks tea instead of coffee", and sees to it that the tea ends nothing else."""
        if chosen.timing.effect not in (Effect.HOLDS, Effect.REPLACES):
            return
        ending = replace(modifiers, aspect=None, wording=None)
        if displaced := self.add(chosen.subject, [Sense(chosen.relation, Aspect.ENDS)], other, ending, value_at):
            displaced.only_ends, displaced.departure = True, False
            if not chosen.relation.is_property:
                chosen.timing, chosen.sole = chosen.timing._replace(effect=Effect.HOLDS), False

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


def _is_recalled(modifiers: Modifiers, is_dated: bool) -> bool:
    """True of "moved years ago", but not of "moved two years ago", which is how people tell of their present home."""
    return modifiers.tense is Tense.PAST and (modifiers.recalled or (not is_dated and "ago" in modifiers.adverbs))


def _is_change(relation: Relation, aspect: Aspect, modifiers: Modifiers) -> bool:
    if relation.is_property:
        return True
    if not modifiers.adverbs.isdisjoint(_BESIDES):
        return False
    is_new_manager = relation.everyday_name == "reports_to" and (aspect is Aspect.BEGINS or "new" in modifiers.adverbs)
    return is_new_manager or ("now" in modifiers.adverbs and relation.everyday_name in _ONE_AT_A_TIME)

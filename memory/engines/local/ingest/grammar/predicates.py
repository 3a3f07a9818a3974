"""Reads what is said of a subject: a wording, its objects, and the role and dates that trail them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memory.engines.local.ingest.grammar.descriptions import ParseContext, apply_description, read_description
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.moves import judge_move
from memory.engines.local.ingest.grammar.noun_phrases import NounPhrase, NounPhrases
from memory.engines.local.ingest.grammar.passing_events import follows_other_matter, is_journey, is_outing
from memory.engines.local.ingest.grammar.sentence import END, NAME, covering
from memory.engines.local.ingest.grammar.value_phrases import ValuePhrases
from memory.engines.local.ingest.grammar.verb_groups import Expects, VerbGroup, match_wordings
from memory.engines.local.ingest.lexicon.nouns import KINDS, is_role
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect, Match, Sense
from memory.engines.local.ingest.statements import Effect, Statement, Tense
from memory.english.dates import WEEKDAYS
from memory.english.lexicon import Form, has_form
from memory.english.time_phrases import Bound, TimePhrase
from memory.english.words import (
    AUXILIARIES,
    CONNECTIVES,
    DETERMINERS,
    INTERJECTIONS,
    PAST_ADVERBS,
    PREPOSITIONS,
    PRONOUNS,
    RELATIVES,
    words,
)

ENDS_CLAUSE = (CONNECTIVES - {"as"}) | RELATIVES | AUXILIARIES | {END, ",", ";", ":", "-", "—", "(", ")", "or"}
_MAX_TAIL_ITEMS = 12
_RECURRING = {f"{day}s" for day in (*WEEKDAYS, "weekend")}
_AFTER_A_NAME = ("back", "early", "rather")
# These may follow an ending that has no object.
_AFTER_AN_ENDING = ENDS_CLAUSE | INTERJECTIONS | words("due aged")
_ONGOING = words("always long since")
_LONG_AGO = ("ago", "later", "originally", "initially", "first", "when", "child", "kid", "teenager", "age")
_RECALLING = re.compile(
    r"\b(?:remember|once|when \S+ (?:was|were)|as a (?:child|kid|teenager|student)|at (?:the )?age"
    r"|back (?:then|when)|those (?:were the )?days|good old|in (?:my|his|her) (?:youth|teens|twenties))\b"
)
# "Back in 2010, I moved" opens a story, while "I moved back in 2010" only gives a date.
_LOOKING_BACK = re.compile(r"(?:way )?back in\b", re.IGNORECASE)
# With any other adverb, as in "not always vegan", a denial is only partial.
_IN_A_PLAIN_DENIAL = words("actually now currently definitely really honestly even instead")
# "Not at Acme because it pays" and "never in Oslo until I was 30" deny no fact.
_ENDS_DENIAL = ENDS_CLAUSE - words("because cause when while where until before after since")


class Subject(NamedTuple):
    referents: list[Referent]
    plural: bool
    # The dates and adverbs that came before it.
    times: tuple[TimePhrase, ...] = ()
    adverbs: frozenset[str] = frozenset()


class Predicate(NamedTuple):
    """A predicate that was read, with the statements that it made. `stop` is the index after it."""

    stop: int
    group: VerbGroup
    modifiers: Modifiers
    statements: list[Statement]


class PredicateParser:
    def __init__(self, context: ParseContext, noun_phrases: NounPhrases) -> None:
        self.context = context
        self._sentence = context.sentence
        self._builder = context.builder
        self._noun_phrases = noun_phrases

    def read(
        self, subject: Subject, index: int, group: VerbGroup, earlier: Predicate | None = None
    ) -> Predicate | None:
        attempts = (
            self._read_with_objects,
            self._read_with_description,
            self._read_with_values,
            self._read_without_object,
        )
        for verb_group, match in match_wordings(self.context, index, group, subject.plural):
            for attempt in attempts:
                if predicate := attempt(subject, index, verb_group, match, earlier):
                    return predicate
        self._read_shared_object(subject, index, group)
        return self._read_possession(subject, index) if group.expects is Expects.FINITE else None

    def read_modifiers(self, subject: Subject, start: int, stop: int, group: VerbGroup) -> Modifiers | None:
        """Collects a predicate's modifiers. Returns None for a plain negation, and for what holds only for a day."""
        sentence = self._sentence
        # "..., since 2019."
        last = stop + (sentence.key(stop) == "," and sentence.key(stop + 1) == END)
        adverbs = subject.adverbs | sentence.adverbs(start, last)
        if any(item.text.lower() in _RECURRING for item in sentence.items[start:last]):
            adverbs |= {"also"}  # What holds on Fridays replaces nothing.
        times = tuple(sentence.times(start, last)) or subject.times
        ended = Modifiers(Tense.PAST, times, adverbs, Aspect.ENDS, words=(start, last))
        if "no longer" in adverbs or (group.negated and "anymore" in adverbs):
            return ended
        if group.negated:
            # "Has not worked there since 2019" says when it ended.
            since = group.tense is Tense.PERFECT and any(time.bound is Bound.SINCE for time in times)
            return ended if since else None
        own_day = any(time.bound is Bound.AT for time in sentence.times(start + 1, last))
        if (
            own_day
            and group.tense is Tense.PRESENT
            and any(key.endswith("ing") for key in sentence.keys[start + 1 : start + 2])
        ):
            return None  # "Is working at Acme today"
        tense = Tense.PAST if adverbs & PAST_ADVERBS else group.tense
        timed = any(time.bound in (Bound.SINCE, Bound.FOR) for time in times)
        if (
            tense is Tense.PERFECT
            and not timed
            and (group.expects is Expects.COMPLEMENT or adverbs & _ONGOING or "since" in sentence.keys)
        ):
            tense = Tense.PRESENT  # "Has been working at" goes on, while "has worked at" may be long over.
        opening = sentence.written(covering(sentence[0].lifted_span, sentence.span(0, 3)))
        recalled = bool(_RECALLING.search(" ".join((*sentence.keys, *adverbs))) or _LOOKING_BACK.match(opening))
        long_ago = any(key in _LONG_AGO or (key[:1].isdigit() and key.endswith("0s")) for key in sentence.keys)
        return Modifiers(
            tense,
            times,
            adverbs,
            group.aspect,
            long_ago=long_ago or recalled or not adverbs.isdisjoint(_LONG_AGO),
            recalled=recalled,
            words=(start, last),
        )

    def read_denial(self, start: int, stop: int, group: VerbGroup) -> Modifiers | None:
        """Gives the modifiers with which "is not allergic to soy" ends that fact, if the denial is a plain one."""
        sentence = self._sentence
        is_plain = sentence.adverbs(start, stop) <= _IN_A_PLAIN_DENIAL and not sentence.times(start, stop)
        is_habit = group.never and group.tense is Tense.PRESENT
        if not (group.negated and is_plain and sentence.key(stop) in _ENDS_DENIAL) or is_habit:
            return None
        return Modifiers(group.tense, aspect=Aspect.ENDS, denied=True, never=group.never, words=(start, stop))

    def _read_with_objects(
        self, subject: Subject, start: int, group: VerbGroup, match: Match, _: Predicate | None
    ) -> Predicate | None:
        sentence = self._sentence
        phrase = self._noun_phrases.list_at(match.stop, as_object=True)
        if phrase is None or not any(sense.relation and not sense.relation.value_type for sense in match.senses):
            return None
        index, role = self._after_object(phrase)
        stop = self.clause_end(index)
        bare = sentence.key(match.stop - 1) not in PREPOSITIONS
        if index < 0 or ((bare or sentence.key(match.stop - 1) == "to") and is_outing(sentence, index, stop)):
            return None
        modifiers = self.read_modifiers(subject, start, stop, group)
        modifiers = modifiers or (None if match.loose else self.read_denial(start, index, group))
        if modifiers is None:
            return Predicate(stop, group, Modifiers(), [])
        if sentence.key(match.stop - 1) == "left" and is_journey(sentence, phrase, modifiers):
            return Predicate(stop, group, Modifiers(), [])
        if phrase.stop > phrase.name_stop:
            aside = sentence.times(phrase.name_stop + 1, phrase.stop - 1)
            modifiers = replace(modifiers, times=tuple(time for time in modifiers.times if time not in aside))
        moved = judge_move(sentence, start, phrase.name_stop - 1, subject.referents[0].is_speaker)
        modifiers = replace(modifiers, role=role, bare=bare, moved=moved)
        statements = self.add_statements(subject.referents, match.senses, phrase.referents, modifiers)
        if not statements:
            return None
        stop = self._read_second_object(subject, statements, match.senses, index, stop, modifiers)
        return Predicate(stop, group, modifiers, statements)

    def add_statements(
        self, subjects: Sequence[Referent], senses: Sequence[Sense], objects: Sequence[Referent], modifiers: Modifiers
    ) -> list[Statement]:
        made = (self._builder.add(referent, senses, other, modifiers) for referent in subjects for other in objects)
        return [statement for statement in made if statement]

    def _after_object(self, phrase: NounPhrase) -> tuple[int, str]:
        """Returns the index after the object and any "as an editor" (-1 if the name is no object), and that title."""
        sentence, index = self._sentence, phrase.stop
        if sentence.key(index) == "'s":
            # "Joined Acme's design team"
            unit = next((at for at in (index + 1, index + 2) if KINDS.get(sentence.key(at)) is Kind.TEAM), None)
            if unit is None and "office" in sentence.keys[index + 1 : index + 3]:
                unit = sentence.keys.index("office", index)
            return (unit + 1, "") if unit and not phrase.referents[-1].seems(Kind.PERSON) else (-1, "")
        if sentence.key(index) == "in" and sentence.key(index + 1) == NAME and sentence.key(index + 2) == "as":
            index += 2
        found = read_description(self.context, index + (sentence.key(index) in ("as", "to")))
        if found and is_role(found.heads[-1][0]) and not found.indefinite > (sentence.key(index) == "as"):
            return found.stop, " and ".join(title for _, title in found.heads)
        whole = self.context.ends_phrase(index) or index > phrase.name_stop or sentence.key(index) in _AFTER_A_NAME
        second_object = sentence.key(index) in (DETERMINERS | PRONOUNS) - {"that"} and not sentence[index].times
        return (index, "") if whole and not second_object else (-1, "")

    def clause_end(self, index: int) -> int:
        sentence = self._sentence
        for stop in range(max(index, 0), index + _MAX_TAIL_ITEMS):
            key = sentence.key(stop)
            in_state = key == "," and (state := sentence[stop + 1].referent) is not None and state.seems(Kind.PLACE)
            verbal = (
                self.context.phrases.is_verb(sentence.key(stop + (key == "to")))
                and sentence.key(stop - 1) not in DETERMINERS
            )
            if (key in ENDS_CLAUSE and not in_state) or verbal or key in PRONOUNS - DETERMINERS:
                return stop
        return index

    def _read_second_object(
        self, subject: Subject, made: list[Statement], senses: list[Sense], index: int, stop: int, modifiers: Modifiers
    ) -> int:
        """Reads the rest of "moved from A to B", "left A for B" or "lives in A and Ben in B", and returns its end."""
        sentence = self._sentence
        link, phrase = sentence.key(index), self._noun_phrases.single_at(index + 1)
        if phrase is None:
            return stop
        if (
            link == "and"
            and sentence.key(phrase.stop) in PREPOSITIONS
            and sentence.key(phrase.stop) in sentence.keys[:index]
        ):
            if (other := self._noun_phrases.single_at(phrase.stop + 1)) and sentence.key(other.stop) in (END, ",", ";"):
                gapped = replace(modifiers, times=(*sentence[other.stop].times,), words=(phrase.stop, other.stop))
                self.add_statements(phrase.referents, senses, other.referents, gapped)
                return other.stop
            return stop
        for statement in made if self.context.ends_phrase(phrase.name_stop) else ():
            effect, plain = statement.timing.effect, replace(modifiers, role="", bare=True)
            if (effect, link, statement.relation.everyday_name) == (Effect.ENDS, "to", "owns"):
                self.add_statements(
                    phrase.referents,
                    [Sense(statement.relation, Aspect.BEGINS)],
                    [statement.object],
                    replace(plain, aspect=None),
                )
            elif link == "at" and effect is Effect.HOLDS and statement.object.seems(Kind.TEAM) and not modifiers.times:
                # "Leads the Payments team at Acme"
                self.add_statements([statement.subject], self._builder.senses("works_at"), phrase.referents, modifiers)
            elif effect is Effect.ENDS and link in ("to", "for") and statement.subject in subject.referents:
                # "Left Oslo for Rome" may be a journey.
                if link == "to" or statement.relation.everyday_name != "lives_in":
                    self._builder.add_related(statement, Aspect.MOVES, phrase.referents[0], plain)
            elif (
                link == "with"
                and statement.relation.everyday_name == "founded"
                and phrase.referents[0].likely & Kind.PERSON
            ):
                partners = self._noun_phrases.list_at(index + 1, as_object=True) or phrase
                self.add_statements(partners.referents, senses, [statement.object], modifiers)
            elif link == "from" and (
                effect in (Effect.REPLACES, Effect.RECALLS) or statement.relation.everyday_name == "works_at"
            ):
                self._builder.add_related(statement, Aspect.ENDS, phrase.referents[0], plain)
        return stop

    def _read_with_description(
        self, subject: Subject, start: int, group: VerbGroup, match: Match, _: Predicate | None
    ) -> Predicate | None:
        sense = next((sense for sense in match.senses if sense.relation is None), None)
        reduced = group.reduced and match.stop <= start + 1
        found = read_description(self.context, match.stop) if sense and not reduced else None
        if not (sense and found):
            return None
        following = self._sentence.key(found.stop)
        if not (self.context.ends_phrase(found.stop) or following.endswith(("ed", "ing"))):
            return None
        stop = self.clause_end(found.stop)
        modifiers = self.read_modifiers(subject, start, stop, group)
        # "Is not my best friend" denies only the "best".
        if (
            modifiers is None
            and sense.aspect is Aspect.HOLDS
            and all(is_role(n) or n == t.lower() for n, t in found.heads)
        ):
            modifiers = self.read_denial(start, found.stop, group)
        if modifiers is None:
            return Predicate(stop, group, Modifiers(), [])
        if sense.aspect is not Aspect.HOLDS:
            modifiers = replace(modifiers, aspect=modifiers.aspect or sense.aspect)
        if len(subject.referents) == 2 and found.heads[-1][0] in ("colleagues", "coworkers") and found.link == "at":
            return Predicate(
                stop,
                group,
                modifiers,
                self.add_statements(subject.referents, self._builder.senses("works_at"), found.owners, modifiers),
            )
        if len(subject.referents) == 2 and not found.owners and (pair := self.context.phrases.noun(found.heads[-1][0])):
            mutual = [sense for sense in pair if sense.relation and sense.relation.symmetric]
            plural = found.heads[-1][0].endswith("s") and not found.possessed and following not in ("of", "at", "in")
            return Predicate(
                stop,
                group,
                modifiers,
                self.add_statements(subject.referents[:1], mutual * plural, subject.referents[1:], modifiers),
            )
        made = [
            statement
            for referent in subject.referents
            for statement in apply_description(self.context, referent, found, modifiers)
        ]
        if not (made or found.owners) and subject.referents[0].is_speaker:
            return None  # "I am an only child" is an open statement.
        open_ended = not found.owners or found.link == "in"
        return Predicate(found.stop if open_ended else stop, group, modifiers, made)

    def read_more_values(self, subject: Subject, index: int, earlier: Predicate) -> Predicate | None:
        """Reads values that share the earlier "be" or "have": "is vegan and allergic to soy"."""
        is_complement = earlier.group.expects is Expects.COMPLEMENT
        if is_complement or any(statement.relation.pinned for statement in earlier.statements):
            for match in self.context.phrases.matches("be" if is_complement else "have", self._sentence.keys, index):
                if predicate := self._read_with_values(subject, index, earlier.group, match, None):
                    return predicate
        return None

    def _read_with_values(
        self, subject: Subject, start: int, group: VerbGroup, match: Match, _: Predicate | None
    ) -> Predicate | None:
        """Reads "is allergic to peanuts and shellfish", "is vegan" and "costs 20 euros"."""
        if self._sentence.keys[start : start + 2] == ["'s", "is"]:
            return None  # "Luigi's is vegan" tells of a restaurant.
        if group.tense is Tense.PERFECT and "got" in self._sentence.keys[start : match.stop]:
            group = replace(group, tense=Tense.PRESENT)
        values = ValuePhrases(self.context, group.negated)
        for sense in match.senses:
            found = values.after(sense, start, match.stop, follows_be=group.expects is Expects.COMPLEMENT)
            if found is None:
                continue
            modifiers = self.read_modifiers(subject, start, found.stop, group)
            # "Is not severely allergic" denies only the word in the gap.
            modifiers = modifiers or (None if match.loose else self.read_denial(start, found.stop, group))
            if modifiers is None:
                return Predicate(found.stop, group, Modifiers(), [])
            if made := values.add(subject.referents, sense, found, modifiers):
                return Predicate(found.stop, group, modifiers, made)
        return None

    def _read_without_object(
        self, subject: Subject, start: int, group: VerbGroup, match: Match, _: Predicate | None
    ) -> Predicate | None:
        """Reads an ending that leaves its object to be sought: "quit my job", "left in 2019", "died of cancer"."""
        sentence, senses = self._sentence, [sense for sense in match.senses if sense.alone]
        key, stop = sentence.key(match.stop), self.clause_end(match.stop)
        is_death = any(sense.relation and sense.relation.lasting for sense in senses)
        has_purpose = key == "to" and has_form(sentence.key(match.stop + 1), Form.BASE)
        has_purpose &= sentence.key(match.stop - 1) != "left"
        has_tail = key in ("of", "from", "at", "in") if is_death else has_purpose
        if not senses or not (key in _AFTER_AN_ENDING or has_tail or (is_death and key.endswith("ly"))):
            return None
        modifiers = self.read_modifiers(subject, start, stop, group)
        if modifiers is None or modifiers.tense is Tense.PRESENT:
            return None
        if sentence.key(match.stop - 1) == "quit" and follows_other_matter(sentence, start):
            modifiers = replace(modifiers, is_local=True)  # "I used to smoke. I quit."
        made = self.add_statements(subject.referents, senses, [Referent("")], modifiers)
        return Predicate(stop, group, modifiers, made) if made else None

    def _read_shared_object(self, subject: Subject, index: int, group: VerbGroup) -> None:
        """Reads the first verb of "founded and runs Acme" as if it stood in the place of the second."""
        sentence, phrases = self._sentence, self.context.phrases
        if (
            sentence.key(index + 1) == "and"
            and phrases.is_verb(sentence.key(index))
            and sentence.key(index + 2).isalpha()
        ):
            context = replace(self.context, sentence=sentence.with_word(index + 2, sentence.key(index)))
            for verb_group, match in match_wordings(context, index + 2, group, subject.plural):
                if self._read_with_objects(subject, index, verb_group, match, None):
                    return

    def _read_possession(self, subject: Subject, index: int) -> Predicate | None:
        """Reads "has a son named Ivo" and "has two sisters, Ana and Eve"."""
        sentence = self._sentence
        start = index + 1 + (sentence.key(index + 1) == "got")
        if sentence.key(index) not in ("has", "have", "adopted") or len(subject.referents) > 2:
            return None
        found = read_description(self.context, start)
        if found is None or found.owners or sentence.key(found.stop) not in ("named", "called", ",", ":"):
            return None
        phrase = self._noun_phrases.list_at(found.stop + 1, as_object=True)
        if phrase is None or sentence.key(phrase.stop) not in ENDS_CLAUSE - AUXILIARIES:
            return None
        found = replace(found, owners=subject.referents, link="'s", possessed=True)
        made = [
            statement
            for referent in phrase.referents
            for statement in apply_description(self.context, referent, found, Modifiers(words=(index, phrase.stop)))
        ]
        return Predicate(phrase.stop, VerbGroup(), Modifiers(), made)

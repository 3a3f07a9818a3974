"""Reads what is said of a subject: a wording, its objects, and the role and dates that trail them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memory.engines.local.ingest.grammar.descriptions import Scene, describe, read_description
from memory.engines.local.ingest.grammar.modifiers import Manner
from memory.engines.local.ingest.grammar.noun_phrases import Parties, Party
from memory.engines.local.ingest.grammar.sentence import END, NAME
from memory.engines.local.ingest.grammar.verb_groups import Expects, VerbGroup, wordings
from memory.engines.local.ingest.lexicon.nouns import KINDS, is_role
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Actor
from memory.engines.local.ingest.relation_phrases import Aspect, Match, Sense
from memory.engines.local.ingest.statements import Effect, Statement, Tense
from memory.english.time_phrases import Bound, TimePhrase
from memory.english.words import (
    AUXILIARIES,
    CONNECTIVES,
    DETERMINERS,
    PAST_ADVERBS,
    PREPOSITIONS,
    PRONOUNS,
    RELATIVES,
    words,
)

ENDS_CLAUSE = (CONNECTIVES - {"as"}) | RELATIVES | AUXILIARIES | {END, ",", ";", ":", "-", "—", "(", ")", "or"}
_MAX_TAIL_ITEMS = 12
_ONGOING = words("always long since")
_LONG_AGO = ("ago", "later", "originally", "initially", "first", "when", "child", "kid", "teenager", "age")
# "Joined Ana for lunch" and "left Acme at noon" are about one day.
_OUTINGS = words(
    """lunch dinner breakfast coffee drinks call meeting chat walk noon midnight day night evening weekend holiday
    vacation trip visit stage panel hurry charge behind train flight bus"""
)


class Subject(NamedTuple):
    actors: list[Actor]
    plural: bool
    # The dates and adverbs that came before it.
    times: tuple[TimePhrase, ...] = ()
    adverbs: frozenset[str] = frozenset()


class Said(NamedTuple):
    stop: int
    group: VerbGroup
    manner: Manner
    statements: list[Statement]


class Predicates:
    def __init__(self, scene: Scene, parties: Parties) -> None:
        self.scene = scene
        self._line = scene.line
        self._ledger = scene.ledger
        self._parties = parties

    def read(self, subject: Subject, index: int, group: VerbGroup, earlier: Said | None = None) -> Said | None:
        for reading, match in wordings(self.scene, index, group, subject.plural):
            for attempt in (self._with_objects, self._with_description, self._without_object):
                if said := attempt(subject, index, reading, match, earlier):
                    return said
        self._shared_object(subject, index, group)
        return self._possession(subject, index) if group.expects is Expects.FINITE else None

    def manner(self, subject: Subject, start: int, stop: int, group: VerbGroup) -> Manner | None:
        """None for a plain denial, and for what holds only for a day."""
        line = self._line
        # "..., since 2019."
        last = stop + (line.key(stop) == "," and line.key(stop + 1) == END)
        adverbs = subject.adverbs | line.adverbs(start, last)
        times = tuple(line.times(start, last)) or subject.times
        if "no longer" in adverbs or (group.negated and "anymore" in adverbs):
            return Manner(Tense.PAST, times, adverbs, Aspect.ENDS)
        if group.negated:
            # "Has not worked there since 2019" says when it ended.
            since = group.tense is Tense.PERFECT and any(time.bound is Bound.SINCE for time in times)
            return Manner(Tense.PAST, times, adverbs, Aspect.ENDS) if since else None
        own_day = any(time.bound is Bound.AT for time in line.times(start + 1, last))
        if (
            own_day
            and group.tense is Tense.PRESENT
            and any(key.endswith("ing") for key in line.keys[start + 1 : start + 2])
        ):
            return None  # "Is working at Acme today"
        tense = Tense.PAST if adverbs & PAST_ADVERBS else group.tense
        timed = any(time.bound in (Bound.SINCE, Bound.FOR) for time in times)
        if (
            tense is Tense.PERFECT
            and not timed
            and (group.expects is Expects.COMPLEMENT or adverbs & _ONGOING or "since" in line.keys)
        ):
            tense = Tense.PRESENT  # "Has been working at" goes on, while "has worked at" may be long over.
        long_ago = any(key in _LONG_AGO or (key[:1].isdigit() and key.endswith("0s")) for key in line.keys)
        return Manner(tense, times, adverbs, group.aspect, long_ago=long_ago or not adverbs.isdisjoint(_LONG_AGO))

    def _with_objects(
        self, subject: Subject, start: int, group: VerbGroup, match: Match, _: Said | None
    ) -> Said | None:
        line = self._line
        party = self._parties.listed(match.stop, as_object=True)
        if party is None or not any(sense.relation for sense in match.senses):
            return None
        index, role = self._after_object(party)
        stop = self.clause_end(index)
        bare = line.key(match.stop - 1) not in PREPOSITIONS
        if index < 0 or ((bare or line.key(match.stop - 1) == "to") and self._is_outing(index, stop)):
            return None
        manner = self.manner(subject, start, stop, group)
        if manner is None:
            return Said(stop, group, Manner(), [])
        if party.stop > party.name_stop:
            aside = line.times(party.name_stop + 1, party.stop - 1)
            manner = replace(manner, times=tuple(time for time in manner.times if time not in aside))
        manner = replace(manner, role=role, bare=bare)
        statements = self.state(subject.actors, match.senses, party.actors, manner)
        if not statements:
            return None
        stop = self._second_object(subject, statements, match.senses, index, stop, manner)
        return Said(stop, group, manner, statements)

    def state(
        self, subjects: Sequence[Actor], senses: Sequence[Sense], objects: Sequence[Actor], manner: Manner
    ) -> list[Statement]:
        made = (self._ledger.state(actor, senses, other, manner) for actor in subjects for other in objects)
        return [statement for statement in made if statement]

    def _after_object(self, party: Party) -> tuple[int, str]:
        """The index after the object and any "as an editor", with that title; -1 if the name is not the object."""
        line, index = self._line, party.stop
        if line.key(index) == "'s":
            # "Joined Acme's design team"
            unit = next((at for at in (index + 1, index + 2) if KINDS.get(line.key(at)) is Kind.TEAM), None)
            if unit is None and "office" in line.keys[index + 1 : index + 3]:
                unit = line.keys.index("office", index)
            return (unit + 1, "") if unit and not party.actors[-1].seems(Kind.PERSON) else (-1, "")
        if line.key(index) == "in" and line.key(index + 1) == NAME and line.key(index + 2) == "as":
            index += 2
        found = read_description(self.scene, index + (line.key(index) in ("as", "to")))
        if found and is_role(found.heads[-1][0]) and not found.indefinite > (line.key(index) == "as"):
            return found.stop, " and ".join(title for _, title in found.heads)
        whole = self.scene.ends_phrase(index) or index > party.name_stop or line.key(index) in ("back", "early")
        second_object = line.key(index) in (DETERMINERS | PRONOUNS) - {"that"} and not line[index].times
        return (index, "") if whole and not second_object else (-1, "")

    def clause_end(self, index: int) -> int:
        line = self._line
        for stop in range(max(index, 0), index + _MAX_TAIL_ITEMS):
            key = line.key(stop)
            in_state = key == "," and (state := line[stop + 1].actor) is not None and state.seems(Kind.PLACE)
            verbal = self.scene.book.is_verb(line.key(stop + (key == "to"))) and line.key(stop - 1) not in DETERMINERS
            if (key in ENDS_CLAUSE and not in_state) or verbal or key in PRONOUNS - DETERMINERS:
                return stop
        return index

    def _is_outing(self, index: int, stop: int) -> bool:
        keys = self._line.keys[index:stop]
        at_an_hour = any(key == "at" and self._line.key(at + 1)[:1].isdigit() for at, key in enumerate(keys, index))
        at_a_spot = keys[:1] == ["at"] and not DETERMINERS.isdisjoint(keys[1:2])
        return at_an_hour or at_a_spot or keys[:1] == ["early"] or not _OUTINGS.isdisjoint(keys)

    def _second_object(
        self, subject: Subject, made: list[Statement], senses: list[Sense], index: int, stop: int, manner: Manner
    ) -> int:
        """The rest of "moved from A to B", "left A for B", "moved to B from A", and "lives in A and Ben in B"."""
        line = self._line
        link, party = line.key(index), self._parties.one(index + 1)
        if party is None:
            return stop
        if link == "and" and line.key(party.stop) in PREPOSITIONS and line.key(party.stop) in line.keys[:index]:
            if (other := self._parties.one(party.stop + 1)) and line.key(other.stop) in (END, ",", ";"):
                self.state(party.actors, senses, other.actors, replace(manner, times=(*line[other.stop].times,)))
                return other.stop
            return stop
        for statement in made if self.scene.ends_phrase(party.name_stop) else ():
            effect, plain = statement.timing.effect, replace(manner, role="", bare=True)
            if (effect, link, statement.relation.meaning) == (Effect.ENDS, "to", "owns"):
                self.state(
                    party.actors,
                    [Sense(statement.relation, Aspect.BEGINS)],
                    [statement.object],
                    replace(plain, aspect=None),
                )
            elif link == "at" and effect is Effect.HOLDS and statement.object.seems(Kind.TEAM) and not manner.times:
                # "Leads the Payments team at Acme"
                self.state([statement.subject], self._ledger.senses("works_at"), party.actors, manner)
            elif effect is Effect.ENDS and link in ("to", "for") and statement.subject in subject.actors:
                # "Left Oslo for Rome" may be a journey.
                if link == "to" or statement.relation.meaning != "lives_in":
                    self._ledger.restate(statement, Aspect.MOVES, party.actors[0], plain)
            elif link == "with" and statement.relation.meaning == "founded" and party.actors[0].likely & Kind.PERSON:
                partners = self._parties.listed(index + 1, as_object=True) or party
                self.state(partners.actors, senses, [statement.object], manner)
            elif link == "from" and (effect is Effect.REPLACES or statement.relation.meaning == "works_at"):
                self._ledger.restate(statement, Aspect.ENDS, party.actors[0], plain)
        return stop

    def _with_description(
        self, subject: Subject, start: int, group: VerbGroup, match: Match, _: Said | None
    ) -> Said | None:
        sense = next((sense for sense in match.senses if sense.relation is None), None)
        reduced = group.reduced and match.stop <= start + 1
        found = read_description(self.scene, match.stop) if sense and not reduced else None
        if not (sense and found):
            return None
        following = self._line.key(found.stop)
        if not (self.scene.ends_phrase(found.stop) or following.endswith(("ed", "ing"))):
            return None
        stop = self.clause_end(found.stop)
        manner = self.manner(subject, start, stop, group)
        if manner is None:
            return Said(stop, group, Manner(), [])
        if sense.aspect is not Aspect.HOLDS:
            manner = replace(manner, aspect=manner.aspect or sense.aspect)
        if len(subject.actors) == 2 and found.heads[-1][0] in ("colleagues", "coworkers") and found.link == "at":
            return Said(
                stop, group, manner, self.state(subject.actors, self._ledger.senses("works_at"), found.owners, manner)
            )
        if len(subject.actors) == 2 and not found.owners and (pair := self.scene.book.noun(found.heads[-1][0])):
            mutual = [sense for sense in pair if sense.relation and sense.relation.symmetric]
            plural = found.heads[-1][0].endswith("s") and not found.possessed and following not in ("of", "at", "in")
            return Said(
                stop, group, manner, self.state(subject.actors[:1], mutual * plural, subject.actors[1:], manner)
            )
        made = [statement for actor in subject.actors for statement in describe(self.scene, actor, found, manner)]
        open_ended = not found.owners or found.link == "in"
        return Said(found.stop if open_ended else stop, group, manner, made)

    def _without_object(
        self, subject: Subject, start: int, group: VerbGroup, match: Match, earlier: Said | None
    ) -> Said | None:
        """The second half of "joined Acme in 2015 and left in 2019"."""
        if self._line.key(match.stop) not in ENDS_CLAUSE or self._line.key(match.stop - 1) in PREPOSITIONS:
            return None
        manner = self.manner(subject, start, match.stop, group)
        if manner and earlier and len(earlier.statements) == 1 and manner.times:
            before = earlier.statements[0]
            senses = [
                sense for sense in match.senses if (sense.relation, sense.aspect) == (before.relation, Aspect.ENDS)
            ]
            if made := self.state([before.subject], senses, [before.object], manner):
                return Said(match.stop, group, manner, made)
        return None

    def _shared_object(self, subject: Subject, index: int, group: VerbGroup) -> None:
        """The first verb of "founded and runs Acme", read as if it stood in the place of the second."""
        line, book = self._line, self.scene.book
        if line.key(index + 1) == "and" and book.is_verb(line.key(index)) and line.key(index + 2).isalpha():
            scene = replace(self.scene, line=line.with_word(index + 2, line.key(index)))
            for reading, match in wordings(scene, index + 2, group, subject.plural):
                if self._with_objects(subject, index, reading, match, None):
                    return

    def _possession(self, subject: Subject, index: int) -> Said | None:
        """Reads "has a son named Ivo" and "has two sisters, Ana and Eve"."""
        line = self._line
        start = index + 1 + (line.key(index + 1) == "got")
        if line.key(index) not in ("has", "have", "adopted") or len(subject.actors) > 2:
            return None
        found = read_description(self.scene, start)
        if found is None or found.owners or line.key(found.stop) not in ("named", "called", ",", ":"):
            return None
        party = self._parties.listed(found.stop + 1, as_object=True)
        if party is None or line.key(party.stop) not in ENDS_CLAUSE - AUXILIARIES:
            return None
        found = replace(found, owners=subject.actors, link="'s", possessed=True)
        made = [statement for actor in party.actors for statement in describe(self.scene, actor, found, Manner())]
        return Said(party.stop, VerbGroup(), Manner(), made)

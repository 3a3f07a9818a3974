"""Sets an episode's statements against the stored facts: what to add, what to restate, and what ends."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memory.common.names import fold
from memory.common.times import Moment
from memory.common.triple import Triple
from memory.engines.local.ingest.mentions import Actor
from memory.engines.local.ingest.relation_phrases import Phrasebook
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Effect, Statement, end_after
from store.instants import FOREVER, Instant
from store.records import Entity, Fact

# What "left" can end. Each such fact has both of its ends named in the episode.
_TIES = ("works_at", "member_of", "leads", "works_on", "studies_at", "lives_in")


class Ending(NamedTuple):
    fact: Fact
    at: Instant


def relations_touched(statement: Statement, book: Phrasebook) -> list[Relation]:
    departs = statement.departure and statement.relation.meaning in _TIES
    return [book.everyday[meaning] for meaning in _TIES] if departs else [statement.relation]


class Reconciler:
    def __init__(
        self,
        entities: Mapping[Actor, Entity],
        stored: Iterable[Fact],
        book: Phrasebook,
        single_valued: set[str],
        now: Instant,
    ) -> None:
        self.triples: list[Triple] = []
        self.endings: dict[str, Ending] = {}
        self._entities = entities
        self._book = book
        self._single_valued = single_valued
        self._now = now
        self._restated: set[str] = set()
        self._between: defaultdict[tuple[str, str, str], list[Fact]] = defaultdict(list)
        self._lines: defaultdict[tuple[str, str, bool], list[Fact]] = defaultdict(list)
        for fact in stored:
            if fact.holds:
                self._between[fact.source, fact.name_key, fact.target].append(fact)
                self._lines[fact.source, fact.name_key, False].append(fact)
                self._lines[fact.target, fact.name_key, True].append(fact)

    def take(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            if statement.timing.effect is Effect.HOLDS:
                self._holds(statement, statement.timing.end)
        for statement in statements:
            match statement.timing.effect:
                case Effect.REPLACES:
                    self._holds(statement, self._replaces(statement))
                case Effect.ENDS:
                    self._ends(statement)
                case Effect.HELD:
                    self._held(statement)

    def _holds(self, statement: Statement, end: Moment | None) -> None:
        start = statement.timing.start
        facts = self._facts(statement, statement.relation)
        current = next((fact for fact in facts if fact.start <= self._now < fact.end), None)
        uuid = None
        if current and not end:
            self._restated.add(current.uuid)
        if current and start and not end and statement.relation.everyday:
            if start.at < current.start and _start_is_inferred(current):
                uuid = current.uuid
            elif current.valid_at is not None and start.at != current.start < (start.period_end or start.at):
                start = None  # A promotion, or a rougher date, does not begin the job again.
        if start and not end and not uuid and statement.relation.everyday:
            uuid = self._begun(statement, start, facts)
        self._add(statement, start, end, current or next(iter(facts), None), uuid)

    def _begun(self, statement: Statement, start: Moment, facts: Sequence[Fact]) -> str | None:
        """The fact that this is the start of, when only its end was known: "left in 2020", then "joined in 2015"."""
        for fact in facts:
            if fact.valid_at is None and (start.period_end or start.at + 1) <= fact.own_end < FOREVER:
                between = any(start.at <= other.start < fact.own_end for other in facts)
                if not between and (statement.past or self._now < fact.own_end):
                    return fact.uuid
        return None

    def _replaces(self, statement: Statement) -> Moment | None:
        """Ends the facts that it follows, and returns its own end: the start of a later one, if there is any."""
        _, start, end = statement.timing
        relation, key = statement.relation, fold(statement.relation.name)
        if key in self._single_valued and not relation.flipped:
            return end  # The timeline does this, and can also undo it.
        at, same = start or Moment(self._now), self._facts(statement, relation)
        for fact in self._lines.get((self._entities[statement.subject].uuid, key, relation.flipped), ()):
            if fact in same or fact.uuid in self._restated or (fact.end <= at.at and fact.cut != at.at):
                continue
            if fact.start <= at.at or (_start_is_inferred(fact) and fact.start < (at.period_end or at.at)):
                self._end(fact, at.at)
            elif end is None or fact.start < end.at:
                end = Moment(fact.start)
        return end

    def _ends(self, statement: Statement) -> None:
        end = statement.timing.end or Moment(self._now)
        ended = over = False
        for relation in relations_touched(statement, self._book):
            for fact in self._facts(statement, relation):
                # What was only taken to hold since it was mentioned gives way to what is said later.
                yields = _start_is_inferred(fact) and fact.start <= self._now < fact.end
                at = end_after(fact.start, end, self._now) or (end if yields else None)
                # An ending that is told again has a second source, which outlasts the erasing of the first.
                if at and (at.at < fact.end or fact.cut != FOREVER):
                    self._end(fact, at.at)
                    ended = True
                over |= at is not None
        # "Left Oslo" is no proof of having lived there.
        if not (ended or over or (statement.departure and statement.relation.meaning == "lives_in")):
            self._add(statement, None, end)

    def _held(self, statement: Statement) -> None:
        _, start, end = statement.timing
        overlapping = (
            fact
            for fact in self._facts(statement, statement.relation)
            if (start is None or start.at < fact.end) and (end is None or fact.start <= end.at)
        )
        if next(overlapping, None) is None:
            self._add(statement, start, end)

    def _facts(self, statement: Statement, relation: Relation) -> list[Fact]:
        source, target = self._entities[statement.subject].uuid, self._entities[statement.object].uuid
        key = fold(relation.name)
        forward, backward = self._between.get((source, key, target), []), self._between.get((target, key, source), [])
        return forward + backward if relation.symmetric else backward if relation.flipped else forward

    def _add(
        self,
        statement: Statement,
        start: Moment | None,
        end: Moment | None,
        like: Fact | None = None,
        uuid: str | None = None,
    ) -> None:
        source, target = (self._entities[actor] for actor in statement.ends)
        if like and like.source == target.uuid:
            source, target = target, source  # A marriage is one fact, whoever is named first.
        if end and not start and statement.timing.effect is Effect.REPLACES and end.at > self._now:
            start = Moment(self._now)
        if source.uuid != target.uuid:
            self.triples.append(
                Triple(
                    subject=source.name,
                    subject_id=source.uuid,
                    relation=statement.relation.name,
                    object=target.name,
                    object_id=target.uuid,
                    uuid=uuid,
                    sentence=statement.sentence,
                    valid_at=start,
                    invalid_at=end,
                    attributes=statement.attributes,
                )
            )

    def _end(self, fact: Fact, at: Instant) -> None:
        if fact.uuid not in self.endings or at < self.endings[fact.uuid].at:
            self.endings[fact.uuid] = Ending(fact, at)


def _start_is_inferred(fact: Fact) -> bool:
    return fact.valid_at is not None and bool(fact.claims) and all(claim.start is None for claim in fact.claims)

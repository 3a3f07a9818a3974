"""Compares an episode's statements with the stored facts, to decide what to add, what to restate and what to end."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memory.common.names import fold
from memory.common.times import Moment
from memory.common.triple import Triple
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Effect, Statement, end_after
from store.instants import FOREVER, Instant
from store.records import Entity, Fact

# The relations that a bare "left" can end. Only facts between the two names of the statement are ended.
_ENDED_BY_LEAVING = ("works_at", "member_of", "leads", "works_on", "studies_at", "lives_in")


class Ending(NamedTuple):
    fact: Fact
    at: Instant


def relations_touched(statement: Statement, phrases: RelationPhrases) -> list[Relation]:
    departs = statement.departure and statement.relation.everyday_name in _ENDED_BY_LEAVING
    return [phrases.everyday[everyday_name] for everyday_name in _ENDED_BY_LEAVING] if departs else [statement.relation]


class Reconciler:
    """Plans the changes for an episode: `triples` to upsert, and `endings` for stored facts."""

    def __init__(
        self,
        entities: Mapping[Referent, Entity],
        stored: Iterable[Fact],
        phrases: RelationPhrases,
        single_valued: set[str],
        now: Instant,
    ) -> None:
        self.triples: list[Triple] = []
        self.endings: dict[str, Ending] = {}
        self._entities = entities
        self._phrases = phrases
        self._single_valued = single_valued
        self._now = now
        self._restated: set[str] = set()
        self._between: defaultdict[tuple[str, str, str], list[Fact]] = defaultdict(list)
        self._timelines: defaultdict[tuple[str, str, bool], list[Fact]] = defaultdict(list)
        for fact in stored:
            if fact.holds:
                self._between[fact.source, fact.name_key, fact.target].append(fact)
                self._timelines[fact.source, fact.name_key, False].append(fact)
                self._timelines[fact.target, fact.name_key, True].append(fact)

    def reconcile(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            if statement.timing.effect is Effect.HOLDS:
                self._apply_holds(statement, statement.timing.end)
        for statement in statements:
            match statement.timing.effect:
                case Effect.REPLACES:
                    self._apply_holds(statement, self._end_replaced(statement))
                case Effect.ENDS:
                    self._apply_ends(statement)
                case Effect.HELD:
                    self._apply_held(statement)

    def _apply_holds(self, statement: Statement, end: Moment | None) -> None:
        start = statement.timing.start
        facts = self._matching_facts(statement, statement.relation)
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
            uuid = self._fact_missing_start(statement, start, facts)
        self._add_triple(statement, start, end, current or next(iter(facts), None), uuid)

    def _fact_missing_start(self, statement: Statement, start: Moment, facts: Sequence[Fact]) -> str | None:
        """Finds the uuid of a fact that lacks this start: "left in 2020" was stored, and now "joined in 2015" comes."""
        for fact in facts:
            if fact.valid_at is None and (start.period_end or start.at + 1) <= fact.own_end < FOREVER:
                between = any(start.at <= other.start < fact.own_end for other in facts)
                if not between and (statement.past or self._now < fact.own_end):
                    return fact.uuid
        return None

    def _end_replaced(self, statement: Statement) -> Moment | None:
        """Ends the facts that the statement replaces, and returns its own end, which a later fact's start may set."""
        _, start, end = statement.timing
        relation, key = statement.relation, fold(statement.relation.name)
        if key in self._single_valued and not relation.flipped:
            return end  # The timeline does this, and can also undo it.
        at, same = start or Moment(self._now), self._matching_facts(statement, relation)
        for fact in self._timelines.get((self._entities[statement.subject].uuid, key, relation.flipped), ()):
            if fact in same or fact.uuid in self._restated or (fact.end <= at.at and fact.cut != at.at):
                continue
            if fact.start <= at.at or (_start_is_inferred(fact) and fact.start < (at.period_end or at.at)):
                self._end_fact(fact, at.at)
            elif end is None or fact.start < end.at:
                end = Moment(fact.start)
        return end

    def _apply_ends(self, statement: Statement) -> None:
        end = statement.timing.end or Moment(self._now)
        ended = over = False
        for relation in relations_touched(statement, self._phrases):
            for fact in self._matching_facts(statement, relation):
                # A fact whose start is only the time when it was mentioned gives way to what is said later.
                yields = _start_is_inferred(fact) and fact.start <= self._now < fact.end
                at = end_after(fact.start, end, self._now) or (end if yields else None)
                # A repeated ending is recorded again, so that it survives if the first episode is erased.
                if at and (at.at < fact.end or fact.cut != FOREVER):
                    self._end_fact(fact, at.at)
                    ended = True
                over |= at is not None
        # "Left Oslo" is no proof of having lived there.
        if not (ended or over or (statement.departure and statement.relation.everyday_name == "lives_in")):
            self._add_triple(statement, None, end)

    def _apply_held(self, statement: Statement) -> None:
        _, start, end = statement.timing
        overlapping = (
            fact
            for fact in self._matching_facts(statement, statement.relation)
            if (start is None or start.at < fact.end) and (end is None or fact.start <= end.at)
        )
        if next(overlapping, None) is None:
            self._add_triple(statement, start, end)

    def _matching_facts(self, statement: Statement, relation: Relation) -> list[Fact]:
        source, target = self._entities[statement.subject].uuid, self._entities[statement.object].uuid
        key = fold(relation.name)
        forward, backward = self._between.get((source, key, target), []), self._between.get((target, key, source), [])
        return forward + backward if relation.symmetric else backward if relation.flipped else forward

    def _add_triple(
        self,
        statement: Statement,
        start: Moment | None,
        end: Moment | None,
        like: Fact | None = None,
        uuid: str | None = None,
    ) -> None:
        source, target = (self._entities[referent] for referent in statement.ends)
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

    def _end_fact(self, fact: Fact, at: Instant) -> None:
        if fact.uuid not in self.endings or at < self.endings[fact.uuid].at:
            self.endings[fact.uuid] = Ending(fact, at)


def _start_is_inferred(fact: Fact) -> bool:
    return fact.valid_at is not None and bool(fact.claims) and all(claim.start is None for claim in fact.claims)

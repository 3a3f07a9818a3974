"""Upserts triples as facts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from memory.common import triple as triple_rules
from memory.common.attributes import merged
from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import Conflict, EverwasError, ItemErrors, NotFound, quoted
from memory.common.names import default_sentence, fold
from memory.common.ontology import OntologyRules
from memory.common.times import require_order
from memory.common.triple import Triple
from memory.edit.claims import from_claims, with_claims
from memory.edit.entities import uuid_in_use
from memory.edit.identity import Identities
from memory.edit.timelines import recompute_ends
from memory.edit.vocabulary import Vocabulary
from memory.write.draft import Draft
from memory.write.revisions import RevisionNote, revise
from store.instants import BEGINNING, FOREVER, Instant
from store.query import RowIn
from store.records import Entity, Episode, Fact, FactClaim, RevisionCause


async def upsert_triples(
    draft: Draft, triples: Sequence[Triple], episode: Episode | None = None, importing: bool = False
) -> list[str]:
    """Stores the triples, and gives the uuid of each one's fact. Open the draft with a tick for each triple.

    With `episode`, the triples are that episode's claims, and undated ones are about the time when it was said.
    """
    draft.limits.batch("triples", triples)
    batch = _Batch(draft, len(triples), episode, importing)
    await run_in_thread_if_large(len(triples), lambda: batch.check(triples))
    await batch.resolve_ends()
    await batch.load_facts()
    await run_in_thread_if_large(len(triples), batch.apply)
    batch.errors.raise_any()
    return batch.uuids


@dataclass(frozen=True, slots=True)
class UpsertCounts:
    """What an upsert did, by triple. A triple that repeats an earlier one of its batch counts as unchanged."""

    created: int
    updated: int
    unchanged: int

    @classmethod
    def of(cls, committed: Draft, uuids: Sequence[str]) -> "UpsertCounts":
        facts = [committed.loaded(Fact, uuid) for uuid in set(uuids)]
        created = sum(fact.created_at == committed.now for fact in facts)
        updated = sum(fact.recorded_at == committed.now and fact.cause is RevisionCause.UPDATED for fact in facts)
        return cls(created, updated, len(uuids) - created - updated)


def start_in_use(other: Fact) -> Conflict:
    return Conflict(f"The fact {other.uuid} has this triple and start already. Update that one, or give another start.")


class _Item(NamedTuple):
    place: int
    triple: Triple
    source: str
    relation: str
    target: str


class _Batch:
    def __init__(self, draft: Draft, size: int, episode: Episode | None, importing: bool) -> None:
        self.draft = draft
        self.episode = episode
        self.episode_uuid = episode.uuid if episode else None
        self.importing = importing
        self.rules = OntologyRules(draft.group.ontology)
        self.errors = ItemErrors("triples")
        self.uuids: list[str] = []
        self._arrivals = draft.next_arrivals(size)
        # The last item's tick is the recorded time, so every fact holds as known at the moment that it was recorded.
        self._first_tick = draft.now - size + 1
        self._valid: dict[int, Triple] = {}
        self._items: list[_Item] = []
        self._taken: set[str] = set()
        # The uuids of each triple's facts, by start.
        self._of_triple: defaultdict[tuple[str, str, str], dict[Instant, list[str]]] = defaultdict(dict)
        self._timelines: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._stale_timelines: set[tuple[str, str]] = set()

    def check(self, triples: Sequence[Triple]) -> None:
        for place, triple in enumerate(triples):
            try:
                self._valid[place] = triple_rules.check_triple(triple, self.draft.limits)
            except EverwasError as error:
                self.errors.add(place, error)

    async def resolve_ends(self) -> None:
        triples = self._valid.values()
        names = {name for triple in triples for name in (triple.subject, triple.object)}
        ids = {given for triple in triples for given in (triple.subject_id, triple.object_id) if given}
        labels = dict.fromkeys(
            label for triple in triples for label in (triple.subject_type, triple.object_type) if label
        )
        known = await Identities.load(self.draft, names, ids, extracted=bool(self.episode))
        self._vocabulary = await Vocabulary.load(
            self.draft, labels, dict.fromkeys(triple.relation for triple in triples)
        )

        def end(name: str, given_id: str | None, label: str | None) -> str:
            entity = known.resolve(name, given_id)
            if label and label not in entity.labels:
                entity = self.draft.put(replace(entity, labels=self._vocabulary.labelled(entity, (label,))))
            if entity.extracted and not self.episode:
                self.draft.put(replace(entity, extracted=False))
            return entity.uuid

        def resolve_all() -> None:
            for place, triple in self._valid.items():
                try:
                    source = end(triple.subject, triple.subject_id, triple.subject_type)
                    target = end(triple.object, triple.object_id, triple.object_type)
                except EverwasError as error:
                    self.errors.add(place, error)
                else:
                    self._items.append(_Item(place, triple, source, fold(triple.relation), target))

        await run_in_thread_if_large(len(triples), resolve_all)

    async def load_facts(self) -> None:
        draft, single_valued = self.draft, self.rules.single_valued
        # An entity made in this write has no stored facts, but an earlier step of the write may have staged some.
        staged = bool(draft.staged(Fact))
        old = [item for item in self._items if staged or draft.stored(Entity, item.source)]
        facts: list[Fact] = []
        if timeline_keys := {(item.source, item.relation) for item in old if item.relation in single_valued}:
            facts += await draft.select(Fact, RowIn(("source", "name_key"), timeline_keys))
        if triples := {item[2:] for item in old if item.relation not in single_valued}:
            facts += await draft.select(Fact, RowIn(("source", "name_key", "target"), triples))
        for fact in facts:
            self._register(fact)
        given = {item.triple.uuid for item in self._items if item.triple.uuid}
        self._taken = await draft.uuids_in_use(given - {fact.uuid for fact in facts})
        await draft.get(Episode, {uuid for item in self._items for uuid in item.triple.episode_uuids})

    def apply(self) -> None:
        for item in self._items:
            try:
                self.uuids.append(self._apply(item))
            except EverwasError as error:
                self.uuids.append("")
                self.errors.add(item.place, error)
        for timeline_key in list(self._stale_timelines):
            self._recompute_timeline(timeline_key)
        if not self.rules.is_empty:
            # Checked last, since a later item may give an entity its type.
            for item, uuid in zip(self._items, self.uuids, strict=True):
                if uuid:
                    with self.errors.at(item.place):
                        self._check_rules(self.draft.loaded(Fact, uuid))

    def _apply(self, item: _Item) -> str:
        draft, triple = self.draft, item.triple
        timeline_key = (item.source, item.relation)
        siblings = self._siblings(item)
        # Recomputing a timeline for every item would be quadratic, so it waits until an item depends on the result.
        if timeline_key in self._stale_timelines and any(
            not triple.valid_at or fact.start == BEGINNING for fact in siblings
        ):
            self._recompute_timeline(timeline_key)
            siblings = self._siblings(item)
        said_at = self.episode.valid_at if self.episode else self._first_tick + item.place
        fact = self._fact_with_uuid(triple, siblings) or self._fact_meant(triple, siblings, said_at)
        if fact and triple.uuid not in (None, fact.uuid):
            raise start_in_use(fact)
        if fact:
            fact = self._restate(fact, triple, siblings, said_at)
        else:
            fact = self._create(item, self._implied_start(item, siblings, said_at))
        if item.relation in self.rules.single_valued:
            self._stale_timelines.add(timeline_key)
        elif fact.end != fact.own_end:
            recompute_ends(draft, (fact,), single_valued=False)
        if triple.vector:
            draft.vectors[Fact, fact.uuid] = triple.vector
        return fact.uuid

    def _siblings(self, item: _Item) -> list[Fact]:
        """Gives the facts with the item's subject, relation and object that it could mean."""
        by_start, triple = self._of_triple.get(item[2:]), item.triple
        if not by_start:
            return []
        starts = (triple.valid_at.at, BEGINNING) if triple.valid_at and not triple.uuid else by_start
        return [self.draft.loaded(Fact, uuid) for start in starts for uuid in by_start.get(start, ())]

    def _fact_with_uuid(self, triple: Triple, siblings: list[Fact]) -> Fact | None:
        if triple.uuid is None:
            return None
        fact = next((fact for fact in siblings if fact.uuid == triple.uuid), None)
        if not fact and (triple.uuid in self._taken or self.draft.peek(Fact, triple.uuid)):
            raise uuid_in_use(triple.uuid)
        return fact

    def _fact_meant(self, triple: Triple, siblings: list[Fact], said_at: Instant) -> Fact | None:
        if not siblings:
            return None
        if triple.valid_at:
            return triple_rules.meant_by_start(siblings, triple.valid_at.at)
        if triple.invalid_at:
            return triple_rules.meant_by_end(siblings, triple.invalid_at.at)
        if self.importing:
            return triple_rules.meant_by_import(siblings)
        return triple_rules.holding_at(siblings, said_at) or next((f for f in siblings if f.start == said_at), None)

    def _implied_start(self, item: _Item, siblings: list[Fact], said_at: Instant) -> Instant:
        if item.triple.valid_at or item.triple.invalid_at or self.importing:
            return BEGINNING
        if self.episode or any(fact.retracted or fact.end <= said_at for fact in siblings):
            return said_at
        timeline = self._timelines.get((item.source, item.relation), ())
        return said_at if any(not self.draft.loaded(Fact, uuid).retracted for uuid in timeline) else BEGINNING

    def _create(self, item: _Item, implied_start: Instant) -> Fact:
        draft, triple = self.draft, item.triple
        relation = self._vocabulary.relations[item.relation]
        sentence = default_sentence(
            draft.loaded(Entity, item.source).name, relation, draft.loaded(Entity, item.target).name
        )
        end = triple.invalid_at.at if triple.invalid_at else FOREVER
        fact = Fact(
            uuid=triple.uuid or next(draft.fresh_uuids),
            group_id=draft.group_id,
            created_at=draft.now,
            recorded_at=draft.now,
            actor=draft.actor,
            cause_episode=self.episode_uuid,
            arrival=self._arrivals[item.place],
            source=item.source,
            target=item.target,
            name=relation,
            name_key=item.relation,
            sentence=triple.sentence or sentence,
            worded=bool(triple.sentence),
            confidence=1.0 if triple.confidence is None else triple.confidence,
            attributes=merged({}, triple.attributes),
            start=triple.valid_at.at if triple.valid_at else implied_start,
            stated_end=end,
            end=end,
        )
        if self.episode or triple.episode_uuids:
            fact = from_claims(fact, self._claims(triple, implied_start), sentence)
        self._register(fact)
        return draft.put(fact)

    def _restate(self, fact: Fact, triple: Triple, siblings: list[Fact], said_at: Instant) -> Fact:
        draft = self.draft
        sentence = default_sentence(
            draft.loaded(Entity, fact.source).name, fact.name, draft.loaded(Entity, fact.target).name
        )
        # Should the fact's other sources be erased, this one still says that it held by then.
        implied_start = said_at if self.episode and not triple.invalid_at else fact.start
        changed = with_claims(fact, self._claims(triple, implied_start), sentence)
        if changed is fact:
            return fact
        require_order(changed.start, changed.stated_end)
        if changed.start != fact.start:
            for other in siblings:
                if other.start == changed.start:
                    raise start_in_use(other)
            require_order(changed.start, changed.cut)
            by_start = self._of_triple[fact.source, fact.name_key, fact.target]
            by_start[fact.start].remove(fact.uuid)
            by_start[changed.start] = [fact.uuid]
        return revise(draft, changed, RevisionNote(RevisionCause.UPDATED, episode=self.episode_uuid))

    def _claims(self, triple: Triple, implied_start: Instant) -> list[FactClaim]:
        for uuid in triple.episode_uuids:
            if not self.draft.peek(Episode, uuid):
                raise NotFound(f"No episode in this group has the uuid {quoted(uuid)}. Ingest it first.")
        own = FactClaim(
            episode=self.episode_uuid,
            sentence=triple.sentence,
            confidence=triple.confidence,
            attributes=triple.attributes,
            start=triple.valid_at.at if triple.valid_at else None,
            implied_start=implied_start,
            stated_end=triple.invalid_at.at if triple.invalid_at else None,
        )
        return [own, *(FactClaim(episode=uuid) for uuid in triple.episode_uuids)]

    def _register(self, fact: Fact) -> None:
        self._of_triple[fact.source, fact.name_key, fact.target].setdefault(fact.start, []).append(fact.uuid)
        if fact.name_key in self.rules.single_valued:
            self._timelines[fact.source, fact.name_key].append(fact.uuid)

    def _recompute_timeline(self, timeline_key: tuple[str, str]) -> None:
        facts = [self.draft.loaded(Fact, uuid) for uuid in self._timelines[timeline_key]]
        recompute_ends(self.draft, facts, single_valued=True, episode=self.episode_uuid)
        self._stale_timelines.discard(timeline_key)

    def _check_rules(self, fact: Fact) -> None:
        source, target = self.draft.loaded(Entity, fact.source), self.draft.loaded(Entity, fact.target)
        for entity in (source, target):
            if entity != self.draft.stored(Entity, entity.uuid):
                self.rules.check_entity(entity)
        self.rules.check_fact(fact, source, target)

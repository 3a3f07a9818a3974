"""Upserts triples as facts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from memory.common import triple as triple_rules
from memory.common.attributes import merged
from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import BadInput, Conflict, EverwasError, ItemErrors, NotFound, quoted
from memory.common.names import default_sentence, fold
from memory.common.ontology import OntologyRules
from memory.common.times import require_order
from memory.common.triple import Triple
from memory.common.values import stand_in_uuid
from memory.edit.claims import claim_by, from_claims, with_claims
from memory.edit.entities import uuid_in_use
from memory.edit.identity import Identities
from memory.edit.sentences import default_sentence_of, ends_of
from memory.edit.timelines import TimelineKey, recompute_ends, resume_on_timelines, with_replacing_facts
from memory.edit.vocabulary import Vocabulary
from memory.english.timeless import is_timeless
from memory.write.draft import Draft
from memory.write.revisions import RevisionNote, revise
from store.instants import BEGINNING, FOREVER, Instant
from store.query import RowIn
from store.records import DatePrecision, Entity, Episode, Fact, FactClaim, FactValue, RevisionCause, TextSpan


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
    await resume_on_timelines(draft, batch.affected, batch.episode_uuid)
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


def _find_quote(episode: Episode | None, quote: str, not_before: int) -> TextSpan:
    if episode is None:
        raise BadInput("quote needs an episode's text. Send the triple in EpisodeInput.facts, or leave the quote out.")
    if not quote.strip() or (start := episode.content.find(quote, not_before)) < 0:
        raise BadInput(f"The quote {quoted(quote)} is not in the text. Copy its words exactly, or leave it out.")
    return start, start + len(quote)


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
        # Only the timelines on which one fact can end another.
        self._timelines: dict[TimelineKey, list[str]] = {}
        self._stale_timelines: set[TimelineKey] = set()
        # The timelines on which a replacing fact has started by now.
        self._replaced: set[TimelineKey] = set()
        self._quotes: dict[int, TextSpan] = {}

    @property
    def affected(self) -> list[str]:
        """The uuids of the facts whose ends the batch may have moved."""
        return list(dict.fromkeys(chain(self.uuids, *self._timelines.values())))

    def check(self, triples: Sequence[Triple]) -> None:
        for place, triple in enumerate(triples):
            try:
                if triple.quote is not None:
                    self._quotes[place] = _find_quote(self.episode, triple.quote, triple.quote_from)
                self._valid[place] = triple_rules.check_triple(self.rules.with_value_type(triple), self.draft.limits)
            except EverwasError as error:
                self.errors.add(place, error)

    async def resolve_ends(self) -> None:
        triples = self._valid.values()
        names = {triple.subject for triple in triples} | {triple.object for triple in triples if not triple.value_type}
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
                    relation = fold(triple.relation)
                    if value := triple.value:
                        target = stand_in_uuid(source, relation, value)
                    else:
                        target = end(triple.object, triple.object_id, triple.object_type)
                except EverwasError as error:
                    self.errors.add(place, error)
                else:
                    self._items.append(_Item(place, triple, source, relation, target))

        await run_in_thread_if_large(len(triples), resolve_all)

    async def load_facts(self) -> None:
        draft, single_valued = self.draft, self.rules.single_valued
        # An entity made in this write has no stored facts, but an earlier step of the write may have staged some.
        staged = draft.has_staged(Fact)
        old = [item for item in self._items if staged or draft.stored(Entity, item.source)]
        old_keys = {item[2:4] for item in old}
        keys = {item[2:4] for item in self._items if item.triple.replaces or item.relation in single_valued}
        keys |= await with_replacing_facts(draft, old_keys - keys)
        self._timelines = {key: [] for key in keys}
        facts: list[Fact] = []
        if stored_timelines := keys & old_keys:
            facts += await draft.select(Fact, RowIn(("source", "name_key"), stored_timelines))
        if triples := {item[2:] for item in old if item[2:4] not in keys}:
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
        fact = self._fact_with_uuid(triple, siblings) or self._fact_meant(item, siblings, said_at)
        if fact and triple.uuid not in (None, fact.uuid):
            raise start_in_use(fact)
        if fact:
            fact = self._restate(fact, item, siblings, said_at)
        else:
            fact = self._create(item, self._implied_start(item, siblings, said_at))
        if timeline_key in self._timelines:
            self._stale_timelines.add(timeline_key)
            self._note_replacement(fact)
        elif fact.end != fact.own_end or fact.end_precision is not fact.stated_end_precision:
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

    def _fact_meant(self, item: _Item, siblings: list[Fact], said_at: Instant) -> Fact | None:
        triple = item.triple
        if not siblings:
            return None
        if triple.valid_at:
            return triple_rules.meant_by_start(siblings, triple.valid_at.at)
        if triple.invalid_at:
            return triple_rules.meant_by_end(siblings, triple.invalid_at.at)
        if self.importing:
            return triple_rules.meant_by_import(siblings)
        holding = triple_rules.holding_at(siblings, said_at)
        if holding and triple.replaces:
            others = [fact for fact in self._timeline(item[2:4]) if fact.target != item.target]
            # Only a fact that starts now can end the others that hold.
            holding = None if triple_rules.holding_at(others, said_at) else holding
        return holding or next((fact for fact in siblings if fact.start == said_at), None)

    def _implied_start(self, item: _Item, siblings: list[Fact], said_at: Instant) -> Instant:
        triple = item.triple
        if triple.valid_at or triple.invalid_at or (self.importing and not triple.replaces):
            return BEGINNING
        if triple.replaces or (self.episode and not is_timeless(triple.relation)):
            return said_at
        # With no start, it would have a twin, or be over before it was said.
        if item[2:4] in self._replaced or any(fact.retracted or fact.end <= said_at for fact in siblings):
            return said_at
        is_taken = item.relation in self.rules.single_valued and any(not f.retracted for f in self._timeline(item[2:4]))
        return said_at if is_taken else BEGINNING

    def _create(self, item: _Item, implied_start: Instant) -> Fact:
        draft, triple = self.draft, item.triple
        relation = self._vocabulary.relations[item.relation]
        value = self._value(item) if triple.value_type else None
        object_name = value.text if value else draft.loaded(Entity, item.target).name
        sentence = default_sentence(draft.loaded(Entity, item.source).name, relation, object_name)
        implied_precision = None if implied_start == BEGINNING else DatePrecision.SAID
        end, end_precision = (
            (triple.invalid_at.at, triple.invalid_at.precision) if triple.invalid_at else (FOREVER, None)
        )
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
            value=value,
            name=relation,
            name_key=item.relation,
            sentence=triple.sentence or sentence,
            worded=bool(triple.sentence),
            confidence=1.0 if triple.confidence is None else triple.confidence,
            attributes=merged({}, triple.attributes),
            start=triple.valid_at.at if triple.valid_at else implied_start,
            stated_end=end,
            end=end,
            start_precision=triple.valid_at.precision if triple.valid_at else implied_precision,
            stated_end_precision=end_precision,
            end_precision=end_precision,
            replaces=bool(triple.replaces),
            pinned=bool(triple.pinned),
        )
        if self.episode or triple.episode_uuids:
            fact = from_claims(fact, self._claims(item, implied_start, implied_precision), sentence)
        self._register(fact)
        return draft.put(fact)

    def _value(self, item: _Item) -> FactValue | None:
        """Gives the item's value, as the facts that share its stand-in spell it."""
        twins = chain.from_iterable(self._of_triple.get(item[2:], {}).values())
        return next((self.draft.loaded(Fact, uuid).value for uuid in twins), None) or item.triple.value

    def _restate(self, fact: Fact, item: _Item, siblings: list[Fact], said_at: Instant) -> Fact:
        draft = self.draft
        if self.episode and not item.triple.invalid_at and not is_timeless(fact.name):
            # Should the fact's other sources be erased, this one still says that it held by then.
            claims = self._claims(item, said_at, DatePrecision.SAID)
        else:
            claims = self._claims(item, fact.start, fact.start_precision)
        changed = with_claims(fact, claims, default_sentence_of(draft, fact))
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

    def _claims(self, item: _Item, implied_start: Instant, implied_precision: DatePrecision | None) -> list[FactClaim]:
        triple = item.triple
        for uuid in triple.episode_uuids:
            if not self.draft.peek(Episode, uuid):
                raise NotFound(f"No episode in this group has the uuid {quoted(uuid)}. Ingest it first.")
        own = replace(
            claim_by(self.episode),
            quote=self._quotes.get(item.place),
            sentence=triple.sentence,
            confidence=triple.confidence,
            attributes=triple.attributes,
            start=triple.valid_at.at if triple.valid_at else None,
            implied_start=implied_start,
            stated_end=triple.invalid_at.at if triple.invalid_at else None,
            start_precision=triple.valid_at.precision if triple.valid_at else implied_precision,
            stated_end_precision=triple.invalid_at.precision if triple.invalid_at else None,
            replaces=triple.replaces,
            pinned=triple.pinned,
        )
        return [own, *(FactClaim(episode=uuid) for uuid in triple.episode_uuids)]

    def _register(self, fact: Fact) -> None:
        self._of_triple[fact.source, fact.name_key, fact.target].setdefault(fact.start, []).append(fact.uuid)
        if (timeline := self._timelines.get((fact.source, fact.name_key))) is not None:
            timeline.append(fact.uuid)
            self._note_replacement(fact)

    def _note_replacement(self, fact: Fact) -> None:
        if fact.replaces and not fact.retracted and BEGINNING < fact.start <= self.draft.now:
            self._replaced.add((fact.source, fact.name_key))

    def _timeline(self, timeline_key: TimelineKey) -> Iterator[Fact]:
        return (self.draft.loaded(Fact, uuid) for uuid in self._timelines[timeline_key])

    def _recompute_timeline(self, timeline_key: TimelineKey) -> None:
        single_valued = timeline_key[1] in self.rules.single_valued
        recompute_ends(self.draft, self._timeline(timeline_key), single_valued, self.episode_uuid)
        self._stale_timelines.discard(timeline_key)

    def _check_rules(self, fact: Fact) -> None:
        source, target = ends_of(self.draft, fact)
        for entity in (source, target):
            if not entity.is_value and entity != self.draft.stored(Entity, entity.uuid):
                self.rules.check_entity(entity)
        self.rules.check_fact(fact, source, target)

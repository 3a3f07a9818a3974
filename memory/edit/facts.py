"""Upserts triples as facts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter, countOf

from msgspec.structs import replace

from memory.common import triple as triple_rules
from memory.common.attributes import merged
from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import Conflict, EverwasError, ItemErrors, NotFound, quoted
from memory.common.names import default_sentence
from memory.common.ontology import OntologyRules
from memory.common.times import moment_of, require_order
from memory.common.triple import Triple
from memory.edit import statements
from memory.edit.batch_facts import BatchFacts
from memory.edit.claims import claim_by, from_claims, only_repeats, with_claims
from memory.edit.entities import uuid_in_use
from memory.edit.resolved_triples import ResolvedTriple, resolve_triples
from memory.edit.sentences import default_sentence_of, ends_of
from memory.edit.timelines import recompute_timelines, resume_on_timelines
from memory.edit.versions.chain import earlier_versions
from memory.english.timeless import is_timeless
from memory.write.draft import Draft
from memory.write.revisions import RevisionNote, revise
from memory.write.shelves import with_all_claims, with_claims_of
from store.instants import BEGINNING, FOREVER, Instant
from store.records import DatePrecision, Entity, Episode, Fact, FactClaim, RevisionCause, TextSpan


async def upsert_triples(
    draft: Draft, triples: Sequence[Triple], episode: Episode | None = None, importing: bool = False
) -> list[str]:
    """Stores the triples, and gives the uuid of each one's fact. Open the draft with a tick for each triple.

    With `episode`, the triples are that episode's claims, and undated ones are about the time when it was said.
    """
    draft.limits.batch("triples", triples)
    batch = _Batch(draft, len(triples), episode, importing)
    await batch.load(await resolve_triples(draft, triples, episode, batch.errors))
    await run_in_thread_if_large(len(triples), batch.apply)
    batch.errors.raise_any()
    await resume_on_timelines(draft, dict.fromkeys(chain(batch.uuids, batch.facts.on_timelines)), batch.episode_uuid)
    if backdated := batch.facts.before_horizons(batch.uuids):
        # A fact that has come to overrule others may reach past what the batch had read.
        await recompute_timelines(draft, backdated, batch.episode_uuid)
    return batch.uuids


@dataclass(frozen=True, slots=True)
class UpsertCounts:
    """What an upsert did, by triple. A triple that repeats an earlier one of its batch counts as unchanged."""

    created: int
    updated: int
    unchanged: int

    @classmethod
    def of(cls, committed: Draft, uuids: Sequence[str]) -> "UpsertCounts":
        named = set(uuids)
        facts = [fact for fact in committed.staged(Fact) if fact.recorded_at == committed.now and fact.uuid in named]
        created = sum(fact.created_at == committed.now for fact in facts)
        updated = countOf(map(attrgetter("cause"), facts), RevisionCause.UPDATED)
        return cls(created, updated, len(uuids) - created - updated)


def start_in_use(other: Fact) -> Conflict:
    return Conflict(f"The fact {other.uuid} has this triple and start already. Update that one, or give another start.")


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
        self.facts = BatchFacts(draft, self.rules.single_valued, self.episode_uuid, importing)
        self._items: Sequence[ResolvedTriple] = ()
        self._taken: set[str] = set()
        self._earlier_versions: set[str] = set()
        # Claims that add only a quote to a fact. Adding one costs as much as the fact has, so they are added together.
        self._repeats: defaultdict[str, dict[TextSpan | None, FactClaim]] = defaultdict(dict)

    async def load(self, items: Sequence[ResolvedTriple]) -> None:
        self._items = items
        facts = await self.facts.load(items, self.episode.valid_at if self.episode else self._first_tick)
        given = {item.triple.uuid for item in items if item.triple.uuid}
        self._taken = await self.draft.uuids_in_use(given - {fact.uuid for fact in facts})
        await self.draft.get(Episode, {uuid for item in items for uuid in item.triple.episode_uuids})
        if self.episode:
            self._earlier_versions = await earlier_versions(self.draft, self.episode)
        if shelved := [fact for fact in facts if fact.shelf]:
            await self._take_down_claims(shelved)

    async def _take_down_claims(self, facts: list[Fact]) -> None:
        """Fetches the shelved claims that the items may depend on, since `apply` cannot wait for the store."""
        draft, episode, keys = self.draft, self.episode, {item.key for item in self._items}
        facts = [fact for fact in facts if fact.triple_key in keys]
        named = {uuid for item in self._items for uuid in item.triple.episode_uuids}
        facts = await with_claims_of(draft, facts, {*named, episode.uuid} if episode else named)
        if not episode:
            return
        if earlier := self._earlier_versions:
            await with_claims_of(draft, [fact for fact in facts if earlier.isdisjoint(fact.episode_uuids)], earlier)
        # A dated statement that differs lasts until the next word on the fact.
        dated = [item for item in self._items if item.triple.valid_at]
        said_since = {fact.triple_key: fact for fact in facts if fact.last_said_at > episode.valid_at}
        parted = {i.key for i in dated if (met := said_since.get(i.key)) and statements.differ(i.triple, met)}
        await with_all_claims(draft, [fact for fact in facts if fact.triple_key in parted])

    def apply(self) -> None:
        for item in self._items:
            try:
                self.uuids.append(self._apply(item))
            except EverwasError as error:
                self.uuids.append("")
                self.errors.add(item.place, error)
        for uuid in list(self._repeats):
            self._with_repeats(self.draft.loaded(Fact, uuid))
        self.facts.recompute_stale()
        if not self.rules.is_empty:
            # Checked last, since a later item may give an entity its type.
            for item, uuid in zip(self._items, self.uuids, strict=True):
                if uuid:
                    with self.errors.at(item.place):
                        self._check_rules(self.draft.loaded(Fact, uuid))

    def _apply(self, item: ResolvedTriple) -> str:
        draft, triple = self.draft, item.triple
        said_at = self.episode.valid_at if self.episode else self._first_tick + item.place
        if not (self.episode or triple.uuid or triple.episode_uuids or triple.vector) and self.facts.is_alone(item):
            # Most rows of an import are such, and need no place among the batch's facts.
            return draft.put(self._new_fact(item, BEGINNING)).uuid
        siblings = self.facts.siblings(item, said_at)
        fact = self._fact_with_uuid(triple, siblings)
        if not fact and (repeated := self._said_by_earlier_version(item)):
            triple, fact = repeated
            item = item._replace(triple=triple)
        if not fact:
            fact = self._fact_meant(item, siblings, said_at)
            if fact and self.episode and statements.is_retracted_by(fact, self.episode.uuid):
                # It is the right fact that comes with a retraction, and must not revive the wrong one.
                triple = replace(triple, is_another=True)
            if fact and self.episode and (triple.is_another or statements.differ(triple, fact)):
                twins = self.facts.twins(item).like(triple, said_at)
                triple, fact = statements.set_apart(triple, fact, twins, said_at)
                item = item._replace(triple=triple)
        if fact and triple.uuid not in (None, fact.uuid):
            raise start_in_use(fact)
        if fact:
            fact = self._restate(fact, item, siblings, said_at)
        else:
            fact = self._create(item, self._implied_start(item, said_at))
        if triple.vector:
            draft.vectors[Fact, fact.uuid] = triple.vector
        return fact.uuid

    def _fact_with_uuid(self, triple: Triple, siblings: list[Fact]) -> Fact | None:
        if triple.uuid is None:
            return None
        fact = next((fact for fact in siblings if fact.uuid == triple.uuid), None)
        if not fact and (triple.uuid in self._taken or self.draft.peek(Fact, triple.uuid)):
            raise uuid_in_use(triple.uuid)
        return fact

    def _said_by_earlier_version(self, item: ResolvedTriple) -> tuple[Triple, Fact] | None:
        if not (self.episode and self._earlier_versions):
            return None
        twins = self.facts.twins(item).like(item.triple, self.episode.valid_at)
        known = [fact for fact in twins if not self._earlier_versions.isdisjoint(fact.episode_uuids)]
        return statements.repeated(item.triple, known, self.episode)

    def _fact_meant(self, item: ResolvedTriple, siblings: list[Fact], said_at: Instant) -> Fact | None:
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
            others = (fact for fact in self.facts.timeline(item.timeline, said_at + 1) if fact.target != item.target)
            # Only a fact that starts now can end the others that hold.
            holding = None if any(triple_rules.holding_at((other,), said_at) for other in others) else holding
        if meant := holding or next((fact for fact in siblings if fact.start == said_at), None):
            return meant
        # On a timeline, the later fact ends the earlier. Anywhere else they would both hold.
        is_plain = self.episode and not triple.replaces and item.relation_key not in self.rules.single_valued
        return statements.said_later(triple, siblings, said_at) if is_plain else None

    def _implied_start(self, item: ResolvedTriple, said_at: Instant) -> Instant:
        triple = item.triple
        if triple.valid_at or triple.invalid_at or (self.importing and not triple.replaces):
            return BEGINNING
        if triple.replaces or (self.episode and not is_timeless(triple.relation)):
            return said_at
        # With no start, it would have a twin, or be over before it was said.
        past = (fact for fact in self.facts.twins(item) if fact.retracted or fact.end <= said_at)
        return said_at if self.facts.is_taken(item.timeline) or any(past) else BEGINNING

    def _create(self, item: ResolvedTriple, implied_start: Instant) -> Fact:
        self.facts.add(fact := self.draft.put(self._new_fact(item, implied_start)))
        self.facts.changed(fact, fact)
        return fact

    def _new_fact(self, item: ResolvedTriple, implied_start: Instant) -> Fact:
        draft, triple = self.draft, item.triple
        value = self.facts.value(item) if triple.value_type else None
        object_name = value.text if value else draft.loaded(Entity, item.target).name
        sentence = default_sentence(draft.loaded(Entity, item.source).name, item.relation, object_name)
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
            name=item.relation,
            name_key=item.relation_key,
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
            return from_claims(fact, self._claims(item, implied_start, implied_precision), sentence)
        return fact

    def _restate(self, fact: Fact, item: ResolvedTriple, siblings: list[Fact], said_at: Instant) -> Fact:
        draft, end = self.draft, item.triple.invalid_at
        if end and end.is_said and fact.stated_end < end.at:
            # That it is over by now is no news of when it ended.
            known_end = moment_of(fact.stated_end, fact.stated_end_precision)
            item = item._replace(triple=replace(item.triple, invalid_at=known_end))
        if self.episode and not end and not is_timeless(fact.name):
            # Should the fact's other sources be erased, this one still says that it held by then.
            claims = self._claims(item, said_at, DatePrecision.SAID)
        else:
            claims = self._claims(item, fact.start, fact.start_precision)
        if self.episode and len(claims) == 1 and fact.claims and only_repeats(claims[0], fact.claims[-1]):
            self._repeats[fact.uuid].setdefault(claims[0].quote, claims[0])
            return fact
        fact = self._with_repeats(fact)
        changed = with_claims(fact, claims, default_sentence_of(draft, fact))
        if changed is fact:
            return fact
        require_order(changed.start, changed.stated_end)
        if changed.start != fact.start:
            for other in siblings:
                if other.start == changed.start:
                    raise start_in_use(other)
            require_order(changed.start, changed.cut)
        changed = revise(draft, changed, RevisionNote(RevisionCause.UPDATED, episode=self.episode_uuid))
        self.facts.changed(changed, fact)
        return changed

    def _with_repeats(self, fact: Fact) -> Fact:
        if not (waiting := self._repeats.pop(fact.uuid, None)):
            return fact
        known = {None, *(span for uuid, span in fact.quotes if uuid == self.episode_uuid)}
        if not (claims := [claim for quote, claim in waiting.items() if quote not in known]):
            return fact
        changed = with_claims(fact, claims, default_sentence_of(self.draft, fact))
        return revise(self.draft, changed, RevisionNote(RevisionCause.UPDATED, episode=self.episode_uuid))

    def _claims(
        self, item: ResolvedTriple, implied_start: Instant, implied_precision: DatePrecision | None
    ) -> list[FactClaim]:
        triple = item.triple
        for uuid in triple.episode_uuids:
            if not self.draft.peek(Episode, uuid):
                raise NotFound(f"No episode in this group has the uuid {quoted(uuid)}. Ingest it first.")
        own = replace(
            claim_by(self.episode),
            quote=item.quote,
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

    def _check_rules(self, fact: Fact) -> None:
        source, target = ends_of(self.draft, fact)
        for entity in (source, target):
            if not entity.is_value and entity != self.draft.stored(Entity, entity.uuid):
                self.rules.check_entity(entity)
        self.rules.check_fact(fact, source, target)

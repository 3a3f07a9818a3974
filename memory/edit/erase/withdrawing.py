"""Takes erased episodes' claims off shelves, and has others stand in for those that a record held itself."""

from collections import Counter
from collections.abc import Collection, Iterable
from operator import attrgetter

from msgspec.structs import replace

from memory.common.indexing import Facet, having
from memory.common.shelves import with_shelved
from memory.edit.claims import has_retracting_claim
from memory.edit.erase.scrub_history import revision_without
from memory.edit.sentences import default_sentence_of, load_ends
from memory.read.history import as_restated
from memory.read.shelves import by_owner
from memory.write.draft import Draft
from memory.write.shelves import claimed_by, standing_in, with_all_claims, with_stand_ins
from store.instants import FOREVER, Instant
from store.query import Compare, In
from store.records import Entity, Fact, PastFact
from store.shelves import Restatement, ShelvedClaim

text_of = attrgetter("sentence", "worded", "confidence", "attributes", "pinned")
# Past this many, a fact's revisions take their wording from a later source that each holds itself. If they all took the
# next source's, then deleting sources oldest first would rewrite every revision each time.
MOST_REWORDED_ALIKE = 32


async def facts_to_withdraw_from(draft: Draft, episodes: Collection[str], but: Collection[str] = ()) -> list[Fact]:
    """Gives the facts that the episodes spoke of, with the claims at hand that decide what is left of each."""
    facts = []
    for fact in await claimed_by(draft, Fact, episodes):
        if fact.uuid in but:
            continue
        if _needs_all_claims(fact, episodes):
            facts += await with_all_claims(draft, (fact,))
        else:
            facts.append(await with_stand_ins(draft, fact, episodes))
    return facts


async def entities_to_withdraw_from(draft: Draft, episodes: Collection[str]) -> list[Entity]:
    entities = []
    for entity in await claimed_by(draft, Entity, episodes):
        # Every summary that was written from an erased one goes with it.
        if any(claim.summary is not None and claim.episode in episodes for claim in entity.claims):
            entities += await with_all_claims(draft, (entity,))
        else:
            entities.append(await with_stand_ins(draft, entity, episodes))
    return entities


async def revisions_with_text_of(draft: Draft, episodes: Collection[str], facts: Collection[Fact]) -> list[PastFact]:
    """Gives the revisions that may have the episodes' words. `facts` are those that the episodes spoke of."""
    # A fact that was resumed has handed its later sources on, and only its history still has them.
    sources = {*episodes, *(fact.uuid for fact in facts if fact.shelf)}
    history = await draft.select(PastFact, having((draft.group_id,), Facet.SOURCE, sources))
    history += await draft.select(PastFact, In("fact_uuid", [fact.uuid for fact in facts if not fact.shelf]))
    return list({past.uuid: past for past in history}.values())


async def withdraw_from_history(draft: Draft, history: Collection[PastFact], episodes: Collection[str]) -> None:
    """Removes the episodes' text from revisions."""
    await load_ends(draft, history)
    has_shelf = any(past.shelf for past in history)
    affected = Counter(past.fact_uuid for past in history)
    leaving = by_owner(await draft.select(ShelvedClaim, In("episode_uuid", episodes)) if has_shelf else ())
    for past in history:
        # The revision that this write replaces has the fact's own claims at hand, and is compared with it by them.
        is_exact = not past.shelf or past.replaced_at == draft.now
        cleaned = revision_without(past, episodes, default_sentence_of(draft, past))
        if is_exact or (affected[past.fact_uuid] > MOST_REWORDED_ALIKE and _lost_only_its_wording(past, cleaned)):
            draft.put(cleaned)
        else:
            await _withdraw_from_run(draft, past, episodes, leaving.get(past.fact_uuid, ()))


def _lost_only_its_wording(past: PastFact, cleaned: PastFact) -> bool:
    is_same = (cleaned.attributes, cleaned.pinned) == (past.attributes, past.pinned)
    return is_same and bool(cleaned.episode_uuids) and not _is_corrected(past)


def _is_corrected(past: PastFact) -> bool:
    return any(claim.episode and claim.sentence and not claim.supports for claim in past.claims)


async def _withdraw_from_run(
    draft: Draft, past: PastFact, episodes: Collection[str], leaving: Iterable[ShelvedClaim]
) -> None:
    """Cleans a revision that may stand for restatements, and parts it from those that now read otherwise."""
    assert past.shelf
    # An episode's correction loses its sentence along with any source's, be that at hand or not.
    is_corrected = _is_corrected(past)
    if not (is_corrected or past.cause_episode in episodes or any(claim.episode in episodes for claim in past.claims)):
        return
    rows = [*(leaving if is_corrected else ()), *await standing_in(draft, past, episodes, past.recorded_at)]

    def cleaned(at: Instant) -> PastFact:
        known = (row for row in rows if row.created_at <= at < row.removed_at)
        return revision_without(with_shelved(past, known), episodes, default_sentence_of(draft, past))

    first = draft.put(cleaned(past.recorded_at))
    if _reading(first) == _reading(past) and not is_corrected:
        return
    rows += await standing_in(draft, past, episodes, past.replaced_at - 1)
    moments = {row.created_at for row in rows if past.recorded_at < row.created_at < past.replaced_at}
    where = Compare("shelf_uuid", "=", past.shelf.uuid), In("created_at", moments)
    for restated in sorted(await draft.select(Restatement, *where), key=attrgetter("created_at")):
        if _reading(later := cleaned(restated.created_at)) != _reading(first):
            draft.put(replace(first, replaced_at=restated.created_at))
            draft.remove(restated)
            cause = None if restated.episode_uuid in episodes else restated.episode_uuid
            first = draft.put(as_restated(later, replace(restated, episode_uuid=cause)))


def _reading(past: PastFact) -> tuple[object, bool]:
    """A revision that has lost every source must not stand for later ones, whose wording it does not hold."""
    return text_of(past), any(claim.supports for claim in past.claims)


async def clear_shelves_of(draft: Draft, episodes: Collection[str]) -> None:
    for row in await draft.select(ShelvedClaim, In("episode_uuid", episodes)):
        draft.remove(row)
    for restated in await draft.select(Restatement, In("episode_uuid", episodes)):
        draft.put(replace(restated, episode_uuid=None))


def _needs_all_claims(fact: Fact, episodes: Collection[str]) -> bool:
    """Tells whether a claim that stands in for these may be neither the first nor the last of its shape."""
    if not fact.shelf:
        return False
    lost = [claim for claim in fact.claims if claim.episode in episodes]
    if any(claim.replaces and (fact.own_end < FOREVER or claim.said_at == fact.start) for claim in lost):
        return True
    return has_retracting_claim(fact) or any(claim.outdates for claim in fact.claims)

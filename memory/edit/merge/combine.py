"""Adds a merged entity or a folded fact to the one that is kept, and takes it out again for an undo."""

from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from memory.common.names import distinct
from memory.common.shelves import unplaced
from memory.edit.claims import entity_claims, entity_from_claims, entity_without, fact_claims, from_claims
from store.instants import FOREVER
from store.records import Entity, EntityClaim, Fact, FactClaim


def combine_entities(kept: Entity, merged: Sequence[Entity], episode: str | None) -> Entity:
    """Gives the kept entity the others' names, labels, ids and claims. Where they disagree, the kept one wins."""
    theirs = [replace(claim, via=entity.uuid, place=None) for entity in merged for claim in entity_claims(entity)]
    names = [EntityClaim(episode=episode, via=entity.uuid, aliases=(entity.name,)) for entity in merged]
    combined = replace(
        entity_from_claims(kept, (*theirs, *entity_claims(kept), *names)),
        labels=distinct(label for entity in (kept, *merged) for label in entity.labels),
        extracted=all(entity.extracted for entity in (kept, *merged)),
    )
    return _with_ids(combined, _ids(kept, *merged))


def separate_entity(kept: Entity, before: Entity, merged: Sequence[Entity], still_merged: Sequence[Entity]) -> Entity:
    own_labels = [label for entity in (before, *still_merged) for label in entity.labels]
    brought = distinct((label for entity in merged for label in entity.labels), without=own_labels)
    separated = replace(entity_without(kept, {entity.uuid for entity in merged}), labels=distinct(kept.labels, brought))
    return _with_ids(separated, [external_id for external_id in _ids(kept) if external_id not in _ids(*merged)])


def claims_to_combine(survivor: Fact, folded: Sequence[Fact]) -> list[FactClaim]:
    """Gives the folded facts' claims, cut down to their sources and to what the survivor does not say itself."""
    is_open = survivor.own_end == FOREVER
    return [
        unplaced(claim)
        if claim.outdates
        else FactClaim(
            episode=claim.episode,
            supports=claim.supports,
            sentence=claim.sentence if claim.episode else None,
            attributes={key: value for key, value in claim.attributes.items() if key not in survivor.attributes},
            # A claim that had a date must not pass for a saying.
            start=fact.start if claim.said_at is not None and (claim.start, claim.stated_end) != (None, None) else None,
            implied_start=fact.start,
            stated_end=claim.stated_end if is_open and claim.stated_end == fact.stated_end != FOREVER else None,
            cut=claim.cut if is_open and claim.cut == fact.cut != FOREVER else None,
            start_precision=survivor.start_precision,
            stated_end_precision=claim.stated_end_precision,
            cut_precision=claim.cut_precision,
            replaces=(claim.replaces and fact.replaces and not survivor.replaces) or None,
            pinned=(claim.pinned and fact.pinned and not survivor.pinned) or None,
            said_at=claim.said_at,
            arrival=claim.arrival,
            quote=claim.quote,
        )
        for fact in folded
        for claim in fact_claims(fact)
    ]


def separate_fact(fact: Fact, combined: Sequence[FactClaim], default_sentence: str) -> Fact:
    if fact.claims:
        leaving, claims = Counter(map(_unworded, combined)), []
        for claim in reversed(fact.claims):
            if leaving[key := _unworded(claim)]:
                leaving[key] -= 1
            else:
                claims.append(claim)
        return from_claims(fact, claims[::-1], default_sentence)
    # With no episode among them the claims were added up at once, so what still has the pooled value goes.
    (own,) = fact_claims(fact)
    brought = [item for claim in combined for item in claim.attributes.items()]
    own = replace(
        own,
        attributes=dict(item for item in fact.attributes.items() if item not in brought),
        stated_end=None if any(claim.stated_end == fact.stated_end for claim in combined) else fact.stated_end,
        cut=None if any(claim.cut == fact.cut for claim in combined) else fact.cut,
        replaces=fact.replaces and not any(claim.replaces for claim in combined),
        pinned=fact.pinned and not any(claim.pinned for claim in combined),
    )
    return from_claims(fact, (own,), default_sentence)


def _unworded(claim: FactClaim) -> bytes:
    """A rename since the merge may have reworded the claim."""
    return msgspec.json.encode(replace(claim, sentence=None, place=None), order="sorted")


def _ids(*entities: Entity) -> list[str]:
    return [found for entity in entities for found in (entity.external_id, *entity.other_ids) if found is not None]


def _with_ids(entity: Entity, ids: Sequence[str]) -> Entity:
    return replace(entity, external_id=ids[0] if ids else None, other_ids=tuple(ids[1:]))

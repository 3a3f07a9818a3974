"""Gives each changed fact one revision for each write, and none when the write's net effect is nothing."""

from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from memory.common.attributes import same_json
from memory.read.history import as_past
from memory.write.draft import Draft
from store.records import Fact, FactVersion, PastFact, RevisionCause

_state = attrgetter(
    *("sentence", "confidence", "start", "stated_end", "cut", "end", "retracted", "superseded_by", "episode_uuids"),
    *("replaces", "pinned"),
)
_precisions = attrgetter("start_precision", "stated_end_precision", "cut_precision", "end_precision")
_FROM_TIMELINE = (RevisionCause.SUPERSEDED, RevisionCause.REOPENED)


class RevisionNote(NamedTuple):
    """Why a fact changed, as its revision records it."""

    cause: RevisionCause
    reason: str | None = None
    episode: str | None = None
    caused_by: str | None = None


def revise(draft: Draft, fact: Fact, why: RevisionNote) -> Fact:
    """Stages the changed fact. `close_revisions` later drops the revision if nothing came of it."""
    previous = draft.loaded(Fact, fact.uuid)
    if previous.recorded_at != draft.now:
        draft.put(as_past(previous, replaced_at=draft.now))
    elif fact.created_at == draft.now or (why.cause in _FROM_TIMELINE and previous.cause not in _FROM_TIMELINE):
        # What was done to the fact itself explains the revision better than what followed from it.
        why = RevisionNote(previous.cause, previous.reason, previous.cause_episode, previous.caused_by)
    return draft.put(_stamped(fact, draft.now, draft.actor, why))


def close_revisions(draft: Draft) -> None:
    """Finishes a write's revisions: drops those that changed nothing, and sets `expired_at` on the rest."""
    replaced = {past.fact_uuid: past for past in draft.staged(PastFact) if past.replaced_at == draft.now}
    for fact in draft.staged(Fact):
        if fact.recorded_at != draft.now:
            continue
        past = replaced.get(fact.uuid)
        if past and same_state(past, fact):
            draft.remove(past)
            why = RevisionNote(past.cause, past.reason, past.cause_episode, past.caused_by)
            claims = past.claims if _adds_only_passing_claims(past, fact) else fact.claims
            unrevised = replace(fact, expired_at=past.expired_at, claims=claims)
            draft.put(_stamped(unrevised, past.recorded_at, past.actor, why))
        elif fact.end == fact.stated_end:
            if fact.expired_at is not None:
                draft.put(replace(fact, expired_at=None))
        else:
            known_since = past.expired_at if past and past.end == fact.end else None
            draft.put(replace(fact, expired_at=known_since or draft.now))


def same_state(left: FactVersion, right: FactVersion) -> bool:
    if _state(left) != _state(right) or not same_json(left.attributes, right.attributes):
        return False
    # Format 1 kept no precision, and sending one of its facts again is still no change.
    return all(None in pair or pair[0] is pair[1] for pair in zip(_precisions(left), _precisions(right), strict=True))


def revised(draft: Draft) -> list[Fact]:
    """Gives the stored facts that this write changes. Call it after `close_revisions`."""
    return [fact for fact in draft.staged(Fact) if fact.recorded_at == draft.now != fact.created_at]


def ended(draft: Draft) -> list[Fact]:
    """Gives the stored facts that this write cuts short."""
    return [
        fact
        for fact in revised(draft)
        if fact.expired_at == draft.now and (before := draft.stored(Fact, fact.uuid)) and fact.end < before.end
    ]


def _adds_only_passing_claims(past: PastFact, fact: Fact) -> bool:
    """Tells whether a caller who had stated the fact before has only changed it and changed it back."""
    kept, added = fact.claims[: len(past.claims)], fact.claims[len(past.claims) :]
    is_known = any(claim.episode is None and claim.supports for claim in kept)
    return kept == past.claims and is_known and past.worded == fact.worded and not any(c.episode for c in added)


def _stamped(fact: Fact, recorded_at: int, actor: str | None, why: RevisionNote) -> Fact:
    return replace(
        fact,
        recorded_at=recorded_at,
        actor=actor,
        cause=why.cause,
        reason=why.reason,
        cause_episode=why.episode,
        caused_by=why.caused_by,
    )

"""What follows on a timeline from when its facts were said.

A saying is an episode's claim with no date: it tells only that the fact held when the episode was said. The later word
wins, in whichever order the episodes arrive. With `replaces` on each fact:

    said        the claim               gives
    2020        Oslo
    2024        Oslo
    2022        Rome                    Oslo 2020 to 2022, Rome 2022 to 2024, and Oslo, resumed, from 2024

    2025-03     Berlin
    2025-06     Lisbon from 2024        Lisbon from 2024. Berlin is overruled, and ends at its own start
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from memory.common.shelves import unplaced
from memory.common.triple import holding_at
from memory.edit.claims import from_claims, with_claims
from memory.edit.sentences import default_sentence_of, load_ends
from memory.edit.stretches import facts_since, outgoing, spells
from memory.write.draft import Draft
from memory.write.leftovers import being_erased
from memory.write.revisions import RevisionNote, revise
from memory.write.shelves import with_all_claims, with_claims_of
from store.instants import BEGINNING, FOREVER, Instant
from store.query import Compare
from store.records import DatePrecision, Fact, FactClaim, RevisionCause

# When something was said, and the arrival that orders what was said at the same time.
_Turn: TypeAlias = tuple[Instant, int]
_NEVER_SAID: _Turn = (BEGINNING, 0)


class Resumption(NamedTuple):
    """The uuids of a fact that was cut short, and of the fact that took over its later sayings.

    They are the same for a fact that keeps its sayings, but whose timeline must be recomputed.
    """

    cut_short: str
    resumed: str


def overruled_facts(timeline: Sequence[Fact], single_valued: bool) -> dict[str, Fact]:
    """Gives, by uuid, the replacing fact that overrules each: one that began no later, and is the later word."""
    overruled: dict[str, Fact] = {}
    if not any(fact.replaces for fact in timeline):
        return overruled
    ruling, ruling_turn = None, _NEVER_SAID
    for _, group in groupby(timeline, attrgetter("start")):
        same_start = list(group)
        for fact in same_start:
            if (turn := _last_said_to_replace(fact)) > ruling_turn:
                ruling, ruling_turn = fact, turn
        replacing = []
        for fact in same_start:
            if ruling and fact.start_precision is DatePrecision.SAID and _last_said(fact) < ruling_turn:
                overruled[fact.uuid] = ruling
            elif single_valued or fact.replaces:
                replacing.append(fact)
        if replacing:
            ruling = replacing[-1] if single_valued else max(replacing, key=_last_said_to_replace)
            ruling_turn = _last_said_to_replace(ruling)
    return overruled


def last_words(fact: Fact) -> tuple[_Turn, _Turn]:
    """Gives all that its claims add to its dates in deciding whether it overrules a fact, or is overruled."""
    return _last_said(fact), _last_said_to_replace(fact)


async def resume_facts(draft: Draft, uuids: Iterable[str]) -> list[Resumption]:
    """Moves the sayings that this write has left after their fact's end. The caller must then recompute the ends."""
    # A fact that is being erased keeps its sayings, or they would outlive it in another.
    doomed = being_erased(draft)
    uuids = [uuid for uuid in uuids if uuid not in doomed]
    reweighed = await _reweigh(draft, [draft.loaded(Fact, uuid) for uuid in uuids])
    unsettled = {(fact.source, fact.name_key) for fact in reweighed}
    resumptions = [Resumption(fact.uuid, fact.uuid) for fact in reweighed]
    for uuid in uuids:
        fact = draft.loaded(Fact, uuid)
        if fact.recorded_at != draft.now or fact.end == FOREVER or (fact.source, fact.name_key) in unsettled:
            continue
        fact = await _with_late_sayings(draft, fact)
        if later := _stranded_sayings(draft, fact):
            await load_ends(draft, (fact,))
            resumptions.append(Resumption(uuid, await resume(draft, fact, later)))
            _remove_sayings(draft, fact, later)
    return resumptions


async def _reweigh(draft: Draft, facts: Iterable[Fact]) -> list[Fact]:
    """Gives the facts whose last word to replace others is, now that their dates have changed, one from their shelf."""
    redated = [
        fact
        for fact in facts
        if fact.shelf and (before := draft.stored(Fact, fact.uuid)) and any(claim.replaces for claim in fact.claims)
        if (before.start, before.own_end) != (fact.start, fact.own_end)
    ]
    pairs = zip(redated, await with_all_claims(draft, redated), strict=True)
    return [whole for fact, whole in pairs if _last_said_to_replace(fact) != _last_said_to_replace(whole)]


async def _with_late_sayings(draft: Draft, fact: Fact) -> Fact:
    """Takes down all that `_stranded_sayings` weighs. The latest saying is at hand, and tells if any is late."""
    late = {_turn(claim)[0] for claim in fact.claims if _is_saying(claim) and _turn(claim)[0] >= fact.end}
    if late and not fact.retracted:
        (fact,) = await with_all_claims(draft, (fact,))
        if fact.superseded_by:
            episodes = {claim.episode for claim in fact.claims if claim.episode and _turn(claim)[0] == fact.end}
            await with_claims_of(draft, (await draft.get(Fact, (fact.superseded_by,))).values(), episodes)
    return fact


def _turn(claim: FactClaim) -> _Turn:
    # Format 1 kept only the implied start, which for a saying is the same time.
    at = claim.implied_start if claim.said_at is None else claim.said_at
    return _NEVER_SAID if at is None or claim.episode is None else (at, claim.arrival)


def _is_saying(claim: FactClaim) -> bool:
    is_undated = claim.start is None and claim.stated_end is None
    return bool(claim.episode) and claim.supports and is_undated and claim.implied_start not in (None, BEGINNING)


def _last_said(fact: Fact) -> _Turn:
    turns = [_turn(claim) for claim in fact.claims if claim.supports and claim.said_at is not None]
    return max(turns, default=(fact.start, fact.arrival))


def _last_said_to_replace(fact: Fact) -> _Turn:
    """Gives the last time that an episode said that this fact replaced others at its start, and had not ended."""
    turns = (
        _turn(claim)
        for claim in (fact.claims if fact.replaces else ())
        if claim.replaces and claim.stated_end is None and (claim.start is not None or claim.said_at == fact.start)
    )
    return max((turn for turn in turns if turn[0] < fact.own_end), default=_NEVER_SAID)


def _stranded_sayings(draft: Draft, fact: Fact) -> list[FactClaim]:
    """Gives the sayings after the fact's end that are later word than what ended it, earliest first."""
    sayings = [claim for claim in fact.claims if _is_saying(claim) and _turn(claim)[0] >= fact.end]
    if not sayings or fact.retracted:
        return []
    successor = draft.loaded(Fact, fact.superseded_by) if fact.superseded_by else None
    successor_turn = _last_said_to_replace(successor) if successor else _NEVER_SAID
    endings = [claim for claim in fact.claims if fact.own_end in (claim.cut, claim.stated_end)]
    # An end that a caller gave directly is the last word.
    ending_turn = max((_turn(c) if c.said_at is not None else (FOREVER, 0) for c in endings), default=_NEVER_SAID)
    # "Now reports to Ana and Ben" replaces neither of them, even if Ana was known.
    replaced_with = {c.episode for c in successor.claims if c.replaces} if successor and fact.holds else set()

    def is_stranded(claim: FactClaim) -> bool:
        turn = _turn(claim)
        if turn[0] == fact.end and not (claim.replaces and claim.episode in replaced_with):
            return False
        return turn >= successor_turn and (turn[0] < fact.own_end or turn > ending_turn)

    return sorted(filter(is_stranded, sayings), key=_turn)


async def resume(draft: Draft, fact: Fact, sayings: Sequence[FactClaim]) -> str:
    """Gives the sayings to the fact of the same triple that holds at the first of them, or else to a new one."""
    sayings = [_handed_on(claim) for claim in sayings]
    first, sentence = sayings[0], default_sentence_of(draft, fact)
    at = _turn(first)[0]
    twins = await facts_since(draft, {spells(*fact.triple_key): at})
    if twin := holding_at(twins, at) or next((twin for twin in twins if twin.start == at), None):
        note = RevisionNote(RevisionCause.UPDATED, episode=first.episode, caused_by=fact.uuid)
        (twin,) = await with_claims_of(draft, (twin,), {claim.episode for claim in sayings if claim.episode})
        return revise(draft, with_claims(twin, sayings, sentence), note).uuid
    opening = replace(
        first,
        implied_start=at,
        start_precision=DatePrecision.SAID,
        replaces=fact.replaces or await _was_sole_object(draft, fact) or None,
        pinned=fact.pinned or None,
    )
    endings = [_ending_of(claim) for claim in fact.claims if (claim.cut, claim.stated_end) != (None, None)]
    claims = (opening, *sayings[1:], *(endings if at < fact.own_end else ()))
    resumed = replace(
        from_claims(fact, claims, sentence),
        uuid=next(draft.fresh_uuids),
        shelf=None,
        created_at=draft.now,
        arrival=draft.next_arrivals(1)[0],
        cause=RevisionCause.ASSERTED,
        reason=None,
        cause_episode=first.episode,
        caused_by=fact.uuid,
    )
    return draft.put(resumed).uuid


def _handed_on(saying: FactClaim) -> FactClaim:
    """A merge leaves a saying with the start of its fact, which would pull the next fact back to there."""
    at = _turn(saying)[0]
    moved = saying if saying.implied_start == at else replace(saying, start_precision=DatePrecision.SAID)
    return replace(unplaced(moved), implied_start=at)


async def _was_sole_object(draft: Draft, fact: Fact) -> bool:
    """Tells whether a replacing fact ended it, and no plain one stood beside it: then it replaces that one in turn."""
    if not any(one.replaces for one in (await draft.get(Fact, filter(None, (fact.superseded_by,)))).values()):
        return False
    plain = Compare("end", ">=", fact.start + 1), Compare("replaces", "=", False), Compare("target", "<>", fact.target)
    return all(one.retracted for one in await draft.query(outgoing(fact.source, fact.name_key).query(draft, *plain)))


def _ending_of(claim: FactClaim) -> FactClaim:
    kept = ("episode", "said_at", "arrival", "stated_end", "stated_end_precision", "cut", "cut_precision")
    return FactClaim(supports=False, outdates=claim.outdates, **{name: getattr(claim, name) for name in kept})


def _remove_sayings(draft: Draft, fact: Fact, sayings: Sequence[FactClaim]) -> None:
    moved = set(map(id, sayings))
    claims = [claim for claim in fact.claims if id(claim) not in moved]
    if not any(claim.supports for claim in claims):
        # A correction gave it an earlier start than its only sources did. It needs one of them, to be erased with.
        claims.insert(0, replace(unplaced(sayings[0]), implied_start=None))
    draft.put(from_claims(fact, claims, default_sentence_of(draft, fact)))

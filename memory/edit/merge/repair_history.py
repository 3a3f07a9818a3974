"""Keeps `knownAt` reads right when a fold joins two facts that had tied on one timeline.

Of two facts with the same start, the later-created one wins, and the other holds at no time. If a merge makes them
duplicates, the fold keeps the older one and only its history, in which it never held. So those revisions are rewritten
with the ends that the winner had at the time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from memory.read.history import as_past
from memory.write.draft import Draft
from store.instants import Instant
from store.query import Compare, In
from store.records import AnyFact, Fact, PastFact, RevisionCause

Folds = Sequence[Sequence[Fact]]


async def repair_tied_history(draft: Draft, folds: Folds, folded_history: Sequence[PastFact]) -> list[PastFact]:
    """Rewrites the survivors' revisions, and gives them as they were, for an undo."""
    survivor_of = {fact.uuid: fold[0].uuid for fold in folds for fact in fold[1:]}
    rivals: defaultdict[str, list[PastFact]] = defaultdict(list)
    for version in (*folded_history, *(as_past(fact) for fold in folds for fact in fold[1:])):
        if version.holds:
            rivals[survivor_of[version.fact_uuid]].append(version)
    rewritten = []
    for past in await draft.select(PastFact, In("fact_uuid", list(rivals)), Compare("holds", "=", False)):
        if past.superseded_by and (parts := list(_parts(past, rivals[past.fact_uuid]))) != [past]:
            rewritten.append(past)
            for part in parts:
                draft.put(part)
    return rewritten


async def undo_tied_history_repair(draft: Draft, folds: Folds, history: Sequence[PastFact]) -> None:
    """Removes the revisions that `repair_tied_history` wrote, so that the originals in `history` can be put back."""
    survivors = {fold[0].uuid for fold in folds}
    for original in (past for past in history if past.fact_uuid in survivors):
        own, until = (original.fact_uuid,), original.replaced_at
        versions: list[AnyFact] = [*await draft.select(PastFact, In("fact_uuid", own))]
        for version in (*versions, *(await draft.get(Fact, own)).values()):
            if not original.recorded_at <= version.recorded_at < until:
                continue
            # If the merge changed nothing more, the last part ran on past it.
            if isinstance(version, Fact):
                draft.put(replace(version, recorded_at=until, cause=RevisionCause.UPDATED))
            else:
                draft.remove(version)
                if version.replaced_at > until:
                    draft.put(replace(_from(version, until), cause=RevisionCause.UPDATED))


def _parts(past: PastFact, rivals: Sequence[PastFact]) -> Iterator[PastFact]:
    """Splits the revision at each moment when the winner changed, and gives each part the winner's ends."""

    def winner_at(moment: Instant) -> PastFact | None:
        known = (rival for rival in rivals if rival.recorded_at <= moment < rival.replaced_at)
        return max((rival for rival in known if rival.start == past.start), key=lambda rival: rival.end, default=None)

    changes = {moment for rival in rivals for moment in (rival.recorded_at, rival.replaced_at)}
    moments = sorted({past.recorded_at, *(at for at in changes if past.recorded_at < at < past.replaced_at)})
    turns = [(next(same), winner) for winner, same in groupby(moments, winner_at)]
    for (since, winner), until in zip(turns, [*(at for at, _ in turns[1:]), past.replaced_at], strict=True):
        part = replace(_from(past, since), replaced_at=until)
        if since != past.recorded_at or (winner and past.cause is RevisionCause.SUPERSEDED):
            part = replace(part, cause=RevisionCause.UPDATED, caused_by=None, reason=None, cause_episode=None)
        yield _ended_like(part, winner) if winner else part


def _ended_like(past: PastFact, winner: PastFact) -> PastFact:
    ends = ("stated_end", "cut", "end")
    taken = (*ends, *(f"{end}_precision" for end in ends), "expired_at", "superseded_by")
    return replace(past, **{name: getattr(winner, name) for name in taken})


def _from(past: PastFact, recorded_at: Instant) -> PastFact:
    return replace(past, uuid=f"{past.fact_uuid}@{recorded_at}", recorded_at=recorded_at)

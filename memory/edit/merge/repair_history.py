"""Keeps the past true when a fact takes in a duplicate that had won their common start from it.

Only the survivor's history outlives a fold. While it was the loser it held at no time, so it borrows the winner's ends.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from memory.read.history import as_past
from memory.write.draft import Draft
from store.instants import Instant
from store.query import In
from store.records import AnyFact, Fact, PastFact, RevisionCause

Folds = Sequence[Sequence[Fact]]


async def repair_tied_history(draft: Draft, folds: Folds, folded_history: Sequence[PastFact]) -> list[PastFact]:
    """Gives the survivors' revisions that it rewrote, as they were."""
    survivor_of = {fact.uuid: fold[0].uuid for fold in folds for fact in fold[1:]}
    rivals: defaultdict[str, list[PastFact]] = defaultdict(list)
    for version in (*folded_history, *(as_past(fact) for fold in folds for fact in fold[1:])):
        if version.holds:
            rivals[survivor_of[version.fact_uuid]].append(version)
    rewritten = []
    for past in await draft.select(PastFact, In("fact_uuid", list(rivals))):
        if past.superseded_by and not past.holds and (parts := list(_parts(past, rivals[past.fact_uuid]))) != [past]:
            rewritten.append(past)
            for part in parts:
                draft.put(part)
    return rewritten


async def undo_tied_history_repair(draft: Draft, folds: Folds, history: Sequence[PastFact]) -> None:
    """Makes room for the survivors' own revisions among `history`, by removing what `repair_tied_history` put there."""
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
    """The revision, split wherever the winner changed while it stood."""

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
    ends = ("stated_end", "cut", "end", "expired_at", "superseded_by")
    return replace(past, **{name: getattr(winner, name) for name in ends})


def _from(past: PastFact, recorded_at: Instant) -> PastFact:
    return replace(past, uuid=f"{past.fact_uuid}@{recorded_at}", recorded_at=recorded_at)

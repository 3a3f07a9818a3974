"""The rules for when a model may end a fact. That it sees a conflict is never enough."""

from collections.abc import Sequence

from memory.common.errors import BadInput, ItemErrors, quoted
from memory.common.mentions import mentions
from memory.common.times import Moment, said
from memory.loops.findings import short_time
from memory.loops.ingest_run import IngestRun
from memory.loops.writes import Change, Ending, FactChange
from memory.write.draft import Draft
from store.instants import Instant
from store.records import Entity, Fact


def checked_ending(run: IngestRun, uuid: str, given_end: Moment | None, reason: str) -> Ending:
    """Gives the ending of a fact that the model was shown. Raises unless the episode gives grounds for it."""
    fact = run.evidence.facts.records[uuid]
    assert isinstance(fact, Fact)
    at = _end_of(run, fact, given_end.at if given_end else None)
    return Ending(uuid, given_end or said(at), reason or None)


def check_stated_ends(run: IngestRun, change: Change, draft: Draft, uuids: Sequence[str]) -> None:
    """Applies the same rules to a triple that restates a stored fact with an earlier end."""
    if not isinstance(change, FactChange):
        return
    errors = ItemErrors("edges")
    for index, (uuid, triple) in enumerate(zip(uuids, change.triples, strict=True)):
        before, end = draft.stored(Fact, uuid), draft.loaded(Fact, uuid).stated_end
        if before and triple.invalid_at and end < before.own_end:
            with errors.at(index):
                if uuid not in run.evidence.facts.records:
                    raise BadInput(
                        "This would end a stored fact that you were not shown. Read it with get_edges first."
                    )
                _end_of(run, draft.loaded(Fact, uuid), end)
    errors.raise_any()


def _end_of(run: IngestRun, fact: Fact, given_end: Instant | None) -> Instant:
    trial, episode = run.staging.trial, run.episode
    starts = [
        # A fact that the episode only restates became a replacement when the episode was said.
        other.start if other.start > fact.start or not trial.draft.stored(Fact, other.uuid) else episode.valid_at
        for other in (trial.draft.loaded(Fact, uuid) for uuid in trial.facts)
        if _replaces(other, fact)
    ]
    ends = [
        trial.draft.peek(Entity, uuid) or run.evidence.entities.records[uuid] for uuid in (fact.source, fact.target)
    ]
    if not starts and not (given_end is not None and all(mentions(episode, entity) for entity in ends)):
        raise BadInput(
            f"{quoted(fact.sentence)} stays. It can end only if you record a {fact.name} fact that shares an end with "
            "it, or if the episode names both of its ends and you give invalid_at. Both may well be true."
        )
    at = max(starts) if given_end is None else given_end
    # A start that was only inferred from when something was said gives way to what was said later.
    is_inferred = bool(fact.claims) and all(claim.start is None for claim in fact.claims)
    if at < fact.start and not (is_inferred and fact.start <= episode.valid_at):
        raise BadInput(
            f"{quoted(fact.sentence)} starts on {short_time(fact.start)}, so it cannot end on {short_time(at)}. "
            "It is the later state: leave it, and give the earlier fact an invalid_at."
        )
    return at


def _replaces(new: Fact, old: Fact) -> bool:
    shares_an_end = not {new.source, new.target}.isdisjoint((old.source, old.target))
    return new.uuid != old.uuid and new.name_key == old.name_key and shares_an_end

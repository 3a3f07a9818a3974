"""The rules for when a model may end a fact. That it sees a conflict is never enough."""

from collections.abc import Sequence

from memory.common.date_text import date_text
from memory.common.errors import BadInput, ItemErrors, quoted
from memory.common.mentions import mentions
from memory.common.terms import STOP_TERMS, terms
from memory.common.times import Moment, moment_of, said
from memory.loops.ingest_run import IngestRun
from memory.loops.writes import Change, Ending, FactChange
from memory.write.draft import Draft
from store.records import DatePrecision, Entity, Fact, ValueType


def checked_ending(run: IngestRun, uuid: str, given_end: Moment | None) -> Ending:
    """Gives the ending of a fact that the model was shown. Raises unless the episode gives grounds for it."""
    fact = run.evidence.facts.records[uuid]
    assert isinstance(fact, Fact)
    return Ending(uuid, _end_of(run, fact, given_end))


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
                _end_of(run, draft.loaded(Fact, uuid), Moment(end))
    errors.raise_any()


def _end_of(run: IngestRun, fact: Fact, given_end: Moment | None) -> Moment:
    trial, episode = run.staging.trial, run.episode
    starts = [
        moment_of(other.start, other.start_precision)
        if other.start > fact.start or not trial.draft.stored(Fact, other.uuid)
        # A fact that the episode only restates became a replacement when the episode was said.
        else said(episode.valid_at)
        for other in (trial.draft.loaded(Fact, uuid) for uuid in trial.facts)
        if _replaces(other, fact)
    ]
    if not starts and not (given_end and _is_mentioned(run, fact)):
        raise BadInput(
            f"{quoted(fact.sentence)} stays. It can end only if you record a {fact.name} fact that shares an end with "
            "it, or if the episode names both of its ends and you give invalid_at. Both may well be true."
        )
    end = given_end or max(starts, key=lambda start: start.at)
    # A start that was only inferred from when something was said gives way to what was said later.
    is_inferred = bool(fact.claims) and (
        fact.start_precision is DatePrecision.SAID or all(claim.start is None for claim in fact.claims)
    )
    if end.at < fact.start and not (is_inferred and fact.start <= episode.valid_at):
        raise BadInput(
            f"{quoted(fact.sentence)} starts on {date_text(fact.start, fact.start_precision)}, so it cannot end on "
            f"{date_text(end.at, end.precision)}. "
            "It is the later state: leave it, and give the earlier fact an invalid_at."
        )
    return end


def _is_mentioned(run: IngestRun, fact: Fact) -> bool:
    """Tells whether the episode names both ends. A word of a text value will do, and other values need none."""
    draft, value = run.staging.trial.draft, fact.value
    if value and value.type is ValueType.TEXT and not _words(value.written) & _words(run.episode.content):
        return False
    ends = (draft.peek(Entity, uuid) or run.evidence.entities.records[uuid] for uuid in fact.entity_ends)
    return all(mentions(run.episode, entity) for entity in ends)


def _words(text: str) -> set[str]:
    return set(terms(text)) - STOP_TERMS or set(terms(text))


def _replaces(new: Fact, old: Fact) -> bool:
    shares_an_end = not {new.source, new.target}.isdisjoint((old.source, old.target))
    return new.uuid != old.uuid and new.name_key == old.name_key and shares_an_end

"""Renders tool results for a model: as JSON, so that stored text is only ever a string, with handles for uuids."""

from typing import Any

import msgspec

from memory.common.date_text import date_text
from memory.loops.findings import Findings, clipped, short_time
from memory.loops.run import Run
from memory.loops.tools.arguments import MOST_RESULTS
from store.instants import Instant
from store.records import AnyFact, Attributes, DatePrecision, Entity, Episode

_TEXT_CHARS = 1500
_NAMES = 20


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def without_empty(**fields: Any) -> dict[str, Any]:
    """Gives the fields as a dict, without those that are empty or false."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], (), {}) and value is not False}


def render_findings(run: Run, findings: Findings) -> dict[str, Any]:
    """Gives the findings as JSON data. They must be in the run's evidence, which has their handles."""
    facts = run.evidence.facts
    paths = [[fact.fact_uuid for fact in path.facts] for path in findings.paths[:MOST_RESULTS]]
    # The facts of paths come in the paths' order.
    most_facts = max(MOST_RESULTS, sum(map(len, paths)))
    is_cut = max(len(findings.entities), len(findings.paths)) > MOST_RESULTS or len(findings.facts) > most_facts
    return without_empty(
        entities=[_entity(run, entity) for entity in findings.entities[:MOST_RESULTS]],
        facts=[_fact(run, fact) for fact in findings.facts[:most_facts]],
        paths=[list(map(facts.handle, path)) for path in paths],
        episodes=[_episode(run, episode, findings) for episode in findings.episodes],
        figures=dict(findings.figures),
        more=findings.is_partial or is_cut,
    ) or {"found": "nothing"}


def optional_time(instant: Instant | None) -> str | None:
    return None if instant is None else short_time(instant)


def _entity(run: Run, entity: Entity) -> dict[str, Any]:
    return without_empty(
        handle=run.evidence.entities.handle(entity.uuid),
        name=entity.name,
        labels=entity.labels[:_NAMES],
        aliases=entity.aliases[:_NAMES],
        external_id=entity.external_id,
        summary=clipped(run.evidence.summary(entity), _TEXT_CHARS),
        attributes=None if run.looks_back else _attributes(entity.attributes),
    )


def _fact(run: Run, fact: AnyFact) -> dict[str, Any]:
    value, is_said = fact.value, fact.start_precision is DatePrecision.SAID
    start = None if fact.valid_at is None else date_text(fact.start, fact.start_precision)
    is_worded = fact.worded and fact.fact_uuid not in run.evidence.sentences
    return without_empty(
        handle=run.evidence.facts.handle(fact.fact_uuid),
        source=_end(run, fact.source),
        relation=fact.name,
        target=_end(run, fact.target),
        value=value and value.written,
        unit=value and value.unit,
        value_type=value and value.type,
        fact=clipped(fact.sentence, _TEXT_CHARS) if is_worded else None,
        valid_at=None if is_said else start,
        as_of=start if is_said else None,
        invalid_at=None if fact.invalid_at is None else date_text(fact.end, fact.end_precision),
        never_true=not fact.holds,
        replaces=fact.replaces,
        pinned=fact.pinned,
        confidence=fact.confidence if fact.confidence < 1 else None,
        attributes=_attributes(fact.attributes),
    )


def _end(run: Run, uuid: str) -> list[str | None] | None:
    entity = run.evidence.entities.find(uuid)
    return [run.evidence.entities.handle(uuid), entity.name] if entity else None


def _episode(run: Run, episode: Episode, findings: Findings) -> dict[str, Any]:
    whole = (0, len(episode.content)) if len(episode.content) <= _TEXT_CHARS else None
    return without_empty(
        handle=run.evidence.episodes.handle(episode.uuid),
        said_at=optional_time(episode.valid_at),
        speaker=episode.speaker,
        text=findings.quote(episode, _TEXT_CHARS, whole),
    )


def _attributes(attributes: Attributes) -> Attributes | str:
    text = as_json(attributes)
    return attributes if len(text) <= _TEXT_CHARS else clipped(text, _TEXT_CHARS)

"""Renders tool results for a model: as JSON, so that stored text is only ever a string, with handles for uuids."""

from typing import Any

import msgspec

from memory.loops.findings import Findings, clipped, short_time
from memory.loops.run import Run
from store.instants import Instant
from store.records import AnyFact, Attributes, Entity, Episode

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
    return without_empty(
        entities=[_entity(run, entity) for entity in findings.entities],
        facts=[_fact(run, fact) for fact in findings.facts],
        paths=[list(map(facts.handle, path)) for path in findings.paths],
        episodes=[_episode(run, episode, findings.excerpts.get(episode.uuid)) for episode in findings.episodes],
        figures=dict(findings.figures),
        more=findings.is_partial,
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
        # Summaries have no history, and would tell what the server learned later.
        summary=clipped(entity.summary, _TEXT_CHARS) if run.known_at is None else None,
        attributes=_attributes(entity.attributes),
    )


def _fact(run: Run, fact: AnyFact) -> dict[str, Any]:
    return without_empty(
        handle=run.evidence.facts.handle(fact.fact_uuid),
        source=_end(run, fact.source),
        relation=fact.name,
        target=_end(run, fact.target),
        fact=clipped(fact.sentence, _TEXT_CHARS) if fact.worded else None,
        valid_at=optional_time(fact.valid_at),
        invalid_at=optional_time(fact.invalid_at),
        never_true=not fact.holds,
        confidence=fact.confidence if fact.confidence < 1 else None,
        attributes=_attributes(fact.attributes),
    )


def _end(run: Run, uuid: str) -> list[str | None] | None:
    entity = run.evidence.entities.find(uuid)
    return [run.evidence.entities.handle(uuid), entity.name] if entity else None


def _episode(run: Run, episode: Episode, excerpt: str | None) -> dict[str, Any]:
    is_short = len(episode.content) <= _TEXT_CHARS
    return without_empty(
        handle=run.evidence.episodes.handle(episode.uuid),
        said_at=optional_time(episode.valid_at),
        speaker=episode.speaker,
        text=episode.content if is_short else clipped(excerpt or episode.content, _TEXT_CHARS),
    )


def _attributes(attributes: Attributes) -> Attributes | str:
    text = as_json(attributes)
    return attributes if len(text) <= _TEXT_CHARS else clipped(text, _TEXT_CHARS)

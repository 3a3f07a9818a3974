"""Chooses the labels that facts imply for their ends, as far as the ontology allows."""

from collections.abc import Iterable, Sequence

from memory.common.names import fold
from memory.common.ontology import OntologyRules
from memory.engines.local.ingest.lexicon.name_parts import LABELS
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Actor, kind_of_labels
from memory.engines.local.ingest.statements import Statement

_GENERAL_KINDS = (Kind.PERSON, Kind.ORGANIZATION, Kind.PLACE, Kind.ROLE)


def implied_labels(statements: Iterable[Statement], rules: OntologyRules) -> dict[Actor, str]:
    """Only for those that have no label: a label that somebody chose is never second-guessed."""
    asked: dict[Actor, str | None] = {}
    for statement in statements:
        declared = rules.relation_types.get(fold(statement.relation.name))
        allowed = (declared.source_labels, declared.target_labels) if declared else ((), ())
        for actor, labels in zip(statement.ends, allowed, strict=True):
            if not actor.labels and not asked.get(actor):
                asked[actor] = _one_of(labels, actor)
    chosen = {actor: label or _general(actor, rules) for actor, label in asked.items()}
    return {actor: label for actor, label in chosen.items() if label and _can_be_given(label, rules)}


def _one_of(labels: Sequence[str], actor: Actor) -> str | None:
    if len(labels) > 1:
        labels = [label for label in labels if kind_of_labels((label,)) & actor.likely]
    if len(labels) > 1:
        labels = [label for label in labels if actor.seems(kind_of_labels((label,)))]
    return labels[0] if labels else None


def _general(actor: Actor, rules: OntologyRules) -> str | None:
    kind = next((kind for kind in _GENERAL_KINDS if actor.kind in kind), None)
    if kind is None:
        return None
    # The ontology's word for it, if it has one. "City" or "Employee" would claim more than is known.
    same = [label for label in LABELS[kind] if label not in ("City", "Town", "Country", "Region", "Employee", "User")]
    return next((label for label in same if fold(label) in rules.entity_types), same[0])


def _can_be_given(label: str, rules: OntologyRules) -> bool:
    declared = rules.entity_types.get(fold(label))
    return not any(needed.required for needed in declared.properties) if declared else not rules.strict

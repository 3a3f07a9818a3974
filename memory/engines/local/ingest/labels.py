"""Chooses the labels that facts imply for their ends, as far as the ontology allows."""

from collections.abc import Iterable, Sequence

from memory.common.names import fold
from memory.common.ontology import OntologyRules
from memory.engines.local.ingest.lexicon.name_parts import LABELS
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Referent, kind_of_labels
from memory.engines.local.ingest.statements import Statement

_GENERAL_KINDS = (Kind.PERSON, Kind.ORGANIZATION, Kind.PLACE, Kind.ROLE)


def implied_labels(statements: Iterable[Statement], rules: OntologyRules) -> dict[Referent, str]:
    """Chooses labels only for referents that have none, so a label that somebody chose is never overridden."""
    declared_labels: dict[Referent, str | None] = {}
    for statement in statements:
        declared = rules.relation_types.get(fold(statement.relation.name))
        allowed = (declared.source_labels, declared.target_labels) if declared else ((), ())
        for referent, labels in zip(statement.entity_ends, allowed, strict=False):
            if not referent.labels and not declared_labels.get(referent):
                declared_labels[referent] = _best_label(labels, referent)
    chosen = {referent: label or _general_label(referent, rules) for referent, label in declared_labels.items()}
    return {referent: label for referent, label in chosen.items() if label and _can_be_given(label, rules)}


def _best_label(labels: Sequence[str], referent: Referent) -> str | None:
    if len(labels) > 1:
        labels = [label for label in labels if kind_of_labels((label,)) & referent.likely]
    if len(labels) > 1:
        labels = [label for label in labels if referent.seems(kind_of_labels((label,)))]
    return labels[0] if labels else None


def _general_label(referent: Referent, rules: OntologyRules) -> str | None:
    kind = next((kind for kind in _GENERAL_KINDS if referent.kind in kind), None)
    if kind is None:
        return None
    # Prefer the ontology's word for the kind. "City" or "Employee" would claim more than is known.
    same = [label for label in LABELS[kind] if label not in ("City", "Town", "Country", "Region", "Employee", "User")]
    return next((label for label in same if fold(label) in rules.entity_types), same[0])


def _can_be_given(label: str, rules: OntologyRules) -> bool:
    declared = rules.entity_types.get(fold(label))
    return not any(needed.required for needed in declared.properties) if declared else not rules.strict

"""Checks entities and facts against the types that their group declares."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from memory.common.attributes import is_number
from memory.common.errors import BadInput, quoted
from memory.common.limits import Limits
from memory.common.names import fold
from memory.common.times import parse_moment
from memory.common.triple import Triple
from store.ontology import EntityType, Ontology, Property, PropertyKind, RelationType
from store.records import Attributes, Entity, FactVersion


def _is_time(value: Any) -> bool:
    try:
        return isinstance(value, str) and bool(parse_moment(value))
    except BadInput:
        return False


_IS_KIND: dict[PropertyKind, Callable[[Any], bool]] = {
    PropertyKind.STRING: lambda value: isinstance(value, str),
    PropertyKind.INT: lambda value: is_number(value) and value == int(value),
    PropertyKind.FLOAT: is_number,
    PropertyKind.BOOLEAN: lambda value: isinstance(value, bool),
    PropertyKind.DATETIME: _is_time,
    PropertyKind.LIST: lambda value: isinstance(value, list),
    PropertyKind.OBJECT: lambda value: isinstance(value, dict),
}


class OntologyRules:
    """An ontology, indexed by folded name. Without an ontology, every check passes."""

    def __init__(self, ontology: Ontology | None) -> None:
        ontology = ontology or Ontology()
        self.strict = ontology.strict
        self.entity_types = {fold(declared.name): declared for declared in ontology.entity_types}
        self.relation_types = {fold(declared.name): declared for declared in ontology.relation_types}
        self.single_valued = {key for key, declared in self.relation_types.items() if declared.single_valued}
        self.is_empty = not (self.strict or self.entity_types or self.relation_types)

    def with_value_type(self, triple: Triple) -> Triple:
        """Gives the triple the value type that its relation declares, and refuses another."""
        declared = self.relation_types.get(fold(triple.relation)) if self.relation_types else None
        if not declared or declared.value_type in (None, triple.value_type):
            return triple
        if triple.value_type:
            raise BadInput(
                f"{quoted(declared.name)} is declared to have {declared.value_type} values, and valueType is "
                f"{triple.value_type}. Leave valueType out."
            )
        return replace(triple, value_type=declared.value_type)

    def check_entity(self, entity: Entity) -> None:
        properties: list[Property] = []
        for label in entity.labels:
            if declared := self.entity_types.get(fold(label)):
                properties += declared.properties
            elif self.strict:
                raise _undeclared("label", label, self.entity_types.values())
        self._check_properties(f"The entity {quoted(entity.name)}", entity.attributes, properties)

    def check_fact(self, fact: FactVersion, source: Entity, target: Entity) -> None:
        declared = self.relation_types.get(fact.name_key)
        if declared:
            self.check_ends(fact, source, target)
            self._check_properties(f"The fact {quoted(fact.sentence)}", fact.attributes, declared.properties)
        elif self.strict:
            raise _undeclared("relation", fact.name, self.relation_types.values())

    def check_ends(self, fact: FactVersion, source: Entity, target: Entity) -> None:
        if declared := self.relation_types.get(fact.name_key):
            ends = (("subject", source, declared.source_labels), ("object", target, declared.target_labels))
            for role, entity, allowed in ends:
                if allowed and set(map(fold, allowed)).isdisjoint(map(fold, entity.labels)):
                    raise BadInput(
                        f"The {role} of {quoted(declared.name)} must have the label {' or '.join(allowed)}, and "
                        f"{quoted(entity.name)} has {', '.join(entity.labels) or 'none'}. Give it that type."
                    )

    def _check_properties(self, owner: str, attributes: Attributes, properties: Sequence[Property]) -> None:
        for declared in properties:
            value = attributes.get(declared.name)
            if value is None and declared.required:
                raise BadInput(f"{owner} lacks the required property {quoted(declared.name)}. Add it to attributes.")
            if value is not None and not _IS_KIND[declared.kind](value):
                raise BadInput(
                    f"{owner} has {quoted(value)} as {quoted(declared.name)}, which must be {declared.kind}."
                )
        if self.strict and (unknown := attributes.keys() - {declared.name for declared in properties}):
            raise _undeclared("property", min(unknown), properties)


def check_ontology(ontology: Ontology, limits: Limits) -> None:
    """Checks that the ontology is within the limits, declares nothing twice, and has the labels that it uses."""
    types: tuple[EntityType | RelationType, ...] = (*ontology.entity_types, *ontology.relation_types)
    limits.batch("The ontology", types)
    limits.text("instructions", ontology.instructions or "")
    _check_names("entity type", ontology.entity_types, limits, fold)
    _check_names("relation type", ontology.relation_types, limits, fold)
    for declared in types:
        _check_names(f"property of {quoted(declared.name)}", declared.properties, limits, str)
    rules = OntologyRules(ontology)
    for relation in ontology.relation_types:
        if relation.value_type and relation.target_labels:
            raise BadInput(f"{quoted(relation.name)} has a valueType, and a value has no labels. Drop targetLabels.")
        for phrase in relation.phrases:
            limits.name(f"A phrase of {quoted(relation.name)}", phrase)
        for label in (*relation.source_labels, *relation.target_labels):
            limits.name(f"A label of {quoted(relation.name)}", label)
            if ontology.strict and fold(label) not in rules.entity_types:
                raise _undeclared("label", label, ontology.entity_types)


def _check_names(
    what: str, declared: Iterable[EntityType | RelationType | Property], limits: Limits, key: Callable[[str], str]
) -> None:
    seen: set[str] = set()
    for item in declared:
        limits.text("description", item.description or "")
        if key(limits.name(f"The name of one {what}", item.name)) in seen:
            raise BadInput(f"The {what} {quoted(item.name)} is declared twice. Keep one.")
        seen.add(key(item.name))


def _undeclared(what: str, name: str, declared: Iterable[EntityType | RelationType | Property]) -> BadInput:
    known = ", ".join(item.name for item in declared)
    fix = f"Declare it, or use one of {known}." if known else "Declare it, or leave it out."
    return BadInput(f"The {what} {quoted(name)} is not in this group's strict ontology. {fix}")

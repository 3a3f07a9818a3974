"""A group's ontology, as it is sent and as it is read."""

import strawberry

from schema.enums import PropertyKind, ValueType
from schema.fields import described
from store import ontology


@strawberry.input(description="An attribute that entities of a type, or facts of a relation, may have.")
class PropertyInput:
    name: str = described("Its key in `attributes`.")
    kind: PropertyKind = described("What its value must be.", default=PropertyKind.STRING)
    required: bool = described("Refuse a write that leaves it out.", default=False)
    description: str | None = described("What it means; the model reads this when it extracts.")


@strawberry.input(description="A label to declare.")
class EntityTypeInput:
    name: str = described("The label, such as Person.")
    description: str | None = described("What it means; the model reads this when it extracts.")
    properties: list[PropertyInput] | None = described("The attributes of entities with this label.")


@strawberry.input(description="A relation to declare.")
class RelationTypeInput:
    name: str = described("The relation, such as WORKS_AT.")
    description: str | None = described("What it means; the model reads this when it extracts.")
    source_labels: list[str] | None = described("Its subject must have one of these labels; any, if left out.")
    target_labels: list[str] | None = described("Its object must have one of these labels; any, if left out.")
    single_valued: bool = described("Each fact of it ends where its subject's next one starts.", default=False)
    value_type: ValueType | None = described("Its objects are values of this type, even in a triple that gives none.")
    phrases: list[str] | None = described("Words that express it, such as `works at`, for the local engine to find.")
    properties: list[PropertyInput] | None = described("The attributes of its facts.")


@strawberry.input(description="All of a group's declared types.")
class OntologyInput:
    entity_types: list[EntityTypeInput] | None = described("The labels.")
    relation_types: list[RelationTypeInput] | None = described("The relations.")
    strict: bool = described("Refuse writes that use a label, relation or attribute not listed here.", default=False)
    instructions: str | None = described("What the model should keep in mind when it extracts.")


def to_ontology(given: OntologyInput) -> ontology.Ontology:
    entity_types = (
        ontology.EntityType(name=label.name, description=label.description, properties=_properties(label.properties))
        for label in given.entity_types or ()
    )
    return ontology.Ontology(
        entity_types=tuple(entity_types),
        relation_types=tuple(map(_relation_type, given.relation_types or ())),
        strict=given.strict,
        instructions=given.instructions,
    )


def _relation_type(given: RelationTypeInput) -> ontology.RelationType:
    return ontology.RelationType(
        name=given.name,
        description=given.description,
        source_labels=tuple(given.source_labels or ()),
        target_labels=tuple(given.target_labels or ()),
        single_valued=given.single_valued,
        value_type=given.value_type,
        phrases=tuple(given.phrases or ()),
        properties=_properties(given.properties),
    )


def _properties(given: list[PropertyInput] | None) -> tuple[ontology.Property, ...]:
    return tuple(ontology.Property(**vars(declared)) for declared in given or ())


@strawberry.type(description="A declared attribute.")
class Property:
    name: str = described("Its key in `attributes`.")
    kind: PropertyKind = described("What its value must be.")
    required: bool = described("A write that leaves it out is refused.")
    description: str | None = described("What it means.")


@strawberry.type(description="A declared label.")
class EntityType:
    name: str = described("The label.")
    description: str | None = described("What it means.")
    properties: list[Property] = described("The attributes of entities with this label.")


@strawberry.type(description="A declared relation.")
class RelationType:
    name: str = described("The relation.")
    description: str | None = described("What it means.")
    source_labels: list[str] = described("Its subject must have one of these labels; any, if there are none.")
    target_labels: list[str] = described("Its object must have one of these labels; any, if there are none.")
    single_valued: bool = described("Each fact of it ends where its subject's next one starts.")
    value_type: ValueType | None = described("Its objects are values of this type.")
    phrases: list[str] = described("Words that express it, which the local engine looks for.")
    properties: list[Property] = described("The attributes of its facts.")


@strawberry.type(description="The types that a group has declared with `setOntology`.")
class Ontology:
    entity_types: list[EntityType] = described("The labels.")
    relation_types: list[RelationType] = described("The relations.")
    strict: bool = described("Writes that use a label, relation or attribute not listed here are refused.")
    instructions: str | None = described("What the model keeps in mind when it extracts.")

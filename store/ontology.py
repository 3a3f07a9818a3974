"""The types that a group declares."""

from enum import StrEnum

from store.records import Value, ValueType


class PropertyKind(StrEnum):
    STRING = "STRING"
    INT = "INT"
    FLOAT = "FLOAT"
    BOOLEAN = "BOOLEAN"
    DATETIME = "DATETIME"
    LIST = "LIST"
    OBJECT = "OBJECT"


class Property(Value, frozen=True, kw_only=True):
    name: str
    kind: PropertyKind = PropertyKind.STRING
    required: bool = False
    description: str | None = None


class EntityType(Value, frozen=True, kw_only=True):
    name: str
    description: str | None = None
    properties: tuple[Property, ...] = ()


class RelationType(Value, frozen=True, kw_only=True):
    name: str
    description: str | None = None
    source_labels: tuple[str, ...] = ()
    target_labels: tuple[str, ...] = ()
    single_valued: bool = False
    value_type: ValueType | None = None
    phrases: tuple[str, ...] = ()
    properties: tuple[Property, ...] = ()


class Ontology(Value, frozen=True, kw_only=True):
    entity_types: tuple[EntityType, ...] = ()
    relation_types: tuple[RelationType, ...] = ()
    strict: bool = False
    instructions: str | None = None

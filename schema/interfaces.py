"""What nodes and edges have in common. The objects behind these types are the store's own records."""

from typing import Any

import strawberry
from strawberry import ID, Parent

from schema.fields import described
from schema.ids import global_id, type_name
from schema.scalars import DateTime
from store.records import PastFact, Record


@strawberry.interface(description="Anything that `node(id:)` can fetch again.")
class Node:
    @strawberry.field(graphql_type=ID, description="An opaque id for client caches and for `node(id:)`.")
    @staticmethod
    def id(record: Parent[Record]) -> str:
        return global_id(record)

    @classmethod
    def is_type_of(cls, record: object, _info: Any) -> bool:
        return type_name(record) == cls.__name__

    @classmethod
    def resolve_type(cls, record: object, *_: Any) -> str | None:
        return type_name(record)


@strawberry.interface(description="An entity, episode, community or saga.")
class GraphNode(Node):
    uuid: ID = described("Its id in arguments and filters; unique across groups.")
    group_id: str = described("The group that it belongs to.")
    name: str = described("Its name, as first spelled.")
    created_at: DateTime = described("When the server first stored it.")


@strawberry.interface(description="A fact, or one of the four links between nodes.")
class GraphEdge(Node):
    @strawberry.field(graphql_type=ID, description="Its id in arguments and filters; unique across groups.")
    @staticmethod
    def uuid(edge: Parent[Record]) -> str:
        return edge.fact_uuid if type(edge) is PastFact else edge.uuid

    group_id: str = described("The group that it belongs to.")

    @strawberry.field(graphql_type=ID, description="The uuid of the node that it leads from.")
    @staticmethod
    def source_node_uuid(edge: Parent[Any]) -> Any:
        return edge.source

    @strawberry.field(graphql_type=ID, description="The uuid of the node that it leads to.")
    @staticmethod
    def target_node_uuid(edge: Parent[Any]) -> Any:
        return edge.target

    created_at: DateTime = described("When the server first stored it.")

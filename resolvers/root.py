"""Builds the schema from the classes named Query, Mutation and Subscription in this package's modules."""

import pkgutil
from importlib import import_module
from typing import Any

import strawberry
from graphql import GraphQLInputObjectType, GraphQLSchema
from strawberry.schema.config import StrawberryConfig
from strawberry.schema.schema_converter import GraphQLCoreConverter

import resolvers
from resolvers.batches import convert_batches_in_threads
from resolvers.cursor_order import read_groups_first
from resolvers.guard import guard_root_fields
from schema.facts import EntityEdge
from schema.links import CommunityEdge, EpisodicEdge, HasEpisodeEdge, NextEpisodeEdge
from schema.paced_executor import PacedExecutor
from schema.scalars import SCALARS
from schema.vanishing import OmittingExecutor

_ROOTS = {
    "Query": "Reads. They need the role read.",
    "Mutation": "Writes. Each touches one group, is stored whole or not at all, and needs the role write.",
    "Subscription": "Streams, over WebSocket, server-sent events or multipart HTTP. They need the role read.",
}


def build_schema(executor: type[OmittingExecutor] = PacedExecutor) -> strawberry.Schema:
    """Run it with a `schema.context.Context`. A plain `OmittingExecutor` takes no shortcuts."""
    topics = [import_module(f"resolvers.{module.name}") for module in pkgutil.iter_modules(resolvers.__path__)]
    roots: dict[str, Any] = {}
    for name, description in _ROOTS.items():
        if parts := tuple(getattr(topic, name) for topic in topics if hasattr(topic, name)):
            roots[name.lower()] = strawberry.type(type(name, parts, {}), description=description)
    schema = strawberry.Schema(
        **roots,
        types=(EntityEdge, EpisodicEdge, CommunityEdge, HasEpisodeEdge, NextEpisodeEdge),
        config=StrawberryConfig(scalar_map=SCALARS),
        execution_context_class=executor,
    )
    _mark_one_of(schema._schema)
    convert_batches_in_threads(schema)
    read_groups_first(schema._schema)
    guard_root_fields(schema._schema)
    return schema


def _mark_one_of(schema: GraphQLSchema) -> None:
    """Strawberry keeps @oneOf to itself, and graphql-core's own validation must know of it too."""
    for kind in schema.type_map.values():
        if isinstance(kind, GraphQLInputObjectType):
            kind.is_one_of = kind.extensions[GraphQLCoreConverter.DEFINITION_BACKREF].is_one_of

"""Turns a long list of inputs into objects in a thread. Strawberry would do it on the event loop, all at once."""

import asyncio
from typing import Any

import strawberry
from graphql import (
    GraphQLField,
    GraphQLResolveInfo,
    get_named_type,
    get_nullable_type,
    is_input_object_type,
    is_list_type,
)
from strawberry.schema.schema_converter import GraphQLCoreConverter, get_arguments
from strawberry.utils.await_maybe import await_maybe

_INLINE_ITEMS = 500


def convert_batches_in_threads(schema: strawberry.Schema) -> None:
    for root in (schema._schema.query_type, schema._schema.mutation_type):
        for field in root.fields.values() if root else ():
            if batches := [name for name, argument in field.args.items() if _is_batch(argument.type)]:
                _convert_in_thread(schema, field, batches)


def _is_batch(kind: Any) -> bool:
    return is_list_type(get_nullable_type(kind)) and is_input_object_type(get_named_type(kind))


def _convert_in_thread(schema: strawberry.Schema, field: GraphQLField, batches: list[str]) -> None:
    stock, definition = field.resolve, field.extensions[GraphQLCoreConverter.DEFINITION_BACKREF]
    assert stock
    assert not definition.extensions, "they would be skipped"

    async def resolve_long(root: Any, raw_info: GraphQLResolveInfo[Any], arguments: dict[str, Any]) -> Any:
        info = schema.config.info_class(_raw_info=raw_info, _field=definition)
        positional, named = await asyncio.to_thread(
            get_arguments,
            field=definition,
            source=root,
            info=info,
            kwargs=arguments,
            config=schema.config,
            scalar_registry=schema.schema_converter.scalar_registry,
        )
        return await await_maybe(definition.get_result(root, info=info, args=positional, kwargs=named))

    def resolve(root: Any, info: GraphQLResolveInfo[Any], **arguments: Any) -> Any:
        is_long = any(len(arguments.get(name) or ()) > _INLINE_ITEMS for name in batches)
        return resolve_long(root, info, arguments) if is_long else stock(root, info, **arguments)

    field.resolve = resolve

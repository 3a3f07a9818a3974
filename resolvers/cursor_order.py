"""Reads `group` before a query's other root fields, so that its `changeCursor` is never later than their data.

Read after them, the cursor could lie past a change that they lack, and a client that follows it would miss that change.
"""

import asyncio
from typing import Any

from graphql import GraphQLFieldResolver, GraphQLResolveInfo, GraphQLSchema
from strawberry.utils.await_maybe import await_maybe

from schema.context import Context


def read_groups_first(schema: GraphQLSchema) -> None:
    assert schema.query_type
    for name, field in schema.query_type.fields.items():
        assert field.resolve
        field.resolve = _started_at_once(field.resolve) if name == "group" else _after_groups(field.resolve)


def _started_at_once(resolve: GraphQLFieldResolver) -> GraphQLFieldResolver:
    def started(root: Any, info: GraphQLResolveInfo[Context], **arguments: Any) -> asyncio.Future[Any]:
        read: asyncio.Future[Any] = asyncio.ensure_future(resolve(root, info, **arguments))
        info.context.group_reads.append(read)
        return read

    return started


def _after_groups(resolve: GraphQLFieldResolver) -> GraphQLFieldResolver:
    # The executor calls every root resolver before it awaits any, so a `group` later in the query is in the list too.
    async def waiting(root: Any, info: GraphQLResolveInfo[Context], **arguments: Any) -> Any:
        if reads := info.context.group_reads:
            await asyncio.wait(reads)
        return await await_maybe(resolve(root, info, **arguments))

    return waiting

"""Checks every root field against the caller's grant, so that no resolver can forget to."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from contextlib import aclosing
from typing import Any

from graphql import GraphQLResolveInfo, GraphQLSchema
from strawberry.utils.await_maybe import await_maybe

from memory.common.access import Role
from schema.context import Context
from store.instants import SECOND
from store.threads import working_for

Resolver = Callable[..., Any]


def guard_root_fields(schema: GraphQLSchema) -> None:
    """Queries and subscriptions need the role read, mutations write, and every group that is named must be granted."""
    for root, role in ((schema.query_type, Role.READ), (schema.mutation_type, Role.WRITE)):
        for field in root.fields.values() if root else ():
            assert field.resolve
            field.resolve = _guarded(field.resolve, role)
    for field in schema.subscription_type.fields.values() if schema.subscription_type else ():
        assert field.subscribe
        field.subscribe = _guarded(_while_granted(field.subscribe), Role.READ)


def _guarded(resolve: Resolver, role: Role) -> Resolver:
    def guarded(root: Any, info: GraphQLResolveInfo[Context], **arguments: Any) -> Any:
        context = info.context
        context.require(role)
        for group_ids in _named_groups(arguments):
            context.memory.limits.batch("groupIds", group_ids)
            working_for.set(min(context.reader.groups(group_ids)))
        return resolve(root, info, **arguments)

    return guarded


def _named_groups(arguments: Mapping[str, Any]) -> Iterator[list[str]]:
    for holder in (arguments, arguments.get("input") or {}):
        if "groupId" in holder:
            yield [holder["groupId"]]
        if "groupIds" in holder:
            yield holder["groupIds"]


def _while_granted(subscribe: Resolver) -> Resolver:
    async def subscribed(root: Any, info: GraphQLResolveInfo[Context], **arguments: Any) -> AsyncGenerator[Any, None]:
        return _until_expiry(await await_maybe(subscribe(root, info, **arguments)), info.context)

    return subscribed


async def _until_expiry(events: AsyncGenerator[Any, None], context: Context) -> AsyncGenerator[Any, None]:
    async with aclosing(events):
        while True:
            expires_at = context.require(Role.READ).expires_at
            deadline = asyncio.timeout(None if expires_at is None else (expires_at - context.now()) / SECOND)
            try:
                async with deadline:
                    event = await anext(events)
            except StopAsyncIteration:
                return
            except TimeoutError:
                if expires_at is not None and deadline.expired():
                    context.require(Role.READ, at=expires_at)
                raise
            context.require(Role.READ)
            yield event

"""A group's change feed, in pages and live."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, cast

import strawberry
from strawberry import argument

from memory import changes
from schema.arguments import PAGE_SIZE, First, GroupId
from schema.changes import Change
from schema.connections import Connection, Paged
from schema.context import Info
from schema.filters import TimeRange, to_span

AfterChange = Annotated[str | None, argument("Go on from a change's `cursor`, or from the group's `changeCursor`.")]


@strawberry.type
class Query:
    @strawberry.field(graphql_type=Connection[Change], description="The group's changes, oldest first.")
    def changes(
        self,
        info: Info,
        group_id: GroupId,
        during: Annotated[TimeRange | None, argument("Only those that the server stored in this span.")] = None,
        first: First = PAGE_SIZE,
        after: AfterChange = None,
    ) -> Paged:
        return Paged(changes.ChangeListing(info.context.reader, group_id, to_span(during)), first, after)


@strawberry.type
class Subscription:
    @strawberry.subscription(
        graphql_type=Change,
        description="Each change as it is committed, in order, from now or from `after`.",
    )
    async def graph_changed(
        self, info: Info, group_id: GroupId, after: AfterChange = None
    ) -> AsyncGenerator[changes.Change, None]:
        feed = changes.follow(info.context.memory, info.context.reader, group_id, after)
        async with aclosing(cast(AsyncGenerator[changes.Change, None], feed)):
            async for change in feed:
                yield change

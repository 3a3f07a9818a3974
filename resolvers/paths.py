"""Queries that follow chains of facts."""

from typing import Annotated

import strawberry
from strawberry import argument

from memory import paths as walking
from schema.arguments import PAGE_SIZE, After, First, GroupId, Time
from schema.connections import Connection, Paged
from schema.context import Info
from schema.filters import EntitySelector, to_selector, to_when
from schema.nodes import EntityNode
from schema.paths import PathFilter, PathResult, to_path_filter

_PATHS = 20
_BEGIN = "Where paths begin. If nothing matches, the error has the nearest names."
_Start = Annotated[EntitySelector, argument(_BEGIN)]
_WhichPaths = Annotated[PathFilter | None, argument("Which paths; if left out, those of one or two hops outward.")]


@strawberry.type
class Query:
    @strawberry.field(
        graphql_type=PathResult,
        description="The best paths from an entity: by score, then by fewer hops. "
        "A path and the shorter ones that it begins with are all listed.",
    )
    async def traverse(
        self,
        info: Info,
        group_id: GroupId,
        start: _Start,
        path: _WhichPaths = None,
        time: Time = None,
        first: First = _PATHS,
    ) -> walking.PathResult:
        memory, reader = info.context.memory, info.context.reader
        return await walking.traverse(
            memory, reader, group_id, to_selector(start), to_path_filter(path), to_when(time), first
        )

    @strawberry.field(
        graphql_type=PathResult, description="The paths between two entities: by fewer hops, then by score."
    )
    async def paths(
        self,
        info: Info,
        group_id: GroupId,
        start: Annotated[EntitySelector, argument(_BEGIN, name="from")],
        to: Annotated[EntitySelector, argument("Where they end.")],
        path: _WhichPaths = None,
        time: Time = None,
        first: First = _PATHS,
    ) -> walking.PathResult:
        memory, reader = info.context.memory, info.context.reader
        return await walking.paths(
            memory, reader, group_id, to_selector(start), to_selector(to), to_path_filter(path), to_when(time), first
        )

    @strawberry.field(
        graphql_type=Connection[EntityNode],
        description="Every entity at which a matching path ends, once each. "
        "The list is complete, or the query fails with LIMIT_EXCEEDED.",
    )
    async def reachable(
        self,
        info: Info,
        group_id: GroupId,
        start: _Start,
        path: _WhichPaths = None,
        time: Time = None,
        first: First = PAGE_SIZE,
        after: After = None,
    ) -> Paged:
        memory, reader = info.context.memory, info.context.reader
        found = await walking.reachable(
            memory, reader, group_id, to_selector(start), to_path_filter(path), to_when(time)
        )
        return Paged(found, first, after)

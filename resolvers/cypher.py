"""A caller's own Cypher."""

from typing import Annotated, Any

import strawberry
from strawberry import argument

from memory.common.access import Role
from memory.common.errors import BadInput, Forbidden, Unsupported
from memory.common.limits import check_first
from schema.arguments import First
from schema.context import Info
from schema.scalars import JSON
from store.protocol import CypherRefused, CypherStore


@strawberry.type
class Query:
    @strawberry.field(
        graphql_type=list[JSON] | None,
        description="Runs read-only Cypher on Neo4j or FalkorDB, and gives an object for each row. It can read any "
        "group, so it needs the role admin in all of them. LOAD CSV and procedures are refused.",
    )
    async def cypher(
        self,
        info: Info,
        group_id: Annotated[str, argument("The value of `$group_id`. On FalkorDB it also chooses the graph.")],
        query: Annotated[str, argument("One statement.")],
        parameters: Annotated[JSON | None, argument("An object with the value of each `$name`.")] = None,
        first: First = 100,
    ) -> list[Any]:
        memory = info.context.memory
        if not info.context.require(Role.ADMIN).is_admin_of_all:
            raise Forbidden('cypher can read every group, so it needs an admin credential whose groups are "*".')
        if not isinstance(memory.store, CypherStore):
            raise Unsupported(f"The {memory.store.name} store has no Cypher. Use traverse, paths or a filtered list.")
        if not isinstance(parameters, dict | None):
            raise BadInput('parameters is not an object. Send one such as {"name": "Odile"}.')
        statement, values = memory.limits.query("query", query), memory.limits.attributes(parameters)
        try:
            return await memory.store.cypher(group_id, statement, values, check_first(first))
        except CypherRefused as error:
            raise BadInput(str(error)) from None

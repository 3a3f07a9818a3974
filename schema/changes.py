"""An entry of the change feed."""

import strawberry
from strawberry import ID, Parent

from memory import changes
from memory.read import lookups
from schema.context import Info
from schema.enums import ChangeKind
from schema.fields import described
from schema.ids import KINDS, encode_id, type_name
from schema.interfaces import Node
from schema.scalars import DateTime
from store.records import Record


@strawberry.type(description="One record's part in a committed write.")
class Change:
    cursor: str = described("Pass it as `after` to `changes` or `graphChanged` to go on from here.")
    kind: ChangeKind = described("What happened.")
    group_id: str = described("The record's group.")
    at: DateTime = described("When the server stored the write.")
    actor: str | None = described("Who wrote: the name of their key, or the subject of their token.")
    node_type: str = described("The record's GraphQL type, such as EntityEdge.")
    uuid: ID = described("The record's uuid; for a Group, its groupId.")

    @strawberry.field(graphql_type=ID, description="The record's `id`, as a client's cache knows it.")
    @staticmethod
    def node_id(change: Parent[changes.Change]) -> str:
        return encode_id(change.node_type, change.group_id, change.uuid)

    @strawberry.field(graphql_type=Node | None, description="The record in its present state; null if it is gone.")
    @staticmethod
    async def node(change: Parent[changes.Change], info: Info) -> Record | None:
        found = await lookups.in_group(info.context.reader, KINDS[change.node_type], change.group_id, change.uuid)
        return found if type_name(found) == change.node_type else None

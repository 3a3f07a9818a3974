"""Groups, figures about what they hold, and the server itself."""

import strawberry
from strawberry import Parent

from memory.changes import change_cursor
from memory.read import counts
from schema.arguments import First
from schema.context import Info
from schema.enums import Engine
from schema.fields import described
from schema.interfaces import Node
from schema.nodes import EntityNode
from schema.ontology import Ontology
from store import bookkeeping
from store.records import Entity, Episode, Fact


@strawberry.type(description="A label or relation, with how much it is used.")
class NameCount:
    name: str = described("The label or relation.")
    records: int = described("How many entities or facts have it.", name="count")


@strawberry.type(description="An entity, with how many facts it is part of.")
class ConnectedEntity:
    entity: EntityNode = described("The entity.")
    facts: int = described(
        "How many facts start at it, plus how many end at it, ended and retracted ones included.", name="factCount"
    )


@strawberry.type(description="Figures about entities. All but `count` are null when there is no number to use.")
class Aggregate:
    entities: int = described("How many entities pass the filter, with the attribute or without.", name="count")
    sum: float | None = described("The sum of the attribute, over the entities where it is a number.")
    mean: float | None = described("The mean of those numbers.")
    min: float | None = described("The least of them.")
    max: float | None = described("The greatest of them.")


@strawberry.type(description="A separate graph, such as one user's or one team's. Its first write creates it.")
class Group(Node):
    group_id: str = described("What `groupId` and `groupIds` take.")
    ontology: Ontology | None = described("Its declared types; null until `setOntology` is called.")

    @strawberry.field(description="How many entities it holds.")
    @staticmethod
    async def entity_count(group: Parent[bookkeeping.Group], info: Info) -> int:
        return await counts.stored(info.context.reader, Entity, group.group_id)

    @strawberry.field(description="How many facts it holds, ended and retracted ones included.")
    @staticmethod
    async def entity_edge_count(group: Parent[bookkeeping.Group], info: Info) -> int:
        return await counts.stored(info.context.reader, Fact, group.group_id)

    @strawberry.field(description="How many episodes it holds.")
    @staticmethod
    async def episode_count(group: Parent[bookkeeping.Group], info: Info) -> int:
        return await counts.stored(info.context.reader, Episode, group.group_id)

    @strawberry.field(description="How many records still wait for a vector; keyword search finds them meanwhile.")
    @staticmethod
    async def pending_embeddings(group: Parent[bookkeeping.Group], info: Info) -> int:
        return await info.context.memory.embedding_backlog.pending_count(group.group_id)

    @strawberry.field(
        description="Select it beside your data, and pass it to `graphChanged` as `after`: you get every change that "
        "the data lacks."
    )
    @staticmethod
    def change_cursor(group: Parent[bookkeeping.Group]) -> str:
        return change_cursor(group)

    @strawberry.field(graphql_type=list[NameCount], description="The labels of its entities, commonest first.")
    @staticmethod
    async def labels(group: Parent[bookkeeping.Group], info: Info) -> list[counts.NameCount]:
        return await counts.labels(info.context.reader, group.group_id)

    @strawberry.field(
        graphql_type=list[NameCount], description="The relations of its facts, ended ones included, commonest first."
    )
    @staticmethod
    async def relations(group: Parent[bookkeeping.Group], info: Info) -> list[counts.NameCount]:
        return await counts.relations(info.context.reader, group.group_id)

    @strawberry.field(
        graphql_type=list[ConnectedEntity],
        description="The entities with the most facts, in that order. It counts through all of the group's facts.",
    )
    @staticmethod
    async def best_connected(group: Parent[bookkeeping.Group], info: Info, first: First = 10) -> list[counts.Connected]:
        return await counts.best_connected(info.context.reader, group.group_id, first)


@strawberry.type(description="What this server runs on.")
class ServerInfo:
    version: str = described("The version of Everwas.")
    store: str = described("The kind of store: sqlite, postgresql, neo4j or falkordb.")
    engine: Engine = described("What drives `ingest` and `ask`.")
    model: str | None = described("The language model; null on the local engine.")
    embedding_model: str | None = described("The embedding model; null while vectors are off or it cannot be had.")
    max_body_bytes: int = described("The most bytes in a request. A file takes a third more than its size.")

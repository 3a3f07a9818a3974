"""The four kinds of node."""

from typing import TYPE_CHECKING, Annotated

import strawberry
from strawberry import ID, Parent, argument

from memory.common.errors import BadInput
from memory.common.when import When
from memory.read import listings, lookups
from memory.read.linked import Linked
from memory.read.shelves import SupportedFacts
from memory.search.layout import PROFILE_CHARS
from memory.search.profile import profile_of
from schema.arguments import PAGE_SIZE, After, First, MaxChars, OrderBy, Time, Way, WhichFacts
from schema.connections import Connection, Paged
from schema.context import Info
from schema.enums import Direction, EpisodeSource
from schema.fields import described, related
from schema.filters import to_fact_filter, to_order, to_when
from schema.interfaces import GraphNode
from schema.scalars import JSON, DateTime, Moment
from store import bookkeeping
from store.jobs import Job
from store.records import Community, Entity, Episode, LinkType, Saga

if TYPE_CHECKING:
    from schema.facts import EntityEdge
    from schema.loops import IngestJob

# Named before they are defined, since these types refer to each other.
_EntityEdge = Annotated["EntityEdge", strawberry.lazy("schema.facts")]
_IngestJob = Annotated["IngestJob", strawberry.lazy("schema.loops")]
_EpisodicNode = Annotated["EpisodicNode", strawberry.lazy(__name__)]
_CommunityNode = Annotated["CommunityNode", strawberry.lazy(__name__)]


@strawberry.type(description="A merge of entities that `undoMerge` can reverse.")
class Merge:
    uuid: ID = described("What `undoMerge` takes.", name="mergeId")
    created_at: DateTime = described("When they were merged.", name="at")
    names: list[str] = described("The names of the entities that were merged away.")


@strawberry.type(description="A person, place, thing or idea that facts are about.")
class EntityNode(GraphNode):
    external_id: str | None = described("Your own id for it, which tells it from its namesakes.")
    is_value: bool = described(
        "It only stands in for a value, as the `target` of a fact. Its name is the value's text."
    )
    labels: list[str] = described("Its types, such as Person.")
    aliases: list[str] = described("Other names that lead to it, its former ones included.")
    summary: str = described("A short account of it; may be empty.")
    attributes: JSON = described("Your own data about it, as a JSON object.")

    @strawberry.field(description="The vector of its name; null while it is pending, or vectors are off.")
    @staticmethod
    async def name_embedding(entity: Parent[Entity], info: Info) -> list[float] | None:
        return await info.context.vectors.load((Entity, entity.uuid))

    @strawberry.field(
        description="What holds of it, as dated lines for a prompt: "
        "pinned facts first, then by how often and how lately they were said."
    )
    @staticmethod
    async def profile(
        entity: Parent[Entity], info: Info, time: Time = None, max_chars: MaxChars = PROFILE_CHARS
    ) -> str:
        return (await profile_of(info.context.memory, info.context.reader, entity, to_when(time), max_chars)).text

    @strawberry.field(graphql_type=Connection[_EntityEdge], description="The facts that it is part of.")
    @staticmethod
    async def edges(
        entity: Parent[Entity],
        info: Info,
        direction: Way = Direction.BOTH,
        filter: WhichFacts = None,
        time: Time = None,
        order_by: OrderBy = None,
        first: First = PAGE_SIZE,
        after: After = None,
    ) -> Paged:
        facts = await listings.facts(
            info.context.reader,
            (entity.group_id,),
            to_fact_filter(filter),
            to_when(time),
            info.context.now(),
            to_order(order_by),
            (listings.around((entity.uuid,), direction),),
        )
        return Paged(facts, first, after)

    @strawberry.field(graphql_type=Connection[_EpisodicNode], description="The episodes that name it.")
    @staticmethod
    def mentioned_in(
        entity: Parent[Entity],
        info: Info,
        order_by: OrderBy = None,
        first: First = PAGE_SIZE,
        after: After = None,
        known_at: Annotated[Moment | None, argument("Leave out those that were stored after this moment.")] = None,
    ) -> Paged:
        known = When(known_at=known_at.at if known_at else None).episode_conditions()
        episodes = Linked(info.context.reader, entity, "target", LinkType.MENTIONS, Episode, to_order(order_by), known)
        return Paged(episodes, first, after)

    @strawberry.field(graphql_type=list[_CommunityNode], description="The communities that it is a member of.")
    @staticmethod
    async def communities(entity: Parent[Entity], info: Info) -> list[Community]:
        reader = info.context.reader
        return await reader.many(Community, await listings.linked_uuids(reader, entity, "target", LinkType.HAS_MEMBER))

    @strawberry.field(
        graphql_type=list[Merge], description="The merges into it that can be undone, automatic ones too, oldest first."
    )
    @staticmethod
    async def merges(entity: Parent[Entity], info: Info) -> list[bookkeeping.Merge]:
        return await listings.merges_into(info.context.reader, entity)


@strawberry.type(description="A series of episodes, such as one conversation.")
class SagaNode(GraphNode):
    summary: str = described("A short account of it; may be empty.")

    @strawberry.field(graphql_type=Connection[_EpisodicNode], description="Its episodes, oldest first.")
    @staticmethod
    def episodes(saga: Parent[Saga], info: Info, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(listings.saga_episodes(info.context.reader, saga), first, after)


@strawberry.type(description="Something that was said or written, kept word for word as the source of facts.")
class EpisodicNode(GraphNode):
    external_id: str | None = described("Your own id for it.")
    content: str = described("Its text, as sent.")
    source_type: EpisodeSource = described("The form of its content.")
    source_description: str = described("Where it came from; may be empty.")
    speaker: str | None = described("Who said or wrote it.")
    attributes: JSON = described("Your own data about it, as a JSON object.")
    valid_at: DateTime = described("When it was said or written.")
    saga = related("saga_uuid", Saga, SagaNode | None, "The saga that it is part of.")

    @strawberry.field(description="The start of its `content`, for a list that should not fetch whole documents.")
    @staticmethod
    def opening(episode: Parent[Episode], max_chars: MaxChars = 200) -> str:
        if max_chars < 0:
            raise BadInput(f"maxChars is {max_chars}. Give a number from 0 up.")
        return episode.content[:max_chars]

    @strawberry.field(description="How many code points its `content` has.")
    @staticmethod
    def content_length(episode: Parent[Episode]) -> int:
        return len(episode.content)

    @strawberry.field(graphql_type=_IngestJob | None, description="The job that reads it for entities and facts.")
    @staticmethod
    async def job(episode: Parent[Episode], info: Info) -> Job | None:
        return await lookups.job_of(info.context.reader, episode)

    @strawberry.field(graphql_type=Connection[EntityNode], description="The entities that it names.")
    @staticmethod
    def mentions(episode: Parent[Episode], info: Info, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(Linked(info.context.reader, episode, "source", LinkType.MENTIONS, Entity), first, after)

    @strawberry.field(
        graphql_type=Connection[_EntityEdge], description="The facts that it is a source of, ended ones included."
    )
    @staticmethod
    def entity_edges(
        episode: Parent[Episode],
        info: Info,
        first: First = PAGE_SIZE,
        after: After = None,
        known_at: Annotated[Moment | None, argument("Read them as the server had them at this moment.")] = None,
    ) -> Paged:
        return Paged(SupportedFacts(info.context.reader, episode, known_at.at if known_at else None), first, after)

    @strawberry.field(graphql_type=_EpisodicNode | None, description="The episode before it in its saga or chain.")
    @staticmethod
    async def previous(episode: Parent[Episode], info: Info) -> Episode | None:
        return await listings.chained(info.context.reader, episode, "target")

    @strawberry.field(graphql_type=_EpisodicNode | None, description="The episode after it in its saga or chain.")
    @staticmethod
    async def next(episode: Parent[Episode], info: Info) -> Episode | None:
        return await listings.chained(info.context.reader, episode, "source")

    @strawberry.field(graphql_type=_EpisodicNode | None, description="The version that took over from it, if any.")
    @staticmethod
    async def next_version(episode: Parent[Episode], info: Info) -> Episode | None:
        return await info.context.reader.one(Episode, episode.next_version.uuid) if episode.next_version else None


@strawberry.type(description="A cluster of closely connected entities.")
class CommunityNode(GraphNode):
    summary: str = described("What its members have in common; may be empty.")

    @strawberry.field(description="The vector of its name; null while it is pending, or vectors are off.")
    @staticmethod
    async def name_embedding(community: Parent[Community], info: Info) -> list[float] | None:
        return await info.context.vectors.load((Community, community.uuid))

    @strawberry.field(graphql_type=Connection[EntityNode], description="The entities in it.")
    @staticmethod
    def members(community: Parent[Community], info: Info, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(Linked(info.context.reader, community, "source", LinkType.HAS_MEMBER, Entity), first, after)

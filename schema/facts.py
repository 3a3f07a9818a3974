"""Facts and their revisions. Behind each is a `Fact`, or a `PastFact` if it was read with `knownAt`."""

from collections.abc import Awaitable, Sequence
from typing import Annotated

import strawberry
from strawberry import ID, Parent, argument

from memory.read import listings
from memory.read.revisions import Revisions
from memory.read.shelves import Sources, quotes_of, with_all_sources
from schema.arguments import PAGE_SIZE, After, First, OrderBy
from schema.connections import Connection, Paged
from schema.context import Info
from schema.enums import DatePrecision, RevisionCause, ValueType
from schema.fields import described, related
from schema.filters import to_order
from schema.interfaces import GraphEdge
from schema.nodes import EntityNode, EpisodicNode
from schema.scalars import JSON, DateTime
from store.records import AnyFact, Entity, Episode, Fact

_EntityEdge = Annotated["EntityEdge", strawberry.lazy(__name__)]


@strawberry.type(description="What a fact says of its subject, where that is not another entity.")
class FactValue:
    type: ValueType = described("Which of `number`, `boolean` and `date` is set; none for TEXT.")
    text: str = described("As a person would write it, with its unit: `peanuts`, `82000 EUR`.")
    number: float | None = described("A NUMBER's value.")
    unit: str | None = described("Its currency or measure.")
    boolean: bool | None = described("A BOOLEAN's value.")
    date: DateTime | None = described("A DATE's first instant.")


@strawberry.type(description="Words of an episode that support a fact.")
class Quote:
    episode: Episode = described("The episode.", graphql_type=EpisodicNode)
    text: str = described("The words, as they stand in its `content`.")
    start: int = described("Where they start in its `content`, in code points.")
    end: int = described("The first code point after them.")


@strawberry.type(description="A fact as one change left it, with who made the change and why.")
class Revision:
    recorded_at: DateTime = described("When the server stored the change. Pass it as `knownAt` to read that moment.")
    cause: RevisionCause = described("The kind of change.")
    actor: str | None = described("Who made it: the name of their key, or the subject of their token.")
    reason: str | None = described("The reason that was given for it.")
    episode = related("cause_episode", Episode, EpisodicNode | None, "The episode that brought the change.")
    sentence: str = described("The fact's wording.", name="fact")
    confidence: float = described("The fact's confidence.")
    attributes: JSON = described("The fact's attributes.")
    valid_at: DateTime | None = described("The fact's start.")
    invalid_at: DateTime | None = described("The fact's end.")
    valid_at_precision: DatePrecision | None = described("How exactly its start was known.")
    invalid_at_precision: DatePrecision | None = described("How exactly its end was known.")
    stated_invalid_at: DateTime | None = described("The fact's own end, whatever replaced it.")
    retracted: bool = described("Whether the fact was withdrawn as never true.")
    replaces: bool = described("Whether the fact replaced earlier ones.")
    pinned: bool = described("Whether the fact was pinned.")

    @strawberry.field(
        graphql_type=_EntityEdge | None, description="The other fact that ended this one, or that ceased to."
    )
    @staticmethod
    async def caused_by(revision: Parent[AnyFact], info: Info) -> AnyFact | None:
        return await listings.fact_as_known_with(info.context.reader, revision, revision.caused_by)


@strawberry.type(
    description="A fact: a relation from an entity to another, or to a value, that holds from `validAt` until just "
    "before `invalidAt`. Read with `knownAt`, it is the revision of that moment, and has an `id` of its own."
)
class EntityEdge(GraphEdge):
    source = related("source", Entity, EntityNode, "Its subject.")
    target = related("target", Entity, EntityNode, "Its object, or a stand-in if that is a value.")
    value: FactValue | None = described("Its object, if that is a value.")
    name: str = described("Its relation, such as WORKS_AT.")
    sentence: str = described("The fact as a sentence.", name="fact")
    confidence: float = described("How sure it is, from 0 to 1.")
    attributes: JSON = described("Your own data about it, as a JSON object.")
    valid_at: DateTime | None = described("When it became true; null if no start is known.")
    invalid_at: DateTime | None = described("When it stopped being true, or will; null if no end is known.")
    valid_at_precision: DatePrecision | None = described(
        "How exactly `validAt` is known; null with no date, or one that 0.1.0 stored."
    )
    invalid_at_precision: DatePrecision | None = described("How exactly `invalidAt` is known, in the same way.")
    replaces: bool = described("At its start, it ends its subject's facts of this relation that started earlier.")
    pinned: bool = described("It heads its subject's profile while it holds.")
    stated_invalid_at: DateTime | None = described("Its own end. `invalidAt` is earlier if a later fact replaced it.")
    retracted: bool = described("It was withdrawn as never true, so only `allTime` lists it.")
    expired_at: DateTime | None = described("When the server learned that it was replaced or invalidated.")

    @strawberry.field(graphql_type=list[ID], description="The uuids of the episodes that are its sources.")
    @staticmethod
    def episode_uuids(fact: Parent[AnyFact], info: Info) -> Sequence[str] | Awaitable[Sequence[str]]:
        async def every() -> Sequence[str]:
            return (await with_all_sources(info.context.reader, fact)).episode_uuids

        # Most facts have no shelf, and a page of them is then filled without a task for each.
        return every() if fact.shelf else fact.episode_uuids

    @strawberry.field(description="The vector of its latest wording; null while it is pending, or vectors are off.")
    @staticmethod
    async def fact_embedding(fact: Parent[AnyFact], info: Info) -> list[float] | None:
        return await info.context.vectors.load((Fact, fact.fact_uuid))

    @strawberry.field(graphql_type=_EntityEdge | None, description="The later fact that ended it.")
    @staticmethod
    async def superseded_by(fact: Parent[AnyFact], info: Info) -> AnyFact | None:
        return await listings.fact_as_known_with(info.context.reader, fact, fact.superseded_by)

    @strawberry.field(graphql_type=Connection[EpisodicNode], description="The episodes that are its sources.")
    @staticmethod
    def episodes(
        fact: Parent[AnyFact], info: Info, first: First = PAGE_SIZE, after: After = None, order_by: OrderBy = None
    ) -> Paged:
        return Paged(Sources(info.context.reader, fact, to_order(order_by)), first, after)

    @strawberry.field(description="The words of its sources that said it.")
    @staticmethod
    async def quotes(
        fact: Parent[AnyFact],
        info: Info,
        episode_uuid: Annotated[ID | None, argument("Only those of this episode.")] = None,
    ) -> list[Quote]:
        quotes = await quotes_of(info.context.reader, fact, episode_uuid)
        episodes = await info.context.reader.get(Episode, {uuid for uuid, _ in quotes}) if quotes else {}
        return [
            Quote(episode=episode, text=episode.content[start:end], start=start, end=end)
            for uuid, (start, end) in quotes
            if (episode := episodes.get(uuid))
        ]

    @strawberry.field(graphql_type=Connection[Revision], description="Every change to it so far, oldest first.")
    @staticmethod
    def revisions(
        fact: Parent[AnyFact],
        info: Info,
        first: First = PAGE_SIZE,
        after: After = None,
        newest_first: Annotated[bool, argument("Begin with the latest change instead.")] = False,
    ) -> Paged:
        return Paged(Revisions(info.context.reader, fact, newest_first), first, after)

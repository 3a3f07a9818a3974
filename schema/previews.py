"""What a dry run of an erasure takes and gives."""

import strawberry
from strawberry import ID, Maybe, Parent

from memory.edit.erase.preview import Preview
from memory.read import listings
from memory.read.paging import Listing
from schema.arguments import PAGE_SIZE, After, First
from schema.connections import Connection, Paged
from schema.context import Info
from schema.facts import EntityEdge, Quote
from schema.fields import described
from schema.nodes import EntityNode, EpisodicNode
from store.query import R
from store.records import Entity, Episode, Fact


@strawberry.input(one_of=True, description="A mutation that erases, with its `uuids`. Give exactly one field.")
class ErasureInput:
    delete_nodes: Maybe[list[ID]] = described("Entities, episodes, communities or sagas to delete.")
    delete_edges: Maybe[list[ID]] = described("Facts or links to delete.")
    delete_edges_with_episodes: Maybe[list[ID]] = described("Facts or links to delete, with `withEpisodes: true`.")
    forget_edges: Maybe[list[ID]] = described("Facts to forget.")


def _among(info: Info, preview: Preview, kind: type[R], uuids: list[str]) -> Listing[R]:
    return listings.among(info.context.reader, kind, preview.group_id, uuids)


@strawberry.type(description="What an erasure would do if it ran now. Every record is given as it is now.")
class ErasurePreview:
    @strawberry.field(graphql_type=Connection[EntityEdge], description="The facts that would go.")
    @staticmethod
    def facts(preview: Parent[Preview], info: Info, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(_among(info, preview, Fact, preview.deleted_uuids(Fact)), first, after)

    @strawberry.field(graphql_type=Connection[EntityNode], description="The entities that would go.")
    @staticmethod
    def entities(preview: Parent[Preview], info: Info, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(_among(info, preview, Entity, preview.deleted_uuids(Entity)), first, after)

    @strawberry.field(graphql_type=Connection[EpisodicNode], description="The episodes that would go.")
    @staticmethod
    def episodes(preview: Parent[Preview], info: Info, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(_among(info, preview, Episode, preview.deleted_uuids(Episode)), first, after)

    @strawberry.field(graphql_type=Connection[EntityEdge], description="The facts that would no longer be cut short.")
    @staticmethod
    def reopened(preview: Parent[Preview], info: Info, first: First = PAGE_SIZE, after: After = None) -> Paged:
        return Paged(_among(info, preview, Fact, preview.reopened), first, after)

    @strawberry.field(graphql_type=Connection[EpisodicNode], description="The sources of what goes that would stay.")
    @staticmethod
    def remaining_episodes(
        preview: Parent[Preview], info: Info, first: First = PAGE_SIZE, after: After = None
    ) -> Paged:
        return Paged(_among(info, preview, Episode, list(preview.sources)), first, after)

    @strawberry.field(description="The words that `forgetEdges` would blank.")
    @staticmethod
    def blanked(preview: Parent[Preview]) -> list[Quote]:
        return [
            Quote(episode=episode, text=episode.content[start:end], start=start, end=end)
            for episode, (start, end) in preview.blanked
        ]

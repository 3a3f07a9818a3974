"""Prepares a query: loads the groups to search, and embeds the text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memory.core import Memory
from memory.read.reader import Reader
from memory.search.relevance import Query
from store.bookkeeping import Group


async def existing_groups(reader: Reader, group_ids: Iterable[str]) -> list[Group]:
    """Checks that the caller may read every group, and returns those that exist and are not erased."""
    return [group for group in await reader.many(Group, reader.groups(group_ids)) if not group.erased]


async def embed_query(memory: Memory, query: Query, groups: Sequence[Group], required: bool) -> Query:
    """Returns the query with its vector. If the model cannot make one, it raises only when one is `required`."""
    embeddings = memory.embeddings
    if required:
        for group in groups:
            embeddings.require_fit(group)
    model = await (embeddings.require_model() if required else embeddings.available())
    if model is None or not query.text.strip() or not any(map(embeddings.fits, groups)):
        return query
    vectors = await embeddings.embed([query.text], query=True)
    if vectors is None:
        if required:
            raise embeddings.unavailable()
        return query
    return replace(query, vector=vectors[0], baseline=model.baseline)

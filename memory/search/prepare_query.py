"""Gets a query ready: the groups that it is about, and its vector."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memory.core import Memory
from memory.read.reader import Reader
from memory.search.relevance import Query
from store.bookkeeping import Group


async def existing_groups(reader: Reader, group_ids: Iterable[str]) -> list[Group]:
    """Those that hold anything, after checking them all against the grant."""
    return [group for group in await reader.many(Group, reader.groups(group_ids)) if not group.erased]


async def embed_query(memory: Memory, query: Query, groups: Sequence[Group], required: bool) -> Query:
    """Unless a vector is required, a query that cannot have one goes without."""
    embeddings = memory.embeddings
    if required:
        for group in groups:
            embeddings.require_fit(group)
    model = await (embeddings.required() if required else embeddings.available())
    if model is None or not query.text.strip() or not any(map(embeddings.fits, groups)):
        return query
    vectors = await embeddings.embed([query.text], query=True)
    if vectors is None:
        if required:
            raise embeddings.unavailable()
        return query
    return replace(query, vector=vectors[0], baseline=model.baseline)

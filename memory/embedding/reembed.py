"""Queues a group's records to be embedded again."""

from functools import partial

from msgspec.structs import replace

from memory.common.errors import NotFound, quoted
from memory.embedding.service import Embeddings
from memory.read.reader import Reader
from memory.write.draft import Draft
from memory.write.writer import Writer
from store.bookkeeping import Group
from store.kinds import EMBEDDED_KINDS
from store.query import Compare, Select
from store.records import Record

# A placeholder model name. It matches no server's model, so none adds a vector until all the old ones are dropped.
_BETWEEN_MODELS = "an unfinished replacement"
_RECORDS_PER_COMMIT = 5000


async def generate_embeddings(
    embeddings: Embeddings, writer: Writer, reader: Reader, group_id: str, actor: str | None, replace_all: bool
) -> Group:
    """With `replace_all`, drops the group's vectors so that the backlog makes them again.

    Without it, this only checks that the group can take the server's model, since missing vectors are always queued.
    """
    embeddings.require_fit()
    group = await reader.group(group_id)
    if group is None:
        raise NotFound(f"The group {quoted(group_id)} holds nothing. Check its id.")
    if not replace_all:
        embeddings.require_fit(group)
        return group
    # Vectors that work are never dropped for a model that does not.
    await embeddings.require_model()
    write = partial(writer.write, group_id, actor)
    await write(partial(_set_model_name, _BETWEEN_MODELS))
    for kind in EMBEDDED_KINDS:
        after: str | None = ""
        while after is not None:
            after, _ = await write(partial(_drop_vectors, kind, after))
    _, draft = await write(partial(_set_model_name, None))
    return draft.group


async def _set_model_name(name: str | None, draft: Draft) -> None:
    if name or draft.group.embedding_model == _BETWEEN_MODELS:
        draft.group = replace(draft.group, embedding_model=name)


async def _drop_vectors(kind: type[Record], after: str, draft: Draft) -> str | None:
    """Drops one batch of vectors. Returns the uuid to continue after, or None when there are no more."""
    embedded = (Compare("embedded", "=", True),)
    query = Select(kind, (draft.group_id,), embedded, ("uuid",), after=(after,), limit=_RECORDS_PER_COMMIT)
    uuids: list[str] = [uuid for (uuid,) in await draft.store.project(query, ("uuid",))]
    draft.vectors.update(((kind, uuid), None) for uuid in uuids)
    return uuids[-1] if len(uuids) == _RECORDS_PER_COMMIT else None

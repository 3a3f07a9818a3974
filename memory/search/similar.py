"""Finds the entities whose names are closest in meaning."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.common.errors import BadInput
from memory.common.limits import check_first
from memory.core import Memory
from memory.embedding.vectors import Floats, checked_vector, stored_vectors
from memory.read.filters import EntityFilter
from memory.read.ownership import not_found
from memory.read.reader import Reader
from memory.search.hits import Hit, best_first
from memory.search.index import EntityIndex
from memory.search.prepare_query import existing_groups
from memory.search.ranking import Ranker, Scope
from memory.search.relevance import Query
from store.records import Entity


@dataclass(frozen=True, slots=True)
class SimilarTo:
    """What to compare the entities with. Exactly one field is set."""

    text: str | None = None
    embedding: Sequence[float] | None = None
    uuid: str | None = None


async def similar_entities(
    memory: Memory,
    reader: Reader,
    group_ids: Sequence[str],
    to: SimilarTo,
    filter: EntityFilter | None = None,
    min_score: float | None = None,
    first: int = 10,
) -> list[Hit[Entity]]:
    """Ranks entities by the cosine of their names with `to`. If `to` is an entity, it is left out."""
    check_first(first)
    if min_score is not None and not -1 <= min_score <= 1:
        raise BadInput(f"minScore is {min_score}. Give a cosine, from -1 to 1.")
    groups = await existing_groups(reader, group_ids)
    for group in groups:
        memory.embeddings.require_fit(group)
    model = await memory.embeddings.require_model()
    itself = None
    if to.uuid is not None:
        if not (itself := await reader.entity(memory.limits.identifier("uuid", to.uuid))):
            raise not_found("entity", to.uuid)
        vector = await _vector_of_entity(memory, reader, itself)
    elif to.embedding is not None:
        vector = checked_vector("embedding", to.embedding, model.dimensions)
    elif memory.limits.query("text", to.text or "").strip():
        vector = await _vector_of_text(memory, to.text or "")
    else:
        return []
    ranker, wanted = Ranker(memory, reader, Query("", (), vector, model.baseline)), filter or EntityFilter()
    hits: list[Hit[Entity]] = []
    for group in groups:
        scope = Scope(EntityIndex, wanted.conditions([group.group_id]), wanted.test)
        hits += await ranker.rank(group, scope, first + 1)
    others = (hit for hit in hits if itself is None or hit.record.uuid != itself.uuid)
    return best_first(hit for hit in others if min_score is None or hit.score >= min_score)[:first]


async def _vector_of_entity(memory: Memory, reader: Reader, entity: Entity) -> Floats:
    group = await reader.group(entity.group_id)
    stored = await stored_vectors(memory.store, Entity, [entity.uuid])
    if group and memory.embeddings.fits(group) and stored:
        return stored[entity.uuid]
    return await _vector_of_text(memory, entity.name)


async def _vector_of_text(memory: Memory, text: str) -> Floats:
    vectors = await memory.embeddings.embed([text])
    if vectors is None:
        raise memory.embeddings.unavailable()
    vector: Floats = vectors[0]
    return vector

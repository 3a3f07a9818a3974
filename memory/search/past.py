"""Lets a fact's row stand for the revision that the server had at an earlier moment."""

import math
from collections.abc import Sequence

from memory.common.concurrency import run_in_thread_if_large
from memory.common.indexing import searched_text
from memory.common.terms import terms
from memory.core import Memory
from memory.embedding.passages import texts_to_embed
from memory.read.history import known_queries
from memory.search.columns import Mask
from memory.search.index import Catalog
from memory.search.relevance import Relevance
from store.instants import Instant
from store.query import Condition, Select
from store.records import Fact, PastFact

# Earlier wordings have no stored vectors. So many are embedded for a search, and the rest are found by their words.
_MOST_EMBEDDED = 64


async def as_known(
    memory: Memory, catalog: Catalog, relevance: Relevance, conditions: Sequence[Condition], known_at: Instant
) -> Mask:
    """The rows whose revision of that moment meets the conditions. `relevance` is changed to fit their wording."""
    latest, earlier = known_queries(Select(Fact, (catalog.group_id,), tuple(conditions)), known_at)
    admitted = await catalog.meeting(memory.store, latest.where)
    (revisions,) = await memory.store.select([earlier])

    def restate_words() -> dict[int, PastFact]:
        reworded, wordings = {}, catalog.columns["wording"]
        for revision in revisions:
            if (row := catalog.rows.get(revision.fact_uuid)) is not None:
                admitted[row] = True
                if hash(text := searched_text(revision)) != wordings[row]:
                    reworded[row] = revision
                    relevance.restate_words(row, set(terms(text)))
        return reworded

    if reworded := await run_in_thread_if_large(len(revisions), restate_words):
        await _restate_meaning(memory, relevance, reworded)
    return admitted


async def _restate_meaning(memory: Memory, relevance: Relevance, reworded: dict[int, PastFact]) -> None:
    if relevance.query.vector is None:
        return
    likeliest = sorted(reworded, key=relevance.fused().item, reverse=True)[:_MOST_EMBEDDED]
    vectors = await memory.embeddings.embed([texts_to_embed(reworded[row])[0] for row in likeliest])
    relevance.cosines[list(reworded)] = math.nan
    if vectors is not None:
        relevance.cosines[likeliest] = vectors @ relevance.query.vector

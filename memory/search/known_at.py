"""Searches facts as they were known at an earlier moment.

The index holds only each fact's latest revision. If an earlier revision was in effect at that moment, the fact's row
stands in for it, and is scored again if the text differs.
"""

import math
from collections.abc import Sequence

from memory.common.concurrency import run_in_thread_if_large
from memory.common.indexing import searched_text
from memory.common.terms import terms
from memory.core import Memory
from memory.embedding.texts import texts_to_embed
from memory.read.history import known_queries
from memory.search.columns import Mask
from memory.search.index import SearchIndex, text_hash
from memory.search.relevance import Relevance
from store.instants import Instant
from store.query import Condition, Select
from store.records import Fact, PastFact

# Past revisions have no stored vectors. A search embeds up to this many, and scores the rest by keyword alone.
_MAX_EMBEDDED = 64


async def match_as_known_at(
    memory: Memory, index: SearchIndex, relevance: Relevance, conditions: Sequence[Condition], known_at: Instant
) -> Mask:
    """Returns a mask of the rows whose revision at `known_at` meets the conditions. Updates `relevance` in place."""
    latest, earlier = known_queries(Select(Fact, (index.group_id,), tuple(conditions)), known_at)
    allowed = await index.matching(memory.store, latest.where)
    (revisions,) = await memory.store.select([earlier])

    def apply_revisions() -> dict[int, PastFact]:
        reworded, text_hashes = {}, index.columns["text_hash"]
        for revision in revisions:
            if (row := index.rows.find(revision.fact_uuid)) is not None:
                allowed[row] = True
                if text_hash(text := searched_text(revision)) != text_hashes[row]:
                    reworded[row] = revision
                    relevance.rescore_keywords(row, set(terms(text)))
        return reworded

    if reworded := await run_in_thread_if_large(len(revisions), apply_revisions):
        await _rescore_cosines(memory, relevance, reworded)
    return allowed


async def _rescore_cosines(memory: Memory, relevance: Relevance, reworded: dict[int, PastFact]) -> None:
    if relevance.query.vector is None:
        return
    likeliest = sorted(reworded, key=relevance.hybrid_scores().item, reverse=True)[:_MAX_EMBEDDED]
    vectors = await memory.embeddings.embed([texts_to_embed(reworded[row])[0] for row in likeliest])
    relevance.cosines[list(reworded)] = math.nan
    if vectors is not None:
        relevance.cosines[likeliest] = vectors @ relevance.query.vector

"""Scores episodes as turns of a conversation: by the turns around each, its speaker and its date.

The reply "Lisbon, last May" shares no word with the query "Where did Ana travel?". It still scores, because it takes a
part of the score of the turn before it, "Where did you travel, Ana?".
"""

import numpy as np

from memory.common.times import DAY
from memory.embedding.vectors import Floats
from memory.search.columns import NO_CODE, Columns, Mask
from memory.search.episode_index import NO_ROW
from memory.search.index import SearchIndex
from memory.search.query_hints import QueryHints
from memory.search.relevance import Relevance

# A turn's own score has weight 1. These are the weights of the turns one and two away, on each side.
_NEIGHBOUR_WEIGHTS = (0.2, 0.1)
# The weight of the query terms found in the turn, the two before it or the one after: a question and its answer.
_EXCHANGE_WEIGHT = 0.4
# The weight of the best score in the turn's saga.
_SAGA_WEIGHT = 0.5
# A boost multiplies a score by 1 + boost.
_SPEAKER_BOOST = 0.3
_DATE_BOOST = 0.6
_TIME_WORD_BOOST = 0.25
# People talk about a day for about a week after it, and about plans for it shortly before.
_DAYS_AFTER = 7
_DAYS_BEFORE = 2


def score_episodes(
    index: SearchIndex, relevance: Relevance, allowed: Mask, hints: QueryHints, has_time_word: Mask
) -> Floats:
    """Returns a score from 0 to 1 for each row. Rows that are not `allowed` add nothing to their neighbours' scores."""
    columns = index.columns
    scores = _with_neighbours(columns, relevance, allowed)
    speakers = [code for name, code in columns.codes["speaker"].items() if hints.mentions_speaker(name)]
    scores[np.isin(columns["speaker"], speakers)] *= 1 + _SPEAKER_BOOST
    scores[has_time_word] *= 1 + _TIME_WORD_BOOST
    said_at = columns["valid_at"]
    date_closeness = np.zeros(len(columns))
    for period in hints.periods(latest=int(said_at[allowed].max())):
        early, late = (period.start - said_at) / (_DAYS_BEFORE * DAY), (said_at - period.end) / (_DAYS_AFTER * DAY)
        date_closeness = np.maximum(date_closeness, np.exp(-np.maximum(early, late).clip(0, 50)))
    return np.tanh(scores * (1 + _DATE_BOOST * date_closeness), dtype=np.float32)


def without_repeats(index: SearchIndex, scores: Floats, allowed: Mask) -> Mask:
    """Keeps the best of the allowed rows that have the same words, and of equally good ones the last said."""
    rows = np.flatnonzero(allowed)
    rows = rows[np.lexsort((-index.columns["valid_at"][rows], -scores[rows]))]
    return index.mask_of(rows[np.unique(index.columns["words_hash"][rows], return_index=True)[1]])


def _with_neighbours(columns: Columns, relevance: Relevance, allowed: Mask) -> Floats:
    # Each array gets an extra last element, so that indexing with NO_ROW (-1) gives a score of 0.
    own = np.append(relevance.hybrid_scores() * allowed, np.float32(0))
    previous, following = np.append(columns["previous"], NO_ROW), np.append(columns["next"], NO_ROW)
    one_away, two_away = _NEIGHBOUR_WEIGHTS
    scores = own + one_away * (own[previous] + own[following])
    scores += two_away * (own[previous[previous]] + own[following[following]])
    for posting_list, weight in zip(relevance.postings, relevance.term_weights, strict=True):
        rows = posting_list[allowed[posting_list]]
        # numpy adds only once to a row that is listed twice, so a term counts once for each turn.
        scores[np.concatenate((rows, previous[rows], following[rows], following[following[rows]]))] += (
            _EXCHANGE_WEIGHT * weight
        )
    sagas = columns["saga_uuid"]
    best = np.zeros(len(columns.codes["saga_uuid"]) + 1, np.float32)
    np.maximum.at(best, sagas, own[:-1])
    total = scores[:-1] + _SAGA_WEIGHT * np.where(sagas == NO_CODE, own[:-1], best[sagas])
    return np.asarray(total / (1 + _EXCHANGE_WEIGHT + _SAGA_WEIGHT), np.float32)

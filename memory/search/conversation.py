"""Scores an episode in its setting: the turns around it, who said it, and when."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.common.times import DAY
from memory.embedding.vectors import Floats
from memory.search.columns import NO_CODE, Columns, Mask, Rows
from memory.search.index import Catalog
from memory.search.query_hints import Cues
from memory.search.relevance import Relevance
from store.records import Episode, Named

_NO_ROW = -1
# Beside a turn's own score, which counts 1: those of the turns one and two away on each side,
_NEIGHBOURS = (0.2, 0.1)
# the query's words among it, the two turns before and the one after (a question, and its answer),
_EXCHANGE = 0.4
# and the best score in its saga.
_SAGA = 0.5
_NAMED_SPEAKER = 0.3
_NAMED_DATE = 0.6
_SAYS_WHEN = 0.25
# People tell of a day for about a week after it, and of plans for it shortly before.
_DAYS_AFTER = 7
_DAYS_BEFORE = 2


class EpisodeCatalog(Catalog):
    KIND = Episode
    COPIED = {
        **dict.fromkeys(("source_type", "speaker", "saga_uuid"), str),
        **dict.fromkeys(("valid_at", "created_at"), np.int64),
    }
    DERIVED = {**Catalog.DERIVED, "previous": np.int32, "next": np.int32}

    def _values(self, records: Sequence[Named]) -> dict[str, Any]:
        return super()._values(records) | {"previous": _NO_ROW, "next": _NO_ROW}

    async def _rows_changed(self, rows: Rows) -> None:
        await run_in_thread_if_large(self.effort, lambda: _chain(self.columns, rows))


def _chain(columns: Columns, changed: Rows) -> None:
    sagas = columns["saga_uuid"]
    rows = np.flatnonzero(np.isin(sagas, np.setdiff1d(sagas[changed], NO_CODE)) & columns["alive"])
    rows = rows[np.lexsort((columns["precedence"][rows], columns["valid_at"][rows], sagas[rows]))]
    same_saga = sagas[rows[1:]] == sagas[rows[:-1]]
    earlier, later = rows[:-1][same_saga], rows[1:][same_saga]
    columns["previous"][rows] = columns["next"][rows] = _NO_ROW
    columns["previous"][later], columns["next"][earlier] = earlier, later


def in_setting(catalog: Catalog, relevance: Relevance, admitted: Mask, cues: Cues, says_when: Mask) -> Floats:
    """An episode that a filter leaves out lends nothing to the others."""
    columns = catalog.columns
    scores = _with_neighbours(columns, relevance, admitted)
    speakers = [code for name, code in columns.codes["speaker"].items() if cues.names(name)]
    scores[np.isin(columns["speaker"], speakers)] *= 1 + _NAMED_SPEAKER
    scores[says_when] *= 1 + _SAYS_WHEN
    said_at = columns["valid_at"]
    timely = np.zeros(len(columns))
    for period in cues.periods(latest=int(said_at[admitted].max())):
        early, late = (period.start - said_at) / (_DAYS_BEFORE * DAY), (said_at - period.end) / (_DAYS_AFTER * DAY)
        timely = np.maximum(timely, np.exp(-np.maximum(early, late).clip(0, 50)))
    return np.tanh(scores * (1 + _NAMED_DATE * timely), dtype=np.float32)


def _with_neighbours(columns: Columns, relevance: Relevance, admitted: Mask) -> Floats:
    # Each array gets a last place, which _NO_ROW leads to.
    own = np.append(relevance.fused() * admitted, np.float32(0))
    previous, following = np.append(columns["previous"], _NO_ROW), np.append(columns["next"], _NO_ROW)
    one_away, two_away = _NEIGHBOURS
    scores = own + one_away * (own[previous] + own[following])
    scores += two_away * (own[previous[previous]] + own[following[following]])
    for having, share in zip(relevance.postings, relevance.shares, strict=True):
        rows = having[admitted[having]]
        # A row that is listed twice is still added to once.
        scores[np.concatenate((rows, previous[rows], following[rows], following[following[rows]]))] += _EXCHANGE * share
    sagas = columns["saga_uuid"]
    best = np.zeros(len(columns.codes["saga_uuid"]) + 1, np.float32)
    np.maximum.at(best, sagas, own[:-1])
    total = scores[:-1] + _SAGA * np.where(sagas == NO_CODE, own[:-1], best[sagas])
    return np.asarray(total / (1 + _EXCHANGE + _SAGA), np.float32)

"""The search index of a group's episodes, with what joins them: sagas, titles and mentions."""

import re
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.embedding.vectors import Floats
from memory.search.columns import NO_CODE, Columns, Rows
from memory.search.index import SearchIndex
from memory.search.mention_index import MentionIndex
from memory.search.titles import TitleIndex, title_of
from memory.views import Touched
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.records import Episode, Named

NO_ROW = -1
# The question mark of a URL has a word right after it.
_QUESTION_MARK = re.compile(r"\?(?!\w)|[？؟]")
_ENDING_CHARS = 500


class EpisodeIndex(SearchIndex):
    """Each row also points to the previous and next turn of its saga."""

    KIND = Episode
    COPIED_COLUMNS = {
        **dict.fromkeys(("source_type", "speaker", "saga_uuid"), str),
        **dict.fromkeys(("valid_at", "created_at"), np.int64),
    }
    DERIVED_COLUMNS = {
        **SearchIndex.DERIVED_COLUMNS,
        **dict.fromkeys(("previous", "next"), np.int32),
        "words_hash": np.int64,
        # Whether it asks a question near its end.
        "asks": np.bool_,
    }

    def _reset(self, group: Group) -> None:
        super()._reset(group)
        self.titles = TitleIndex()
        self.mentions = MentionIndex(group.group_id)

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        await self.mentions.catch_up(store, touched)
        await super().catch_up(store, group, touched)

    @property
    def size_bytes(self) -> int:
        return super().size_bytes + self.titles.size_bytes + self.mentions.size_bytes

    async def _read_all(self, store: GraphStore) -> None:
        await super()._read_all(store)
        await self.mentions.read_all(store)

    def _append(self, records: Sequence[Named], vectors: Mapping[str, Floats]) -> None:
        for row, record in enumerate(records, len(self.uuids)):
            if isinstance(record, Episode) and (title := title_of(record)):
                self.titles.add(row, title)
        super()._append(records, vectors)

    def _column_values(self, records: Sequence[Named]) -> dict[str, Any]:
        hashes = list(map(hash, map(attrgetter("speaker", "content"), records)))
        asks = [bool(_QUESTION_MARK.search(text[-_ENDING_CHARS:])) for text in map(attrgetter("content"), records)]
        own = {"previous": NO_ROW, "next": NO_ROW, "words_hash": hashes, "asks": asks}
        return super()._column_values(records) | own

    async def _rows_changed(self, rows: Rows) -> None:
        await run_in_thread_if_large(self.scan_cost, lambda: _link_turns(self.columns, rows))


def _link_turns(columns: Columns, changed: Rows) -> None:
    """Recomputes `previous` and `next` in every saga that has a changed row."""
    sagas = columns["saga_uuid"]
    rows = np.flatnonzero(np.isin(sagas, np.setdiff1d(sagas[changed], NO_CODE)) & columns["alive"])
    rows = rows[np.lexsort((columns["tie_breaker"][rows], columns["valid_at"][rows], sagas[rows]))]
    same_saga = sagas[rows[1:]] == sagas[rows[:-1]]
    earlier, later = rows[:-1][same_saga], rows[1:][same_saga]
    columns["previous"][rows] = columns["next"][rows] = NO_ROW
    columns["previous"][later], columns["next"][earlier] = earlier, later

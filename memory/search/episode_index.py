"""The search index of a group's episodes, with their passages and what joins them: sagas, titles and mentions."""

import re
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, Self

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.embedding.passages import is_document, is_whole, passages_of, released_passages
from memory.embedding.vectors import Floats, is_marked
from memory.search.columns import NO_CODE, Columns, Mask, Rows
from memory.search.index import REBUILD_SLACK_ROWS, SearchIndex
from memory.search.mention_index import MentionIndex
from memory.search.passage_index import PassageIndex
from memory.search.titles import TitleIndex, title_of
from memory.search.versions import VersionTime
from memory.views import Touched
from memory.views.parts import Mapped, Part, by_kept_row, from_json, stable_hash
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.instants import FOREVER
from store.protocol import GraphStore
from store.records import Episode, Named

NO_ROW = -1
# The question mark of a URL has a word right after it.
_QUESTION_MARK = re.compile(r"\?(?!\w)|[？؟]")
_ENDING_CHARS = 500


class EpisodeIndex(SearchIndex):
    """Each row also points to the previous and next turn of its saga."""

    KIND = Episode
    IS_SKETCHED = False
    ROW_COLUMNS = ("previous", "next")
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
        # The times of its next version, or FOREVER.
        **dict.fromkeys(("next_valid_at", "next_created_at"), np.int64),
    }

    def _reset(self, group: Group) -> None:
        super()._reset(group)
        self.titles = TitleIndex()
        self.mentions = MentionIndex(group.group_id)
        self.passages = PassageIndex()
        # The uuid of each row's next version, if it has one.
        self._next_versions: dict[int, str] = {}
        # For the row of each document: whether it was split by its structure, and not as release 0.1.0 split it.
        self._follows_structure: dict[int, bool] = {}

    @classmethod
    def restore(cls, group: Group, saved: Mapped) -> Self:
        index = super().restore(group, saved)
        index.titles = TitleIndex.restore(saved["titles"])
        index.mentions = MentionIndex.restore(group.group_id, saved["mentions"])
        index.passages = PassageIndex.restore(saved["passages"])
        index._next_versions = from_json(saved["next_versions"], dict[int, str])
        index._follows_structure = from_json(saved["follows_structure"], dict[int, bool])
        return index

    def snapshot(self) -> dict[str, Part]:
        kept = self.columns["alive"].copy()
        return super().snapshot() | {
            "titles": self.titles.snapshot(kept),
            "mentions": self.mentions.snapshot(),
            "passages": self.passages.snapshot(kept),
            "next_versions": by_kept_row(self._next_versions, kept),
            "follows_structure": by_kept_row(self._follows_structure, kept),
        }

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        await self.mentions.catch_up(store, touched)
        await super().catch_up(store, group, self._with_documents_to_split(touched))

    def _with_documents_to_split(self, touched: Touched) -> Touched:
        """A document that was split to fit the vectors of release 0.1.0 is split again once those are gone."""
        kind = NODE_TYPES[Episode]
        embedded = (uuid for uuid in touched.embedded.get(kind, ()) if uuid in self.rows)
        again = {uuid for uuid in embedded if self._follows_structure.get(self.rows[uuid]) is False}
        return Touched({kind: touched.changed.get(kind, set()) | again}, touched.embedded)

    def in_force(self, time: VersionTime) -> Mask:
        """Returns a mask without the versions that had been replaced by then, or were still to come."""
        said, stored = self.columns["next_valid_at"], self.columns["next_created_at"]
        is_replaced = (said <= time.said_by) & (stored <= time.stored_by)
        not_yet_replaced = np.flatnonzero((said < FOREVER) & ~is_replaced & self.columns["alive"])
        to_come = self.rows_of(self._next_versions[row] for row in not_yet_replaced.tolist())
        return np.asarray(~is_replaced & ~self.mask_of(to_come))

    def passage_rows(self, episode: Episode) -> range:
        """Gives none for a whole episode, or for one whose words are not those that were indexed."""
        row = self.rows.get(episode.uuid, NO_ROW)
        if row in self.passages.rows and self.columns["words_hash"][row] == _words_hash(episode):
            return self.passages.rows[row]
        return range(0)

    def passage_cosines(self, query: Floats | None) -> Floats:
        """Returns each passage's approximate cosine with the query, or NaN if either has no vector."""
        if query is None or not self._vectors or self._vectors.dimensions != len(query):
            return np.full(len(self.passages), np.nan, np.float32)
        passages = self.passages.columns
        return self._vectors.cosines_at(query, self.columns["vector_entry"][passages["episode"]], passages["place"])

    @property
    def _is_mostly_unused(self) -> bool:
        alive = int(self.columns["alive"][self.passages.columns["episode"]].sum())
        return (
            super()._is_mostly_unused
            or len(self.passages) > 2 * alive + REBUILD_SLACK_ROWS
            or self.mentions.tombstones > len(self.mentions) + REBUILD_SLACK_ROWS
        )

    @property
    def record_count(self) -> int:
        return super().record_count + len(self.passages)

    @property
    def size_bytes(self) -> int:
        return super().size_bytes + self.titles.size_bytes + self.mentions.size_bytes + self.passages.size_bytes

    async def _read_all(self, store: GraphStore) -> None:
        await super()._read_all(store)
        await self.mentions.read_all(store)

    def _append(self, records: Sequence[Named], vectors: Mapping[str, Floats]) -> None:
        for row, record in enumerate(records, len(self.uuids)):
            if isinstance(record, Episode):
                self._add_episode(row, record, vectors.get(record.uuid))
        super()._append(records, vectors)

    def _add_episode(self, row: int, episode: Episode, stored: Floats | None) -> None:
        if title := title_of(episode):
            self.titles.add(row, title)
        if episode.next_version:
            self._next_versions[row] = episode.next_version.uuid
        if is_whole(episode):
            return
        if is_document(episode):
            self._follows_structure[row] = stored is None or is_marked(stored)
        split = passages_of if self._follows_structure.get(row, True) else released_passages
        self.passages.add(row, episode, split(episode))

    def _vector_count(self, row: int) -> int:
        return len(self.passages.rows.get(row, ())) or 1

    def _fits(self, row: int, stored: Floats, dimensions: int) -> bool:
        return is_marked(stored) == self._follows_structure.get(row, False) and super()._fits(row, stored, dimensions)

    def _column_values(self, records: Sequence[Named], texts: Sequence[str]) -> dict[str, Any]:
        hashes = list(map(_words_hash, records))
        asks = [bool(_QUESTION_MARK.search(text[-_ENDING_CHARS:])) for text in map(attrgetter("content"), records)]
        own = {"previous": NO_ROW, "next": NO_ROW, "words_hash": hashes, "asks": asks}
        following = list(map(attrgetter("next_version"), records))
        own["next_valid_at"] = [version.valid_at if version else FOREVER for version in following]
        own["next_created_at"] = [version.created_at if version else FOREVER for version in following]
        return super()._column_values(records, texts) | own

    async def _rows_changed(self, rows: Rows) -> None:
        await run_in_thread_if_large(self.scan_cost, lambda: _link_turns(self.columns, rows))


def _words_hash(episode: Named) -> int:
    speaker, content = attrgetter("speaker", "content")(episode)
    return stable_hash(f"{speaker!r} {content}")


def _link_turns(columns: Columns, changed: Rows) -> None:
    """Brings `previous` and `next` up to date. A saga is sorted anew only if a turn joined it before its end."""
    sagas, alive, previous, following = (columns[name] for name in ("saga_uuid", "alive", "previous", "next"))
    for row in changed[~alive[changed]].tolist():
        before, after = previous[row], following[row]
        if before != NO_ROW:
            following[before] = after
        if after != NO_ROW:
            previous[after] = before
    added = changed[alive[changed] & (sagas[changed] != NO_CODE)]
    if not len(added):
        return
    in_sagas = np.isin(sagas, np.unique(sagas[added])) & alive
    # The new turns, with the last of each saga so far.
    rows = _in_order(columns, np.flatnonzero(in_sagas & (following == NO_ROW)))
    is_follower = np.append(False, sagas[rows[1:]] == sagas[rows[:-1]])
    if not np.isin(rows[is_follower], added).all():
        rows = _in_order(columns, np.flatnonzero(in_sagas))
        previous[rows] = following[rows] = NO_ROW
    same_saga = sagas[rows[1:]] == sagas[rows[:-1]]
    earlier, later = rows[:-1][same_saga], rows[1:][same_saga]
    previous[later], following[earlier] = earlier, later


def _in_order(columns: Columns, rows: Rows) -> Rows:
    return rows[np.lexsort([columns[name][rows] for name in ("tie_breaker", "valid_at", "saga_uuid")])]

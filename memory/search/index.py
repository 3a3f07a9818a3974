"""The in-memory search index of one kind of record in one group: filter columns, vectors and posting lists."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar, Self
from zlib import crc32

import numpy as np

from memory.common.concurrency import run_in_thread_if_large
from memory.common.indexing import searched_text, tokens_of
from memory.common.terms import terms
from memory.embedding.passages import PASSAGE_BYTES
from memory.embedding.vectors import Floats, stored_with_marks, without_mark
from memory.search.batch_reads import all_records, records_by_uuid, uuid_batches
from memory.search.columns import Columns, Mask, Rows
from memory.search.postings import PostingCache
from memory.search.sketches import Sketches
from memory.search.vector_index import NO_ENTRY, VectorIndex
from memory.views import SavedView, Touched
from memory.views.inverted import InvertedIndex
from memory.views.parts import Mapped, Part, as_json, from_json, renumbering
from memory.views.texts import Numbering, Texts
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.query import Condition, HasToken, Select
from store.records import Community, Entity, Episode, Fact, FactVersion, Named

_POSTING_BYTES_PER_ROW = 64
_MIN_POSTING_BYTES = 2**18
# An index is rebuilt once its tombstones, or its unused vector entries, outnumber its live rows by this many.
REBUILD_SLACK_ROWS = 1000
# numpy handles this many rows in the time that Python takes for one record.
_ROWS_PER_RECORD = 100
# Fewer vectors than this are scanned about as quickly as their sketches.
_FEWEST_SKETCHED = 30_000
_SKETCHED_AT_ONCE = 1024


class SearchIndex(SavedView):
    """An append-only table with a row for each record. It is a view, which `memory.views` loads and keeps current.

    A changed record gets a new row, and its old row becomes a tombstone (`alive` is False). So no row ever has to be
    removed from a posting list.
    """

    # Whether a large index keeps sketches. That takes one vector to a row, and scores that depend on no other row.
    IS_SKETCHED: ClassVar[bool] = True
    # These fields are copied from each record, so that filtering on them needs no call to the store.
    COPIED_COLUMNS: ClassVar[Mapping[str, type]] = {}
    DERIVED_COLUMNS: ClassVar[Mapping[str, type]] = {
        "alive": np.bool_,
        "length": np.float32,
        "text_hash": np.uint32,
        # Among equal scores, the highest value ranks first.
        "tie_breaker": np.int64,
        # The row's entry in the VectorIndex, or NO_ENTRY.
        "vector_entry": np.int32,
    }
    # The columns that hold the number of another row, or -1.
    ROW_COLUMNS: ClassVar[Sequence[str]] = ()

    def __init__(self, group: Group) -> None:
        self._reset(group)

    def _reset(self, group: Group) -> None:
        self.group_id = group.group_id
        # The row of each live record, by its uuid.
        self.rows = Numbering()
        self.columns = Columns({**self.DERIVED_COLUMNS, **self.COPIED_COLUMNS})
        # The rows that have each term of `searched_text`.
        self.words = InvertedIndex()
        self.sketches: Sketches | None = None
        self._model = group.embedding_model
        self._vectors: VectorIndex | None = None
        self._postings = PostingCache()
        self._mean_length: float | None = None

    @classmethod
    def restore(cls, group: Group, saved: Mapped) -> Self:
        index = cls(group)
        index.rows, index.words = Numbering(saved["rows"]), InvertedIndex(saved["words"])
        index.columns = Columns({**cls.DERIVED_COLUMNS, **cls.COPIED_COLUMNS}, saved["columns"])
        index._model = from_json(saved["model"])
        if "vectors" in saved:
            index._vectors = VectorIndex.restore(saved["vectors"])
        if "sketches" in saved:
            index.sketches = Sketches.restore(saved["sketches"])
        return index

    def snapshot(self) -> dict[str, Part]:
        kept, parts = self.columns["alive"].copy(), dict[str, Part]()
        entries = np.where(kept, self.columns["vector_entry"], NO_ENTRY)
        if self._vectors and (entries != NO_ENTRY).any():
            kept_entries = np.zeros(len(self._vectors), np.bool_)
            kept_entries[entries[entries != NO_ENTRY]] = True
            parts["vectors"], entries = self._vectors.snapshot(kept_entries), renumbering(kept_entries)[entries]
            if self.sketches:
                parts["sketches"] = self.sketches.snapshot(kept)
        renumbered = {name: renumbering(kept)[self.columns[name]] for name in self.ROW_COLUMNS}
        return parts | {
            "model": as_json(self._model),
            "rows": self.rows.snapshot(kept),
            "words": self.words.snapshot(kept),
            "columns": self.columns.snapshot(kept, vector_entry=entries, **renumbered),
        }

    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self:
        index = cls(group)
        await index._read_all(store)
        return index

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        if self._is_mostly_unused or (self._vectors and self._model != group.embedding_model):
            self._reset(group)
            await self._read_all(store)
            return
        self._model = group.embedding_model
        changed = touched.changed.get(NODE_TYPES[self.KIND], set())
        embedded = touched.embedded.get(NODE_TYPES[self.KIND], set()) - changed
        if not self._vectors:
            # The size of a vector is learned from the first record that has one.
            changed, embedded = changed | embedded, set()
        for uuids in uuid_batches(self.KIND, embedded):
            await run_in_thread_if_large(
                len(uuids), partial(self._set_vectors, uuids, await stored_with_marks(store, self.KIND, uuids))
            )
        if changed:
            dead = await run_in_thread_if_large(len(changed) // 10, partial(self.rows.drop, changed))
            self.columns["alive"][dead], self._mean_length = False, None
            first_new = len(self.uuids)
            async for records in records_by_uuid(store, self.KIND, self.group_id, changed):
                await self._add_records(store, records)
            await self._rows_changed(np.append(dead, np.arange(first_new, len(self.uuids))))

    @property
    def _is_mostly_unused(self) -> bool:
        return max(len(self.uuids), len(self._vectors or ())) > 2 * len(self.rows) + REBUILD_SLACK_ROWS

    @property
    def size_bytes(self) -> int:
        parts = (self.rows, self.columns, self.words, self._postings, self._vectors, self.sketches)
        return sum(part.size_bytes for part in parts if part is not None)

    @property
    def record_count(self) -> int:
        return len(self.rows)

    @property
    def uuids(self) -> Texts:
        """By row, tombstones included."""
        return self.rows.texts

    @property
    def mean_length(self) -> float:
        if self._mean_length is None:
            self._mean_length = mean_length(self.columns["length"], self.columns["alive"])
        return self._mean_length

    @property
    def scan_cost(self) -> int:
        """The cost of one pass over the index, in the records that `run_in_thread_if_large` counts."""
        return len(self.uuids) // _ROWS_PER_RECORD

    async def rows_with_token(self, store: GraphStore, token: str) -> Rows:
        """Returns the token's posting list. It may include tombstones."""
        if (rows := self._postings.get(token)) is None:
            rows = await self._rows_from_store(store, [HasToken((token,))])
            self._postings.put(token, rows, _MIN_POSTING_BYTES + _POSTING_BYTES_PER_ROW * len(self.uuids))
        return rows

    async def matching(self, store: GraphStore, conditions: Iterable[Condition]) -> Mask:
        """Returns a mask of the live rows that meet every condition, asking the store where the index cannot tell."""
        mask: Mask = self.columns["alive"].copy()
        for_the_store: list[Condition] = []
        for condition in conditions:
            if isinstance(condition, HasToken):
                mask &= self.mask_of(
                    *await asyncio.gather(*(self.rows_with_token(store, one) for one in condition.tokens))
                )
            elif (matched := self.columns.matching(condition)) is not None:
                mask &= matched
            else:
                for_the_store.append(condition)
        return mask & self.mask_of(await self._rows_from_store(store, for_the_store)) if for_the_store else mask

    def mask_of(self, *lists: Rows) -> Mask:
        mask = np.zeros(len(self.uuids), np.bool_)
        for rows in lists:
            mask[rows] = True
        return mask

    def rows_of(self, uuids: Iterable[str]) -> Rows:
        """Returns the rows of these records, skipping any that are not indexed yet."""
        return self.rows.find_all(uuids)

    def cosines(self, query: Floats | None) -> Floats:
        """Returns each row's approximate cosine with the query, or NaN if either has no vector."""
        if query is None or not self._vectors or self._vectors.dimensions != query.shape[-1]:
            return np.full(len(self.uuids), np.nan, np.float32)
        return self._vectors.cosines(query, self.columns["vector_entry"])

    def cosines_of(self, query: Floats, rows: Rows) -> Floats:
        """Gives what `cosines` gives for these rows. It is for an index with sketches, and a query that fits them."""
        assert self._vectors
        entries, cosines = self.columns["vector_entry"][rows], np.full(len(rows), np.nan, np.float32)
        cosines[entries != NO_ENTRY] = self._vectors.cosines_among(query, entries[entries != NO_ENTRY])
        return cosines

    async def _rows_from_store(self, store: GraphStore, conditions: Sequence[Condition]) -> Rows:
        found = await store.project(Select(self.KIND, (self.group_id,), tuple(conditions)), ("uuid",))
        return await run_in_thread_if_large(len(found) // 10, lambda: self.rows_of(uuid for (uuid,) in found))

    async def _read_all(self, store: GraphStore) -> None:
        async for records in all_records(store, self.KIND, self.group_id):
            await self._add_records(store, records)
        await self._rows_changed(np.arange(len(self.uuids)))

    async def _rows_changed(self, rows: Rows) -> None:
        """A hook for subclasses whose rows refer to each other. It runs after rows are added or tombstoned."""

    async def _add_records(self, store: GraphStore, records: Sequence[Named]) -> None:
        # A group records its model along with its first vector, so a group with no model has no vectors to read.
        vectors = await stored_with_marks(store, self.KIND, [record.uuid for record in records] if self._model else ())
        await asyncio.to_thread(self._append, records, vectors)

    def _append(self, records: Sequence[Named], vectors: Mapping[str, Floats]) -> None:
        texts = list(map(searched_text, records))
        self.columns.append(len(records), self._column_values(records, texts))
        if self.sketches:
            self.sketches.add_rows(len(records))
        for record, text in zip(records, texts, strict=True):
            self.words.add(row := self.rows.add(record.uuid), set(terms(text)))
            if self._postings:
                self._postings.add_row(row, tokens_of(record).split())
            if self._vectors is None and record.uuid in vectors:
                self._vectors = VectorIndex(len(without_mark(vectors[record.uuid])) // self._vector_count(row))
        self._set_vectors((), vectors)

    def _vector_count(self, row: int) -> int:
        return 1

    def _fits(self, row: int, stored: Floats, dimensions: int) -> bool:
        """A vector of another size means that the model has changed, and the index will be rebuilt."""
        return len(without_mark(stored)) == dimensions * self._vector_count(row)

    def _column_values(self, records: Sequence[Named], texts: Sequence[str]) -> dict[str, Any]:
        return {name: list(map(attrgetter(name), records)) for name in self.COPIED_COLUMNS} | {
            "alive": True,
            "length": list(map(len, texts)),
            "text_hash": list(map(text_hash, texts)),
            "tie_breaker": list(map(_tie_breaker, records)),
            "vector_entry": NO_ENTRY,
        }

    def _set_vectors(self, dropped: Iterable[str], vectors: Mapping[str, Floats]) -> None:
        entries, emptied = self.columns["vector_entry"], self.rows_of(dropped)
        entries[emptied] = NO_ENTRY
        if self.sketches:
            self.sketches.clear(emptied)
        if (vector_index := self._vectors) is not None:
            usable = {
                row: without_mark(stored)
                for uuid, stored in vectors.items()
                if (row := self.rows.find(uuid)) is not None and self._fits(row, stored, vector_index.dimensions)
            }
            if usable:
                entries[rows := np.array(list(usable))] = vector_index.add(list(usable.values()))
                self._sketch(vector_index, rows)

    def _sketch(self, vectors: VectorIndex, rows: Rows) -> None:
        entries = self.columns["vector_entry"]
        if not self.sketches:
            if not self.IS_SKETCHED or len(vectors) < _FEWEST_SKETCHED:
                return
            self.sketches, rows = (
                Sketches.of_size(vectors.dimensions, len(entries)),
                np.flatnonzero(entries != NO_ENTRY),
            )
        for start in range(0, len(rows), _SKETCHED_AT_ONCE):
            part = rows[start : start + _SKETCHED_AT_ONCE]
            self.sketches.draw(part, vectors.directions(entries[part]))


def mean_length(lengths: Floats, alive: Mask) -> float:
    return float(np.minimum(lengths, PASSAGE_BYTES).mean(where=alive)) if alive.any() else 1


def text_hash(text: str) -> int:
    return crc32(text.encode())


def _tie_breaker(record: Named) -> int:
    return record.arrival if isinstance(record, FactVersion | Episode) else crc32(record.name_key.encode())


class FactIndex(SearchIndex):
    KIND = Fact
    COPIED_COLUMNS = {
        "name_key": str,
        "confidence": np.float64,
        **dict.fromkeys(("holds", "is_value", "pinned"), np.bool_),
        **dict.fromkeys(("start", "end", "created_at", "recorded_at"), np.int64),
    }


class EntityIndex(SearchIndex):
    KIND = Entity
    COPIED_COLUMNS = {"created_at": np.int64}


class CommunityIndex(SearchIndex):
    KIND = Community

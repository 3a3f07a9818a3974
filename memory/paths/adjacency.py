"""A group's graph in memory: a row of numbers for every revision of a fact, indexed by the entities at its ends."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from itertools import compress
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memory.common.direction import Direction
from memory.views import SavedView, Touched
from memory.views.parts import Mapped, Parts, as_json, from_json, renumbering, stable_hash, with_room
from memory.views.texts import Numbering, Texts
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.instants import BEGINNING, FOREVER
from store.protocol import GraphStore
from store.query import In, Select
from store.records import Fact, PastFact

Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

# A row is 64 bytes, so reading a fact costs one cache line.
_ROW = np.dtype(
    [
        # A hash of the uuid. It also breaks ties, the same way in every process.
        ("key", "i8"),
        ("confidence", "f8"),
        ("start", "i8"),
        # BEGINNING for a fact that holds at no time.
        ("end", "i8"),
        ("recorded_at", "i8"),
        # FOREVER for the latest revision, and BEGINNING for a tombstone.
        ("replaced_at", "i8"),
        ("source", "i4"),
        ("target", "i4"),
        ("relation", "i4"),
        ("padding", "u4"),
    ]
)
_SHARED_COLUMNS = ("recorded_at", "confidence", "start", "end", "holds", "source", "target", "name_key")
_LATEST_COLUMNS = ("uuid", *_SHARED_COLUMNS)
_PAST_COLUMNS = ("fact_uuid", *_SHARED_COLUMNS, "replaced_at")
_PAGE_SIZE = 20_000
# Rows added since the main index was built have a small index of their own, up to this many.
_MAX_RECENT_ROWS = 20_000


class _CsrIndex(NamedTuple):
    """The arcs at each node, as compressed sparse rows (CSR).

    An arc is a row followed in one direction: 2 * row from its source, and 2 * row + 1 from its target.
    """

    arcs: Ints
    offsets: Ints

    @classmethod
    def of(cls, rows: NDArray[np.void], first_row: int, entities: int) -> Self:
        slots = np.column_stack((2 * rows["source"], 2 * rows["target"] + 1)).ravel()
        offsets = np.concatenate(([0], np.bincount(slots, minlength=2 * entities).cumsum()))
        return cls((np.argsort(slots) + 2 * first_row).astype(np.int32), offsets.astype(np.int32))

    def ranges(self, nodes: Ints, direction: Direction) -> tuple[Ints, Ints]:
        """Returns where each node's arcs start in `arcs`, and how many there are."""
        # Clipping gives an empty range to the entities that came after the index.
        first = self.offsets.take(2 * nodes + (direction is Direction.IN), mode="clip")
        return first, self.offsets.take(2 * nodes + 2 - (direction is Direction.OUT), mode="clip") - first


class Adjacency(SavedView):
    """Entities and relations are numbered as they first appear. A change tombstones a fact's rows and appends more."""

    KIND = Fact

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.rows = np.empty(0, _ROW)
        self.relations: dict[str, int] = {}
        self._nodes = Numbering()
        # By row.
        self._fact_uuids = Texts()
        self._count = self._tombstones = self._indexed = 0
        self._indexes: list[_CsrIndex] = []
        self.max_confidence = 0.0

    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self:
        view = cls()
        await view._read_all(store, group)
        return view

    @classmethod
    def restore(cls, group: Group, saved: Mapped) -> Self:
        view = cls()
        view.rows, view._indexes = saved["rows"].view(_ROW), [_CsrIndex(saved["arcs"], saved["offsets"])]
        view._nodes, view._fact_uuids = Numbering(saved["nodes"]), Texts(saved["fact_uuids"])
        view.relations = {key: number for number, key in enumerate(from_json(saved["relations"]))}
        view._count = view._indexed = len(view._fact_uuids)
        view.max_confidence = from_json(saved["max_confidence"], float)
        return view

    def snapshot(self) -> Parts:
        kept = self.rows["replaced_at"][: self._count] != BEGINNING
        rows = self.rows[: self._count].take(np.flatnonzero(kept))
        # An entity or a relation that only tombstones have may have been erased.
        nodes, relations = np.zeros(len(self._nodes), np.bool_), np.zeros(len(self.relations), np.bool_)
        nodes[rows["source"]] = nodes[rows["target"]] = relations[rows["relation"]] = True
        for column, used in (("source", nodes), ("target", nodes), ("relation", relations)):
            rows[column] = renumbering(used)[rows[column]]
        index = cache(partial(_CsrIndex.of, rows, 0, int(nodes.sum())))
        return {
            "rows": (piece.view(np.uint8) for piece in with_room(rows)),
            "arcs": lambda: index().arcs,
            "offsets": lambda: index().offsets,
            "nodes": self._nodes.snapshot(nodes),
            "fact_uuids": self._fact_uuids.snapshot(kept),
            "relations": as_json(list(compress(self.relations, relations))),
            "max_confidence": as_json(float(rows["confidence"].max(initial=0))),
        }

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        if self._tombstones > max(self._count // 2, _MAX_RECENT_ROWS):
            self._clear()
            await self._read_all(store, group)
        elif uuids := touched.changed.get(NODE_TYPES[Fact]):
            await self._reload_facts(store, group, uuids)

    @property
    def size_bytes(self) -> int:
        indexes = sum(index.arcs.nbytes + index.offsets.nbytes for index in self._indexes)
        return self.rows.nbytes + self._fact_uuids.size_bytes + indexes + self._nodes.size_bytes

    @property
    def record_count(self) -> int:
        return self._count - self._tombstones

    @property
    def entity_uuids(self) -> Texts:
        """By node number."""
        return self._nodes.texts

    def nodes(self, uuids: Iterable[str]) -> Ints:
        """Returns the entities' node numbers, skipping the entities that no fact touches."""
        return self._nodes.find_all(uuids).astype(np.intp)

    def mask(self, nodes: Ints) -> Mask:
        chosen = np.zeros(len(self.entity_uuids), np.bool_)
        chosen[nodes] = True
        return chosen

    def fact_uuid(self, row: int) -> str:
        return self._fact_uuids[row]

    def degree(self, nodes: Ints, direction: Direction) -> int:
        """Counts the arcs that `arcs` would return."""
        return sum(int(index.ranges(nodes, direction)[1].sum()) for index in self._indexes)

    def arcs(self, nodes: Ints, direction: Direction) -> tuple[Ints, Ints]:
        """Returns every arc that leaves the nodes, unfiltered, and the position in `nodes` that each leaves from."""
        arcs, origins = [], []
        for index in self._indexes:
            first, counts = index.ranges(nodes, direction)
            origins.append(np.arange(len(nodes)).repeat(counts))
            arcs.append(index.arcs[(first - counts.cumsum() + counts).repeat(counts) + np.arange(len(origins[-1]))])
        return np.concatenate(arcs), np.concatenate(origins)

    async def _read_all(self, store: GraphStore, group: Group) -> None:
        groups = (group.group_id,)
        self._reserve(sum(await store.count([Select(Fact, groups), Select(PastFact, groups)])))
        revised_meanwhile: set[str] = set()
        for kind, columns, order in (
            (Fact, _LATEST_COLUMNS, _LATEST_COLUMNS[:1]),
            (PastFact, _PAST_COLUMNS, _PAST_COLUMNS[:2]),
        ):
            after = None
            while page := await store.project(
                Select(kind, groups, order=order, after=after, limit=_PAGE_SIZE), columns
            ):
                await asyncio.to_thread(self._append, page)
                after = page[-1][: len(order)]
                if kind is PastFact:
                    revised_meanwhile.update(revision[0] for revision in page if revision[-1] > group.clock)
        await asyncio.to_thread(self._update_indexes)
        if revised_meanwhile:
            await self._reload_facts(store, group, revised_meanwhile)

    async def _reload_facts(self, store: GraphStore, group: Group, uuids: Collection[str]) -> None:
        groups = (group.group_id,)
        latest = await store.project(Select(Fact, groups, (In("uuid", uuids),)), _LATEST_COLUMNS)
        past = await store.project(Select(PastFact, groups, (In("fact_uuid", uuids),)), _PAST_COLUMNS)

        def replace() -> None:
            self._tombstone(uuids)
            # A commit between the two reads puts one revision in both; it stays the latest until the next catch-up.
            self._append(list({revision[:2]: revision for revision in (*past, *latest)}.values()))
            self._update_indexes()

        await asyncio.to_thread(replace)

    def _tombstone(self, uuids: Collection[str]) -> None:
        rows = self.rows[: self._count]
        stale = np.flatnonzero(np.isin(rows["key"], [stable_hash(uuid) for uuid in uuids]))
        self._tombstones += int((rows["replaced_at"][stale] != BEGINNING).sum())
        rows["replaced_at"][stale] = BEGINNING

    def _append(self, revisions: Sequence[tuple[Any, ...]]) -> None:
        rows = []
        for uuid, recorded_at, confidence, start, end, holds, source, target, relation, *replaced in revisions:
            times = start, end if holds else BEGINNING, recorded_at, replaced[0] if replaced else FOREVER
            ends = self._node_number(source), self._node_number(target)
            number = self.relations.setdefault(relation, len(self.relations))
            rows.append((stable_hash(uuid), confidence, *times, *ends, number, 0))
            self._fact_uuids.append(uuid)
        self._reserve(self._count + len(rows))
        added = self.rows[self._count : self._count + len(rows)]
        added[:] = np.array(rows, _ROW)
        self._count += len(rows)
        self.max_confidence = float(added["confidence"].max(initial=self.max_confidence))

    def _node_number(self, uuid: str) -> int:
        node = self._nodes.find(uuid)
        return self._nodes.add(uuid) if node is None else node

    def _reserve(self, count: int) -> None:
        if count > len(self.rows):
            existing, self.rows = self.rows[: self._count], np.zeros(count + count // 32 + 16, _ROW)
            self.rows[: self._count] = existing

    def _update_indexes(self) -> None:
        entities = len(self.entity_uuids)
        if self._indexes and self._count - self._indexed <= min(_MAX_RECENT_ROWS, self._indexed):
            self._indexes[1:] = [_CsrIndex.of(self.rows[self._indexed : self._count], self._indexed, entities)]
        else:
            self._indexes, self._indexed = [_CsrIndex.of(self.rows[: self._count], 0, entities)], self._count

"""Every name and alias of a group's entities, for finding those that look like a query."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from memory.common.concurrency import run_in_thread_if_large
from memory.common.names import fold
from memory.search.columns import Columns, Rows
from memory.search.scanning import all_records, records_among
from memory.views import Touched
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.records import Entity

_NAME_BYTES = 330
LEAST_SUBSTRING_SCORE = 0.8
_SUBSTRING_STEP = 0.06
_LEAST_LIKENESS = 70
# A cheap pass over all names picks so many more than are wanted for a close look.
_CLOSE_LOOKS = 80
# In that pass, a name's every letter is a little against it: a long name has many of a query's letters by chance.
_LETTER_COST = 0.15


class NameIndex:
    """A place that a name has left holds "", until another name takes it."""

    def __init__(self) -> None:
        self._keys: list[str] = []
        self._owners: list[str] = []
        self._columns = Columns({"length": np.float32})
        self._places: dict[str, list[int]] = {}
        self._free: list[int] = []

    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self:
        index = cls()
        async for entities in all_records(store, Entity, group.group_id):
            await index._add(entities)
        # Copies that lie side by side in memory are scanned several times faster. No key has a line break.
        index._keys = await run_in_thread_if_large(len(index) // 100, lambda: "\n".join(index._keys).splitlines())
        return index

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        changed = touched.changed.get(NODE_TYPES[Entity], set())
        for uuid in changed:
            for place in self._places.pop(uuid, ()):
                self._keys[place] = ""
                self._free.append(place)
        async for entities in records_among(store, Entity, group.group_id, changed):
            await self._add(entities)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def size_bytes(self) -> int:
        return _NAME_BYTES * len(self._keys)

    def like(self, key: str, count: int, among: set[str] | None) -> dict[str, float]:
        """The scores of the best entities, by uuid. `key` is folded."""
        shared, looks = self._shared_letters(key), count + _CLOSE_LOOKS
        lengths = self._columns["length"]
        if among is not None:
            allowed = [place for uuid in among for place in self._places.get(uuid, ())]
            lengths = np.full(len(self), np.inf, np.float32)
            lengths[allowed] = self._columns["length"][allowed]
        scored = list(self._containing(key, np.flatnonzero((shared == len(key)) & np.isfinite(lengths)), looks))
        if len({self._owners[place] for place, _ in scored}) < count:
            scored += self._fuzzy(key, shared - _LETTER_COST * lengths, looks)
        best: dict[str, float] = {}
        for place, score in sorted(scored, key=lambda pair: (-pair[1], self._keys[pair[0]])):
            if len(best) == count:
                break
            best.setdefault(self._owners[place], score)
        return best

    def _shared_letters(self, key: str) -> NDArray[np.int32]:
        """For each name, the longest sequence of letters that it shares with the key, its words in either order."""
        orders = list({key, " ".join(reversed(key.split()))})
        return np.asarray(process.cdist(orders, self._keys, scorer=LCSseq.similarity, dtype=np.int32).max(axis=0))

    def _containing(self, key: str, places: Rows, looks: int) -> Iterator[tuple[int, float]]:
        """The shortest names that have it as whole words, at the start of a word, and anywhere."""
        keys = self._keys
        by_length = places[np.argsort(self._columns["length"][places])].tolist()
        for edges, part in ((2, f" {key} "), (1, f" {key}"), (0, key)):
            for place in islice((place for place in by_length if part in f" {keys[place]} "), looks):
                score = LEAST_SUBSTRING_SCORE + _SUBSTRING_STEP * (edges + len(key) / len(keys[place]))
                yield place, 1 if key == keys[place] else score

    def _fuzzy(self, key: str, promise: NDArray[np.floating], looks: int) -> Iterator[tuple[int, float]]:
        places = np.argpartition(-promise, looks)[:looks] if len(promise) > looks else np.arange(len(promise))
        for place in places[np.isfinite(promise[places])].tolist():
            if (likeness := _likeness(key, self._keys[place])) >= _LEAST_LIKENESS:
                yield place, (LEAST_SUBSTRING_SCORE - 0.01) * likeness / 100

    async def _add(self, entities: Sequence[Entity]) -> None:
        await run_in_thread_if_large(len(entities), lambda: self._add_now(entities))

    def _add_now(self, entities: Sequence[Entity]) -> None:
        names = [(entity.uuid, key) for entity in entities for key in {entity.name_key, *map(fold, entity.aliases)}]
        more = max(len(names) - len(self._free), 0)
        self._free += range(len(self), len(self) + more)
        self._keys += [""] * more
        self._owners += [""] * more
        self._columns.append(more, {"length": 0})
        lengths = self._columns["length"]
        for uuid, key in names:
            place = self._free.pop()
            self._keys[place], self._owners[place], lengths[place] = key, uuid, len(key)
            self._places.setdefault(uuid, []).append(place)


def _likeness(key: str, name: str) -> float:
    """From 0 to 100: of the whole of both in any word order, or of the shorter with some words of the longer."""
    shorter, longer = sorted((key, name), key=len)
    of_part = max(fuzz.ratio(shorter, run) for run in _runs(longer, len(shorter.split())))
    share = len(shorter) / len(longer)
    return max(fuzz.ratio(key, name), fuzz.token_sort_ratio(key, name) - 1, of_part * (0.85 + 0.1 * share))


def _runs(text: str, size: int) -> Iterable[str]:
    words = text.split()
    return (" ".join(words[start : start + size]) for start in range(max(len(words) - size, 0) + 1))

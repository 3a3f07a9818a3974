"""Every name and alias of a group's entities, for finding those that look like a query."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from memory.changesets import NODE_TYPES
from memory.names import fold
from memory.search.columns import Columns
from memory.search.scanning import all_records, records_among
from memory.views import Touched
from memory.writer import off_loop
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.records import Entity

_NAME_BYTES = 330
LEAST_SUBSTRING_SCORE = 0.8
_LEAST_LIKENESS = 65
# A cheap pass over all names picks so many for a close look.
_CLOSE_LOOKS = 200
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
        shared = self._shared_letters(key)
        lengths = self._columns["length"]
        if among is not None:
            allowed = [place for uuid in among for place in self._places.get(uuid, ())]
            lengths = np.full(len(self), np.inf, np.float32)
            lengths[allowed] = self._columns["length"][allowed]
        whole = np.flatnonzero((shared == len(key)) & np.isfinite(lengths)).tolist()
        scored = [(place, _substring_score(key, name)) for place in whole if key in (name := self._keys[place])]
        if len({self._owners[place] for place, _ in scored}) < count:
            if " " in key:
                shared = np.maximum(shared, self._shared_letters(" ".join(reversed(key.split()))))
            scored += self._fuzzy(key, shared - _LETTER_COST * lengths, max(count, _CLOSE_LOOKS))
        best: dict[str, float] = {}
        for place, score in sorted(scored, key=lambda pair: (-pair[1], self._keys[pair[0]])):
            if len(best) == count:
                break
            best.setdefault(self._owners[place], score)
        return best

    def _shared_letters(self, key: str) -> np.ndarray:
        """For each name, the length of the longest sequence of letters that both have."""
        return np.asarray(process.cdist([key], self._keys, scorer=LCSseq.similarity, dtype=np.int32)[0])

    def _fuzzy(self, key: str, promise: np.ndarray, looks: int) -> Iterator[tuple[int, float]]:
        places = np.argpartition(-promise, looks)[:looks] if len(promise) > looks else np.arange(len(promise))
        for place in places[np.isfinite(promise[places])].tolist():
            if (likeness := _likeness(key, self._keys[place])) >= _LEAST_LIKENESS:
                yield place, (LEAST_SUBSTRING_SCORE - 0.01) * likeness / 100

    async def _add(self, entities: Sequence[Entity]) -> None:
        await off_loop(len(entities), lambda: self._add_now(entities))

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


def _substring_score(key: str, name: str) -> float:
    """Whole words beat the start of a word, which beats its middle. Then the shorter name wins."""
    if key == name:
        return 1.0
    edges = (f" {key}" in f" {name}") + (f" {key} " in f" {name} ")
    return LEAST_SUBSTRING_SCORE + 0.06 * (edges + len(key) / len(name))


def _likeness(key: str, name: str) -> float:
    """From 0 to 100: of the whole of both in any word order, or of the shorter with some words of the longer."""
    shorter, longer = sorted((key, name), key=len)
    of_part = max(fuzz.ratio(shorter, run) for run in _runs(longer, len(shorter.split())))
    share = len(shorter) / len(longer)
    return max(fuzz.ratio(key, name), fuzz.token_sort_ratio(key, name) - 1, of_part * (0.85 + 0.1 * share))


def _runs(text: str, size: int) -> Iterable[str]:
    words = text.split()
    return (" ".join(words[start : start + size]) for start in range(max(len(words) - size, 0) + 1))

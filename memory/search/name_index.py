"""An in-memory index of the names and aliases of a group's entities, for substring and fuzzy matching."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from memory.common.concurrency import run_in_thread_if_large
from memory.common.names import fold
from memory.search.batch_reads import all_records, records_by_uuid
from memory.search.columns import Columns, Rows
from memory.views import Touched
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.records import Entity

_NAME_BYTES = 330
MIN_SUBSTRING_SCORE = 0.8
_SUBSTRING_STEP = 0.06
_MIN_FUZZY_SCORE = 70
# A cheap pass over all names picks this many more candidates than are wanted, and only those are scored fully.
_EXTRA_CANDIDATES = 80
# That pass penalizes each letter of a name, because a long name has many of a query's letters by chance.
_LENGTH_PENALTY = 0.15


class NameIndex:
    """Each folded name has a slot, which is its position in `_keys`. A freed slot holds "" until it is reused."""

    def __init__(self) -> None:
        self._keys: list[str] = []
        self._owners: list[str] = []
        self._columns = Columns({"length": np.float32})
        self._slots: dict[str, list[int]] = {}
        self._free_slots: list[int] = []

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
            for slot in self._slots.pop(uuid, ()):
                self._keys[slot] = ""
                self._free_slots.append(slot)
        async for entities in records_by_uuid(store, Entity, group.group_id, changed):
            await self._add(entities)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def size_bytes(self) -> int:
        return _NAME_BYTES * len(self._keys)

    def search(self, key: str, count: int, among: set[str] | None) -> dict[str, float]:
        """Returns the scores of the `count` best entities, by uuid. `key` must be folded.

        For the name "ada lovelace", the key "ada lovelace" scores 1, the substring "lovelace" 0.96, and the misspelling
        "ada lovlace" 0.76.
        """
        lcs, limit = self._lcs_lengths(key), count + _EXTRA_CANDIDATES
        lengths = self._columns["length"]
        if among is not None:
            allowed = [slot for uuid in among for slot in self._slots.get(uuid, ())]
            lengths = np.full(len(self), np.inf, np.float32)
            lengths[allowed] = self._columns["length"][allowed]
        scored = list(self._substring_matches(key, np.flatnonzero((lcs == len(key)) & np.isfinite(lengths)), limit))
        if len({self._owners[slot] for slot, _ in scored}) < count:
            scored += self._fuzzy_matches(key, lcs - _LENGTH_PENALTY * lengths, limit)
        best: dict[str, float] = {}
        for slot, score in sorted(scored, key=lambda pair: (-pair[1], self._keys[pair[0]])):
            if len(best) == count:
                break
            best.setdefault(self._owners[slot], score)
        return best

    def _lcs_lengths(self, key: str) -> NDArray[np.int32]:
        """Returns the length of each name's longest common subsequence with the key, or with its words reversed."""
        orders = list({key, " ".join(reversed(key.split()))})
        return np.asarray(process.cdist(orders, self._keys, scorer=LCSseq.similarity, dtype=np.int32).max(axis=0))

    def _substring_matches(self, key: str, slots: Rows, limit: int) -> Iterator[tuple[int, float]]:
        """Scores the shortest names that contain the key: as whole words, at the start of a word, and anywhere."""
        keys = self._keys
        by_length = slots[np.argsort(self._columns["length"][slots])].tolist()
        for boundaries, part in ((2, f" {key} "), (1, f" {key}"), (0, key)):
            for slot in islice((slot for slot in by_length if part in f" {keys[slot]} "), limit):
                score = MIN_SUBSTRING_SCORE + _SUBSTRING_STEP * (boundaries + len(key) / len(keys[slot]))
                yield slot, 1 if key == keys[slot] else score

    def _fuzzy_matches(self, key: str, rough_scores: NDArray[np.floating], limit: int) -> Iterator[tuple[int, float]]:
        slots = (
            np.argpartition(-rough_scores, limit)[:limit] if len(rough_scores) > limit else np.arange(len(rough_scores))
        )
        for slot in slots[np.isfinite(rough_scores[slots])].tolist():
            if (score := _fuzzy_score(key, self._keys[slot])) >= _MIN_FUZZY_SCORE:
                yield slot, (MIN_SUBSTRING_SCORE - 0.01) * score / 100

    async def _add(self, entities: Sequence[Entity]) -> None:
        await run_in_thread_if_large(len(entities), lambda: self._add_names(entities))

    def _add_names(self, entities: Sequence[Entity]) -> None:
        names = [(entity.uuid, key) for entity in entities for key in {entity.name_key, *map(fold, entity.aliases)}]
        more = max(len(names) - len(self._free_slots), 0)
        self._free_slots += range(len(self), len(self) + more)
        self._keys += [""] * more
        self._owners += [""] * more
        self._columns.append(more, {"length": 0})
        lengths = self._columns["length"]
        for uuid, key in names:
            slot = self._free_slots.pop()
            self._keys[slot], self._owners[slot], lengths[slot] = key, uuid, len(key)
            self._slots.setdefault(uuid, []).append(slot)


def _fuzzy_score(key: str, name: str) -> float:
    """Scores from 0 to 100 how well two names match: whole, in any word order, or the shorter within the longer."""
    shorter, longer = sorted((key, name), key=len)
    of_part = max(fuzz.ratio(shorter, ngram) for ngram in _word_ngrams(longer, len(shorter.split())))
    share = len(shorter) / len(longer)
    return max(fuzz.ratio(key, name), fuzz.token_sort_ratio(key, name) - 1, of_part * (0.85 + 0.1 * share))


def _word_ngrams(text: str, size: int) -> Iterable[str]:
    words = text.split()
    return (" ".join(words[start : start + size]) for start in range(max(len(words) - size, 0) + 1))

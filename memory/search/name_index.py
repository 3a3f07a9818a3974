"""An in-memory index of the names and aliases of a group's entities, for substring and fuzzy matching."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, islice
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from memory.common.concurrency import run_in_thread_if_large
from memory.common.names import fold
from memory.search.batch_reads import all_records, uuid_batches
from memory.search.columns import Columns, Rows
from memory.search.index import REBUILD_SLACK_ROWS
from memory.views import SavedView, Touched
from memory.views.inverted import InvertedIndex
from memory.views.parts import Mapped, Parts, as_json, from_json
from memory.views.texts import Texts
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.query import In, Select
from store.records import Entity

_KEY_BYTES = 75
_COLUMNS = {"length": np.float32}
MIN_SUBSTRING_SCORE = 0.8
_SUBSTRING_STEP = 0.06
_MIN_FUZZY_SCORE = 70
# A cheap pass over all names picks this many more candidates than are wanted, and only those are scored fully.
_EXTRA_CANDIDATES = 80
# That pass penalizes each letter of a name, because a long name has many of a query's letters by chance.
_LENGTH_PENALTY = 0.15


class NameIndex(SavedView):
    """Each folded name has a slot, which is its position in `_keys`. A freed slot holds "", and is infinitely long."""

    KIND = Entity

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._keys: list[str] = []
        self._owners = Texts()
        self._columns = Columns(_COLUMNS)
        # By the entity's uuid.
        self._slots = InvertedIndex()
        self._freed = 0

    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self:
        index = cls()
        await index._read_all(store, group)
        return index

    async def _read_all(self, store: GraphStore, group: Group) -> None:
        async for entities in all_records(store, Entity, group.group_id):
            await run_in_thread_if_large(len(entities), partial(self._add, _names_of(entities)))
        # Copies that lie side by side in memory are scanned several times faster. No key has a line break.
        self._keys = await run_in_thread_if_large(len(self) // 100, lambda: "\n".join(self._keys).splitlines())

    @classmethod
    def restore(cls, group: Group, saved: Mapped) -> Self:
        index = cls()
        index._keys, index._owners = from_json(saved["keys"]), Texts(saved["owners"])
        index._columns, index._slots = Columns(_COLUMNS, saved["columns"]), InvertedIndex(saved["slots"])
        return index

    def snapshot(self) -> Parts:
        keys, kept = self._keys.copy(), np.isfinite(self._columns["length"])
        return {
            "keys": lambda: as_json(list(compress(keys, kept.data))),
            "owners": self._owners.snapshot(kept),
            "columns": self._columns.snapshot(kept),
            "slots": self._slots.snapshot(kept),
        }

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        for uuids in uuid_batches(Entity, touched.changed.get(NODE_TYPES[Entity], set())):
            (entities,) = await store.select([Select(Entity, (group.group_id,), (In("uuid", uuids),))])
            await run_in_thread_if_large(len(uuids), partial(self._rename, uuids, entities))
        if self._freed > self.record_count + REBUILD_SLACK_ROWS:
            self._clear()
            await self._read_all(store, group)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def record_count(self) -> int:
        return len(self) - self._freed

    @property
    def size_bytes(self) -> int:
        return _KEY_BYTES * len(self) + sum(part.size_bytes for part in (self._owners, self._columns, self._slots))

    def search(self, key: str, count: int, among: set[str] | None) -> dict[str, float]:
        """Returns the scores of the `count` best entities, by uuid. `key` must be folded.

        For the name "ada lovelace", the key "ada lovelace" scores 1, the substring "lovelace" 0.96, and the misspelling
        "ada lovlace" 0.76.
        """
        lcs, limit = self._lcs_lengths(key), count + _EXTRA_CANDIDATES
        lengths = self._columns["length"]
        if among is not None:
            allowed = self._slots.rows_of_any(among)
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

    def _rename(self, uuids: Sequence[str], entities: Sequence[Entity]) -> None:
        """Most changes to an entity leave its names alone, and those keep their slots."""
        names, lengths = dict.fromkeys(_names_of(entities), True), self._columns["length"]
        for uuid in uuids:
            for slot in self._slots.rows(uuid).tolist():
                if lengths[slot] < np.inf and not names.pop((uuid, self._keys[slot]), False):
                    self._keys[slot], lengths[slot] = "", np.inf
                    self._freed += 1
        self._add(names)

    def _add(self, names: Iterable[tuple[str, str]]) -> None:
        first = len(self)
        for uuid, key in names:
            self._slots.add(len(self), (uuid,))
            self._owners.append(uuid)
            self._keys.append(key)
        self._columns.append(len(self) - first, {"length": list(map(len, self._keys[first:]))})


def _names_of(entities: Iterable[Entity]) -> Iterator[tuple[str, str]]:
    return ((entity.uuid, key) for entity in entities for key in {entity.name_key, *map(fold, entity.aliases)})


def _fuzzy_score(key: str, name: str) -> float:
    """Scores from 0 to 100 how well two names match: whole, in any word order, or the shorter within the longer."""
    shorter, longer = sorted((key, name), key=len)
    of_part = max(fuzz.ratio(shorter, ngram) for ngram in _word_ngrams(longer, len(shorter.split())))
    share = len(shorter) / len(longer)
    return max(fuzz.ratio(key, name), fuzz.token_sort_ratio(key, name) - 1, of_part * (0.85 + 0.1 * share))


def _word_ngrams(text: str, size: int) -> Iterable[str]:
    words = text.split()
    return (" ".join(words[start : start + size]) for start in range(max(len(words) - size, 0) + 1))

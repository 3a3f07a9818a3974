"""Finds the staged records that may meet a condition, so that a write of many steps does not scan them at each."""

import asyncio
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import chain, compress
from operator import attrgetter
from typing import Any, NamedTuple

from memory.common.concurrency import INLINE_RECORDS
from store.query import Compare, Condition, HasToken, In, RowIn, Touches
from store.records import Record


class Lookup(NamedTuple):
    """A condition, as the keys to look up in an index. Lookups of one `name` share an index."""

    name: Hashable
    keys_of: Callable[[Any], Iterable[Hashable]]
    wanted: Collection[Hashable]
    # If set, only facts that end then or later are wanted.
    ending_from: Any = None
    # Gives a record's key, if each has only one.
    key_of: Callable[[Any], Hashable] | None = None

    def scan(self, records: list[Any]) -> Iterable[Any]:
        """Finds the records without an index, which takes a tenth as long as making one."""
        assert self.key_of
        return compress(records, map(set(self.wanted).__contains__, map(self.key_of, records)))


_end_and_uuid = attrgetter("end", "uuid")


def lookup_for(where: Sequence[Condition], tokens_of: Callable[[Record], str]) -> Lookup | None:
    lookup = next(filter(None, (as_lookup(one, tokens_of) for one in where)), None)
    bound = next((one for one in where if isinstance(one, Compare) and one[:2] == ("end", ">=")), None)
    return lookup._replace(name=(lookup.name, "end"), ending_from=bound.value) if lookup and bound else lookup


def as_lookup(condition: Condition, tokens_of: Callable[[Record], str]) -> Lookup | None:
    match condition:
        case Compare(column, "=", value):
            return as_lookup(In(column, (value,)), tokens_of)
        case In(column, values):
            cell = attrgetter(column)
            return Lookup(column, lambda record: (cell(record),), values, key_of=cell)
        case RowIn((column,), rows):
            return as_lookup(In(column, [value for (value,) in rows]), tokens_of)
        case RowIn(columns, rows):
            cells = attrgetter(*columns)
            return Lookup(columns, lambda record: (cells(record),), rows, key_of=cells)
        case HasToken(tokens):
            return Lookup(HasToken, lambda record: tokens_of(record).split(), tokens)
        case Touches(uuids):
            return Lookup(Touches, attrgetter("source", "target"), uuids)
    return None


class StagedIndex:
    """It only grows: a record stays under its old keys, so the caller must test what it finds."""

    def __init__(self, records: list[Record]) -> None:
        # Records that were put since the last look-up.
        self.unindexed = records
        self._uuids: defaultdict[Hashable, dict[str, None]] = defaultdict(dict)

    async def catch_up(self, lookup: Lookup) -> None:
        """Does the slow part of `find` ahead of it, and lets other tasks run meanwhile."""
        while len(self.unindexed) > INLINE_RECORDS:
            self._index(lookup, INLINE_RECORDS)
            await asyncio.sleep(0)

    def find(self, lookup: Lookup) -> Iterable[str]:
        self._index(lookup, len(self.unindexed))
        found = [self._uuids[key] for key in lookup.wanted if key in self._uuids]
        return found[0] if len(found) == 1 else dict.fromkeys(chain.from_iterable(found))

    def _index(self, lookup: Lookup, count: int) -> None:
        for record in self.unindexed[:count]:
            for key in lookup.keys_of(record):
                self._uuids[key][record.uuid] = None
        del self.unindexed[:count]


class StagedByEnd(StagedIndex):
    """Keeps each key's facts in order of their ends, so that a long timeline's last few are found without the rest."""

    def __init__(self, records: list[Record]) -> None:
        super().__init__(records)
        self._ends: defaultdict[Hashable, list[tuple[int, str]]] = defaultdict(list)
        self._filed: dict[tuple[Hashable, str], tuple[int, str]] = {}

    def find(self, lookup: Lookup) -> Iterable[str]:
        for record in self.unindexed:
            for key in lookup.keys_of(record):
                ends = self._ends[key]
                if filed := self._filed.get((key, record.uuid)):
                    del ends[bisect_left(ends, filed)]
                filed = self._filed[key, record.uuid] = _end_and_uuid(record)
                insort(ends, filed)
        self.unindexed.clear()
        lists = (self._ends.get(key, []) for key in lookup.wanted)
        return dict.fromkeys(uuid for ends in lists for _, uuid in ends[bisect_left(ends, (lookup.ending_from,)) :])

"""An LRU cache of the posting lists that filters need: for each token, the rows that have it."""

from array import array
from collections import OrderedDict
from collections.abc import Iterable

import numpy as np

from memory.search.columns import Rows

_LIST_BYTES = 256
_ROW_BYTES = 4


class PostingCache:
    def __init__(self) -> None:
        self._lists: OrderedDict[str, array[int]] = OrderedDict()
        self.size_bytes = 0

    def __len__(self) -> int:
        return len(self._lists)

    def get(self, token: str) -> Rows | None:
        if token not in self._lists:
            return None
        self._lists.move_to_end(token)
        return np.array(self._lists[token], np.int32)

    def put(self, token: str, rows: Rows, budget_bytes: int) -> None:
        if token not in self._lists:
            self._lists[token] = array("i", rows.astype(np.intc).tobytes())
            self.size_bytes += _LIST_BYTES + _ROW_BYTES * len(rows)
        while self.size_bytes > budget_bytes:
            self.size_bytes -= _LIST_BYTES + _ROW_BYTES * len(self._lists.popitem(last=False)[1])

    def add_row(self, row: int, tokens: Iterable[str]) -> None:
        for token in tokens:
            if token in self._lists:
                self._lists[token].append(row)
                self.size_bytes += _ROW_BYTES

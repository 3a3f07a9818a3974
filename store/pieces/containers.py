"""Lists and objects that came in many pieces of JSON. Collecting, comparing or freeing one whole would stall all."""

import gc
import sys
import threading
from functools import cache
from queue import SimpleQueue
from typing import Any

_YOUNG_ITEMS = 100_000
_dropped: SimpleQueue["LongList | LongDict"] = SimpleQueue()


class LongList(list[Any]):
    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list) or len(self) != len(other):
            return False
        return all(own == theirs for own, theirs in zip(self, other, strict=True))

    def __del__(self) -> None:
        _dropped.put(self)


class LongDict(dict[str, Any]):
    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, dict) or len(self) != len(other):
            return False
        return all(key in other and own == other[key] for key, own in self.items())

    def __del__(self) -> None:
        _dropped.put(self)


def joined(whole: Any, part: Any) -> LongList | LongDict:
    """Adds a piece's items to those before it."""
    _start_emptying()
    before = len(whole)
    grown: LongList | LongDict
    if isinstance(whole, list):
        grown = whole if isinstance(whole, LongList) else LongList(whole)
        grown.extend(part)
    else:
        grown = whole if isinstance(whole, LongDict) else LongDict(whole)
        grown.update(part)
    if before < _YOUNG_ITEMS <= len(grown):
        # This makes it old. Each collection of young objects would otherwise walk all that it grows to hold.
        gc.collect(1)
    return grown


def free_in_pieces(parts: list[Any]) -> None:
    """Empties the list. What nothing else refers to is freed an object at a time, so that other threads can run."""
    part = object()
    unshared = sys.getrefcount(part)
    while parts:
        part = parts.pop()
        if sys.getrefcount(part) == unshared:
            parts += gc.get_referents(part)


@cache
def _start_emptying() -> None:
    threading.Thread(target=_empty_dropped, name="emptying", daemon=True).start()


def _empty_dropped() -> None:
    while True:
        _empty(_dropped.get())


def _empty(container: LongList | LongDict) -> None:
    drop_one = container.pop if isinstance(container, list) else container.popitem
    while container:
        drop_one()

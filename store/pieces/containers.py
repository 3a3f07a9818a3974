"""Lists and objects that came in many pieces of JSON. Collecting, comparing or freeing one whole would stall all."""

import gc
import sys
import threading
import time
from typing import Any

_YOUNG_ITEMS = 100_000
_POLL_SECONDS = 0.1
# Each is held here until nothing else refers to it. Handing it over in `__del__` would make it a young object again.
_kept: dict[int, "LongList | LongDict"] = {}
# Held by the thread that empties them, which ends when none is left.
_emptying = threading.Lock()


class LongList(list[Any]):
    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list) or len(self) != len(other):
            return False
        return all(own == theirs for own, theirs in zip(self, other, strict=True))


class LongDict(dict[str, Any]):
    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, dict) or len(self) != len(other):
            return False
        return all(key in other and own == other[key] for key, own in self.items())


def joined(whole: Any, part: Any) -> LongList | LongDict:
    """Adds a piece's items to those before it. Once the whole is dropped, another thread frees it item by item."""
    before = len(whole)
    grown: LongList | LongDict
    if isinstance(whole, list):
        grown = whole if isinstance(whole, LongList) else LongList(whole)
        grown.extend(part)
    else:
        grown = whole if isinstance(whole, LongDict) else LongDict(whole)
        grown.update(part)
    if grown is not whole:
        _kept[id(grown)] = grown
        _start_emptying()
    if before < _YOUNG_ITEMS <= len(grown):
        # This makes it old. Each collection of young objects would otherwise walk all that it grows to hold.
        gc.collect(1)
    return grown


def long_items() -> int:
    """How many items the long containers hold in all."""
    return sum(map(len, list(_kept.values())))


def free_in_pieces(parts: list[Any]) -> None:
    """Empties the list. What nothing else refers to is freed an object at a time, so that other threads can run."""
    part = object()
    unshared = sys.getrefcount(part)
    while parts:
        part = parts.pop()
        if sys.getrefcount(part) == unshared:
            parts += gc.get_referents(part)


def _start_emptying() -> None:
    if not _emptying.locked():
        threading.Thread(target=_empty_dropped, name="emptying", daemon=True).start()


def _empty_dropped() -> None:
    # The outer loop finds any that came just as the inner one ended.
    while _kept and _emptying.acquire(blocking=False):
        try:
            while _kept:
                if not sum(map(_empty_if_dropped, list(_kept))):
                    time.sleep(_POLL_SECONDS)
        finally:
            _emptying.release()


def _empty_if_dropped(key: int) -> bool:
    container, unshared = _kept[key], object()
    # The one further reference is that of `_kept`.
    if sys.getrefcount(container) > sys.getrefcount(unshared) + 1:
        return False
    drop_one = container.pop if isinstance(container, list) else container.popitem
    while container:
        drop_one()
    del _kept[key]
    return True

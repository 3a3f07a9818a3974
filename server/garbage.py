"""Tunes Python's garbage collector. Its defaults take a quarter of a command's start-up, and stall a server."""

import atexit
import gc
import sys
import time

from store.pieces.containers import long_items

# More than a request makes, so that its objects are mostly gone before a collection looks at them.
_OBJECTS_PER_COLLECTION = 20_000
# Python's default is 10, and a collection of that many young objects takes over 100 ms.
_YOUNG_PER_MIDDLE = 1
_MIDDLE_PER_FULL = 40
_NEVER = 2**30
# These count blocks of memory, of which an object takes one or two. The most is beyond what any one body makes.
_SURGE_BLOCKS = 200_000
_MOST_BLOCKS = 40_000_000
_ITEMS_A_BLOCK = 8
_LONGEST_SURGE_SECONDS = 180


def collect_less_often() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    # Otherwise a process that is ending searches all of its objects for cycles, more than once.
    atexit.register(gc.freeze)


class Surges:
    """A full collection stops every thread while it walks the heap, so it waits while a large request swells that.

    Nearly all of a request's objects are freed as it ends. Growth that lasts may be garbage, and is collected.
    """

    def __init__(self, blocks: int) -> None:
        self._usual = blocks
        self._since: float | None = None

    def allow_collection(self, blocks: int, now: float) -> bool:
        self._usual = min(self._usual, blocks)
        if blocks - self._usual < _SURGE_BLOCKS:
            self._since = None
            return True
        self._since = now if self._since is None else self._since
        return now - self._since > _LONGEST_SURGE_SECONDS or blocks - self._usual > _MOST_BLOCKS

    def collected(self, blocks: int) -> None:
        self._usual, self._since = blocks, None


def keep_pauses_short() -> None:
    """For a server, once it has started."""
    # The modules and the schema last as long as the process, and need not be walked by every full collection.
    gc.freeze()
    surges = Surges(sys.getallocatedblocks())

    def plan_next(phase: str, details: dict[str, int]) -> None:
        if phase == "stop":
            # Small numbers take no blocks, but a collection still looks at each.
            blocks = sys.getallocatedblocks() + long_items() // _ITEMS_A_BLOCK
            if details["generation"] == 2:
                surges.collected(blocks)
            is_allowed = surges.allow_collection(blocks, time.monotonic())
            gc.set_threshold(_OBJECTS_PER_COLLECTION, _YOUNG_PER_MIDDLE, _MIDDLE_PER_FULL if is_allowed else _NEVER)

    collect_less_often()
    gc.callbacks.append(plan_next)

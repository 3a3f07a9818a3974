"""Tunes Python's garbage collector, whose defaults take a quarter of a command's start-up time."""

import gc

# More than a request makes, so that its objects are mostly gone before a collection looks at them.
_OBJECTS_PER_COLLECTION = 20_000


def collect_less_often() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)

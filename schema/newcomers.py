"""The operations that began a moment ago. Most are about to end, so a large result gives way to them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_SECONDS = 0.1
# In the order in which they began.
_began: dict[object, float] = {}


@contextmanager
def under_way(operation: object) -> Iterator[None]:
    _began[operation] = time.monotonic()
    try:
        yield
    finally:
        del _began[operation]


def is_any_new(besides: object) -> bool:
    latest = next((began for operation, began in reversed(_began.items()) if operation is not besides), None)
    return latest is not None and time.monotonic() - latest < _NEW_SECONDS

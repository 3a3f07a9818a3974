"""Keeps a database's driver from swallowing a cancellation, which would leave a worker running for ever."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def passing_on_cancellation() -> Iterator[None]:
    """On Python 3.11, `wait_for` drops a cancellation that comes just as its work ends."""
    task = asyncio.current_task()
    requests = task.cancelling() if task else 0
    try:
        yield
    finally:
        if task and task.cancelling() > requests:
            raise asyncio.CancelledError

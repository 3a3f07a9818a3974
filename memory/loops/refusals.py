"""Stages those items of a batch that keep the rules, and tells why each of the others does not."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from memory.common.errors import BadItems, EverwasError
from memory.loops.ingest_run import IngestRun

Item = TypeVar("Item")
Staged = TypeVar("Staged")


async def stage_valid(
    run: IngestRun, add: Callable[[Sequence[Item]], Awaitable[list[Staged]]], items: Sequence[Item]
) -> tuple[dict[int, Staged], dict[int, EverwasError]]:
    """Gives the records of the good items and the errors of the bad ones, both by index."""
    added: dict[int, Staged] = {}
    refused: dict[int, EverwasError] = {}
    size = run.memory.limits.max_batch_items
    for start in range(0, len(items), size):
        batch = list(range(start, min(start + size, len(items))))
        while batch:
            try:
                added.update(zip(batch, await add([items[index] for index in batch]), strict=True))
                break
            except BadItems as bad:
                refused.update((batch[at], error) for at, error in bad.errors.items())
                batch = [index for index in batch if index not in refused]
    return added, refused

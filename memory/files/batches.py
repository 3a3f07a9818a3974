"""Commits an import in batches, in a way that a rerun repeats exactly and a busy server cannot starve."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import replace as with_fields
from typing import TypeAlias, TypeVar

from memory.core import Memory
from memory.draft import Draft
from memory.triple import Triple

T = TypeVar("T")
Result = TypeVar("Result")
# What a row's subject, relation and object lead to.
Key: TypeAlias = tuple[str, str, str]

ACTOR = "import"
_MOST_ITEMS = 10_000
_LONG_LINE = 100


def by_dates(triple: Triple) -> int:
    """Rows with a start go first, then those with only an end, then the undated."""
    return 0 if triple.valid_at else 1 if triple.invalid_at else 2


def inseparable(rows: Sequence[T], keys: Sequence[Key], single_valued: Collection[str]) -> list[list[T]]:
    """The sets of rows that must share a batch, each in the order given.

    Only a batch's net change is stored, so the rows of one triple would otherwise undo each other on every rerun.
    The rows of one timeline stay together so that their order, and not the batches', decides between equal starts.
    """
    lines: defaultdict[tuple[str, str], list[T]] = defaultdict(list)
    for row, key in zip(rows, keys, strict=True):
        lines[key[:2]].append(row)
    divisible = {key for key, line in lines.items() if len(line) > _LONG_LINE and key[1] not in single_valued}
    triples: defaultdict[Key, list[T]] = defaultdict(list)
    if divisible:
        for row, key in zip(rows, keys, strict=True):
            if key[:2] in divisible:
                triples[key].append(row)
    return [*(line for key, line in lines.items() if key not in divisible), *triples.values()]


async def write_batches(
    memory: Memory,
    group_id: str,
    sets: Sequence[Sequence[T]],
    change: Callable[[Draft, list[T]], Awaitable[Result]],
) -> AsyncIterator[tuple[Result, Draft, int]]:
    """Gives each commit's result and draft, with the number of items that are stored so far."""
    most = size = min(memory.limits.max_batch_items, _MOST_ITEMS)
    start = stored = attempts = 0

    async def attempt(draft: Draft) -> tuple[Result, int, int]:
        nonlocal size, attempts
        # Another writer got there first. A smaller batch is drafted sooner, and so more often wins.
        size = max(size // 4, 1) if attempts else size
        attempts += 1
        batch, end = list(sets[start]), start + 1
        while end < len(sets) and len(batch) + len(sets[end]) <= size:
            batch += sets[end]
            end += 1
        draft.limits = with_fields(draft.limits, max_batch_items=max(len(batch), draft.limits.max_batch_items))
        return await change(draft, batch), end, len(batch)

    while start < len(sets):
        attempts = 0
        ticks = max(size, len(sets[start]))
        (result, start, count), draft = await memory.writer.write(group_id, ACTOR, attempt, ticks)
        stored += count
        size = min(size * 2, most)
        yield result, draft, stored

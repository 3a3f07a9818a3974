"""Commits an import in batches, in such a way that importing the same rows again changes nothing."""

from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace as with_fields
from functools import partial
from itertools import chain
from typing import TypeAlias, TypeVar

from memory.common.triple import Triple
from memory.core import Memory
from memory.edit.facts import upsert_triples
from memory.write.draft import Draft
from memory.write.in_order import write_in_order
from store.records import Fact

T = TypeVar("T")
Result = TypeVar("Result")
# The subject, relation and object that a row resolves to.
TripleKey: TypeAlias = tuple[str, str, str]

ACTOR = "import"
_MAX_BATCH_ITEMS = 10_000
_LONG_TIMELINE_ROWS = 100
_STARTED, _END_ONLY, _UNDATED = range(3)


def date_order(triple: Triple) -> int:
    """A sort key that puts rows with a start first, then those with only an end, then the undated."""
    return _STARTED if triple.valid_at else _END_ONLY if triple.invalid_at else _UNDATED


async def reapply_conflicting_ends(draft: Draft, triples: Sequence[Triple], uuids: list[str]) -> list[str]:
    """Upserts again the rows of each triple that has several end-only rows, and returns every row's final fact uuid.

    `uuids` is the result of the first upsert. A row with only an end may match another fact once a later such row has
    moved the end that it matched. Applying that triple's rows once more now leaves nothing for a rerun to change.
    """

    def key(uuid: str) -> TripleKey:
        fact = draft.loaded(Fact, uuid)
        return fact.source, fact.name_key, fact.target

    ends = Counter(key(uuid) for triple, uuid in zip(triples, uuids, strict=True) if date_order(triple) == _END_ONLY)
    if not (conflicting := {contested for contested, count in ends.items() if count > 1}):
        return uuids
    positions = [position for position, uuid in enumerate(uuids) if key(uuid) in conflicting]
    again = await upsert_triples(draft, [triples[position] for position in positions], importing=True)
    moved = dict(zip(positions, again, strict=True))
    return [moved.get(position, uuid) for position, uuid in enumerate(uuids)]


def atomic_sets(
    rows: Sequence[Triple], keys: Sequence[TripleKey], single_valued: Collection[str]
) -> list[list[Triple]]:
    """Groups the rows that must share a batch, keeping their order.

    Only a batch's net change is stored, so the rows of one triple would otherwise undo each other on every rerun. The
    rows of one timeline (a subject and a relation) stay together so that their order, and not the batches', decides
    between equal starts. A long timeline is split by triple, unless its rows can end each other.
    """
    timelines: defaultdict[tuple[str, str], list[Triple]] = defaultdict(list)
    for row, key in zip(rows, keys, strict=True):
        timelines[key[:2]].append(row)
    divisible = {
        key
        for key, timeline in timelines.items()
        if len(timeline) > _LONG_TIMELINE_ROWS and key[1] not in single_valued and not any(r.replaces for r in timeline)
    }
    triples: defaultdict[TripleKey, list[Triple]] = defaultdict(list)
    if divisible:
        for row, key in zip(rows, keys, strict=True):
            if key[:2] in divisible:
                triples[key].append(row)
    sets = [*(timeline for key, timeline in timelines.items() if key not in divisible), *triples.values()]
    return _by_subject(sets) if len(rows) > _MAX_BATCH_ITEMS and not _gives_several_labels(rows, keys) else sets


def _gives_several_labels(rows: Sequence[Triple], keys: Sequence[TripleKey]) -> bool:
    """Whether the rows' order decides which of an entity's labels is the first, which exports and the explorer show."""
    first: dict[str, str] = {}
    return any(
        (row.subject_type and first.setdefault(source, row.subject_type) != row.subject_type)
        or (row.object_type and first.setdefault(target, row.object_type) != row.object_type)
        for row, (source, _, target) in zip(rows, keys, strict=True)
    )


def _by_subject(sets: list[list[Triple]]) -> list[list[Triple]]:
    """A batch that has all of a new subject's rows need not look for its facts, and changes few pages of an index."""
    subjects: defaultdict[str, list[list[Triple]]] = defaultdict(list)
    for rows in sets:
        subjects[rows[0].subject].append(rows)
    return list(chain.from_iterable(subjects.values()))


async def write_batches(
    memory: Memory,
    group_id: str,
    sets: Sequence[Sequence[T]],
    change: Callable[[Draft, list[T]], Awaitable[Result]],
) -> AsyncGenerator[tuple[Result, Draft, int], None]:
    """Yields each commit's result and draft, with the number of items that are stored so far."""
    batches = _batches(sets, min(memory.limits.max_batch_items, _MAX_BATCH_ITEMS))
    writes = ((partial(_with_raised_limit, change, batch), len(batch)) for batch in batches)
    stored = 0
    async with aclosing(write_in_order(memory.writer, group_id, ACTOR, writes)) as written:
        async for result, draft, size in written:
            stored += size
            yield result, draft, stored


def _batches(sets: Sequence[Sequence[T]], size: int) -> Iterator[list[T]]:
    batch: list[T] = []
    for items in sets:
        if batch and len(batch) + len(items) > size:
            yield batch
            batch = []
        batch += items
    if batch:
        yield batch


async def _with_raised_limit(
    change: Callable[[Draft, list[T]], Awaitable[Result]], batch: list[T], draft: Draft
) -> Result:
    """Runs `change` with the item limit raised to fit, since an atomic set may be larger than any request."""
    draft.limits = with_fields(draft.limits, max_batch_items=max(len(batch), draft.limits.max_batch_items))
    return await change(draft, batch)

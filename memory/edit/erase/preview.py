"""A dry run of an erasure: it is drafted as one write, which is never committed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from memory.common.errors import LimitExceeded
from memory.edit.erase.erase import Erased, Erasure, load_edges, load_records, with_sources
from memory.edit.erase.forget import forget_edges
from memory.write.draft import Draft
from memory.write.revisions import close_revisions
from store.bookkeeping import Erasing
from store.kinds import NODE_KINDS
from store.query import In, Select, Touches
from store.records import Episode, Fact, Link, PastFact, Record, TextSpan

# A real erasure goes in parts, but a dry run holds all of it in memory.
MOST_RECORDS = 20_000


@dataclass(frozen=True, slots=True)
class Preview:
    """What an erasure would do. Its records are as they are stored now."""

    group_id: str
    deleted: list[Record]
    reopened: list[str]
    # The uuids of the episodes that would stay, and were sources of what would go.
    sources: set[str]
    blanked: list[tuple[Episode, TextSpan]]

    def deleted_uuids(self, kind: type[Record]) -> list[str]:
        return [record.uuid for record in self.deleted if type(record) is kind]


async def preview_erasure(draft: Draft, request: Erasing) -> Preview:
    """The request names nodes, edges or forgotten facts, and only one of these."""
    erased = await _drafted(draft, request)
    close_revisions(draft)
    deleted = erased.deleted
    return Preview(
        group_id=draft.group_id,
        deleted=deleted,
        reopened=[fact.uuid for fact in erased.reopened],
        sources=erased.sources - {record.uuid for record in deleted},
        blanked=sorted(_blanked(draft), key=lambda found: (found[0].arrival, found[1])),
    )


async def _drafted(draft: Draft, request: Erasing) -> Erased:
    records = [
        *await load_records(draft, request.forgotten, (Fact,), "fact"),
        *await load_edges(draft, request.edges),
        *await load_records(draft, request.nodes, NODE_KINDS, "node"),
    ]
    await _refuse_if_too_large(draft, records)
    if request.forgotten:
        return await forget_edges(draft, request.forgotten)
    if request.with_episodes:
        records = await with_sources(draft, records)
    return await Erasure(draft, lists_sources=True).run(records)


async def _refuse_if_too_large(draft: Draft, records: list[Record]) -> None:
    group, uuids = (draft.group_id,), [record.uuid for record in records]
    touching = Select(Fact, group, (Touches(uuids),))
    links, history = Select(Link, group, (Touches(uuids),)), Select(PastFact, group, (Touches(uuids),))
    size = sum(await draft.store.count([touching, links, history, replace(history, where=(In("fact_uuid", uuids),))]))
    if size <= MOST_RECORDS:
        facts = [*(record for record in records if isinstance(record, Fact)), *await draft.query(touching)]
        size += sum(fact.source_count for fact in facts)
    if size > MOST_RECORDS:
        raise LimitExceeded(
            f"More than {MOST_RECORDS:,} facts, links, revisions and sources depend on this, "
            "which is too many to preview. It can still be erased."
        )


def _blanked(draft: Draft) -> Iterator[tuple[Episode, TextSpan]]:
    """Blanking keeps a text's length, so the runs that differ are the words that go."""
    for before, after in draft.changes():
        if isinstance(before, Episode) and isinstance(after, Episode) and before.content != after.content:
            start = 0
            for differs, run in groupby(map(str.__ne__, before.content, after.content)):
                end = start + sum(1 for _ in run)
                if differs:
                    yield before, (start, end)
                start = end

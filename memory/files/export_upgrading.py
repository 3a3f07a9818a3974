"""Gives shelves to the records of an export of format 1, as they are read."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from memory.files.export_format import ExportedRecord
from memory.write.old_history import ShelfBuilder, is_unshelved, shelved_history, shelved_merge, shelved_record
from store.bookkeeping import Merge
from store.records import Entity, Fact, PastFact, Record


def upgraded(exported: Iterable[ExportedRecord]) -> Iterator[ExportedRecord]:
    """A fact with many claims waits for its revisions, which follow all the facts, each fact's together."""
    waiting: dict[str, tuple[Fact, bytes | None]] = {}
    for fact_uuid, lines in groupby(exported, _revised_fact):
        if fact_uuid in waiting:
            fact, vector = waiting.pop(fact_uuid)
            history = (past for past, _ in lines if isinstance(past, PastFact))
            yield from _with_vector(shelved_history(fact, history), vector)
            continue
        for record, vector in lines:
            if isinstance(record, Fact) and is_unshelved(record):
                waiting[record.uuid] = record, vector
            elif isinstance(record, Entity) and is_unshelved(record):
                yield from _with_vector(shelved_record(record, ShelfBuilder(record)), vector)
            else:
                if not isinstance(record, Fact | PastFact):
                    yield from _without_history(waiting)
                if isinstance(record, Merge):
                    yield from _with_vector(shelved_merge(record), None)
                else:
                    yield ExportedRecord(record, vector)
    yield from _without_history(waiting)


def _revised_fact(line: ExportedRecord) -> str | None:
    return line.record.fact_uuid if isinstance(line.record, PastFact) else None


def _without_history(waiting: dict[str, tuple[Fact, bytes | None]]) -> Iterator[ExportedRecord]:
    while waiting:
        fact, vector = waiting.popitem()[1]
        yield from _with_vector(shelved_history(fact, ()), vector)


def _with_vector(records: Iterable[Record], vector: bytes | None) -> Iterator[ExportedRecord]:
    return (ExportedRecord(record, vector if isinstance(record, Entity | Fact) else None) for record in records)

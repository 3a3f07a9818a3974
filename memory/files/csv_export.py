"""Writes a group's facts as a table that spreadsheets open safely and `import` reads back."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import msgspec

from memory.common.names import fold
from memory.common.times import format_instant
from memory.files.cells import escape_formula
from memory.files.column_map import EXPORT_COLUMNS
from memory.files.snapshots import Snapshot
from store.query import Compare
from store.records import Entity, Fact

_COLUMNS = (
    *("subject", "relation", "object", "valid_at", "invalid_at", "confidence", "fact"),
    *("subject_type", "object_type", "subject_id", "object_id", "attributes"),
    *EXPORT_COLUMNS,
)


class _EntityCells(NamedTuple):
    name: str
    label: str
    id: str


async def write_csv(snapshot: Snapshot, out: BinaryIO) -> None:
    """Writes every fact that holds at some time, with its effective end."""
    ends = await _entity_cells(snapshot)
    out.write(_lines([_COLUMNS]))
    async for facts in snapshot.pages(Fact, Compare("holds", "=", True)):
        out.write(_lines(_cells(fact, ends) for fact in facts))


async def _entity_cells(snapshot: Snapshot) -> dict[str, _EntityCells]:
    ends: dict[str, _EntityCells] = {}
    name_counts: Counter[str] = Counter()
    async for entities in snapshot.pages(Entity):
        for entity in entities:
            ends[entity.uuid] = _EntityCells(entity.name, next(iter(entity.labels), ""), entity.external_id or "")
            name_counts.update({entity.name_key, *map(fold, entity.aliases)})
    # Namesakes need an id to stay apart.
    return {
        uuid: end._replace(id=end.id or uuid) if name_counts[fold(end.name)] > 1 else end for uuid, end in ends.items()
    }


def _cells(fact: Fact, ends: dict[str, _EntityCells]) -> tuple[str, ...]:
    subject, value = ends[fact.source], fact.value
    target = _EntityCells(value.written, "", "") if value else ends[fact.target]
    return (
        subject.name,
        fact.name,
        target.name,
        "" if fact.valid_at is None else format_instant(fact.valid_at),
        "" if fact.invalid_at is None else format_instant(fact.invalid_at),
        str(fact.confidence),
        fact.sentence if fact.worded else "",
        subject.label,
        target.label,
        subject.id,
        target.id,
        msgspec.json.encode(fact.attributes).decode() if fact.attributes else "",
        value.type if value else "",
        (value and value.unit) or "",
        str(fact.replaces).lower(),
        str(fact.pinned).lower(),
        fact.valid_at_precision or "",
        fact.invalid_at_precision or "",
    )


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    # A spreadsheet that splits at semicolons or tabs would find cells of its own inside an unquoted one.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(escape_formula, row) for row in rows)
    return text.getvalue().encode()

"""Imports and exports in process, from text that a test writes out."""

import io
import json

from memory.common.times import format_instant
from memory.files.column_map import ColumnMap
from memory.files.export_checks import check_export
from memory.files.export_format import ExportReader, ExportWriter
from memory.files.exporting import write_records
from memory.files.importing import Import
from memory.files.read_options import ReadOptions
from memory.files.reading import add_file
from memory.files.restoring import Restore
from memory.files.rows import ParsedFiles
from memory.files.snapshots import write_snapshot
from memory.files.text import decode
from store.kinds import ALL_KINDS
from store.query import Select
from store.records import Entity, Fact


def row(words, start=None, end=None, **more):
    """`row("Ada knows Bo", "2020")`"""
    dates = {key: value for key, value in (("valid_at", start), ("invalid_at", end)) if value}
    return dict(zip(("subject", "relation", "object"), words.split(), strict=True)) | dates | more


def json_lines(*rows):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in rows)


def read(data, name="rows.jsonl", day_first=None, encoding=None, columns=()):
    contents = ParsedFiles()
    text = decode(name, data.encode() if isinstance(data, str) else data, encoding)
    add_file(contents, name, text, ReadOptions(day_first=day_first, columns=ColumnMap.parse(columns)))
    return contents


def resealed(export, change):
    """As another program might write it: with a true checksum."""
    reader, out = ExportReader("export", io.BytesIO(export)), io.BytesIO()
    writer = ExportWriter(out, reader.group)
    writer.add(change(list(reader.records())))
    writer.finish()
    return out.getvalue()


class Files:
    def __init__(self, memory, group="team"):
        self.memory = memory
        self.group = group

    async def load(self, data, name="rows.jsonl", columns=(), **options):
        return await Import(self.memory, self.group, **options).run(read(data, name, columns=columns))

    async def rows(self, *rows, **options):
        return await self.load(json_lines(*rows), **options)

    async def export(self, write=write_records):
        out = io.BytesIO()
        await write_snapshot(self.memory.reader(), self.group, out, write)
        return out.getvalue()

    async def restore(self, data, **options):
        return await Restore(self.memory, self.group, check_export("export", io.BytesIO(data)), **options).run()

    async def all(self, kind):
        return await self.memory.reader().select(Select(kind, (self.group,), order=("uuid",)))

    async def state(self):
        """Every record, the group's own and its change feed included."""
        return {kind: await self.all(kind) for kind in ALL_KINDS}

    async def facts(self):
        """Each as its sentence and the days on which it starts and ends."""
        return sorted(
            (fact.sentence, *("" if at is None else format_instant(at)[:10] for at in (fact.valid_at, fact.invalid_at)))
            for fact in await self.all(Fact)
        )

    async def entities(self):
        return {entity.name: entity for entity in await self.all(Entity)}

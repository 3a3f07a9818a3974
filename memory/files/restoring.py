"""Restores an export into an empty group, with its ids, recorded times and history."""

import asyncio
from dataclasses import dataclass
from itertools import islice

import msgspec
from msgspec.structs import replace

from memory.common.errors import Conflict, quoted
from memory.common.indexing import tokens_of
from memory.common.names import check_group_id
from memory.core import Memory
from memory.files.export_checks import CheckedExport
from memory.files.export_format import RESTORE_KEY, Bookmark, ExportReader, Stored
from memory.files.renumbering import Rehoming
from memory.files.report import Progress, no_progress
from memory.views import MOST_COMMITS_BEHIND
from store.bookkeeping import Commit, Group
from store.kinds import ADDRESSED_KINDS
from store.protocol import ChangeSet, Put, StaleVersion, VectorPut
from store.query import In, Select

_BATCH = 5000


@dataclass(frozen=True, slots=True)
class Restored:
    already_there: bool = False
    # Another group of the store has the export's uuids.
    fresh_uuids: bool = False


@dataclass(frozen=True, slots=True)
class Restore:
    """Its commits bypass the writer, which would give each record today's time and a new row in the change feed."""

    memory: Memory
    group_id: str
    export: CheckedExport
    dry_run: bool = False
    progress: Progress = no_progress

    async def run(self) -> Restored:
        check_group_id(self.group_id)
        group = await self._group()
        bookmark = Bookmark.of(group)
        resumes = bookmark is not None and bookmark.digest == self.export.digest
        if bookmark is None or not resumes:
            if self._is_the_exported(group):
                return Restored(already_there=True)
            await self._require_empty(group)
            bookmark = Bookmark(self.export.digest, group.version if group else 0, await self._uuids_are_taken())
        if not (self.dry_run or bookmark.finished):
            if not resumes:
                await self._begin(group, bookmark)
            await self._store_rest(bookmark)
        return Restored(bookmark.finished, bookmark.fresh_uuids)

    async def _group(self) -> Group | None:
        return await self.memory.reader().one(Group, self.group_id)

    def _is_the_exported(self, group: Group | None) -> bool:
        exported, bookmark = self.export.group, Bookmark.of(group)
        if group is None or group.erased or (bookmark and not bookmark.finished):
            return False
        return (group.created_at, group.clock) == (exported.created_at, exported.clock)

    async def _require_empty(self, group: Group | None) -> None:
        found = await self.memory.store.select([Select(kind, (self.group_id,), limit=1) for kind in ADDRESSED_KINDS])
        if any(found) or (group and not group.erased and group.ontology):
            raise Conflict(
                f"The group {quoted(self.group_id)} is not empty, and an export brings a whole history of its own, "
                "so nothing was stored. Name a new group with --group, or delete this one first. "
                "To add only the facts, export them with --format csv."
            )

    async def _uuids_are_taken(self) -> bool:
        uuids = (uuid for uuid, kind in self.export.kinds.items() if kind in ADDRESSED_KINDS)
        while some := list(islice(uuids, _BATCH)):
            queries = [Select(kind, None, (In("uuid", some),), limit=1) for kind in ADDRESSED_KINDS]
            if any(await self.memory.store.select(queries)):
                return True
        return False

    async def _begin(self, before: Group | None, bookmark: Bookmark) -> None:
        """Version, clock and arrivals pass all that the export holds, so that a live server may write meanwhile.

        Its feed is shifted past the versions that this group has had, so that no old cursor skips any of it.
        """
        exported = self.export.group
        group = replace(
            exported,
            uuid=self.group_id,
            group_id=self.group_id,
            version=bookmark.version_shift + exported.version + 1,
            clock=max(exported.clock, before.clock if before else 0),
        )
        try:
            changes = ChangeSet(_marked(group, bookmark), erase_group=before is not None)
            await self.memory.store.commit(bookmark.version_shift, changes)
        except StaleVersion:
            raise Conflict(f"Another writer has just changed the group {quoted(self.group_id)}. Try again.") from None

    async def _store_rest(self, bookmark: Bookmark) -> None:
        rehoming = Rehoming(self.group_id, bookmark.digest if bookmark.fresh_uuids else None)
        records = islice(ExportReader(self.export.file, self.export.source).records(), bookmark.stored, None)

        def next_batch() -> tuple[list[Put], list[VectorPut]]:
            batch = [Stored(rehoming.record(record), vector) for record, vector in islice(records, _BATCH)]
            shifted = (
                replace(record, version=record.version + bookmark.version_shift)
                if isinstance(record, Commit)
                else record
                for record, _ in batch
            )
            return (
                [Put(record, tokens_of(record)) for record in shifted],
                [VectorPut(type(record), record.uuid, vector) for record, vector in batch if vector],
            )

        while not bookmark.finished:
            self.progress("Storing records", bookmark.stored, len(self.export.kinds))
            inserts, vectors = await asyncio.to_thread(next_batch)
            moved = replace(bookmark, stored=bookmark.stored + len(inserts), finished=len(inserts) < _BATCH)
            await self._commit(bookmark, moved, inserts, vectors)
            bookmark = moved

    async def _commit(self, before: Bookmark, after: Bookmark, inserts: list[Put], vectors: list[VectorPut]) -> None:
        refused = None
        while (group := await self._group()) and Bookmark.of(group) == before and group.version != refused:
            # The feed does not list what a restore stores, so its end puts every server's views too far behind to
            # catch up, and they load the group again.
            version = group.version + 1 + (MOST_COMMITS_BEHIND if after.finished else 0)
            # A server with another model may have taken the group over; it then embeds these records itself.
            usable = vectors if group.embedding_model == self.export.group.embedding_model else []
            changes = ChangeSet(_marked(replace(group, version=version), after), inserts=inserts, vectors=usable)
            try:
                await self.memory.store.commit(group.version, changes)
            except StaleVersion:
                refused = group.version
            else:
                self.memory.notifier.announce(self.group_id, version)
                return
        raise Conflict(
            f"Another writer deleted the group {quoted(self.group_id)}, restored into it, or took one of the export's "
            "uuids. Import the file again; if that fails too, delete the group first."
        )


def _marked(group: Group, bookmark: Bookmark) -> Group:
    return replace(group, imported_files=group.imported_files | {RESTORE_KEY: msgspec.json.encode(bookmark).decode()})

"""Restores an export into an empty group, with its ids, recorded times and history."""

import asyncio
from dataclasses import dataclass
from itertools import islice

import msgspec
from msgspec.structs import replace

from memory.common.errors import Conflict, Unsupported, quoted
from memory.common.indexing import tokens_of
from memory.common.names import check_group_id
from memory.core import Memory
from memory.files.export_checks import CheckedExport
from memory.files.export_format import RESTORE_KEY, Checkpoint, ExportedRecord, ExportReader
from memory.files.export_upgrading import upgraded
from memory.files.remapping import Remapper
from memory.files.report import Progress, no_progress
from memory.views import MOST_COMMITS_BEHIND
from store.bookkeeping import ERASED_GROUPS, Commit, Group
from store.format_1 import keeps_shelves
from store.kinds import ADDRESSED_KINDS
from store.protocol import ChangeSet, Put, StaleVersion, VectorPut
from store.query import In, Select
from store.shelves import ShelvedClaim

_BATCH = 5000


@dataclass(frozen=True, slots=True)
class Restored:
    already_there: bool = False
    # Whether the records got new uuids, because another group of the store has the export's.
    fresh_uuids: bool = False


@dataclass(frozen=True, slots=True)
class Restore:
    """Restores one export. It bypasses the writer, which would give records the current time and new feed rows."""

    memory: Memory
    group_id: str
    export: CheckedExport
    dry_run: bool = False
    progress: Progress = no_progress

    async def run(self) -> Restored:
        check_group_id(self.group_id)
        if not keeps_shelves(self.memory.store) and ShelvedClaim in self.export.kinds.values():
            raise Unsupported(
                f"This export has records of format 2, which the {self.memory.store.name} backend does not keep, so "
                "nothing was stored. Upgrade that backend, or export only the facts with --format csv."
            )
        group = await self._group()
        checkpoint = Checkpoint.of(group)
        resumes = checkpoint is not None and checkpoint.digest == self.export.digest
        if checkpoint is None or not resumes:
            if self._is_source_group(group):
                return Restored(already_there=True)
            await self._require_empty(group)
            last = group or await self.memory.reader().one(Group, ERASED_GROUPS)
            checkpoint = Checkpoint(self.export.digest, last.version if last else 0, await self._uuids_are_taken())
        if not (self.dry_run or checkpoint.finished):
            if not resumes:
                await self._begin(group, checkpoint)
            await self._store_rest(checkpoint)
        return Restored(checkpoint.finished, checkpoint.fresh_uuids)

    async def _group(self) -> Group | None:
        return await self.memory.reader().one(Group, self.group_id)

    def _is_source_group(self, group: Group | None) -> bool:
        exported, checkpoint = self.export.group, Checkpoint.of(group)
        if group is None or group.erased or (checkpoint and not checkpoint.finished):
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
        while batch := list(islice(uuids, _BATCH)):
            queries = [Select(kind, None, (In("uuid", batch),), limit=1) for kind in ADDRESSED_KINDS]
            if any(await self.memory.store.select(queries)):
                return True
        return False

    async def _begin(self, before: Group | None, checkpoint: Checkpoint) -> None:
        """Commits the group's own record, before any of its contents.

        Its version, clock and arrivals start past all that the export holds, so that a live server may write meanwhile.
        The change feed is shifted past the versions that this group has had, so that no old cursor skips any of it.
        """
        exported = self.export.group
        group = replace(
            exported,
            uuid=self.group_id,
            group_id=self.group_id,
            version=checkpoint.version_shift + exported.version + 1,
            clock=max(exported.clock, before.clock if before else 0),
            has_shelves=True,
        )
        try:
            changes = ChangeSet(_with_checkpoint(group, checkpoint), erase_group=before is not None)
            await self.memory.store.commit(before.version if before else 0, changes)
        except StaleVersion:
            raise Conflict(f"Another writer has just changed the group {quoted(self.group_id)}. Try again.") from None

    async def _store_rest(self, checkpoint: Checkpoint) -> None:
        remapper = Remapper(self.group_id, checkpoint.digest if checkpoint.fresh_uuids else None, self.export.stand_ins)
        records = ExportReader(self.export.file, self.export.source).records()
        storable = upgraded(records) if keeps_shelves(self.memory.store) else records
        remapped = (ExportedRecord(remapper.record(record), vector) for record, vector in storable)
        rest = islice(remapped, checkpoint.stored, None)

        def next_batch() -> tuple[list[Put], list[VectorPut]]:
            batch = list(islice(rest, _BATCH))
            shifted = (
                replace(record, version=record.version + checkpoint.version_shift)
                if isinstance(record, Commit)
                else record
                for record, _ in batch
            )
            return (
                [Put(record, tokens_of(record)) for record in shifted],
                [VectorPut(type(record), record.uuid, vector) for record, vector in batch if vector],
            )

        while not checkpoint.finished:
            self.progress("Storing records", checkpoint.stored, max(len(self.export.kinds), checkpoint.stored))
            inserts, vectors = await asyncio.to_thread(next_batch)
            moved = replace(checkpoint, stored=checkpoint.stored + len(inserts), finished=len(inserts) < _BATCH)
            await self._commit(checkpoint, moved, inserts, vectors)
            checkpoint = moved

    async def _commit(
        self, before: Checkpoint, after: Checkpoint, inserts: list[Put], vectors: list[VectorPut]
    ) -> None:
        refused = None
        while (group := await self._group()) and Checkpoint.of(group) == before and group.version != refused:
            # The feed does not list what a restore stores, so its end puts every server's views too far behind to
            # catch up, and they load the group again.
            version = group.version + 1 + (MOST_COMMITS_BEHIND if after.finished else 0)
            # A server with another model may have taken the group over; it then embeds these records itself.
            usable = vectors if group.embedding_model == self.export.group.embedding_model else []
            changes = ChangeSet(
                _with_checkpoint(replace(group, version=version), after), inserts=inserts, vectors=usable
            )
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


def _with_checkpoint(group: Group, checkpoint: Checkpoint) -> Group:
    return replace(group, imported_files=group.imported_files | {RESTORE_KEY: msgspec.json.encode(checkpoint).decode()})

"""Saves large views in the background, and keeps their files fresh and free of what was erased."""

import asyncio
import logging
import time
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeAlias

from memory.common.names import new_uuid
from memory.views import cache
from memory.views.cache import Views
from memory.views.feed import Missed, Position, is_being_erased, missed_since, position_of
from memory.views.file import NoRoom, Origin, Withdrawn, code_version, write_view
from memory.views.folder import Busy, IndexFolder
from memory.views.parts import Parts
from memory.views.restoring import Restorer, missed_by, stored_groups
from memory.views.view import Loaded, SavedView
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.protocol import GraphStore, StoreUnavailable

log = logging.getLogger(__name__)
Key: TypeAlias = tuple[type[SavedView], str]

_TICK_SECONDS = 1.0
# How often the files are compared with the store, which other processes and machines write to.
_REVIEW_SECONDS = 30.0
_GROUPS_A_READ = 500
# A file is written again once it has missed a change for every so many of its records, and at least so many.
_RECORDS_A_MISSED_CHANGE, _FEWEST_MISSED_CHANGES = 100, 500
# An entry of the feed that is only passed over counts as a part of a change.
_ENTRIES_A_CHANGE = 10
# After a save, that view waits this many times as long as it took, and every other view this many.
_OWN_PAUSE, _COMMON_PAUSE = 20, 2
_FAILURE_PAUSE_SECONDS = 600
_NO_ROOM = "it would pass EVERWAS_INDEX_FOLDER_MB, or take half of the disk's free space"


class _Checked(NamedTuple):
    """How far the feed has been read on a file's behalf, and how many changes it had."""

    position: Position
    changes: int


class Saver:
    def __init__(self, store: GraphStore, folder: IndexFolder, views: Views, restorer: Restorer) -> None:
        self._store = store
        self._folder = folder
        self._views = views
        self._restorer = restorer
        # The views whose files may need writing, besides those that were built and have none.
        self._wanted: set[Key] = set()
        self._paused_until: dict[Key, float] = {}
        self._checked: dict[str, _Checked] = {}
        self._working = asyncio.Lock()
        self._has_warned = self._is_finished = False

    async def run(self) -> None:
        reviewed = -_REVIEW_SECONDS
        while self._folder.root and not self._is_finished:
            try:
                if time.monotonic() - reviewed >= _REVIEW_SECONDS:
                    reviewed = time.monotonic()
                    await self.review()
                for key in self._due():
                    if self._paused_until.get(key, 0) <= (started := time.monotonic()):
                        await self._renew(key)
                        await asyncio.sleep(_COMMON_PAUSE * (time.monotonic() - started))
            except StoreUnavailable:
                pass
            except Exception:
                log.exception("Indexes could not be saved.")
                await asyncio.sleep(_REVIEW_SECONDS)
            await asyncio.sleep(_TICK_SECONDS)

    async def finish(self, seconds: float) -> None:
        """Saves what is due, as far as that is possible in the time. Nothing is saved after that."""
        if not self._is_finished:
            self._is_finished = True
            self._wanted.update(key for key in self._views.large if self._lacks_file(key))
            with suppress(TimeoutError, StoreUnavailable):
                async with asyncio.timeout(seconds):
                    await self.save_due()

    async def save_due(self) -> None:
        """Saves without the pauses, and waits for its turn."""
        for key in self._due():
            while not await self._renew(key):  # noqa: ASYNC110
                await asyncio.sleep(_TICK_SECONDS / 10)

    async def erase(self, group_id: str, save_again: bool) -> None:
        """Removes the group's files. If they are to be saved again, that starts from the old ones, which stay open."""
        if self._folder.has_group(group_id):
            for file in await asyncio.to_thread(self._folder.open_all, group_id) if save_again else ():
                if kind := SavedView.BY_NAME.get(file.origin.kind):
                    self._restorer.hold(file)
                    self._wanted.add((kind, group_id))
            await asyncio.to_thread(self._folder.remove_group, group_id)
        for kind in SavedView.BY_NAME.values():
            if not save_again:
                self._forget((kind, group_id))
            elif self._folder.root and (kind, group_id) in self._views.large:
                self._wanted.add((kind, group_id))

    async def review(self) -> None:
        """Removes the files that are foreign or hold erased records, and notes the views that need saving."""
        origins, current, file_ids = iter(await asyncio.to_thread(self._folder.origins)), {}, set()
        while batch := list(islice(origins, _GROUPS_A_READ)):
            groups = await stored_groups(self._store, [origin.group_id for origin in batch])
            for origin in batch:
                if not (kind := SavedView.BY_NAME.get(origin.kind)):
                    continue
                key = kind, origin.group_id
                if await self._check(key, origin, groups.get(origin.group_id)):
                    current[key] = origin.file_id
                file_ids.add(origin.file_id)
        now = time.monotonic()
        self._checked = {file_id: checked for file_id, checked in self._checked.items() if file_id in file_ids}
        self._paused_until = {key: until for key, until in self._paused_until.items() if until > now}
        for (kind, group_id), file_id in self._views.large.items():
            self._folder.mark_used(group_id, kind.__name__)
            if current.get((kind, group_id)) != file_id:
                self._wanted.add((kind, group_id))
        if await asyncio.to_thread(self._folder.is_untidy):
            async with self._working:
                with suppress(Busy, OSError), self._folder.turn():
                    await asyncio.to_thread(self._folder.tidy)

    async def _check(self, key: Key, origin: Origin, group: Group | None) -> bool:
        """Gives whether the file may stay as it is. `group` must have been read after the file."""
        checked = self._checked.get(origin.file_id)
        if not (group and checked and checked.position.version == group.version):
            if group and checked and checked.position.version < group.version:
                missed = await missed_since(self._store, group, checked.position, origin.records)
            else:
                checked, missed = None, await missed_by(self._store, group, origin) if group else None
            if not missed or missed.erases:
                if missed and (file := await asyncio.to_thread(self._folder.open, origin.group_id, origin.kind)):
                    self._restorer.hold(file)
                    self._wanted.add(key)
                await asyncio.to_thread(self._folder.remove, origin.group_id, origin.kind)
                return False
            changes = _changes_for(key[0], missed) + (checked.changes if checked else 0)
            checked = self._checked[origin.file_id] = _Checked(missed.position, changes)
        if checked.changes < max(_FEWEST_MISSED_CHANGES, origin.records // _RECORDS_A_MISSED_CHANGE):
            return True
        self._wanted.add(key)
        return False

    def _lacks_file(self, key: Key) -> bool:
        return bool(self._folder.root) and not self._folder.has_file(key[1], key[0].__name__)

    def _due(self) -> set[Key]:
        unsaved = {key for key, file_id in self._views.large.items() if not file_id}
        return self._wanted | unsaved if self._folder.root else set()

    def _forget(self, key: Key) -> None:
        kind, group_id = key
        self._wanted.discard(key)
        self._restorer.let_go(kind.__name__, group_id)
        if key in self._views.large:
            self._views.drop(kind, group_id)

    async def _renew(self, key: Key) -> bool:
        """Sees that the view has a fresh file, and maps that one. False if another process has the turn."""
        async with self._working:
            if key not in self._due():
                return True
            self._wanted.discard(key)
            started, is_done = time.monotonic(), False
            try:
                if not await self._adopt(key):
                    with self._folder.turn():
                        # Another process may have saved it just before this turn.
                        is_saved = not await self._adopt(key) and await self._save(key)
                    if is_saved:
                        await self._adopt(key)
                    self._pause(key, _OWN_PAUSE * (time.monotonic() - started))
                is_done = True
            except Busy:
                return False
            except Withdrawn:
                self._pause(key, _OWN_PAUSE * (time.monotonic() - started))
            except (OSError, NoRoom) as error:
                self._pause(key, _FAILURE_PAUSE_SECONDS)
                self._warn(error)
                self._restorer.let_go(key[0].__name__, key[1])
            finally:
                if not is_done:
                    self._wanted.add(key)
            if key not in self._wanted:
                self._restorer.let_go(key[0].__name__, key[1])
            return True

    async def _adopt(self, key: Key) -> bool:
        """If the view has a fresh file, maps it in place of the view in use, so that processes share its pages."""
        kind, group_id = key
        file = await asyncio.to_thread(self._folder.open, group_id, kind.__name__)
        if not file or not await self._check(key, file.origin, await self._group(group_id)):
            return False
        if self._views.large.get(key, file.origin.file_id) != file.origin.file_id and not self._is_finished:
            if not (loaded := await self._restorer.restore(kind, group_id)):
                return False
            await self._views.exchange(kind, group_id, loaded)
        return True

    async def _save(self, key: Key) -> bool:
        kind, group_id = key
        with self._folder.unfinished(group_id) as (file, path):
            self._wanted.discard(key)
            # Read only now that the file exists: any later erasure will find the file and remove it.
            if not (group := await self._group(group_id)):
                self._forget(key)
                return False
            if is_being_erased(group):
                # The erasure's last commit would not remove the file.
                raise Withdrawn
            if not (taken := await self._snapshot(key, group)):
                self._forget(key)
                await asyncio.to_thread(self._folder.remove, group_id, kind.__name__)
                return False
            parts, position, records = taken
            if not (latest := await self._group(group_id)):
                raise Withdrawn
            if position.version > group.version and await self._has_erased(group, latest):
                # The view may stand between two commits of that erasure, and no review would notice the later ones.
                raise Withdrawn
            horizon = await position_of(self._store, latest)
            origin = Origin(new_uuid(), code_version(), kind.__name__, group_id, position, horizon, records)
            room = await asyncio.to_thread(self._folder.room_for, group_id, kind.__name__)
            await asyncio.to_thread(write_view, file, origin, parts, room)
            await asyncio.to_thread(self._folder.finish, path, group_id, kind.__name__)
        return True

    async def _snapshot(self, key: Key, group: Group) -> tuple[Parts, Position, int] | None:
        """Gives None if there is no view at hand that is worth a file. One that is not in use is never built."""

        async def of(loaded: Loaded | None) -> tuple[Parts, Position, int] | None:
            if not loaded or loaded.view.record_count < cache.FEWEST_RECORDS_SAVED:
                return None
            return await asyncio.to_thread(loaded.view.snapshot), loaded.position, loaded.view.record_count

        if key not in self._views.large:
            return await of(await self._restorer.restore(*key))
        async with self._views.holding(key[0], group) as loaded:
            return await of(loaded)

    async def _has_erased(self, earlier: Group, later: Group) -> bool:
        missed = await missed_since(self._store, later, await position_of(self._store, earlier))
        return not missed or missed.erases

    async def _group(self, group_id: str) -> Group | None:
        return (await stored_groups(self._store, [group_id])).get(group_id)

    def _pause(self, key: Key, seconds: float) -> None:
        self._paused_until[key] = time.monotonic() + seconds

    def _warn(self, error: OSError | NoRoom) -> None:
        if not self._has_warned:
            self._has_warned = True
            cause = error.strerror if isinstance(error, OSError) else _NO_ROOM
            log.warning(
                "An index cannot be saved in %s: %s. The first search after a restart will build it again. "
                "Make room, or set EVERWAS_INDEX_FOLDER to a folder that can be written, or to none.",
                self._folder.root,
                cause,
            )


def _changes_for(kind: type[SavedView], missed: Missed) -> int:
    """What it would cost the view to catch up, in records that it reads."""
    node_type, touched = NODE_TYPES[kind.KIND], missed.touched
    own = len(touched.changed.get(node_type, ())) + len(touched.embedded.get(node_type, ()))
    return own + missed.commits + missed.entries // _ENTRIES_A_CHANGE

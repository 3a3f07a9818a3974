"""Makes a view from its file, once the store has shown that the file is of its own past."""

import asyncio
import logging

from memory.views.feed import Missed, is_in_history, missed_since
from memory.views.file import Damaged, Origin, SavedFile, code_version
from memory.views.folder import IndexFolder
from memory.views.view import Loaded, SavedView
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.query import In, Select

log = logging.getLogger(__name__)
_MOST_HELD = 64


async def stored_groups(store: GraphStore, group_ids: list[str]) -> dict[str, Group]:
    (found,) = await store.select([Select(Group, None, (In("uuid", group_ids),))])
    return {group.group_id: group for group in found if not group.erased}


async def missed_by(store: GraphStore, group: Group, origin: Origin) -> Missed | None:
    """Gives None for a file that is foreign, or too stale to catch up."""
    if not await is_in_history(store, group, origin.horizon):
        return None
    return await missed_since(store, group, origin.position, origin.records)


class Restorer:
    def __init__(self, store: GraphStore, folder: IndexFolder) -> None:
        self._store = store
        self._folder = folder
        # Files that an erasure has removed, by kind and group. They stay open until their views are saved again.
        self._held: dict[tuple[str, str], SavedFile] = {}
        if folder.root:
            # It must be read before an upgrade changes the sources under this process.
            code_version()

    def hold(self, file: SavedFile) -> None:
        self._held[file.origin.kind, file.origin.group_id] = file
        if len(self._held) > _MOST_HELD:
            del self._held[next(iter(self._held))]

    def let_go(self, kind: str, group_id: str) -> None:
        self._held.pop((kind, group_id), None)

    async def restore(self, kind: type[SavedView], group_id: str) -> Loaded | None:
        """Gives the view, caught up with the store, or None if it has to be built."""
        name, file = kind.__name__, None
        if self._folder.has_group(group_id):
            file = await asyncio.to_thread(self._folder.open, group_id, name)
        if not (file := file or self._held.get((name, group_id))):
            return None
        # The caller's state of the group may be older than the file.
        group = (await stored_groups(self._store, [group_id])).get(group_id)
        if not group or not (missed := await missed_by(self._store, group, file.origin)):
            return None
        try:
            view = await asyncio.to_thread(lambda: kind.restore(group, file.mapped()))
        except (Damaged, OSError) as error:
            log.warning("The saved index %s cannot be used, and is built again: %r", file.path, error)
            self.let_go(name, group_id)
            await asyncio.to_thread(self._folder.remove, group_id, name)
            return None
        self._folder.mark_used(group_id, name)
        await view.catch_up(self._store, group, missed.touched)
        return Loaded(view, missed.position, file.origin.file_id)

"""Finishes the erasures whose requests ran out of time or were cancelled, in groups that nobody writes to."""

import asyncio
import logging

from memory.common.errors import EverwasError
from memory.write.changesets import Plan
from memory.write.writer import Writer
from store.protocol import StoreUnavailable

log = logging.getLogger(__name__)
_LOOK_SECONDS = 2.0


class Finisher:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        # The groups in which this process has begun a large erasure, each with its version at the last look.
        self._watched: dict[str, int | None] = {}
        writer.before_commit.append(self._watch)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            for group_id in list(self._watched):
                try:
                    await self._look_at(group_id)
                except (StoreUnavailable, EverwasError) as error:
                    log.warning("An erasure could not be finished, and will be tried again. %s", error)

    async def _watch(self, plan: Plan) -> None:
        if plan.draft.group.leftovers or plan.draft.group.erasing:
            self._watched[plan.draft.group_id] = None

    async def _look_at(self, group_id: str) -> None:
        group = (await self._writer.draft(group_id)).group
        # A group that is still changing has a writer to go on, or a commit that has yet to land.
        if self._watched[group_id] != group.version:
            self._watched[group_id] = group.version
        elif group.leftovers or group.erasing:
            await self._writer.finish_erasing(group_id)
        else:
            del self._watched[group_id]

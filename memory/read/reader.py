"""Reads for one request. Queries made in the same turn of the event loop share one call to the store."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from operator import length_hint
from typing import Any, Generic, TypeVar

from memory.common.errors import BadInput, Forbidden, quoted
from memory.common.names import check_group_id
from memory.common.values import is_stand_in, stand_in
from store.bookkeeping import Group, Redirect
from store.protocol import GraphStore
from store.query import Compare, In, R, Select
from store.records import Entity, Fact, Record

Question = TypeVar("Question")
Reply = TypeVar("Reply")
# Those who wait go through their records on the event loop, so they are not all woken at once.
_RECORDS_A_TURN = 5000


class _Batcher(Generic[Question, Reply]):
    def __init__(self, answer: Callable[[Sequence[Question]], Awaitable[Sequence[Reply]]]) -> None:
        self._answer = answer
        self._waiting: list[tuple[Question, asyncio.Future[Reply]]] = []
        self._running: set[asyncio.Task[None]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def ask(self, question: Question) -> asyncio.Future[Reply]:
        if not self._waiting:
            task = asyncio.create_task(self._dispatch())
            self._running.add(task)
            task.add_done_callback(self._running.discard)
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((question, reply))
        return reply

    async def _dispatch(self) -> None:
        batch, self._waiting = self._waiting, []
        if task := asyncio.current_task():
            # The read stops once nobody waits for it.
            asyncio.gather(*(reply for _, reply in batch), return_exceptions=True).add_done_callback(task.cancel)
        try:
            answers = await self._answer([question for question, _ in batch])
        except Exception as error:
            for _, reply in batch:
                if not reply.done():
                    reply.set_exception(error)
        else:
            given = 0
            for (_, reply), answer in zip(batch, answers, strict=True):
                if given > _RECORDS_A_TURN:
                    given = 0
                    await asyncio.sleep(0)
                if not reply.done():
                    reply.set_result(answer)
                    given += length_hint(answer)


class Reader:
    """Batches reads and caches nothing, so it never gives a stale record.

    `granted` is the groups that it may read, or None for all. Records of other groups do not exist for it.
    """

    def __init__(self, store: GraphStore, granted: Collection[str] | None = None) -> None:
        self.store = store
        self.granted = granted
        self._selects: _Batcher[Select[Any], list[Any]] = _Batcher(store.select)
        self._counts: _Batcher[Select[Record], int] = _Batcher(store.count)
        self._lookups: _Batcher[tuple[type[Record], Collection[str]], dict[str, Any]] = _Batcher(self._look_up)

    @property
    def is_busy(self) -> bool:
        return self._selects.is_busy or self._counts.is_busy

    def groups(self, group_ids: Iterable[str]) -> tuple[str, ...]:
        """Checks the group ids for form and against the grant, and gives each once."""
        unique = tuple(dict.fromkeys(map(check_group_id, group_ids)))
        if not unique:
            raise BadInput('groupIds is empty. Name at least one group; the default group is "".')
        for group_id in unique:
            if self.granted is not None and group_id not in self.granted:
                raise Forbidden(f"This credential has no access to the group {quoted(group_id)}.")
        return unique

    def select(self, query: Select[R]) -> Awaitable[list[R]]:
        return self._selects.ask(query)

    def count(self, query: Select[Record]) -> Awaitable[int]:
        return self._counts.ask(query)

    def get(self, kind: type[R], uuids: Collection[str]) -> Awaitable[dict[str, R]]:
        """Gives the records that exist, by uuid. The result may hold others from the same batch.

        Asked for entities, it also gives the stand-ins of values, which no query finds.
        """
        return self._lookups.ask((kind, uuids))

    async def one(self, kind: type[R], uuid: str | None) -> R | None:
        return None if uuid is None else (await self.get(kind, (uuid,))).get(uuid)

    async def many(self, kind: type[R], uuids: Sequence[str]) -> list[R]:
        """Gives the records in the order asked, without those that do not exist."""
        found = await self.get(kind, uuids) if uuids else {}
        return [found[uuid] for uuid in uuids if uuid in found]

    async def entity(self, uuid: str) -> Entity | None:
        """Reads an entity. The uuid of a merged one leads to the one that was kept."""
        if entity := await self.one(Entity, uuid):
            return entity
        redirect = await self.one(Redirect, uuid)
        return await self.one(Entity, redirect.target) if redirect else None

    async def group(self, group_id: str) -> Group | None:
        group = await self.one(Group, group_id)
        return group if group and not group.erased else None

    async def _look_up(self, asked: Sequence[tuple[type[Record], Collection[str]]]) -> list[dict[str, Any]]:
        wanted: dict[type[Record], set[str]] = {}
        for kind, uuids in asked:
            wanted.setdefault(kind, set()).update(uuids)
        queries = [Select(kind, self.granted, (In("uuid", uuids),)) for kind, uuids in wanted.items()]
        found = {
            kind: {record.uuid: record for record in records}
            for kind, records in zip(wanted, await self.store.select(queries), strict=True)
        }
        if Entity in found:
            found[Entity] |= await self._stand_ins(filter(is_stand_in, wanted[Entity] - found[Entity].keys()))
        return [found[kind] for kind, _ in asked]

    async def _stand_ins(self, uuids: Iterable[str]) -> dict[str, Entity]:
        # One fact each, since a value that keeps coming back has many.
        queries = [Select(Fact, self.granted, (Compare("target", "=", uuid),), limit=1) for uuid in uuids]
        found = await self.store.select(queries) if queries else []
        return {fact.target: stand_in(fact) for facts in found for fact in facts if fact.value}

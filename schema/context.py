"""What every resolver is handed: the memory, seen through the caller's grant."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import strawberry

from memory.common.access import Grant, Role
from memory.common.errors import Unauthenticated
from memory.core import Memory
from memory.loops.service import Loops
from memory.read.ownership import group_of
from memory.read.reader import Reader
from memory.write.draft import Draft
from schema.embeddings import VectorLoader, vector_loader
from store.instants import Instant
from store.records import Record
from store.threads import working_for

T = TypeVar("T")


class Context:
    """`grant` is None until a socket has authenticated, and nothing can be reached until it is set.

    Every root field is checked against the grant before its resolver runs: see `resolvers.guard`.
    """

    def __init__(self, loops: Loops, grant: Grant | None = None, max_body_bytes: int = 0) -> None:
        self._loops = loops
        self._memory = loops.memory
        self.grant = grant
        self.max_body_bytes = max_body_bytes
        self._reader: Reader | None = None
        # This operation's `group` fields, which its other root fields wait for: see `resolvers.cursor_order`.
        self.group_reads: list[asyncio.Future[Any]] = []

    def require(self, role: Role, at: Instant | None = None) -> Grant:
        if self.grant is None:
            raise Unauthenticated("This needs a credential. Send a key or a token as Authorization: Bearer.")
        self.grant.require(role, self.now() if at is None else at)
        return self.grant

    @property
    def memory(self) -> Memory:
        self.require(Role.READ)
        return self._memory

    @property
    def loops(self) -> Loops:
        self.require(Role.READ)
        return self._loops

    @property
    def reader(self) -> Reader:
        """Sees only the granted groups. All fields share it, which is what batches their reads."""
        granted = self.require(Role.READ).groups
        if self._reader is None or self._reader.granted is not granted:
            self._reader = self._memory.reader(granted)
        return self._reader

    def is_reading(self) -> bool:
        return self._reader is not None and self._reader.is_busy

    @property
    def actor(self) -> str | None:
        return self.require(Role.READ).actor

    @cached_property
    def vectors(self) -> VectorLoader:
        """Loads the vectors of records that the reader has given."""
        return vector_loader(self.memory.store)

    def now(self) -> Instant:
        return self._memory.clock.now()

    async def group_of(self, argument: str, uuids: Sequence[str], kinds: Sequence[type[Record]], noun: str) -> str:
        """The group that a mutation by uuid is about. Records outside the grant are not found."""
        self.memory.limits.batch(argument, uuids)
        return await group_of(self.reader, argument, uuids, kinds, noun)

    async def write(
        self, group_id: str, change: Callable[[Draft], Awaitable[T]], ticks: int = 1, role: Role = Role.WRITE
    ) -> tuple[T, Draft]:
        """`Writer.write`, in the caller's name."""
        grant = self.require(role)
        self.reader.groups((group_id,))
        working_for.set(group_id)
        return await self._memory.writer.write(group_id, grant.actor, change, ticks)


Info: TypeAlias = strawberry.Info[Context, None]

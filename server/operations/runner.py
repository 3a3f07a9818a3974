"""Checks an operation against the limits, and runs it. Every transport goes through here."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import aclosing, asynccontextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

import strawberry
from graphql import DocumentNode, ExecutionResult, OperationType
from graphql.execution import Executor, create_source_event_stream, map_source_to_response_event
from strawberry.execution.is_awaitable import optimized_is_awaitable
from strawberry.utils.await_maybe import await_maybe

from memory.common.access import Grant
from memory.common.errors import LimitExceeded
from memory.loops.service import Loops
from schema.context import Context
from schema.newcomers import under_way
from server.errors import Rejected, Reply, field_errors
from server.logs import current_trace
from server.operations.cost import Measure
from server.operations.deadlines import Deadlines
from server.operations.documents import Documents
from server.operations.request import GraphQLRequest, check_batches, check_nesting
from server.options import Settings
from server.stopping import StopTimes
from store.pieces.decoding import WHOLE_BYTES
from store.threads import working_for

T = TypeVar("T")
Emit = Callable[[Reply], Awaitable[None]]
# The variables of a larger request take long enough to check that others would wait for it.
_INLINE_BYTES = 16_384


class Operation(NamedTuple):
    executor: Executor[Any]
    seconds: float

    @property
    def type(self) -> OperationType:
        return self.executor.operation.operation


class Runner:
    def __init__(self, schema: strawberry.Schema, loops: Loops, settings: Settings) -> None:
        self._schema = schema
        self._loops = loops
        self._limits = settings.requests
        self._grace = StopTimes.within(settings.serve.shutdown_seconds).cancel_requests
        self._documents = Documents(schema._schema, settings.requests)
        self._large_requests: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
        self.deadlines = Deadlines()
        options = loops.memory.options.loops
        self._waits = {
            "ask": options.ask_seconds,
            "ingest": options.ingest_wait_seconds,
            "ingestFile": loops.memory.limits.convert_seconds + options.ingest_wait_seconds,
            "retryIngest": options.ingest_wait_seconds,
        }

    async def decode(self, read: Callable[[], T], grant: Grant | None, size: int) -> T:
        """Runs the decoding of that many bytes, in the sender's turn if they are many."""
        if size <= WHOLE_BYTES:
            return read()
        async with self._turn(grant, is_small=False):
            return await asyncio.to_thread(read)

    async def prepare(self, request: GraphQLRequest, grant: Grant, size: int) -> Operation:
        """Raises if the request cannot be run. `size` is the bytes that it came in."""
        is_small = size <= _INLINE_BYTES
        working_for.set(_sender(grant, is_small))
        if is_small and (document := self._documents.known(request)):
            return self._build(request, document, grant)
        async with self._turn(grant, is_small):
            document = await self._documents.get(request)
            build = partial(self._build, request, document, grant)
            return build() if is_small else await asyncio.to_thread(build)

    @asynccontextmanager
    async def _turn(self, grant: Grant | None, is_small: bool) -> AsyncIterator[None]:
        working_for.set(sender := _sender(grant, is_small))
        seconds = self._limits.request_seconds
        # The work holds the GIL, so several large requests at once would end no sooner, and slow everyone else.
        turn = nullcontext() if is_small else self._large_requests.setdefault(sender, asyncio.Lock())
        try:
            async with self.deadlines.within(seconds, self._grace), turn:
                yield
        except TimeoutError:
            raise LimitExceeded(f"The request could not be checked within {seconds:g} s. Send less at once.") from None

    def _build(self, request: GraphQLRequest, document: DocumentNode, grant: Grant) -> Operation:
        if request.variables:
            check_batches(request.variables, self._loops.memory.limits)
            check_nesting(request.variables, self._limits.max_json_depth)
        executor = self._schema.execution_context_class.build(
            self._schema._schema,
            document,
            context_value=Context(self._loops, grant, self._limits.max_body_bytes),
            raw_variable_values=request.variables,
            operation_name=request.operation_name or None,
            is_awaitable=optimized_is_awaitable,  # type: ignore[arg-type]
        )
        if isinstance(executor, list):
            raise Rejected("BAD_USER_INPUT", executor)
        measure = Measure(executor)
        current_trace.get().fields = tuple(dict.fromkeys(measure.root_fields))
        measure.check(self._limits)
        waits = sum(self._waits.get(name, 0) for name in measure.root_fields)
        return Operation(executor, self._limits.request_seconds + waits)

    async def execute(self, operation: Operation) -> Reply:
        """Runs a query or a mutation."""
        try:
            async with self.deadlines.within(operation.seconds, self._grace):
                with under_way(operation.executor.context_value):
                    result = await await_maybe(operation.executor.execute_operation())
        except TimeoutError:
            raise _too_slow(operation) from None
        return _reply(cast(ExecutionResult, result))

    async def stream(self, operation: Operation, emit: Emit) -> None:
        """Runs any operation. A subscription lasts until it ends, fails, is cancelled, or its token expires."""
        if operation.type is not OperationType.SUBSCRIPTION:
            await emit(await self.execute(operation))
            return
        async with self.deadlines.within(None, grace=0):
            events: Any = await await_maybe(create_source_event_stream(operation.executor))
            if isinstance(events, ExecutionResult):
                await emit(_reply(events))
                return
            async with aclosing(map_source_to_response_event(operation.executor, events)) as results:
                async for result in results:
                    await emit(_reply(result))


def _sender(grant: Grant | None, is_small: bool) -> Hashable:
    """No group is known yet, and many may share a credential, so small requests do not queue behind its large ones."""
    return grant and (grant.groups, grant.actor), is_small


def _reply(result: ExecutionResult) -> Reply:
    return {"data": result.data, "errors": field_errors(result.errors)} if result.errors else {"data": result.data}


def _too_slow(operation: Operation) -> LimitExceeded:
    fix = "Ask for less."
    if operation.type is OperationType.MUTATION:
        fix = (
            "A large delete may be half done: send it again to go on. "
            "Any other change was stored whole or not at all. Send less at once."
        )
    return LimitExceeded(f"The operation was stopped after {operation.seconds:g} s, which is the limit. {fix}")

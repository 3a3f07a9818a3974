"""Lets the calls under way finish when a client closes its input. The SDK would cancel them at once."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

Incoming = SessionMessage | Exception


@asynccontextmanager
async def draining(
    incoming: AsyncIterable[Incoming], send: Callable[[SessionMessage], Awaitable[None]], seconds: float
) -> AsyncIterator[tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]]:
    """Gives streams for a server. Its input ends once every request has its reply, or `seconds` after the client's."""
    to_server, server_input = anyio.create_memory_object_stream[Incoming]()
    server_output, from_server = anyio.create_memory_object_stream[SessionMessage]()
    unanswered: set[str] = set()
    answered = asyncio.Event()

    async def relay_requests() -> None:
        with to_server:
            async for item in incoming:
                match item:
                    case SessionMessage(message=types.JSONRPCRequest(id=request_id)):
                        unanswered.add(str(request_id))
                    case SessionMessage(message=types.JSONRPCNotification(method="notifications/cancelled") as notice):
                        unanswered.discard(str((notice.params or {}).get("requestId")))
                await to_server.send(item)
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while unanswered:
                        answered.clear()
                        await answered.wait()

    async def relay_replies() -> None:
        with from_server:
            async for item in from_server:
                await send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(str(item.message.id))
                    answered.set()

    async with anyio.create_task_group() as relays:
        relays.start_soon(relay_requests)
        relays.start_soon(relay_replies)
        with server_input, server_output:
            yield server_input, server_output

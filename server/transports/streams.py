"""Sends an operation's results down one HTTP response, each as it happens."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from starlette.types import Receive, Scope, Send

from server.errors import Reply, failure
from server.operations.runner import Emit
from server.transports.replies import encoded

# Proxies close a response that stays silent for long.
HEARTBEAT_SECONDS = 10.0


class Framing(NamedTuple):
    content_type: bytes
    opening: bytes
    # With %b for the result.
    event: bytes
    heartbeat: bytes
    closing: bytes


# Lines end in LF alone, since urql does not find events that end in CRLF.
SSE = Framing(
    content_type=b"text/event-stream; charset=utf-8",
    opening=b":\n\n",
    event=b"event: next\ndata: %b\n\n",
    heartbeat=b":\n\n",
    closing=b"event: complete\ndata:\n\n",
)
# Each part brings the boundary that ends it, or a client would hold it back until the next one came.
MULTIPART = Framing(
    content_type=b'multipart/mixed; boundary="graphql"; subscriptionSpec="1.0"',
    opening=b"\r\n--graphql",
    event=b'\r\nContent-Type: application/json; charset=utf-8\r\n\r\n{"payload":%b}\r\n--graphql',
    heartbeat=b"\r\nContent-Type: application/json; charset=utf-8\r\n\r\n{}\r\n--graphql",
    closing=b"--\r\n",
)


class Stream:
    """An ASGI response. `produce` is cancelled when the client leaves, and held up while it is slow to read."""

    def __init__(self, framing: Framing, produce: Callable[[Emit], Awaitable[None]]) -> None:
        self._framing = framing
        self._produce = produce

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(chunk: bytes, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": chunk, "more_body": more})

        async def emit(reply: Reply) -> None:
            await write(self._framing.event % await encoded(reply))

        async def produce() -> None:
            try:
                await self._produce(emit)
            except Exception as error:
                await emit(failure(error))

        headers = [
            (b"content-type", self._framing.content_type),
            (b"cache-control", b"no-store, no-transform"),
            (b"x-accel-buffering", b"no"),
        ]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await write(self._framing.opening)
        tasks = (asyncio.create_task(produce()), asyncio.create_task(disconnected(receive)))
        try:
            while not (await asyncio.wait(tasks, timeout=HEARTBEAT_SECONDS, return_when=asyncio.FIRST_COMPLETED))[0]:
                await write(self._framing.heartbeat)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        await write(self._framing.closing, more=False)


async def disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass

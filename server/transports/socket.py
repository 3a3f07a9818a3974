"""/graphql over WebSocket, in the graphql-transport-ws protocol."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from memory.common.access import Grant
from memory.common.errors import LimitExceeded, Unauthenticated
from server.auth import Authenticator
from server.errors import Reply, failure
from server.logs import current_trace
from server.observing import Observer
from server.operations.deadlines import ShuttingDown
from server.operations.request import GraphQLRequest
from server.operations.runner import Runner
from server.options import RequestLimits
from server.transports.replies import encoded
from store.instants import SECOND
from store.pieces.decoding import decode

PROTOCOL = "graphql-transport-ws"
INIT_SECONDS = 10.0
_LONGEST_REASON = 123


class _Init(msgspec.Struct, tag="connection_init"):
    payload: dict[str, Any] | None = None


class _Ping(msgspec.Struct, tag="ping"):
    pass


class _Pong(msgspec.Struct, tag="pong"):
    pass


class _Subscribe(msgspec.Struct, tag="subscribe"):
    id: str
    payload: GraphQLRequest


class _Complete(msgspec.Struct, tag="complete"):
    id: str


_MESSAGE: Any = _Init | _Ping | _Pong | _Subscribe | _Complete


def _decode(text: str | bytes) -> Any:
    return decode(text.encode() if isinstance(text, str) else text, _MESSAGE)


class _Close(Exception):
    def __init__(self, code: int, reason: str) -> None:
        self.code = code
        self.reason = reason.encode("ascii", "replace")[:_LONGEST_REASON].decode()


class SocketEndpoint:
    def __init__(self, runner: Runner, authenticator: Authenticator, limits: RequestLimits, observer: Observer) -> None:
        self.runner = runner
        self.authenticator = authenticator
        self.limits = limits
        self.observer = observer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        socket = WebSocket(scope, receive, send)
        with suppress(WebSocketDisconnect):
            await _Connection(self, socket).run()


class _Connection:
    def __init__(self, endpoint: SocketEndpoint, socket: WebSocket) -> None:
        self._endpoint = endpoint
        self._socket = socket
        self._grant: Grant | None = None
        self._open: dict[str, asyncio.Task[None]] = {}
        # First the wait for connection_init, and then the life of the token.
        self._deadline = asyncio.timeout(INIT_SECONDS)

    async def run(self) -> None:
        if PROTOCOL not in self._socket.scope["subprotocols"]:
            await self._socket.accept()
            await self._socket.close(4406, f"Connect with the subprotocol {PROTOCOL}.")
            return
        await self._socket.accept(PROTOCOL)
        async with asyncio.TaskGroup() as operations:
            closing = await self._listen(operations)
            for task in self._open.values():
                task.cancel()
        if closing and self._is_connected:
            await self._socket.close(closing.code, closing.reason)

    async def _listen(self, operations: asyncio.TaskGroup) -> _Close | None:
        """Gives the reason to close, or None when the client has left."""
        try:
            async with self._deadline:
                while self._is_connected and (event := await self._socket.receive())["type"] == "websocket.receive":
                    await self._handle(event.get("text") or event.get("bytes") or "", operations)
        except _Close as closing:
            return closing
        except TimeoutError:
            if self._grant:
                return _Close(4403, "UNAUTHENTICATED: The token has expired. Connect again with a new one.")
            return _Close(4408, "Connection initialisation timeout")
        return None

    async def _handle(self, text: str | bytes, operations: asyncio.TaskGroup) -> None:
        try:
            message = await self._endpoint.runner.decode(partial(_decode, text), self._grant, len(text))
        except RecursionError:
            raise _Close(4400, "LIMIT_EXCEEDED: The message nests too deeply to be read.") from None
        except LimitExceeded as error:
            raise _Close(4400, f"{error.code}: {error.message}") from None
        except ShuttingDown as error:
            raise _Close(1012, error.message) from None
        except (msgspec.DecodeError, UnicodeError) as error:
            raise _Close(4400, f"BAD_USER_INPUT: {error}") from None
        match message:
            case _Init():
                await self._initialise(message.payload or {})
            case _Ping():
                await self._send({"type": "pong"})
            case _Subscribe():
                if self._grant is None:
                    raise _Close(4401, "Unauthorized")
                if message.id in self._open:
                    raise _Close(4409, f"Subscriber for {message.id} already exists")
                if len(self._open) >= (limit := self._endpoint.limits.max_subscriptions):
                    full = LimitExceeded(f"This socket has {limit} operations open, which is the limit. End one first.")
                    await self._send({"type": "error", "id": message.id, "payload": failure(full)["errors"]})
                else:
                    self._open[message.id] = operations.create_task(self._operate(message, self._grant, len(text)))
            case _Complete() if message.id in self._open:
                self._open.pop(message.id).cancel()

    async def _initialise(self, parameters: dict[str, Any]) -> None:
        if self._grant:
            raise _Close(4429, "Too many initialisation requests")
        authorization = _authorization(parameters) or self._socket.headers.get("authorization")
        try:
            self._grant = await self._endpoint.authenticator.grant(authorization)
        except Unauthenticated as error:
            raise _Close(4403, f"{error.code}: {error.message}") from None
        left = None if self._grant.expires_at is None else self._grant.expires_at / SECOND - time.time()
        self._deadline.reschedule(None if left is None else asyncio.get_running_loop().time() + left)
        await self._send({"type": "connection_ack"})

    async def _operate(self, message: _Subscribe, grant: Grant, size: int) -> None:
        async def emit(reply: Reply) -> None:
            await self._send({"type": "next", "id": message.id, "payload": reply})

        runner = self._endpoint.runner
        with self._endpoint.observer.operation(current_trace.get().credential):
            try:
                await runner.stream(await runner.prepare(message.payload, grant, size), emit)
                last: Reply = {"type": "complete", "id": message.id}
            except Exception as error:
                last = {"type": "error", "id": message.id, "payload": failure(error)["errors"]}
        # The client may use the id again as soon as it hears of the end.
        if self._open.get(message.id) is asyncio.current_task():
            del self._open[message.id]
            await self._send(last)

    async def _send(self, message: Reply) -> None:
        """What is sent to a client that has left is dropped, and `_listen` then ends its operations."""
        text = (await encoded(message)).decode()
        if self._is_connected:
            with suppress(WebSocketDisconnect):
                await self._socket.send_text(text)

    @property
    def _is_connected(self) -> bool:
        return self._socket.application_state is self._socket.client_state is WebSocketState.CONNECTED


def _authorization(parameters: dict[str, Any]) -> str | None:
    """A browser cannot give a socket headers, so clients put them in the parameters, or under `headers` there."""
    nested = parameters.get("headers")
    pairs = (*parameters.items(), *(nested.items() if isinstance(nested, dict) else ()))
    return next((value for name, value in pairs if name.lower() == "authorization" and isinstance(value, str)), None)

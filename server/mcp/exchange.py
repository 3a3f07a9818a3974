"""Hands one HTTP request, once it has been admitted, to the SDK's transport."""

from functools import partial

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from sse_starlette.sse import AppStatus
from starlette.types import Message, Receive, Scope, Send

from server.mcp.access import Access
from server.mcp.protocol import build_server
from server.mcp.tools import Toolbox

# It would cut every stream at SIGTERM, and calls under way are to have the same time to finish as GraphQL's.
AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]


class Exchange:
    """An ASGI response. Its server is its own, since the instructions and tools depend on the speaker and the role."""

    def __init__(self, toolbox: Toolbox, access: Access, body: bytes) -> None:
        self._server = build_server(access, partial(toolbox.run, access))
        self._body = body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": self._body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # The size, Host and Origin have passed this server's own checks, so the SDK is to add none.
        manager = StreamableHTTPSessionManager(self._server, stateless=True, max_request_body_size=len(self._body) + 1)
        async with manager.run():
            await manager.handle_request(scope, replay, send)

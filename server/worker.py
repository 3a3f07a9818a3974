"""One process that answers requests and does background work."""

import asyncio
import socket
from collections.abc import Callable

import uvicorn

from memory.common.concurrency import in_background
from memory.loops.service import Loops
from server.app import App
from server.options import Settings
from server.stopping import StopTimes


class Worker(uvicorn.Server):
    def __init__(self, loops: Loops, settings: Settings, on_ready: Callable[[], None]) -> None:
        self._loops = loops
        self._app = App(loops, settings)
        self._on_ready = on_ready
        self.stop_times = StopTimes.within(settings.serve.shutdown_seconds)
        config = uvicorn.Config(
            self._app,
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            # Longer than clients keep a connection idle, so that one is not closed just as it is used again.
            timeout_keep_alive=75,
            ws_max_size=settings.requests.max_body_bytes,
            ws_per_message_deflate=False,
        )
        super().__init__(config)

    async def work(self, listener: socket.socket) -> None:
        """Returns after SIGTERM, SIGINT or `should_exit`, once the requests under way have ended."""
        async with in_background(self._app.metrics.run()), self._loops.memory.working(), self._loops.working():
            await self.serve([listener])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.runner.deadlines.stop()
        loop = asyncio.get_running_loop()
        dropping = loop.call_later(self.stop_times.drop_connections, self._drop_connections)
        saving_ends = loop.time() + self.stop_times.cancel_requests
        try:
            await super().shutdown(sockets)
        finally:
            dropping.cancel()
        await self._loops.memory.saver.finish(saving_ends - loop.time())

    def _drop_connections(self) -> None:
        """A client that has stopped reading or sending would hold its connection open. Its handler sees it leave."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()

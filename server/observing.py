"""Gives each request an id, a log line and a place in the metrics."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from server.logs import Trace, current_trace
from server.metrics import Metrics

log = logging.getLogger(__name__)
# Any other path is the caller's text, and would make labels without end.
_API_ROUTES = ("/graphql", "/mcp")
_ROUTES = (*_API_ROUTES, "/healthz", "/metrics")


class Observer:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics

    def around(self, app: ASGIApp) -> ASGIApp:
        async def observed(scope: Scope, receive: Receive, send: Send) -> None:
            trace, started, status = Trace(), time.perf_counter(), "closed"
            token = current_trace.set(trace)

            async def send_with_id(message: Message) -> None:
                nonlocal status
                if message["type"] == "http.response.start":
                    status = str(message["status"])
                    message = {
                        **message,
                        "headers": [*message["headers"], (b"x-request-id", trace.request_id.encode())],
                    }
                await send(message)

            try:
                await app(scope, receive, send_with_id)
            finally:
                self._finish(trace, _route(scope), status, started)
                current_trace.reset(token)

        return observed

    @contextmanager
    def operation(self, credential: str | None) -> Iterator[None]:
        """One operation on a socket counts as a request."""
        trace, started = Trace(credential=credential), time.perf_counter()
        token = current_trace.set(trace)
        try:
            yield
        finally:
            self._finish(trace, "socket operation", "done", started)
            current_trace.reset(token)

    def _finish(self, trace: Trace, route: str, status: str, started: float) -> None:
        seconds = time.perf_counter() - started
        self._metrics.count_request(route, status, seconds, trace.codes)
        level = logging.DEBUG if route not in _API_ROUTES and status in ("200", "304") else logging.INFO
        if log.isEnabledFor(level):
            details = {
                "route": route,
                "status": status,
                "ms": round(seconds * 1000, 1),
                "credential": trace.credential,
                "fields": trace.fields,
                "errors": sorted(trace.codes),
            }
            log.log(level, "request", extra={"details": details})


def _route(scope: Scope) -> str:
    if scope["type"] == "websocket":
        return "socket"
    path = "/mcp" if scope["path"].startswith("/mcp/") else scope["path"]
    return path if path in _ROUTES else "other"

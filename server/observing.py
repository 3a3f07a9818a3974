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
_ROUTES = ("/graphql", "/healthz", "/metrics")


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
                route = "socket" if scope["type"] == "websocket" else scope["path"]
                self._finish(trace, route if route in (*_ROUTES, "socket") else "other", status, started)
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
        level = logging.DEBUG if route != "/graphql" and status in ("200", "304") else logging.INFO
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

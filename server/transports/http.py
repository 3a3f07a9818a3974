"""/graphql over GET and POST."""

import asyncio
from functools import lru_cache, partial
from typing import NamedTuple

from graphql import OperationType
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from memory.common.errors import BadInput, EverwasError
from server.auth import Authenticator
from server.errors import BadRequest, Reply
from server.operations.deadlines import ShuttingDown
from server.operations.request import GraphQLRequest, decode, from_url
from server.operations.runner import Emit, Operation, Runner
from server.options import RequestLimits
from server.transports.bodies import read_json_body
from server.transports.replies import GRAPHQL_JSON, JSON, encoded, encoded_response, error_response, has_own_status
from server.transports.streams import MULTIPART, SSE, Framing, Stream, disconnected

# Most queries end sooner, and are spared the task that watches their connection.
_WATCH_AFTER_SECONDS = 0.1


class Accepted(NamedTuple):
    """What the Accept header allows."""

    json: str | None
    stream: Framing | None
    html: bool


@lru_cache(maxsize=64)
def _accepted(header: str) -> Accepted:
    weights: dict[str, float] = {}
    for entry in header.lower().replace(" ", "").split(","):
        name, _, weight = entry.partition(";q=")
        try:
            weights[name.partition(";")[0]] = float(weight or 1)
        except ValueError:
            continue
    names = sorted((name for name in weights if weights[name] > 0), key=lambda name: -weights[name])
    json = next((name for name in names if name in (JSON, GRAPHQL_JSON, "application/*", "*/*")), None)
    stream = SSE if "text/event-stream" in names else MULTIPART if "multipart/mixed" in names else None
    return Accepted(json and (GRAPHQL_JSON if json == GRAPHQL_JSON else JSON), stream, "text/html" in names)


class HttpEndpoint:
    def __init__(self, runner: Runner, authenticator: Authenticator, limits: RequestLimits, ide: ASGIApp) -> None:
        self._runner = runner
        self._authenticator = authenticator
        self._limits = limits
        self._ide = ide

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        accepted = _accepted(request.headers.get("accept", "*/*"))
        try:
            response = await self._respond(request, accepted)
        except ClientDisconnect:
            return
        except Exception as error:
            if accepted.stream and not accepted.json and not has_own_status(error):
                # A streaming client reads errors from the stream alone.
                response = Stream(accepted.stream, partial(_fail, error))
            else:
                response = error_response(error, accepted.json or JSON)
        await response(scope, receive, send)

    async def _respond(self, request: Request, accepted: Accepted) -> ASGIApp:
        is_post = request.method == "POST"
        if not is_post and accepted.html and "query" not in request.query_params:
            return self._ide
        grant = await self._authenticator.grant(request.headers.get("authorization"))
        try:
            body = await read_json_body(request, self._limits) if is_post else b""
            read = partial(decode, body, GraphQLRequest, "The body")
            sent = await self._runner.decode(read, grant, len(body)) if is_post else from_url(request.query_params)
        except (BadRequest, ShuttingDown):
            raise
        except EverwasError as error:
            raise BadRequest(400, error) from None
        operation = await self._runner.prepare(sent, grant, len(body))
        if operation.type is OperationType.MUTATION and not is_post:
            raise BadRequest(405, BadInput("A mutation cannot be sent with GET. Send it as a JSON POST."))
        is_subscription = operation.type is OperationType.SUBSCRIPTION
        # urql accepts both for every operation, and expects a stream only of a subscription.
        if accepted.stream and (is_subscription or not accepted.json):
            return Stream(accepted.stream, partial(self._runner.stream, operation))
        if is_subscription:
            raise BadInput("A subscription needs a stream. Send `Accept: text/event-stream`, or use a WebSocket.")
        # A write goes on when its client leaves, since some clients send one and do not wait.
        is_write = operation.type is OperationType.MUTATION
        reply = await (self._runner.execute(operation) if is_write else self._while_connected(operation, request))
        return encoded_response(await encoded(reply), media_type=accepted.json or JSON)

    async def _while_connected(self, operation: Operation, request: Request) -> Reply:
        watchers: list[asyncio.Task[None]] = []

        async def watch() -> None:
            await disconnected(request.receive)
            connected.reschedule(0)

        loop = asyncio.get_running_loop()
        timer = loop.call_later(_WATCH_AFTER_SECONDS, lambda: watchers.append(loop.create_task(watch())))
        try:
            async with asyncio.timeout(None) as connected:
                return await self._runner.execute(operation)
        except TimeoutError:
            raise ClientDisconnect from None
        finally:
            timer.cancel()
            for watcher in watchers:
                watcher.cancel()


async def _fail(error: Exception, _: Emit) -> None:
    raise error

"""JSON responses, with the statuses of GraphQL over HTTP."""

import asyncio

import msgspec
from starlette.responses import Response

from memory.common.errors import Forbidden, Unauthenticated
from server.errors import BadRequest, Reply, failure
from store.pieces.encoding import encode, encoded_if_small

JSON = "application/json"
GRAPHQL_JSON = "application/graphql-response+json"
_SERVER_STATUSES = {"INTERNAL": 500, "STORE_UNAVAILABLE": 503}


async def encoded(reply: Reply) -> bytes:
    return encoded_if_small(reply) or await asyncio.to_thread(encode, reply)


def json_response(reply: Reply, status: int = 200, media_type: str = JSON) -> Response:
    return encoded_response(msgspec.json.encode(reply), status, media_type)


def encoded_response(body: bytes, status: int = 200, media_type: str = JSON) -> Response:
    headers = {"content-type": f"{media_type}; charset=utf-8", "cache-control": "no-store"}
    return Response(body, status, headers)


def has_own_status(error: Exception) -> bool:
    """It is about the HTTP request, and not about the operation in it."""
    return isinstance(error, BadRequest | Unauthenticated | Forbidden)


def error_response(error: Exception, media_type: str = JSON) -> Response:
    reply = failure(error)
    # A client of plain JSON takes any other status for a proxy's, and does not read the errors.
    status = status_of(error, reply["errors"][0]["extensions"]["code"], 200 if media_type == JSON else 400)
    return refusal_response(reply, status, media_type)


def status_of(error: Exception, code: str, usual: int = 400) -> int:
    if isinstance(error, BadRequest):
        return error.status
    if isinstance(error, Unauthenticated | Forbidden):
        return 401 if isinstance(error, Unauthenticated) else 403
    return _SERVER_STATUSES.get(code, usual)


def refusal_response(reply: Reply, status: int, media_type: str = JSON) -> Response:
    response = json_response(reply, status, media_type)
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    elif status == 405:
        response.headers["allow"] = "POST"
    return response

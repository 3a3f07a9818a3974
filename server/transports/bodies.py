"""Reads the body of a POST, within the limits on its size and time."""

import asyncio

from starlette.requests import Request

from memory.common.errors import BadInput, LimitExceeded
from server.errors import BadRequest
from server.options import RequestLimits
from server.transports.replies import JSON
from store.pieces.decoding import WHOLE_BYTES
from store.threads import working_for


async def read_json_body(request: Request, limits: RequestLimits) -> bytes:
    # A form on any site can post the other types without asking first.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
        raise BadRequest(415, BadInput("The body is not marked as JSON. Send `Content-Type: application/json`."))
    _check_size(int(request.headers.get("content-length", 0)), limits.max_body_bytes)
    chunks, size = [], 0
    try:
        async with asyncio.timeout(limits.request_seconds):
            async for chunk in request.stream():
                chunks.append(chunk)
                _check_size(size := size + len(chunk), limits.max_body_bytes)
    except TimeoutError:
        late = LimitExceeded(f"The body took over {limits.request_seconds:g} s to arrive. Send less at once.")
        raise BadRequest(408, late) from None
    if size <= WHOLE_BYTES:
        return b"".join(chunks)
    working_for.set("large bodies")
    return await asyncio.to_thread(b"".join, chunks)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise BadRequest(413, LimitExceeded(f"The body is over {limit:,} bytes. Send it in parts."))

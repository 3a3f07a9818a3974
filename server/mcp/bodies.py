"""Bounds the values in an MCP message. The SDK decodes it in one call, during which nothing else runs."""

import asyncio
import re

from memory.common.errors import LimitExceeded
from server.errors import BadRequest

# Enough for the largest batch of facts, with every field but a vector.
MOST_VALUES = 250_000
# Each value follows a comma or an opening bracket. Strings are matched so that those inside them do not count.
_STRING_OR_MARK = re.compile(rb'"(?>[^"\\]++|\\.)*+"?|([\[{,])')


async def check_values(body: bytes) -> None:
    if len(body) > MOST_VALUES and await asyncio.to_thread(_has_too_many, body):
        raise BadRequest(413, LimitExceeded(f"The message has over {MOST_VALUES:,} JSON values. Send it in parts."))


def _has_too_many(body: bytes) -> bool:
    marks = (found for found in _STRING_OR_MARK.finditer(body) if found.lastindex)
    return any(place >= MOST_VALUES for place, _ in enumerate(marks))

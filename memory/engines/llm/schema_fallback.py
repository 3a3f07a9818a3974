"""Gets a reply from a host that refuses a reply schema, by asking again without it."""

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from memory.engines.llm.api_errors import RequestRefused
from memory.engines.llm.chat_model import Reply

logger = logging.getLogger("everwas.model")


class SchemaFallback:
    def __init__(self) -> None:
        self._refused: set[int] = set()

    async def call(
        self, schema: dict[str, Any] | None, send: Callable[[dict[str, Any] | None], Awaitable[Reply]]
    ) -> Reply:
        fingerprint = hash(json.dumps(schema))
        if schema is None or fingerprint in self._refused:
            return await send(None)
        try:
            return await send(schema)
        except RequestRefused:
            # Some hosts do not say what they object to, so only a reply without the schema proves it the cause.
            reply = await send(None)
        self._refused.add(fingerprint)
        logger.warning("The model's API refused a reply schema. From now on, only the prompt describes that reply.")
        return reply

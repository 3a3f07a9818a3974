"""Gives a failure the code and message that a caller may see. Anything unforeseen goes only to the log."""

import logging
from typing import Any

from memory.common.errors import EverwasError
from server.logs import Trace
from store.protocol import StoreUnavailable

# Operators filter their logs by this name.
log = logging.getLogger("server.errors")


def coded(cause: BaseException, trace: Trace) -> dict[str, Any]:
    while isinstance(cause, BaseExceptionGroup):
        cause = cause.exceptions[0]
    # One fault can fail a thousand fields, and is logged for the first.
    if isinstance(cause, EverwasError) and cause.code != "INTERNAL":
        message, extensions = cause.message, cause.extensions
    elif isinstance(cause, StoreUnavailable):
        message, extensions = str(cause), {"code": "STORE_UNAVAILABLE"}
        if "STORE_UNAVAILABLE" not in trace.codes:
            log.warning("%s", cause)
    else:
        message = f"The server failed. Its log has the details under the id {trace.request_id}."
        extensions = {"code": "INTERNAL", "id": trace.request_id}
        if "INTERNAL" not in trace.codes:
            log.error("internal error", exc_info=cause, extra={"details": {"request_id": trace.request_id}})
    trace.codes.add(extensions["code"])
    return {"message": message, "extensions": extensions}

"""One structured line an event, on standard error. What people store is their own, so none of it is logged."""

import logging
import os
import sys
import traceback
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec

from server.options import ServeOptions
from store.protocol import StoreUnavailable

_OWN_PACKAGES = ("everwas", "server", "resolvers", "schema", "memory", "store")


@dataclass(slots=True)
class Trace:
    """What is safe to log about one HTTP request, or one operation on a socket."""

    request_id: str = field(default_factory=lambda: os.urandom(8).hex())
    credential: str | None = None
    # Names from the schema. An operation's own name and its aliases are the caller's text.
    fields: tuple[str, ...] = ()
    codes: set[str] = field(default_factory=set)


current_trace: ContextVar[Trace] = ContextVar("trace")


def configure_logging(options: ServeOptions) -> None:
    as_text = options.log_format == "text" or (options.log_format == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(TextFormatter() if as_text else JsonFormatter())
    # Below warnings, libraries log URLs and bodies.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in _OWN_PACKAGES:
        logging.getLogger(package).setLevel(options.log_level.upper())


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        head = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": _message(record)}
        return msgspec.json.encode(head | _details(record)).decode()


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        details = _details(record)
        stack = details.pop("stack", ())
        pairs = (f"{name}={','.join(v) if isinstance(v, list | tuple) else v}" for name, v in details.items())
        line = " ".join([self.formatTime(record, "%H:%M:%S"), f"{record.levelname:7}", _message(record), *pairs])
        return "\n    ".join([line, *stack])


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] not in _OWN_PACKAGES:
        # A library's arguments and further lines can quote a query, a header or an exception.
        return record.msg.partition("\n")[0] if isinstance(record.msg, str) else type(record.msg).__name__
    if record.args and isinstance(record.args, tuple):
        return str(record.msg) % tuple(_named(arg) if isinstance(arg, BaseException) else arg for arg in record.args)
    return record.getMessage()


def _details(record: logging.LogRecord) -> dict[str, Any]:
    trace = current_trace.get(None)
    details = {"request_id": trace and trace.request_id, **getattr(record, "details", {})}
    if record.exc_info and (error := record.exc_info[1]):
        frames = traceback.walk_tb(error.__traceback__)
        details["exception"] = _named(error)
        details["stack"] = [f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}:{n}" for frame, n in frames]
    return {name: value for name, value in details.items() if value not in (None, (), [])}


def _named(error: BaseException) -> str:
    """Names an error by its type, since a message often quotes the user's value that caused it."""
    return str(error) if isinstance(error, StoreUnavailable) else type(error).__qualname__

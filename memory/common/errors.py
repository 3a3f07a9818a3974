"""Errors that a caller can act on. Each message names the cause and the fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

_ITEMS_IN_MESSAGE = 10
_QUOTED_CHARACTERS = 80
_NOTHING_STORED = "Nothing was stored."


class EverwasError(Exception):
    CODE: ClassVar[str] = "INTERNAL"

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.code = self.CODE
        self.details = details

    @property
    def extensions(self) -> dict[str, Any]:
        return {"code": self.code, **self.details}


class BadInput(EverwasError):
    CODE = "BAD_USER_INPUT"


class NotFound(EverwasError):
    CODE = "NOT_FOUND"


class Ambiguous(EverwasError):
    CODE = "AMBIGUOUS"


class Conflict(EverwasError):
    CODE = "CONFLICT"


class Unauthenticated(EverwasError):
    CODE = "UNAUTHENTICATED"


class Forbidden(EverwasError):
    CODE = "FORBIDDEN"


class LimitExceeded(EverwasError):
    CODE = "LIMIT_EXCEEDED"


class Unsupported(EverwasError):
    CODE = "UNSUPPORTED"


class ModelUnavailable(EverwasError):
    CODE = "MODEL_UNAVAILABLE"


class RetryableModelError(ModelUnavailable):
    """A model call failed, and the same call may work later."""

    def __init__(self, message: str, retry_after: float = 0, is_outage: bool = True) -> None:
        super().__init__(message)
        # The seconds that the model's server asked the client to wait.
        self.retry_after = retry_after
        self.is_outage = is_outage


class BadItems(EverwasError):
    """The errors of a batch's items, by index. It takes the code and details of the first."""

    def __init__(self, argument: str, errors: dict[int, EverwasError]) -> None:
        self.errors = dict(sorted(errors.items()))
        items = [
            {"index": index, "message": error.message.removesuffix(f" {_NOTHING_STORED}"), **error.extensions}
            for index, error in self.errors.items()
        ]
        lines = [f"{argument}[{item['index']}]: {item['message']}" for item in items[:_ITEMS_IN_MESSAGE]]
        if len(items) > len(lines):
            lines.append(f"{len(items) - len(lines)} more are in extensions.items.")
        first = self.errors[min(errors)]
        super().__init__(" ".join([*lines, _NOTHING_STORED]), **{**first.details, "items": items})
        self.code = first.code


class ItemErrors:
    """Collects the errors of a batch, so that one reply names them all."""

    def __init__(self, argument: str) -> None:
        self.argument = argument
        self.errors: dict[int, EverwasError] = {}

    def add(self, index: int, error: EverwasError) -> None:
        # Its frames would refer back to this object, and keep the whole batch in memory until a collection.
        error.__traceback__ = error.__context__ = error.__cause__ = None
        self.errors.setdefault(index, error)

    @contextmanager
    def at(self, index: int) -> Iterator[None]:
        try:
            yield
        except EverwasError as error:
            self.add(index, error)

    def raise_any(self) -> None:
        if self.errors:
            raise BadItems(self.argument, self.errors)


def quoted(value: object) -> str:
    """Quotes a caller's value for a message, cut short and safe to encode."""
    text = str(value).encode(errors="backslashreplace").decode()
    return f'"{text}"' if len(text) <= _QUOTED_CHARACTERS else f'"{text[:_QUOTED_CHARACTERS]}…"'

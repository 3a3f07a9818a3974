"""The one place where a failure becomes a GraphQL error, for every transport."""

from collections.abc import Iterable
from typing import Any

from graphql import GraphQLError, ValueNode
from strawberry.exceptions import StrawberryInputCoercionError

from memory.common.errors import BadInput, EverwasError
from server.coding import coded
from server.logs import Trace, current_trace

Reply = dict[str, Any]


class Rejected(Exception):
    """A document or its variables cannot be run. Its errors take this code, unless a scalar gave them another."""

    def __init__(self, code: str, errors: Iterable[GraphQLError]) -> None:
        self.code = code
        self.errors = list(errors)


class BadRequest(EverwasError):
    """An error that has an HTTP status of its own, because what arrived is not a GraphQL request."""

    def __init__(self, status: int, error: EverwasError) -> None:
        super().__init__(error.message, **error.details)
        self.status = status
        self.code = error.code


def failure(error: Exception) -> Reply:
    """The reply to an operation that gave no result. It has no `data`."""
    trace = _trace()
    if not isinstance(error, Rejected):
        return {"errors": [_reported(error, trace)]}
    _drop_frames(error)
    errors = []
    for item in error.errors:
        _drop_frames(item)
        cause = _cause(item)
        extensions = cause.extensions if isinstance(cause, EverwasError) else {"code": error.code}
        trace.codes.add(extensions["code"])
        errors.append({**item.formatted, "extensions": extensions})
    return {"errors": errors}


def field_errors(errors: Iterable[GraphQLError]) -> list[Reply]:
    trace = _trace()
    return [{**error.formatted, **_reported(error, trace)} for error in errors]


def _reported(error: BaseException, trace: Trace) -> Reply:
    reply = _coded(_cause(error), trace)
    # Another request may share a fault, and has yet to log its stack.
    if reply["extensions"]["code"] != "INTERNAL":
        _drop_frames(error)
    return reply


def _drop_frames(error: BaseException | None) -> None:
    """They hold the request and, as a rule, the error: a cycle, which would keep both until a full collection."""
    while error is not None:
        error.__traceback__ = None
        if isinstance(error, GraphQLError):
            _drop_frames(error.original_error)
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            _drop_frames(member)
        error = error.__context__


def _trace() -> Trace:
    return current_trace.get(None) or Trace()


def _cause(error: BaseException) -> BaseException:
    if isinstance(error, GraphQLError) and error.original_error:
        return _cause(error.original_error)
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _coded(cause: BaseException, trace: Trace) -> Reply:
    if isinstance(cause, GraphQLError) and _is_about_an_argument(cause):
        cause = BadInput(cause.message)
    return coded(cause, trace)


def _is_about_an_argument(error: GraphQLError) -> bool:
    """Some arguments prove wrong only as their field runs, such as a null variable where a default was counted on."""
    at_value = any(isinstance(node, ValueNode) for node in error.nodes or ())
    return at_value or isinstance(error, StrawberryInputCoercionError)

"""DateTime and JSON. A DateTime is read into a `Moment`, and written from an instant."""

from collections.abc import Mapping
from typing import Any, NewType

import strawberry
from graphql import GraphQLError, Undefined, ValueNode, value_from_ast_untyped
from strawberry.scalars import JSON
from strawberry.types.scalar import ScalarDefinition

from memory.common.errors import BadInput, quoted
from memory.common.times import Moment, format_instant, parse_moment

__all__ = ["JSON", "SCALARS", "DateTime", "Moment"]

# Annotate results with DateTime, and arguments and input fields with Moment.
DateTime = NewType("DateTime", int)


def _parse_time(value: Any, node: ValueNode | None = None) -> Moment:
    try:
        if not isinstance(value, str):
            raise BadInput(f'{quoted(value)} is not a time: it is not a string. Write one such as "2021-03-15".')
        return parse_moment(value)
    except BadInput as error:
        # Any other exception would be reworded, and a literal's would count as a fault in the query's form.
        raise GraphQLError(error.message, node, original_error=error, extensions=error.extensions) from error


def _parse_time_literal(node: ValueNode, _variables: Any = None) -> Moment:
    return _parse_time(value_from_ast_untyped(node), node)


def _parse_json_literal(node: ValueNode, variables: Any = None) -> Any:
    return _without_unset(value_from_ast_untyped(node, variables))


def _without_unset(value: Any) -> Any:
    """A variable that was not sent leaves its key out, or a null in its list, as in any other input."""
    if isinstance(value, dict):
        return {key: _without_unset(part) for key, part in value.items() if part is not Undefined}
    if isinstance(value, list):
        return [None if part is Undefined else _without_unset(part) for part in value]
    return value


_DATE_TIME = strawberry.scalar(
    name="DateTime",
    description="A time, written in UTC as `2021-03-15T09:30:00Z`. You may also send another offset or none (UTC), "
    "or just `2021`, `2021-03` or `2021-03-15` for the first instant of that year, month or day.",
    serialize=format_instant,
    parse_value=_parse_time,
    parse_literal=_parse_time_literal,
)

SCALARS: Mapping[object, ScalarDefinition] = {
    DateTime: _DATE_TIME,
    Moment: _DATE_TIME,
    JSON: strawberry.scalar(
        name="JSON", description="Any JSON value.", parse_value=lambda value: value, parse_literal=_parse_json_literal
    ),
}

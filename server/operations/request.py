"""A GraphQL request as it is sent."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from memory.common.errors import BadInput, LimitExceeded, quoted
from memory.common.limits import Limits
from store.pieces import decoding

T = TypeVar("T")
_CONTAINERS = (dict, list)


class PersistedQuery(msgspec.Struct, rename="camel"):
    sha256_hash: str


class Extensions(msgspec.Struct, rename="camel"):
    persisted_query: PersistedQuery | None = None


class GraphQLRequest(msgspec.Struct, rename="camel"):
    query: str | None = None
    operation_name: str | None = None
    variables: dict[str, Any] | None = None
    extensions: Extensions | None = None


def decode(text: bytes, kind: type[T], what: str) -> T:
    try:
        return decoding.decode(text, kind)
    except RecursionError:
        raise LimitExceeded(f"{what} nests too deeply to be read. Flatten it.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadInput(f"{what} cannot be read: {error}.") from None


def from_url(parameters: Mapping[str, str]) -> GraphQLRequest:
    variables = decode((parameters.get("variables") or "{}").encode(), dict[str, Any], "The parameter `variables`")
    extensions = decode((parameters.get("extensions") or "{}").encode(), Extensions, "The parameter `extensions`")
    return GraphQLRequest(parameters.get("query"), parameters.get("operationName"), variables, extensions)


def check_batches(variables: dict[str, Any], limits: Limits) -> None:
    """Memory would refuse them too, but only after every item had been converted. A list of numbers is a vector."""
    for name, value in variables.items():
        if isinstance(value, list) and value and isinstance(value[0], dict | str):
            limits.batch(f"The variable {quoted(name)}", value)


def check_nesting(variables: dict[str, Any], limit: int, what: str = "variables") -> None:
    if _nests_deeper(variables, limit):
        raise LimitExceeded(f"The {what} nest deeper than {limit} levels. Flatten them.")


def _nests_deeper(container: dict[str, Any] | list[Any], levels: int) -> bool:
    for part in container.values() if isinstance(container, dict) else container:
        if isinstance(part, _CONTAINERS) and (levels == 1 or (part and _nests_deeper(part, levels - 1))):
            return True
    return False

"""Merging, comparing, filtering and ordering JSON attributes, the same way on every store."""

import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from memory.common.errors import BadInput, quoted
from memory.common.names import fold
from store.records import Attributes


class Operator(StrEnum):
    EQ = "EQ"
    NE = "NE"
    LT = "LT"
    LTE = "LTE"
    GT = "GT"
    GTE = "GTE"
    IN = "IN"
    CONTAINS = "CONTAINS"
    STARTS_WITH = "STARTS_WITH"
    EXISTS = "EXISTS"


ORDERINGS: dict[Operator, Callable[[Any, Any], bool]] = {
    Operator.LT: operator.lt,
    Operator.LTE: operator.le,
    Operator.GT: operator.gt,
    Operator.GTE: operator.ge,
}


def merged(stored: Attributes, sent: Attributes) -> Attributes:
    """Merges the sent attributes into the stored ones by top-level key. A null removes its key."""
    return {key: value for key, value in (stored | sent).items() if value is not None} if sent else stored


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def same_json(left: Any, right: Any) -> bool:
    """Compares as Python does, except that true is not equal to 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(value, right[key]) for key, value in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


@dataclass(frozen=True, slots=True)
class AttributeFilter:
    """A test of one attribute. A record without the key passes only `EXISTS` with false."""

    key: str
    operator: Operator = Operator.EQ
    value: Any = None

    def __post_init__(self) -> None:
        if needed := self._value_needed():
            raise BadInput(f"The {self.operator} filter on {quoted(self.key)} needs {needed} as its value.")

    def accepts(self, attributes: Attributes) -> bool:
        own, value = attributes.get(self.key), self.value
        if self.operator is Operator.EXISTS:
            return (own is not None) == (value is not False)
        if own is None:
            return False
        match self.operator:
            case Operator.EQ | Operator.NE:
                return same_json(own, value) == (self.operator is Operator.EQ)
            case Operator.IN:
                return any(same_json(own, option) for option in value)
            case Operator.CONTAINS if isinstance(own, list):
                return any(same_json(item, value) for item in own)
            case Operator.CONTAINS:
                return isinstance(own, str) and isinstance(value, str) and fold(value) in fold(own)
            case Operator.STARTS_WITH:
                return isinstance(own, str) and fold(own).startswith(fold(value))
        comparable = is_number(own) if is_number(value) else isinstance(own, str)
        return comparable and ORDERINGS[self.operator](own, value)

    def _value_needed(self) -> str | None:
        match self.operator:
            case Operator.EXISTS:
                return None if isinstance(self.value, bool | None) else "true, false or nothing"
            case Operator.IN:
                return None if isinstance(self.value, list) else "a list"
            case Operator.STARTS_WITH:
                return None if isinstance(self.value, str) else "a string"
            case Operator.EQ | Operator.NE | Operator.CONTAINS:
                return "something other than null (use EXISTS for a missing key)" if self.value is None else None
        return None if is_number(self.value) or isinstance(self.value, str) else "a number or a string"


def sort_key(value: Any, descending: bool) -> tuple[int, float, str]:
    """Sorts numbers, then strings, then booleans. Any other value comes last in either direction."""
    if is_number(value):
        return 1, float(max(-sys.float_info.max, min(value, sys.float_info.max))), ""
    if isinstance(value, str):
        return 2, 0, fold(value)
    if isinstance(value, bool):
        return 3, int(value), ""
    return 0 if descending else 4, 0, ""

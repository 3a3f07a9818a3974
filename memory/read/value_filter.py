"""Tests a fact's value, the same way on every store."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from memory.common.attributes import ORDERINGS, Operator
from memory.common.errors import BadInput, quoted
from memory.common.names import fold
from memory.common.times import parse_moment
from memory.common.values import parse_value
from store.records import FactValue, ValueType

_LIKE_A_DATE = re.compile(r"\s*\d{4}-\d", re.ASCII)


@dataclass(frozen=True)
class ValueFilter:
    """A fact with no value, or with another unit than a given one, passes only `EXISTS` with false."""

    operator: Operator = Operator.EQ
    value: Any = None
    unit: str | None = None

    def __post_init__(self) -> None:
        if needed := self._value_needed():
            raise BadInput(
                f"The {self.operator} filter in values needs {needed} as its value, not {quoted(self.value)}."
            )
        if self.operator in ORDERINGS and isinstance(self.value, str) and _LIKE_A_DATE.match(self.value):
            # Compared as text, a mistyped date would quietly find the wrong facts.
            parse_moment(self.value)

    def accepts(self, own: FactValue | None) -> bool:
        if own and self.unit is not None and fold(own.unit or "") != fold(self.unit):
            own = None
        if self.operator is Operator.EXISTS:
            return (own is not None) == (self.value is not False)
        if own is None or self.value is None:
            return own is not None
        match self.operator:
            case Operator.EQ | Operator.NE | Operator.IN:
                is_equal = (own.type, _key(own)) in self._readings or (ValueType.TEXT, fold(own.text)) in self._readings
                return is_equal != (self.operator is Operator.NE)
            case Operator.CONTAINS:
                return fold(self.value) in fold(own.text)
            case Operator.STARTS_WITH:
                return fold(own.text).startswith(fold(self.value))
        # "peanuts" is not later than "2025".
        if own.type is ValueType.BOOLEAN or (own.type is ValueType.TEXT and self._is_number_or_date):
            return False
        return any(kind is own.type and ORDERINGS[self.operator](_key(own), key) for kind, key in self._readings)

    @cached_property
    def _readings(self) -> set[tuple[ValueType, Any]]:
        """Each value that was meant, with its type. "2025" may be a text, a number or a date."""
        found = set()
        for given in self.value if self.operator is Operator.IN else (self.value,):
            kinds = [ValueType.BOOLEAN if isinstance(given, bool) else ValueType.NUMBER]
            for kind in ValueType if isinstance(given, str) else kinds:
                with suppress(BadInput):
                    found.add((kind, _key(parse_value(kind, str(given).strip()))))
        return found

    @cached_property
    def _is_number_or_date(self) -> bool:
        return any(kind in (ValueType.NUMBER, ValueType.DATE) for kind, _ in self._readings)

    def _value_needed(self) -> str | None:
        value = self.value
        match self.operator:
            case Operator.EXISTS:
                return None if isinstance(value, bool | None) else "true, false or nothing"
            case Operator.IN:
                is_list = isinstance(value, list) and all(map(_is_scalar, value))
                return None if is_list else "a list of strings, numbers or booleans"
            case Operator.CONTAINS | Operator.STARTS_WITH:
                return None if isinstance(value, str) else "a string"
            case Operator.EQ if value is None and self.unit is not None:
                return None
            case Operator.EQ | Operator.NE:
                return None if _is_scalar(value) else "a string, a number or a boolean"
        return None if _is_scalar(value) and not isinstance(value, bool) else "a number, a date or a string"


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _key(value: FactValue) -> Any:
    match value.type:
        case ValueType.NUMBER:
            # A float would confuse long numbers, such as those of two accounts.
            return Decimal(value.written)
        case ValueType.BOOLEAN:
            return value.boolean
        case ValueType.DATE:
            return value.date
    return fold(value.written)

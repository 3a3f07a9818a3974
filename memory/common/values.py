"""Reads a triple's object as a value, and makes the stand-in that is the target of a value fact.

A stand-in is never stored. Its uuid is a hash of the subject, the relation and the value. So two subjects never share
one, equal ones coincide when their subjects merge, and it is gone with its last fact.
"""

import math
import re
from decimal import Context, Decimal
from hashlib import blake2b
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from memory.common.errors import BadInput, quoted
from memory.common.names import fold
from memory.common.times import parse_moment
from store.records import FactValue, FactVersion, Link, StandIn, ValueType

Edge = TypeVar("Edge", bound=FactVersion | Link)

_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,4})?", re.ASCII)
# Version 8 is for uuids of one's own design. These fixed digits tell a stand-in's from any other.
_MARK = "-8a1e-a1e0-"


def parse_value(value_type: ValueType, written: str, unit: str | None = None) -> FactValue:
    value = FactValue(type=value_type, written=written, unit=unit)
    match value_type:
        case ValueType.NUMBER:
            if not (_NUMBER.fullmatch(written) and math.isfinite(float(written))):
                raise BadInput(
                    f"object is {quoted(written)}, which is not a NUMBER. "
                    "Write digits alone, such as 82000 or 19.90, and put a currency or measure in unit."
                )
            return replace(value, number=float(written))
        case ValueType.BOOLEAN:
            if written.lower() not in ("true", "false"):
                raise BadInput(f"object is {quoted(written)}, which is not a BOOLEAN. Write true or false.")
            return replace(value, boolean=written.lower() == "true")
        case ValueType.DATE:
            return replace(value, date=parse_moment(written).at)
    return value


def stand_in_uuid(source: str, relation_key: str, value: FactValue) -> str:
    """Stored facts hold this uuid, so a change to it needs a migration."""
    identity = (source, relation_key, value.type, _value_key(value), fold(value.unit or ""))
    digits = blake2b(msgspec.json.encode(identity), digest_size=12).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}{_MARK}{digits[12:]}"


def is_stand_in(uuid: str) -> bool:
    return len(uuid) == 36 and uuid.startswith(_MARK, 13)


def stand_in(fact: FactVersion) -> StandIn:
    assert fact.value
    name = fact.value.text
    return StandIn(uuid=fact.target, group_id=fact.group_id, created_at=fact.created_at, name=name, name_key=fold(name))


def not_an_entity(uuid: str) -> BadInput:
    return BadInput(f"{quoted(uuid)} only stands in for a value. Change or delete its fact instead.")


def with_ends(edge: Edge, source: str, target: str) -> Edge:
    """Moves an edge. A value fact ignores `target`, since its stand-in follows its subject."""
    if isinstance(edge, FactVersion) and edge.value:
        target = stand_in_uuid(source, edge.name_key, edge.value)
    return replace(edge, source=source, target=target)


def _value_key(value: FactValue) -> str:
    if value.type is ValueType.NUMBER:
        # A float would confuse long numbers, such as those of two accounts.
        return str(Decimal(value.written).normalize(Context(prec=len(value.written))) or 0)
    return str(value.date) if value.type is ValueType.DATE else fold(value.written)

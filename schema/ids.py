"""The opaque `id` of a Node, which carries its type, group and uuid."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import NamedTuple

from memory.common.errors import BadInput, quoted
from memory.write.changesets import LINK_TYPES, NODE_TYPES
from store.instants import LAST_INSTANT, Instant
from store.jobs import Job
from store.records import Entity, Fact, Link, PastFact, Record, StandIn

_TYPE_NAMES: dict[type, str] = {**NODE_TYPES, PastFact: NODE_TYPES[Fact], StandIn: NODE_TYPES[Entity], Job: "IngestJob"}
KINDS: dict[str, type[Record]] = {
    **{name: kind for kind, name in _TYPE_NAMES.items() if kind not in (PastFact, StandIn)},
    **dict.fromkeys(LINK_TYPES.values(), Link),
}


class Address(NamedTuple):
    type_name: str
    group_id: str
    uuid: str
    # Set for one revision of a fact.
    recorded_at: Instant | None = None


def type_name(record: object) -> str | None:
    return LINK_TYPES[record.type] if type(record) is Link else _TYPE_NAMES.get(type(record))


def encode_id(type_name: str, group_id: str, uuid: str) -> str:
    return urlsafe_b64encode(f"{type_name}:{group_id}:{uuid}".encode()).rstrip(b"=").decode()


def global_id(record: Record) -> str:
    if isinstance(record, PastFact):
        return encode_id(f"{_TYPE_NAMES[PastFact]}@{record.recorded_at}", record.group_id, record.fact_uuid)
    return encode_id(type_name(record) or "", record.group_id, record.uuid)


def decode_id(node_id: str) -> Address:
    try:
        head, group_id, uuid = urlsafe_b64decode(node_id + "==").decode().split(":", 2)
        name, _, revision = head.partition("@")
        recorded_at = int(revision) if revision else None
        if name in KINDS and (recorded_at is None or (KINDS[name] is Fact and 0 <= recorded_at <= LAST_INSTANT)):
            return Address(name, group_id, uuid, recorded_at)
    except ValueError:
        pass
    raise BadInput(f"{quoted(node_id)} is not an id. Pass a record's `id`; for a uuid, use graphNodes or graphEdges.")

"""Reads Graphiti's own records, for adoption."""

from collections.abc import Callable
from typing import Any

from store.cypher.dialect import Dialect
from store.cypher.layout import VALUE_LABEL, side_label
from store.cypher.reads import Read
from store.graphiti import EDGE_ENDS, NODE_LABELS, VECTORS, Native
from store.kinds import EDGE_KINDS, NODE_KINDS

_COUNT = "WITH count(n) AS total RETURN [total] AS found"


def _pattern(label: str) -> str:
    return f"(a)-[n:{label}]->(b)" if label in EDGE_ENDS else f"(n:{label})"


_PATTERNS = [_pattern(label) for label in (*NODE_LABELS.values(), *EDGE_ENDS)]

# Each finds pairs of a group and a count.
GROUP_READS = [
    Read(f"MATCH {pattern} WITH n.group_id AS id, count(n) AS total RETURN collect([id, total]) AS found", {})
    for pattern in _PATTERNS
]
# Each finds one count, which the database has at hand.
NATIVE_COUNTS = [
    Read(f"MATCH {pattern.replace('(a)', '()').replace('(b)', '()')} {_COUNT}", {}) for pattern in _PATTERNS
]
SIDE_COUNTS = [Read(f"MATCH (n:{side_label(kind)}) {_COUNT}", {}) for kind in (*NODE_KINDS, *EDGE_KINDS)]
# Value facts are counted above, and Graphiti has none of them.
SIDE_COUNTS.append(Read(f"MATCH (n:{VALUE_LABEL}) WITH count(n) AS total RETURN [-total] AS found", {}))


def natives_read(dialect: Dialect, group_id: str, label: str) -> Read:
    prefix = f"{dialect.carrier}." if dialect.carrier else "$"
    properties = f"[key IN keys(n) WHERE NOT key IN {prefix}vectors | [key, n[key]]]"
    rest = "[], a.uuid, b.uuid" if label in EDGE_ENDS else "labels(n), null, null"
    match = f"MATCH {_pattern(label)} WHERE {dialect.in_group('n', f'{prefix}group_id')}"
    parameters = {"group_id": group_id, "vectors": list(VECTORS)}
    return Read(f"{match} RETURN collect([{properties}, {rest}]) AS found", parameters)


def to_natives(found: list[Any], plain: Callable[[Any], Any]) -> list[Native]:
    return [
        Native({key: plain(value) for key, value in properties}, tuple(labels), source, target)
        for properties, labels, source, target in found
    ]

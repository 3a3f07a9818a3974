"""Turns a change set into steps over the side nodes, which a backend runs as one transaction."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from store.bookkeeping import Group
from store.cypher.dialect import Dialect, Step
from store.cypher.layout import PENDING, UUID, VALUE_LABEL, WALKS, digest, key_property, pending, side_properties
from store.kinds import EMBEDDED_KINDS, KINDS
from store.protocol import ChangeSet
from store.records import Fact, Record

# A commit whose reply was lost is tried again. The group's node keeps the stamps of its latest commits,
# so that the second try can tell that the first one landed, even if others have landed since.
STAMPING = "g.stamps = [$stamp] + coalesce(g.stamps, [])[0..63]"


def side_steps(dialect: Dialect, changes: ChangeSet, kinds: Sequence[type[Record]] = KINDS) -> Iterator[Step]:
    """All but the group's own node, which the backend writes as it checks the version."""

    def seek(kind: type[Record]) -> str:
        return dialect.seek(kind, key_property(UUID), "row.by_uuid")

    if changes.erase_group:
        for kind in kinds:
            if kind is not Group:
                yield Step(f"{dialect.walk(kind, WALKS[kind][0], 'row')} DELETE n", [changes.group.group_id])
    for kind, rows in _by_kind((type(record), _keyed(type(record), record.uuid)) for record in changes.deletes):
        yield Step(f"{seek(kind)} DELETE n", rows)

    vectors = {(put.kind, put.uuid): put.vector for put in changes.vectors}
    inserted = defaultdict(list)
    for record, tokens in changes.inserts:
        kind, row = type(record), side_properties(record, tokens)
        if kind in EMBEDDED_KINDS:
            row |= _embedding(dialect, kind, vectors.pop((kind, record.uuid), None))
        labels = dialect.side_labels(kind) + (f":{VALUE_LABEL}" if kind is Fact and row["is_value"] else "")
        inserted[labels].append({name: value for name, value in row.items() if value is not None})
    for labels, rows in inserted.items():
        yield Step(f"CREATE (n:{labels}) SET n = row", rows)

    updated = {(type(record), record.uuid): side_properties(record, tokens) for record, tokens in changes.updates}
    for (kind, uuid), vector in vectors.items():
        updated.setdefault((kind, uuid), _keyed(kind, uuid)).update(_embedding(dialect, kind, vector))
    for kind, rows in _by_kind((kind, row) for (kind, _), row in updated.items()):
        yield Step(f"{seek(kind)} SET n += row", rows)


def _keyed(kind: type[Record], uuid: str) -> dict[str, Any]:
    return {key_property(UUID): digest(kind, (uuid,))}


def _embedding(dialect: Dialect, kind: type[Record], vector: bytes | None) -> dict[str, Any]:
    if vector is None:
        return {"vector": None, key_property(PENDING): pending(kind)}
    return {"vector": dialect.pack_vector(vector), key_property(PENDING): None}


def _by_kind(rows: Iterable[tuple[type[Record], Any]]) -> Iterable[tuple[type[Record], list[Any]]]:
    grouped: defaultdict[type[Record], list[Any]] = defaultdict(list)
    for kind, row in rows:
        grouped[kind].append(row)
    return grouped.items()

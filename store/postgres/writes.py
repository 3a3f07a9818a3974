"""The statements of one commit: one for each kind of record that it changes, with a column's values in one array."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from store.bookkeeping import Group
from store.kinds import ALL_KINDS, EMBEDDED_KINDS, INDEXED_KINDS
from store.pieces.encoding import encode_record
from store.postgres.columns import Parameters, Schema, Statement
from store.postgres.indexes import INDEXES
from store.postgres.migrating import STEPS
from store.protocol import ChangeSet, Put, VectorPut
from store.records import Record

# A group's row keeps a random mark of each of its latest commits, by which a writer that lost the reply finds its own.
MARK_BYTES = 8
MARKS_KEPT = 32


def commit(schema: Schema, expected_version: int, changes: ChangeSet, mark: bytes) -> list[Statement]:
    return [
        _format_check(schema),
        _new_version(schema, expected_version, changes.group, mark),
        *(_erasures(schema, changes.group.group_id) if changes.erase_group else ()),
        *(_delete(schema, kind, puts) for kind, puts in _by_kind(map(Put, changes.deletes))),
        *(_insert(schema, kind, puts) for kind, puts in _by_kind(changes.inserts)),
        *(_update(schema, kind, puts) for kind, puts in _by_kind(changes.updates)),
        *_vectors(schema, changes.vectors),
    ]


def latest_marks(schema: Schema, group_id: str) -> Statement:
    parameters = Parameters()
    uuid = parameters.one("uuid", group_id)
    return parameters.statement(f"SELECT version, marks FROM {schema.table(Group)} WHERE uuid = {uuid}")


def _format_check(schema: Schema) -> Statement:
    """A process that outlives an upgrade would drop the new fields of any record that it rewrote."""
    refusal = f"{schema}.everwas_refuse('raise_exception', 'a later release has upgraded this store')"
    return Statement(f"SELECT {refusal} FROM {schema}.everwas_format WHERE steps > {STEPS}".encode())


def _new_version(schema: Schema, expected_version: int, group: Group, mark: bytes) -> Statement:
    """Its lock on the group's row makes the group's writers take turns."""
    parameters, table = Parameters(), schema.table(Group)
    row = {name: parameters.one(name, getattr(group, name)) for name in Group.COLUMNS}
    row |= {"body": parameters.one("body", encode_record(group)), "marks": parameters.one("marks", mark)}
    changed = row | {"marks": f"substr({row['marks']} || r.marks, 1, {MARK_BYTES * MARKS_KEPT})"}
    change = f"SET {', '.join(map(' = '.join, changed.items()))}"
    change += f" WHERE r.uuid = {row['uuid']} AND r.version = {parameters.one('version', expected_version)}"
    if expected_version:
        write = f"UPDATE {table} AS r {change}"
    else:
        write = f"INSERT INTO {table} AS r ({', '.join(row)}) VALUES ({', '.join(row.values())})"
        write += f" ON CONFLICT (uuid) DO UPDATE {change}"
    refusal = f"{schema}.everwas_refuse('serialization_failure', 'another writer was first, and Everwas tries again')"
    return parameters.statement(
        f"WITH written AS ({write} RETURNING 1) SELECT {refusal} WHERE NOT EXISTS (SELECT FROM written)"
    )


def _erasures(schema: Schema, group_id: str) -> Iterator[Statement]:
    for kind in ALL_KINDS:
        if kind is not Group:
            parameters = Parameters()
            where = f"WHERE r.group_id = {parameters.one('group_id', group_id)}"
            yield parameters.statement(_deletion(schema, kind, where))


def _delete(schema: Schema, kind: type[Record], puts: Sequence[Put]) -> Statement:
    parameters = Parameters()
    given = _given(parameters, puts, [key.column for key in INDEXES[kind][0].keys])
    return parameters.statement(_deletion(schema, kind, f"USING {given} WHERE {_is_given(kind)}"))


def _deletion(schema: Schema, kind: type[Record], which: str) -> str:
    delete = f"DELETE FROM {schema.table(kind)} AS r {which}"
    if kind not in EMBEDDED_KINDS:
        return delete
    vectors = f"DELETE FROM {schema.vectors(kind)} AS v USING gone WHERE {_looked_up('v.uuid', 'gone.uuid')}"
    return f"WITH gone AS ({delete} RETURNING r.uuid) {vectors}"


def _insert(schema: Schema, kind: type[Record], puts: Sequence[Put]) -> Statement:
    parameters, columns = Parameters(), _columns(kind)
    sql = f"INSERT INTO {schema.table(kind)} ({_listed(columns)}) SELECT * FROM {_given(parameters, puts, columns)}"
    if kind in EMBEDDED_KINDS:
        pending = f"INSERT INTO {schema.vectors(kind)} (uuid, group_id) SELECT * FROM added"
        sql = f"WITH added AS ({sql} RETURNING uuid, group_id) {pending}"
    return parameters.statement(sql)


def _update(schema: Schema, kind: type[Record], puts: Sequence[Put]) -> Statement:
    parameters, columns = Parameters(), _columns(kind)
    change = f"({_listed(columns)}) = ROW(given.*) FROM {_given(parameters, puts, columns)}"
    return parameters.statement(f"UPDATE {schema.table(kind)} AS r SET {change} WHERE {_is_given(kind)}")


def _vectors(schema: Schema, puts: Sequence[VectorPut]) -> Iterator[Statement]:
    for kind in EMBEDDED_KINDS:
        if latest := {put.uuid: put.vector for put in puts if put.kind is kind}:
            parameters = Parameters()
            arrays = f"{parameters.many('uuid', latest)}, {parameters.many('vector', latest.values())}"
            change = f"vector = given.vector FROM unnest({arrays}) AS given (uuid, vector)"
            yield parameters.statement(f"UPDATE {schema.vectors(kind)} AS r SET {change} WHERE {_is_given(kind)}")


def _by_kind(puts: Iterable[Put]) -> Iterable[tuple[type[Record], list[Put]]]:
    grouped: dict[type[Record], list[Put]] = defaultdict(list)
    for put in puts:
        grouped[type(put.record)].append(put)
    return grouped.items()


def _columns(kind: type[Record]) -> tuple[str, ...]:
    return (*kind.all_columns(), "tokens", "body") if kind in INDEXED_KINDS else (*kind.all_columns(), "body")


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)


def _given(parameters: Parameters, puts: Sequence[Put], columns: Sequence[str]) -> str:
    records = [put.record for put in puts]

    def values(column: str) -> Iterable[object]:
        if column == "tokens":
            return (put.tokens for put in puts)
        return map(encode_record if column == "body" else attrgetter(column), records)

    return f"unnest({', '.join(parameters.many(name, values(name)) for name in columns)}) AS given ({_listed(columns)})"


def _is_given(kind: type[Record]) -> str:
    return " AND ".join(_looked_up(f"r.{key.column}", f"given.{key.column}") for key in INDEXES[kind][0].keys)


def _looked_up(column: str, value: str) -> str:
    """With a plain equality, a table that was empty when it was last analysed would be read whole."""
    return f"{column} = ANY(ARRAY[{value}])"

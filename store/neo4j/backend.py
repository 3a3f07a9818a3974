"""The GraphStore over Neo4j. All groups share one database."""

import asyncio
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from neo4j import AsyncManagedTransaction
from neo4j.exceptions import ConstraintError

from store.bookkeeping import Commit, Group
from store.cypher.address import Address
from store.cypher.backend import CypherBackend, Part
from store.cypher.dialect import Step
from store.cypher.layout import digest, side_label, side_properties
from store.cypher.migrating import has_steps_left, migrate
from store.cypher.natives import GROUP_READS, NATIVE_COUNTS, SIDE_COUNTS, natives_read, to_natives
from store.cypher.reads import Read
from store.cypher.writes import STAMPING
from store.graphiti import Holding, Native
from store.neo4j.connection import Connection
from store.neo4j.console import plain, run_read_only
from store.neo4j.dialect import Neo4jDialect
from store.neo4j.indexes import ensure_indexes
from store.neo4j.migrations import Neo4jMigrations
from store.protocol import ChangeSet, StaleVersion
from store.query import R, Select
from store.records import Record

_DEFAULT_PORT = 7687
# The driver packs and unpacks a message without yielding to the event loop, so messages are kept small.
_ROWS_IN_A_MESSAGE = 1000
_STATEMENTS_AT_ONCE = 8

# A write to the node takes its lock, and only what is read after that is sure to be current.
_LOCK = "SET g.locked = true REMOVE g.locked"
_GUARD = f"""
MERGE (g:{side_label(Group)} {{by_uuid: $group.by_uuid}}) {_LOCK}
WITH g, coalesce(g.version, 0) = $expected AS is_next, $stamp IN coalesce(g.stamps, []) AS has_landed
FOREACH (_ IN CASE WHEN is_next THEN [1] ELSE [] END | SET g += $group, {STAMPING})
RETURN is_next, has_landed
"""
_AWAIT_WRITERS = f"UNWIND $keys AS key MATCH (g:{side_label(Group)} {{by_uuid: key}}) {_LOCK}"


def batched(clauses: str) -> str:
    """One statement for all the reads that have these clauses. A long answer comes in several rows."""
    return (
        f"UNWIND $batch AS p CALL {{ WITH p {clauses} }} "
        f"UNWIND range(0, size(found) - 1, {_ROWS_IN_A_MESSAGE}) AS first "
        f"RETURN p.place, found[first..first + {_ROWS_IN_A_MESSAGE}]"
    )


class Neo4jStore(CypherBackend):
    name = "neo4j"
    format_version = 2
    dialect = Neo4jDialect()

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # For each group, the latest version that is known to be in the indexes.
        self._settled: dict[str, int] = {}

    async def select(self, queries: Sequence[Select[R]]) -> list[list[R]]:
        results = await super().select(queries)
        await self._settle(
            (record.group_id, record.version)
            for records in results
            for record in records
            if isinstance(record, Group | Commit)
        )
        return results

    async def project(self, query: Select[Record], columns: Sequence[str]) -> list[tuple[Any, ...]]:
        if query.kind not in (Group, Commit):
            return await super().project(query, columns)
        rows = await super().project(query, ("group_id", "version", *columns))
        await self._settle(row[:2] for row in rows)
        return [row[2:] for row in rows]

    async def cypher(self, group_id: str, query: str, parameters: Mapping[str, Any], limit: int) -> list[Any]:
        return await run_read_only(self._connection, query, {"group_id": group_id, **parameters}, limit)

    async def native_groups(self) -> dict[Any, Holding]:
        totals: Counter[Any] = Counter()
        for found in await self._fetch([("", read) for read in GROUP_READS]):
            totals.update(dict(found))
        return {group_id: Holding(total) for group_id, total in totals.items()}

    async def natives(self, group_id: str, label: str) -> list[Native]:
        (found,) = await self._fetch([("", natives_read(self.dialect, group_id, label))])
        return to_natives(found, plain)

    async def unadopted(self) -> int:
        native, side = [await self._fetch([("", read) for read in reads]) for reads in (NATIVE_COUNTS, SIDE_COUNTS)]
        return max(0, sum(map(sum, native)) - sum(map(sum, side)))

    async def close(self) -> None:
        await self._connection.close()

    async def _route(self, queries: Sequence[Select[Record]]) -> list[list[Part]]:
        return [[("", query)] for query in queries]

    async def _fetch(self, reads: Sequence[tuple[str, Read]]) -> list[list[Any]]:
        batches = defaultdict(list)
        for place, (_, read) in enumerate(reads):
            batches[read.clauses, read.limit].append({"place": place, **read.parameters})
        answers: list[list[Any]] = [[] for _ in reads]

        async def work() -> None:
            while batches:
                (clauses, limit), batch = batches.popitem()
                for place, found in await self._connection.read(batched(clauses), batch=batch, limit=limit):
                    answers[place] += found

        workers = (work() for _ in range(min(len(batches), _STATEMENTS_AT_ONCE)))
        for failure in filter(None, await asyncio.gather(*workers, return_exceptions=True)):
            raise failure
        return answers

    async def _apply(self, expected_version: int, changes: ChangeSet, steps: Sequence[Step]) -> None:
        guard = {
            "group": side_properties(changes.group, ""),
            "expected": expected_version,
            "stamp": secrets.token_hex(8),
        }

        async def work(transaction: AsyncManagedTransaction) -> None:
            is_next, has_landed = await (await transaction.run(_GUARD, guard)).single(strict=True)
            if has_landed:
                return
            if not is_next:
                raise StaleVersion
            try:
                for clauses, rows in steps:
                    for first in range(0, len(rows), _ROWS_IN_A_MESSAGE):
                        part = rows[first : first + _ROWS_IN_A_MESSAGE]
                        await (await transaction.run(f"UNWIND $rows AS row {clauses}", rows=part)).consume()
            except ConstraintError as error:
                raise StaleVersion from error

        await self._connection.write(work)
        self._note(changes.group.group_id, changes.group.version)

    async def _settle(self, versions: Iterable[tuple[str, int]]) -> None:
        """Neo4j shows a commit's nodes a moment before its index entries, and frees its locks after both.

        Whoever reads a group's version goes on to read what that version wrote. So a version that came from
        another process is handed out only once the group's lock has been had.
        """
        unsettled: dict[str, int] = {}
        for group_id, version in versions:
            if version > max(self._settled.get(group_id, 0), unsettled.get(group_id, 0)):
                unsettled[group_id] = version
        if not unsettled:
            return

        async def await_writers(transaction: AsyncManagedTransaction) -> None:
            keys = [digest(Group, (group_id,)) for group_id in sorted(unsettled)]
            await (await transaction.run(_AWAIT_WRITERS, keys=keys)).consume()

        await self._connection.write(await_writers)
        for group_id, version in unsettled.items():
            self._note(group_id, version)

    def _note(self, group_id: str, version: int) -> None:
        self._settled[group_id] = max(version, self._settled.get(group_id, 0))


async def open_store(address: str) -> Neo4jStore:
    connection = Connection(Address.parse(address, _DEFAULT_PORT))
    try:
        await migrate(Neo4jMigrations(connection), f"Neo4j at {connection.address}")
        await ensure_indexes(connection)
    except BaseException:
        await connection.close()
        raise
    return Neo4jStore(connection)


async def needs_migration(address: str) -> bool:
    connection = Connection(Address.parse(address, _DEFAULT_PORT))
    try:
        return await has_steps_left(Neo4jMigrations(connection), f"Neo4j at {connection.address}")
    finally:
        await connection.close()

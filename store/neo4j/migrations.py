"""Neo4j's migrations. New indexes need none: `ensure_indexes` makes them at every start."""

from typing import Any

from neo4j import AsyncManagedTransaction

from store.bookkeeping import Commit
from store.cypher.layout import GROUP_SEAL, SIDE_PREFIX, side_label
from store.cypher.migrating import SEAL_GROUPS, UNMARKED
from store.formats import Format
from store.neo4j.connection import Connection

FORMAT_LABEL = f"{SIDE_PREFIX}Format"
NOTICE = "This store has format version 2, and the release that asked for this reads up to 1. Upgrade Everwas."
# Processes that start together may each make a node, so the highest numbers count.
_STORED = f"MATCH (n:{FORMAT_LABEL}) RETURN max(n.format_version), max(n.steps)"
_RECORD = f"MERGE (:{FORMAT_LABEL} {{format_version: $version, steps: $steps}})"
_LEAVE_NOTICES = f"UNWIND [1, 2] AS copy MERGE (:{FORMAT_LABEL}:{side_label(Commit)} {{by_uuid: $notice, copy: copy}})"


class Neo4jMigrations:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.steps = (self._shut_out_format_1, self._seal_groups)

    async def stored_format(self) -> Format:
        ((version, steps),) = await self._connection.read(_STORED)
        return UNMARKED if version is None else Format(version, steps)

    async def record(self, reached: Format) -> None:
        await self._write(_RECORD, **reached._asdict())

    async def _shut_out_format_1(self) -> None:
        """Release 0.1 checks no version, but it stops at start-up if it cannot make one of its constraints.

        Two nodes break a constraint that is needed no more. That release then points to Neo4j's log, which quotes them.
        """
        await self._connection.change_schema([f"DROP CONSTRAINT {side_label(Commit)}_by_uuid IF EXISTS"])
        await self._write(_LEAVE_NOTICES, notice=NOTICE)

    async def _seal_groups(self) -> None:
        while await self._write(SEAL_GROUPS, seal=GROUP_SEAL) != [[0]]:
            continue

    async def _write(self, statement: str, **parameters: Any) -> list[list[Any]]:
        async def work(transaction: AsyncManagedTransaction) -> list[list[Any]]:
            return await (await transaction.run(statement, parameters)).values()

        return await self._connection.write(work)

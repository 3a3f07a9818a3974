"""The GraphStore over FalkorDB. It has no transaction of several statements, so a commit is one guarded query."""

import asyncio
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from store.bookkeeping import Group
from store.cypher.address import Address
from store.cypher.backend import CypherBackend, Part
from store.cypher.dialect import Step
from store.cypher.layout import SIDE_PREFIX, side_label, side_properties
from store.cypher.migrating import has_steps_left, migrate
from store.cypher.natives import GROUP_READS, NATIVE_COUNTS, SIDE_COUNTS, natives_read, to_natives
from store.cypher.reads import Read, allowed_values
from store.cypher.writes import STAMPING
from store.falkordb.catalogue import require_room
from store.falkordb.connection import Connection, with_parameters
from store.falkordb.console import plain, run_read_only
from store.falkordb.dialect import FalkorDialect
from store.falkordb.directory import Claim, Directory
from store.falkordb.graphs import Graphs
from store.falkordb.migrations import FalkorMigrations
from store.graphiti import Holding, Native
from store.kinds import ADDRESSED_KINDS
from store.protocol import ChangeSet, StaleVersion, StoreUnavailable
from store.query import In, Select
from store.records import PastFact, Record

_DEFAULT_PORT = 6379
_INLINE_ROWS = 200
_GROUP_NODE = f"(g:{SIDE_PREFIX} {{by_uuid: $group.by_uuid}})"
_NEW_GROUP = f"MERGE {_GROUP_NODE} ON CREATE SET g:{side_label(Group)}, g.version = 0"
_GUARD = f"WITH g WHERE g.version = $expected SET g += $group, {STAMPING} WITH 1 AS passed"
_HAS_LANDED = f"MATCH {_GROUP_NODE} WHERE $stamp IN g.stamps RETURN 1"


class FalkorStore(CypherBackend):
    name = "falkordb"
    format_version = 2
    dialect = FalkorDialect()

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._graphs = Graphs(connection)
        self._directory = Directory(connection)

    async def cypher(self, group_id: str, query: str, parameters: Mapping[str, Any], limit: int) -> list[Any]:
        graph = await self._graphs.home(group_id)
        return await run_read_only(self._connection, graph, query, {"group_id": group_id, **parameters}, limit)

    async def native_groups(self) -> dict[Any, Holding]:
        """Graphiti's direct saves go to its default graph, so a group is read from where it is found."""
        reads = [(graph, read) for graph in await self._graph_names() for read in GROUP_READS]
        spread: defaultdict[Any, Counter[str]] = defaultdict(Counter)
        for (graph, _), found in zip(reads, await self._fetch(reads), strict=True):
            for group_id, total in found:
                spread[group_id][graph] += total
        holdings = {}
        for group_id, totals in spread.items():
            if self._graphs.usual(group_id) not in totals:
                self._graphs.found_in[group_id] = totals.most_common(1)[0][0]
            at_home = totals[await self._graphs.home(str(group_id))]
            holdings[group_id] = Holding(at_home, strays=totals.total() - at_home)
        return holdings

    async def natives(self, group_id: str, label: str) -> list[Native]:
        (found,) = await self._fetch([(await self._graphs.home(group_id), natives_read(self.dialect, group_id, label))])
        return to_natives(found, plain)

    async def unadopted(self) -> int:
        graphs = await self._graph_names()
        native, side = [
            await self._fetch([(graph, read) for graph in graphs for read in reads])
            for reads in (NATIVE_COUNTS, SIDE_COUNTS)
        ]
        return max(0, sum(map(sum, native)) - sum(map(sum, side)))

    async def close(self) -> None:
        await self._connection.close()

    async def _graph_names(self) -> list[str]:
        with self._connection.failures():
            return list(await self._connection.redis.execute_command("GRAPH.LIST"))

    async def _route(self, queries: Sequence[Select[Record]]) -> list[list[Part]]:
        sought = [None if query.groups is not None else _sought_uuids(query) for query in queries]
        owners = await self._directory.owners(
            {
                uuid
                for query, uuids in zip(queries, sought, strict=True)
                if uuids and query.kind is not Group
                for uuid in uuids
            }
        )
        routes = []
        for query, uuids in zip(queries, sought, strict=True):
            groups = query.groups
            if uuids is not None:
                groups = uuids if query.kind is Group else {owners[uuid] for uuid in uuids if uuid in owners}
            by_graph = defaultdict(list)
            for group_id, graph in (await self._graphs.homes(groups)).items():
                by_graph[graph].append(group_id)
            routes.append([(graph, replace(query, groups=group_ids)) for graph, group_ids in by_graph.items()])
        return routes

    async def _fetch(self, reads: Sequence[tuple[str, Read]]) -> list[list[Any]]:
        queries = [
            (graph, with_parameters(read.clauses, {**read.parameters, "limit": read.limit})) for graph, read in reads
        ]
        return [rows[0][0] if rows else [] for rows in await self._connection.read(queries)]

    async def _apply(self, expected_version: int, changes: ChangeSet, steps: Sequence[Step]) -> None:
        group = changes.group
        graph = await (self._graphs.home if expected_version else self._graphs.prepare)(group.group_id)
        if self._projects:
            await require_room(self._connection, graph, changes)
        inserted = {record.uuid for record, _ in changes.inserts if type(record) in ADDRESSED_KINDS}
        leaving = await self._leaving(changes)
        await self._claim(group, inserted, leaving)

        guard = {"group": side_properties(group, ""), "expected": expected_version, "stamp": secrets.token_hex(8)}

        def compose() -> str:
            opening = f"MATCH {_GROUP_NODE}" if expected_version else _NEW_GROUP
            calls = [f"CALL {{ UNWIND $rows{place} AS row {step.clauses} }}" for place, step in enumerate(steps)]
            rows = {f"rows{place}": step.rows for place, step in enumerate(steps)}
            return with_parameters(" ".join([opening, _GUARD, *calls, "RETURN passed"]), guard | rows)

        query = compose() if sum(len(step.rows) for step in steps) < _INLINE_ROWS else await asyncio.to_thread(compose)
        # The client sends a query again when its reply is lost, and the guard then refuses it.
        passed = await self._connection.write(graph, query)
        if not passed and not any(await self._connection.read([(graph, with_parameters(_HAS_LANDED, guard))])):
            raise StaleVersion
        if released := leaving - inserted:
            # The commit stands, and a claim that is left behind does no harm.
            with suppress(StoreUnavailable):
                await self._directory.release(released, group.group_id, group.version)

    async def _leaving(self, changes: ChangeSet) -> set[str]:
        uuids = {record.uuid for record in changes.deletes if type(record) in ADDRESSED_KINDS}
        for kind in ADDRESSED_KINDS if changes.erase_group else ():
            uuids.update(uuid for (uuid,) in await self.project(Select(kind, (changes.group.group_id,)), ("uuid",)))
        return uuids

    async def _claim(self, group: Group, uuids: Collection[str], leaving: set[str]) -> None:
        claim, void = Claim(group.version, int(time.time()), group.group_id), dict[str, Claim]()
        while uuids and (held := await self._directory.claim(uuids, claim, void)):
            holders = {other.group_id for other in held.values()}
            # Versions first: a commit that lands between the two reads then counts as under way.
            versions = dict(await self.project(Select(Group, holders), ("uuid", "version")))
            rivals = (other for other in held.values() if other.group_id != group.group_id)
            is_contested = any(other.may_yet_land(versions.get(other.group_id, 0)) for other in rivals)
            if is_contested or versions.get(group.group_id, 0) >= group.version:
                raise StaleVersion
            in_use = (In("uuid", held.keys() - leaving),)
            if any(await self.count([Select(kind, holders, in_use) for kind in ADDRESSED_KINDS])):
                raise StaleVersion
            void |= held


def _sought_uuids(query: Select[Record]) -> Collection[Any] | None:
    """The uuids that tell in which groups the query's records are, if it lists any."""
    if query.kind not in (*ADDRESSED_KINDS, PastFact, Group):
        return None
    column = "fact_uuid" if query.kind is PastFact else "uuid"
    return next(filter(None, (allowed_values(condition, column) for condition in query.where)), None)


async def open_store(address: str) -> FalkorStore:
    connection = Connection(Address.parse(address, _DEFAULT_PORT))
    try:
        await connection.check_settings()
        await migrate(FalkorMigrations(connection), f"FalkorDB at {connection.address}")
    except BaseException:
        await connection.close()
        raise
    return FalkorStore(connection)


async def needs_migration(address: str) -> bool:
    connection = Connection(Address.parse(address, _DEFAULT_PORT))
    try:
        return await has_steps_left(FalkorMigrations(connection), f"FalkorDB at {connection.address}")
    finally:
        await connection.close()

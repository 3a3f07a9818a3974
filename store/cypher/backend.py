"""The GraphStore over side nodes. A backend adds how statements reach its database."""

import asyncio
import copy
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, Self

import msgspec

from store.cypher.dialect import Dialect, Step
from store.cypher.layout import FLOAT_COLUMNS, GROUP_SEAL, unstored
from store.cypher.projection import Before, projection_steps
from store.cypher.reads import Read, finds_nothing, is_walk, read, result_column
from store.cypher.writes import side_steps
from store.kinds import ALL_KINDS, EDGE_KINDS, KINDS, NODE_KINDS
from store.protocol import ChangeSet
from store.query import In, R, Select
from store.records import Record

# A query, narrowed to what one graph holds, with that graph's name.
Part = tuple[str, Select[Record]]

_DECODERS: dict[type[Record], Callable[[str], Any]] = {kind: msgspec.json.Decoder(kind).decode for kind in ALL_KINDS}
# Below this many records, a hop to another thread costs more than the work.
_INLINE_RECORDS = 50


class CypherBackend(ABC):
    dialect: Dialect
    # A subclass raises it once it indexes what a later format adds.
    format_version = 1
    _projects = True

    @abstractmethod
    async def _route(self, queries: Sequence[Select[Record]]) -> list[list[Part]]:
        """For each query, the graphs that may hold its records."""

    @abstractmethod
    async def _fetch(self, reads: Sequence[tuple[str, Read]]) -> list[list[Any]]:
        """Runs each read on the named graph."""

    @abstractmethod
    async def _apply(self, expected_version: int, changes: ChangeSet, steps: Sequence[Step]) -> None:
        """Checks and writes the group's node, and runs the steps, as one transaction."""

    async def select(self, queries: Sequence[Select[R]]) -> list[list[R]]:
        answers = await self._ask(queries, "RETURN collect(n.body) AS found")
        results = []
        for query, parts in zip(queries, answers, strict=True):
            records = [_DECODERS[query.kind](body.removeprefix(GROUP_SEAL)) for part in parts for body in part]
            if len(parts) > 1 and query.order:
                records.sort(key=attrgetter(*query.order), reverse=query.descending)
            results.append(records[: query.limit])
        return results

    async def count(self, queries: Sequence[Select[Record]]) -> list[int]:
        answers = await self._ask(queries, "WITH count(n) AS total RETURN [total] AS found")
        totals = [sum(map(sum, parts)) for parts in answers]
        return [min(total, query.limit or total) for query, total in zip(queries, totals, strict=True)]

    async def project(self, query: Select[Record], columns: Sequence[str]) -> list[tuple[Any, ...]]:
        names = list(dict.fromkeys((*columns, *query.order)))
        values = ", ".join(result_column(query.kind, name) for name in names)
        (parts,) = await self._ask([query], f"RETURN collect([{values}, n.created_at]) AS found")
        # A node that was deleted during the read has no properties left.
        rows = [row for part in parts for row in part if row.pop() is not None]
        if not rows:
            return []
        by_name = {
            name: self._decoded(name, values) for name, values in zip(names, zip(*rows, strict=True), strict=True)
        }
        found = list(zip(*(by_name[name] for name in columns), strict=True))
        if len(parts) > 1 and query.order:
            keys = list(zip(*(by_name[name] for name in query.order), strict=True))
            places = sorted(range(len(found)), key=keys.__getitem__, reverse=query.descending)
            found = [found[place] for place in places]
        return found[: query.limit]

    async def tally(self, query: Select[Record], column: str, /) -> dict[Any, int]:
        if query.limit is not None:
            return dict(Counter(value for (value,) in await self.project(query, (column,))))
        grouping = f"WITH {result_column(query.kind, column)} AS value, count(n) AS total"
        (parts,) = await self._ask([query], f"{grouping} RETURN collect([value, total]) AS found")
        totals: Counter[Any] = Counter()
        for part in parts:
            for value, total in part:
                totals[self._decoded(column, (value,))[0]] += total
        return dict(totals)

    async def commit(self, expected_version: int, changes: ChangeSet) -> None:
        before = await self._before(changes) if self._projects else {}

        def prepare() -> list[Step]:
            projected = projection_steps(self.dialect, changes, before) if self._projects else []
            kinds = ALL_KINDS if self.format_version > 1 else KINDS
            return [step for step in (*side_steps(self.dialect, changes, kinds), *projected) if step.rows]

        size = len(changes.deletes) + len(changes.inserts) + len(changes.updates) + len(changes.vectors)
        steps = prepare() if size < _INLINE_RECORDS else await asyncio.to_thread(prepare)
        await self._apply(expected_version, changes, steps)

    def side_only(self) -> Self:
        twin = copy.copy(self)
        twin._projects = False
        return twin

    async def _before(self, changes: ChangeSet) -> Before:
        """Should another commit come between this read and ours, the version check refuses ours."""
        uuids = defaultdict(list)
        for record, _ in changes.updates:
            if type(record) in (*NODE_KINDS, *EDGE_KINDS):
                uuids[type(record)].append(record.uuid)
        group = (changes.group.group_id,)
        found = await self.select([Select(kind, group, (In("uuid", listed),)) for kind, listed in uuids.items()])
        return {(type(record), record.uuid): record for records in found for record in records}

    async def _ask(self, queries: Sequence[Select[Record]], result: str) -> list[list[list[Any]]]:
        """For each query, what each of its parts found."""
        places = [place for place, query in enumerate(queries) if not finds_nothing(query)]
        answers: list[list[list[Any]]] = [[] for _ in queries]
        routes = await self._route([queries[place] for place in places])
        reads = [
            (place, (graph, read(self.dialect, query, result)))
            for place, parts in zip(places, routes, strict=True)
            for graph, part in parts
            for query in _one_group_each(part)
        ]
        if reads:
            for (place, _), found in zip(reads, await self._fetch([routed for _, routed in reads]), strict=True):
                answers[place].append(found)
        return answers

    def _decoded(self, column: str, values: Sequence[Any]) -> list[Any]:
        decode = self.dialect.unpack_vector if column == "vector" else float if column in FLOAT_COLUMNS else unstored
        return [None if value is None else decode(value) for value in values]


def _one_group_each(query: Select[Record]) -> list[Select[Record]]:
    """An index gives the order within a group, so a page of several groups is merged from a page of each."""
    if query.groups is None or len(query.groups) == 1 or not is_walk(query):
        return [query]
    return [replace(query, groups=(group_id,)) for group_id in set(query.groups)]

"""The tools that filter and count."""

import heapq
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from memory.common.attributes import AttributeFilter, Operator, is_number, sort_key
from memory.common.errors import BadInput, Unsupported
from memory.common.names import fold
from memory.common.times import format_instant
from memory.loops.findings import Findings
from memory.loops.run import Run, Tool
from memory.loops.tools.arguments import (
    MOST_GATHERED,
    Labels,
    Limit,
    Relations,
    Time,
    bounded,
    entities_of,
    require_attributes,
    when_of,
)
from memory.loops.tools.other_times import count_at_other_times
from memory.read import filters
from memory.read.filters import EntityFilter, FactFilter, attribute_test
from memory.read.paging import Listing
from memory.read.value_filter import ValueFilter
from store.protocol import CypherRefused, CypherStore
from store.query import In, Select
from store.records import Entity, Fact, FactValue, FactVersion

_MOST_TALLIED = 50
_CYPHER_ROWS = 50


class Test(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    key: str
    operator: Operator = Operator.EQ
    value: Any = None


class ValueTest(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    operator: Operator = Operator.EQ
    value: Any = None
    unit: str | None = None


class Query(Tool, frozen=True, kw_only=True):
    """Filters entities or facts, and counts all that pass, by label or relation too.

    Use it for "how many", totals and extremes, and with no filter to learn which labels or relations there are.
    It takes only the facts that hold at `time`, so give a time such as '/now' to count events.
    """

    NAME = "query"

    of: Literal["entities", "facts"] = "entities"
    labels: Labels = ()
    name_contains: Annotated[str, Meta(description="Only entities with this in their name.")] = ""
    relations: Relations = ()
    source: Annotated[str, Meta(description="Only facts with this subject: a handle or a name.")] = ""
    target: Annotated[str, Meta(description="Only facts with this object: a handle or a name.")] = ""
    time: Time = ""
    attributes: Annotated[tuple[Test, ...], Meta(description="Tests that their attributes must pass.")] = ()
    values: Annotated[tuple[ValueTest, ...], Meta(description="Only facts with a value that passes these tests.")] = ()
    measure: Annotated[
        str,
        Meta(description="What to list them by, and to give the sum, mean, min and max of: an attribute, or 'value'."),
    ] = ""
    descending: bool = False
    limit: Limit = 20

    async def use(self, run: Run) -> Findings:
        limit, count, kinds = bounded(self.limit, MOST_GATHERED), 0, Counter[str]()
        listed: list[Any] = []
        by_unit: defaultdict[str, list[float]] = defaultdict(list)
        units: dict[str, str] = {}
        passes, query, elsewhen = self._test(), await self._select(run), 0
        if self.of == "facts":
            when = when_of(run, self.time)
            elsewhen = await count_at_other_times(run, query.where, when, passes) if run.has_model else 0
            query = replace(query, where=(*query.where, *when.fact_conditions(run.now)))
        known_at = run.known_at if query.kind is Fact else None
        async for record in Listing(run.reader, query, test=passes, known_at=known_at).scan():
            count += 1
            kinds.update(record.labels if isinstance(record, Entity) else (record.name,))
            if self.measure and is_number(number := self._measured(record)):
                unit = value.unit or "" if (value := self._value(record)) else ""
                by_unit[units.setdefault(fold(unit), unit)].append(number)
            listed.append(record)
            if len(listed) > 10 * limit:
                listed = self._best(listed, limit)
        listed = self._best(listed, limit)
        figures: dict[str, Any] = {"count": count}
        if kinds:
            figures["by_label" if self.of == "entities" else "by_relation"] = dict(kinds.most_common(_MOST_TALLIED))
        # Euros and dollars have no one sum.
        totals = [_totals(numbers, unit) for unit, numbers in islice(by_unit.items(), _MOST_TALLIED)]
        if totals:
            figures |= totals[0] if len(totals) == 1 else {"by_unit": totals}
        entities, facts = (listed, []) if self.of == "entities" else ([], listed)
        return Findings(
            entities=entities,
            facts=facts,
            figures=figures if count else {},
            is_partial=count > limit,
            more_at_other_times={"facts": elsewhen},
        )

    def _best(self, records: list[Any], limit: int) -> list[Any]:
        if not self.measure:
            return records[:limit]
        pick = heapq.nlargest if self.descending else heapq.nsmallest
        return pick(limit, records, key=lambda record: sort_key(self._measured(record), self.descending))

    def _value(self, record: Entity | FactVersion) -> FactValue | None:
        return record.value if self.measure == "value" and isinstance(record, FactVersion) else None

    def _measured(self, record: Entity | FactVersion) -> Any:
        if (value := self._value(record)) is None:
            return record.attributes.get(self.measure)
        if value.date is not None:
            # As text, dates keep their order and are not added up.
            return format_instant(value.date)
        return value.written if value.number is None else value.number

    def _test(self) -> filters.Test:
        tests = [AttributeFilter(test.key, test.operator, test.value) for test in self.attributes]
        values = [ValueFilter(test.operator, test.value, test.unit) for test in self.values]
        return FactFilter(attributes=tests, values=values).test if values else attribute_test(tests)

    async def _select(self, run: Run) -> Select[Any]:
        if self.of == "entities":
            if self.relations or self.source or self.target or self.values:
                raise BadInput('relations, source, target and values filter facts. Set "of" to "facts".')
            if self.attributes or self.measure:
                require_attributes(run)
            return Select(Entity, run.groups, EntityFilter(self.labels, self.name_contains).conditions(run.groups))
        if self.labels or self.name_contains:
            raise BadInput('labels and name_contains filter entities. Set "of" to "entities".')
        query = Select(Fact, run.groups, await FactFilter(self.relations).conditions(run.reader))
        for column, node in (("source", self.source), ("target", self.target)):
            if node:
                ends = In(column, [entity.uuid for entity in await entities_of(run, node)])
                query = replace(query, where=(*query.where, ends))
        return query


def _totals(numbers: list[float], unit: str) -> dict[str, Any]:
    total = sum(numbers)
    totals = {"sum": total, "mean": total / len(numbers), "min": min(numbers), "max": max(numbers)}
    return {"unit": unit, **totals} if unit else totals


class Cypher(Tool, frozen=True, kw_only=True):
    """Runs a read-only Cypher query, for what no other tool can do. Its rows cannot be cited.

    Entities are (:Entity {name, group_id}), and facts [:RELATES_TO {name, fact, valid_at, invalid_at}].
    A value fact is a node, (:EverwasValue {source, name_key, value, group_id}), whose source is an entity's uuid.
    Keep to the group with `group_id = $group_id`.
    """

    NAME = "cypher"

    query: str

    async def use(self, run: Run) -> Findings:
        store = run.memory.store
        if not isinstance(store, CypherStore):
            raise Unsupported("This store has no Cypher. Use the other tools.")
        run.memory.limits.query("query", self.query)
        rows: list[Any] = []
        try:
            for group_id in run.groups:
                rows += await store.cypher(group_id, self.query, {"group_id": group_id}, _CYPHER_ROWS)
        except CypherRefused as error:
            raise BadInput(str(error)) from None
        return Findings(figures={"rows": rows} if rows else {}, is_partial=len(rows) >= _CYPHER_ROWS)

"""A statement reads only the rows that it needs, whatever PostgreSQL's statistics say."""

import random

import pytest
from msgspec.structs import replace

from store.bookkeeping import Group
from store.postgres import reads, writes
from store.postgres.columns import Statement, rows_of
from store.postgres.indexes import INDEXES
from store.protocol import ChangeSet, Put, StoreFull, VectorPut
from store.query import Compare, HasToken, In, RowIn, Select, Touches
from store.records import Entity, Fact
from tests.support.direct import adding
from tests.support.postgres import run_sql

pytestmark = pytest.mark.stores("postgresql")

FACTS, GROUPS = 4000, ("g",)
HOLDS = Compare("holds", "=", True)
TIMELINE = RowIn(("source", "name_key"), [("hub", "r0")])
QUERIES = [
    Select(Fact, GROUPS, (HOLDS,), ("uuid",), descending=True, after=("g-2000",), limit=10),
    Select(Fact, ("g", "small3", "none"), (HOLDS,), ("uuid",), limit=10),
    Select(Fact, ("small3",), (), ("uuid",), limit=10),
    Select(Fact, GROUPS, (), ("created_at", "uuid"), descending=True, after=(2000, "g"), limit=10),
    Select(Fact, GROUPS, (In("name_key", ["r0", "rare"]),), ("uuid",), after=("g-2000",), limit=10),
    Select(Fact, GROUPS, (Compare("created_at", ">=", 50), Compare("created_at", "<", 55)), ("uuid",), limit=10),
    Select(Fact, GROUPS, (TIMELINE, In("end", [8, 3000]))),
    Select(Fact, GROUPS, (Compare("name_key", "=", "rare"),), limit=1),
    Select(Fact, GROUPS, (In("uuid", ["g-0007", "g-3000"]), HOLDS), ("uuid",), limit=10),
    Select(Fact, GROUPS, (Touches(["s7", "t9"]), HOLDS), ("uuid",), limit=10),
    Select(Fact, GROUPS, (Touches(["hub"]),), limit=10),
    Select(Fact, GROUPS, (HasToken(["w7"]),), ("uuid",), limit=10),
    Select(Fact, GROUPS, (HasToken(["w7", "w9"]),), ("uuid",), limit=10),
    Select(Fact, GROUPS, (TIMELINE, Compare("end", "<", 2000)), ("end",), descending=True, limit=3),
    Select(Fact, GROUPS, (RowIn(("source", "name_key"), [("hub", "r0"), ("s7", "r1")]), Compare("end", ">=", 3990))),
    Select(Fact, GROUPS, (RowIn(("source", "name_key", "target"), [("hub", "r0", "t8"), ("hub", "r0", "t16")]),)),
    Select(Fact, GROUPS, (RowIn(("source", "name_key", "replaces"), [("hub", "r0", True), ("s7", "r1", True)]),)),
]


def facts_of(group_id, count):
    def put(n):
        relation = "rare" if n == count - 1 else f"r{n % 2}"
        ids = {
            "uuid": f"{group_id}-{n:04}",
            "group_id": group_id,
            "source": f"s{n}" if n % 2 or group_id != "g" else "hub",
        }
        times = {"created_at": n, "recorded_at": n, "end": n}
        fact = Fact(**ids, **times, target=f"t{n}", name=relation, name_key=relation, sentence="s", replaces=n == 8)
        return Put(fact, f"w{n}" * (group_id == "g"))

    group = Group(uuid=group_id, group_id=group_id, created_at=1, version=1)
    return ChangeSet(group, inserts=list(map(put, range(count))))


async def steps(store, statement):
    explained = statement._replace(sql=b"EXPLAIN (ANALYZE, FORMAT JSON) " + statement.sql)
    (result,) = await store._transact([explained])
    found = [rows_of(result)[0][0][0]["Plan"]]
    for step in found:
        found += step.get("Plans", ())
    return found


async def rows_read(store, statement):
    scans = [step for step in await steps(store, statement) if step["Node Type"].endswith("Scan")]
    return max((step["Actual Rows"] + step.get("Rows Removed by Filter", 0)) * step["Actual Loops"] for step in scans)


@pytest.mark.parametrize("analysed", ["when empty", "before the import", "after the import"])
async def test_pages_look_ups_and_changes_read_few_rows(store, store_address, analysed):
    def analyse_if(moment):
        if moment == analysed:
            run_sql(store_address, "ANALYZE everwas.everwas_fact, everwas.everwas_fact_vector")

    run_sql(store_address, "TRUNCATE everwas.everwas_fact, everwas.everwas_fact_vector")
    await store.commit(0, gone := facts_of("gone", 200))
    await store.commit(1, ChangeSet(replace(gone.group, version=2), erase_group=True))
    analyse_if("when empty")
    for number in range(20):
        await store.commit(0, facts_of(f"small{number}", 2))
    analyse_if("before the import")
    await store.commit(0, large := facts_of("g", FACTS))
    analyse_if("after the import")

    for query in QUERIES:
        assert 0 < await rows_read(store, reads.bodies(store.schema, query)) <= 30, query
    pending = Select(Fact, ("small3",), (Compare("embedded", "=", False),))
    assert await rows_read(store, reads.count(store.schema, pending)) == 2

    small = ChangeSet(replace(large.group, version=2), vectors=[VectorPut(Fact, "g-0009", b"v")])
    small.deletes, small.updates = [put.record for put in large.inserts[:3]], large.inserts[3:6]
    erasing = ChangeSet(Group(uuid="small3", group_id="small3", created_at=1, version=2), erase_group=True)
    for changes in (small, erasing):
        for statement in writes.commit(store.schema, 1, changes, b"mark"):
            assert await rows_read(store, statement) <= 3, statement.sql


async def test_every_index_is_as_the_statements_spell_it(store):
    (result,) = await store._transact([Statement(b"SELECT indexname::text FROM pg_indexes")])
    made = {name for (name,) in rows_of(result) if name.startswith("everwas_")}
    used = set()
    for kind, indexes in INDEXES.items():
        for index in indexes:
            sought = [key for place, key in enumerate(index.keys) if not (place and key.is_ordered)]
            where = [Compare(key.column, "=", "x") for key in sought]
            where += [Compare(index.only, "=", True)] if index.only else []
            order = tuple(key.column for key in index.keys[len(sought) :])
            plan = await steps(store, reads.bodies(store.schema, Select(kind, None, tuple(where), order, limit=1)))

            (scan,) = (step for step in plan if "Index Name" in step)
            assert scan["Index Cond"].count(" = ") == len(sought), index
            assert not any(step["Node Type"] == "Sort" for step in plan), index
            used.add(scan["Index Name"])
    assert {name.rpartition("_")[2] for name in made - used} == {"tokens", "pending", "pkey"}


async def test_long_names_that_start_alike_are_told_apart_and_paged_in_order(store):
    chance = random.Random(1)
    start = chance.randbytes(3000).hex()
    names = ["a", *sorted(start + chance.randbytes(4).hex() for _ in range(5))]
    changes = adding("a", 1)
    changes.inserts = [Put(replace(changes.inserts[0].record, uuid=f"e{-n}", name_key=k)) for n, k in enumerate(names)]
    await store.commit(0, changes)

    paged, after = [], None
    while page := await store.project(
        Select(Entity, GROUPS, (), ("name_key", "uuid"), False, after, 2), ("name_key", "uuid")
    ):
        paged, after = [*paged, *(name for name, _ in page)], page[-1]
    assert paged == sorted(names)
    assert await store.count([Select(Entity, GROUPS, (In("name_key", [start, *names[1:3]]),))]) == [2]

    with pytest.raises(StoreFull, match="Use shorter uuids"):
        await store.commit(1, adding(start, 2))

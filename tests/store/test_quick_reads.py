"""Small SQLite reads stay on the event loop, and any that could hold it up go to a thread."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from store.query import In, Select
from store.records import Entity, Fact
from store.sqlite import quick_reads
from store.sqlite.backend import open_store
from store.sqlite.quick_reads import QuickReads

pytestmark = pytest.mark.stores("sqlite")
FACTS = Select(Fact, ("g",))


def value_of(sql):
    return lambda connection: connection.execute(sql).fetchone()[0]


@pytest.fixture
def reads(api, store_address):
    with closing(QuickReads(Path(store_address))) as reads:
        yield reads


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(quick_reads, "_LONGEST_SECONDS", 60)


async def test_a_small_read_sees_each_commit(api, reads, patient):
    for count, name in enumerate("xy", 1):
        await api.upsert("g", ("a", "knows", name))
        assert reads.attempt([FACTS], value_of("SELECT count(*) FROM Fact")) == count


async def test_a_long_read_is_given_up_and_none_is_tried_until_the_loops_next_turn(reads):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    assert reads.attempt([FACTS], value_of(endless)) is None
    assert reads.attempt([FACTS], lambda _: 7) is None
    await asyncio.sleep(0)
    assert reads.attempt([FACTS], lambda _: 7) == 7


async def test_a_large_record_is_left_to_a_thread_and_comes_whole(api, memory, reads, patient):
    attributes = {f"part {n}": "é" * 5000 for n in range(40)}
    await api(
        'mutation($a: JSON) { upsertEntities(groupId: "g", entities: [{name: "a", attributes: $a}]) { __typename } }',
        a=attributes,
    )
    assert reads.attempt([FACTS], value_of("SELECT body FROM Entity")) is None
    ((entity,),) = await memory.store.select([Select(Entity, ("g",))])
    assert entity.attributes == attributes


async def test_a_query_with_many_values_is_not_tried(reads, patient):
    few, many = (Select(Fact, ("g",), (In("uuid", list(map(str, range(count)))),)) for count in (10, 1000))
    assert [reads.attempt([query], value_of("SELECT 7")) for query in (few, many)] == [7, None]


async def test_a_locked_file_is_left_to_a_thread(tmp_path, patient):
    await (await open_store(str(path := tmp_path / "store.db"))).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as other, closing(QuickReads(path)) as reads:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert reads.attempt([FACTS], value_of("SELECT count(*) FROM Fact")) is None
        other.close()
        assert reads.attempt([FACTS], value_of("SELECT count(*) FROM Fact")) == 0


async def test_a_task_that_only_reads_lets_others_run(memory, patient):
    other = asyncio.create_task(asyncio.sleep(0))
    for _ in range(5):
        await memory.store.select([FACTS])
    assert other.done()

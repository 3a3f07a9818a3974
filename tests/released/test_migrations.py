"""A store of format 1 becomes one of format 2, whatever happens on the way, and release 0.1 is then shut out."""

import asyncio
import itertools
import json
import shutil
import signal
import sqlite3
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

import neo4j
import pytest
import redis

from memory.core import Memory
from store.cypher.layout import GROUP_SEAL
from store.falkordb.graphs import HOMES
from store.falkordb.migrations import FORMAT_1_HOMES, FORMAT_KEY
from store.protocol import StoreUnavailable
from store.query import Compare, Select
from store.records import Fact
from store.registry import needs_migration, open_store
from tests.support.api import Api
from tests.support.files import Files
from tests.support.stores import neo4j_driver

# Format 1 had no other stores.
pytestmark = [pytest.mark.changes_indexes, pytest.mark.stores("sqlite", "neo4j", "falkordb")]

FORMAT_1 = Path(__file__).with_name("format-1")
UNSEAL = f"MATCH (g:EverwasGroup) SET g.body = replace(g.body, '{GROUP_SEAL}', '')"
BODIES = "MATCH (g:EverwasGroup) RETURN g.body"


class Sqlite:
    kill_every = 5

    def __init__(self, address):
        self.address = address

    def go_back(self):
        for file in Path(self.address).parent.glob("everwas.db*"):
            file.unlink()
        shutil.copy(FORMAT_1 / "store.db", self.address)

    def assert_shuts_out_release_1(self):
        with closing(sqlite3.connect(self.address)) as connection:
            assert connection.execute("PRAGMA user_version").fetchone() == (2,)
            for write in ('UPDATE "Group" SET version = version + 1', 'REPLACE INTO "Group" SELECT * FROM "Group"'):
                # Release 0.1 passes on the message of this class of error alone.
                with pytest.raises(sqlite3.OperationalError, match=r"format version 2.*Upgrade Everwas"):
                    connection.execute(write)

    def mark(self, version, steps):
        with closing(sqlite3.connect(self.address)) as connection:
            connection.executescript(f"PRAGMA user_version = {version}; UPDATE Migration SET steps = {steps}")


class Neo4j:
    """Records of format 1 make the same nodes now as then, so going back only has to undo the migration."""

    kill_every = 2
    # Release 0.1 runs this at start-up if the constraint is missing.
    CONSTRAINT = (
        "CREATE CONSTRAINT EverwasCommit_by_uuid IF NOT EXISTS FOR (n:EverwasCommit) REQUIRE n.by_uuid IS UNIQUE"
    )

    def __init__(self, address):
        self.address = address

    def run(self, *statements):
        with neo4j_driver(self.address) as driver:
            return [driver.execute_query(statement).records for statement in statements][-1]

    def go_back(self):
        new_index = "DROP INDEX EverwasFact_by_source_name_key_replaces IF EXISTS"
        self.run("MATCH (n:EverwasFormat) DELETE n", UNSEAL, self.CONSTRAINT, new_index)

    def assert_shuts_out_release_1(self):
        with pytest.raises(neo4j.exceptions.DatabaseError, match=r"format version 2.*Upgrade Everwas"):
            self.run(self.CONSTRAINT)
        assert_sealed(self.run(BODIES))

    def mark(self, version, steps):
        self.run(f"MATCH (n:EverwasFormat) WHERE n.steps > 0 SET n.format_version = {version}, n.steps = {steps}")


class Falkor:
    kill_every = 2

    def __init__(self, address):
        self.address = address

    def run(self, *commands):
        with closing(redis.from_url(self.address.replace("falkordb://", "redis://"), decode_responses=True)) as client:
            return [client.execute_command(*command) for command in commands][-1]

    def go_back(self):
        self.run(
            ("DEL", FORMAT_KEY),
            ("RENAME", HOMES, FORMAT_1_HOMES),
            ("GRAPH.QUERY", "demo", UNSEAL),
            ("GRAPH.QUERY", "demo", "DROP INDEX FOR (n:Everwas) ON (n.by_source_name_key_replaces)"),
        )

    def assert_shuts_out_release_1(self):
        with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
            self.run(("HMGET", FORMAT_1_HOMES, "demo"))
        assert_sealed(self.run(("GRAPH.RO_QUERY", "demo", BODIES))[1])
        seek = "MATCH (n:Everwas {by_source_name_key_replaces: 'x'}) RETURN n"
        assert "Index Scan" in str(self.run(("GRAPH.EXPLAIN", "demo", seek)))

    def mark(self, version, steps):
        self.run(("ZADD", FORMAT_KEY, version, "version", steps, "steps"))


def assert_sealed(rows):
    ((body,),) = rows
    assert json.loads(body.removeprefix(GROUP_SEAL))["uuid"] == "demo"
    with pytest.raises(json.JSONDecodeError):
        json.loads(body)


@asynccontextmanager
async def opened(address, options):
    store = await open_store(address)
    try:
        yield Memory(store, options)
    finally:
        await store.close()


@pytest.fixture
async def old(backend, store_address, options):
    """The released group, in a store of format 1."""
    if backend != "sqlite":
        async with opened(store_address, options) as memory:
            await Files(memory, "demo").restore((FORMAT_1 / "export.jsonl").read_bytes())
    database = {"sqlite": Sqlite, "neo4j": Neo4j, "falkordb": Falkor}[backend](store_address)
    database.go_back()
    return database


async def test_servers_that_start_at_once_all_get_the_whole_store(old, options):
    # They share nothing but the database, and in one process they collide more surely than in several.
    for store in await asyncio.gather(*(open_store(old.address) for _ in range(8))):
        await store.close()

    old.assert_shuts_out_release_1()
    async with opened(old.address, options) as memory:
        answers = await Api(memory)((FORMAT_1 / "questions.graphql").read_text())
        assert answers == json.loads((FORMAT_1 / "answers.json").read_text())
        plain = tuple(Compare(flag, "=", False) for flag in ("is_value", "replaces", "pinned"))
        unflagged, every = await memory.store.count([Select(Fact, ("demo",), where) for where in (plain, ())])
        assert unflagged == every > 0


async def test_a_migration_that_is_killed_is_finished_by_the_next_start(old, options, pytestconfig):
    states = []
    # Each kill costs a process, so only the full matrix tries every statement.
    for fatal in itertools.count(1, 1 if pytestconfig.getoption("--matrix") else old.kill_every):
        start = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "tests.released.dying", old.address, str(fatal)
        )
        status = await start.wait()
        async with opened(old.address, options) as memory:
            states.append(await Files(memory, "demo").state())
        old.assert_shuts_out_release_1()
        if status != -signal.SIGKILL:
            break
        old.go_back()

    assert (status, len(states) > 3) == (0, True)
    assert all(state == states[-1] for state in states)


async def test_a_later_format_or_an_unknown_step_is_refused(old, options):
    async with opened(old.address, options):
        pass
    try:
        for version, steps, cause in [(3, 1, "has format version 3"), (2, 99, "migration that this release does not")]:
            old.mark(version, steps)
            with pytest.raises(StoreUnavailable, match=cause):
                await open_store(old.address)
    finally:
        old.go_back()


async def test_asking_whether_a_store_needs_migration_does_not_migrate_it(old, store_address, options):
    assert [await needs_migration(store_address) for _ in range(2)] == [True, True]
    async with opened(store_address, options):
        assert not await needs_migration(store_address)

"""What only a database server can do to us: go away, lose a reply, or want a login."""

import asyncio
import logging
import time
from contextlib import closing, suppress

import pytest
import redis

from store.bookkeeping import Group
from store.cypher.address import Address
from store.cypher.dialect import Step
from store.cypher.reads import read
from store.cypher.writes import side_steps
from store.falkordb.directory import Claim
from store.neo4j.backend import batched
from store.protocol import ChangeSet, Put, StaleVersion, StoreUnavailable
from store.query import Compare, HasToken, In, RowIn, Select, Touches
from store.records import Entity, Fact
from store.registry import open_store
from tests.support.direct import adding, opened
from tests.support.stores import neo4j_driver

pytestmark = pytest.mark.stores("postgresql", "neo4j", "falkordb")

# What each client sends last for a commit.
COMMIT_MARKS = {"postgresql": b"pg_notify", "neo4j": b"\x00\x02\xb0\x12\x00\x00", "falkordb": b"RETURN passed"}


@pytest.fixture
def driver(store_address):
    with neo4j_driver(store_address) as driver:
        yield driver


class Relay:
    """Passes bytes on to the database. Given a `mark`, it hangs up in place of the reply to what holds that."""

    def __init__(self, port):
        self.port = port
        self.mark = self.meanwhile = None
        self.tasks = []

    async def serve(self, client_reader, client_writer):
        self.tasks.append(asyncio.current_task())
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", self.port)
        is_marked = False

        async def pass_requests():
            nonlocal is_marked
            with closing(server_writer), suppress(ConnectionError):
                while data := await client_reader.read(65536):
                    if self.mark and self.mark in data:
                        is_marked, self.mark = True, None
                    server_writer.write(data)

        self.tasks.append(asyncio.create_task(pass_requests()))
        with closing(client_writer), suppress(ConnectionError):
            while (data := await server_reader.read(65536)) and not is_marked:
                client_writer.write(data)
            if is_marked:
                await self.meanwhile()


async def test_a_commit_whose_reply_was_lost_is_not_refused_as_stale(backend, store_address, store, monkeypatch):
    # The relay must be able to read what it passes on.
    monkeypatch.setenv("PGSSLMODE", "disable")
    relay = Relay(Address.parse(store_address, 0).port)
    async with await asyncio.start_server(relay.serve, "127.0.0.1", 0) as listener:
        # Routing would lead the driver past the relay.
        direct = store_address.replace("neo4j://", "bolt://").rpartition(":")[0]
        async with opened(f"{direct}:{listener.sockets[0].getsockname()[1]}") as relayed:
            relay.mark, relay.meanwhile = COMMIT_MARKS[backend], lambda: store.commit(1, adding("later", 2))
            await relayed.commit(0, adding("first", 1))
    await asyncio.gather(*relay.tasks)

    assert await store.project(Select(Entity, None, order=("uuid",)), ("uuid",)) == [("first",), ("later",)]


async def test_no_message_or_log_line_shows_a_password(store_address, caplog):
    caplog.set_level(logging.DEBUG)
    password = Address.parse(store_address, 0).password
    async with opened(store_address) as store:
        await store.commit(0, adding("a", 1))

    for wrong, advice in [("wrong%40sesame", "refused the login"), ("sesame/sesame", "Percent-encode")]:
        with pytest.raises(StoreUnavailable, match=advice) as refusal:
            await open_store(store_address.replace(password, wrong))
        assert "sesame" not in f"{refusal.value} {refusal.value.__cause__} {caplog.text}"
    assert password not in caplog.text


@pytest.mark.stores("neo4j")
async def test_the_url_chooses_tls_and_the_database(store_address):
    for address in (store_address.replace("neo4j://", "neo4j+ssc://"), f"{store_address}/neo4j"):
        async with opened(address) as store:
            assert await store.count([Select(Entity, None)]) == [0]

    with pytest.raises(StoreUnavailable, match="DatabaseNotFound"):
        await open_store(f"{store_address}/elsewhere")
    # The test server's certificate is self-signed.
    with pytest.raises(StoreUnavailable, match="certificate"):
        await open_store(store_address.replace("neo4j://", "bolt+s://"))


@pytest.mark.stores("neo4j")
async def test_pages_and_look_ups_are_planned_on_indexes(store, driver):
    def operators(query):
        clauses, parameters, limit = read(store.dialect, query, "RETURN collect(n.body) AS found")
        plans = [driver.execute_query(f"EXPLAIN {batched(clauses)}", batch=[parameters], limit=limit).summary.plan]
        for plan in plans:
            plans += plan.get("children", ())
        return " ".join(plan["operatorType"] for plan in plans)

    holding = (Compare("holds", "=", True), Compare("start", "<", 1))
    for query in (
        Select(Fact, ("g",), holding, ("uuid",), descending=True, after=("f",), limit=101),
        Select(Fact, None, (In("uuid", ["f"]),)),
        Select(Fact, ("g",), (*holding, Touches(["a"]))),
    ):
        used = await asyncio.to_thread(operators, query)
        assert "IndexSeek" in used
        assert not any(slow in used for slow in ("Scan", "Sort", "Top")), used


@pytest.mark.stores("neo4j", "falkordb")
async def test_a_subjects_replacing_facts_have_an_index_of_their_own(store):
    query = Select(Fact, ("g",), (RowIn(("source", "name_key", "replaces"), [("hub", "knows", True)]),))
    assert "{by_source_name_key_replaces: sought}" in read(store.dialect, query, "").clauses


@pytest.mark.stores("falkordb")
async def test_settings_that_would_lose_writes_are_warned_of(store_address, caplog):
    async with opened(store_address):
        assert not caplog.text

    with closing(redis.from_url(store_address.replace("falkordb://", "redis://"))) as client:
        client.config_set("appendfsync", "everysec")
        try:
            async with opened(store_address):
                assert "lose acknowledged writes" in caplog.text
        finally:
            client.config_set("appendfsync", "always")


@pytest.mark.stores("falkordb")
async def test_a_crashed_writers_claim_on_a_uuid_lapses(store, monkeypatch):
    await store._directory.claim(["a"], Claim(1, int(time.time()), "crashed"), {})
    with pytest.raises(StaleVersion):
        await store.commit(0, adding("a", 1))

    monkeypatch.setattr("store.falkordb.directory._LEASE_SECONDS", 0)
    await store.commit(0, adding("a", 1))

    assert await store.project(Select(Entity, None, (In("uuid", ["a"]),)), ("group_id",)) == [("g",)]


@pytest.mark.stores("falkordb")
async def test_a_commit_that_fails_halfway_stores_nothing(store):
    failing = Step("CREATE (:Entity {uuid: 1 / row})", [1, 0])
    await store.commit(0, adding("a", 1))
    changes = adding("b", 2)

    with pytest.raises(StoreUnavailable, match="Division by zero"):
        await store._apply(1, changes, [*side_steps(store.dialect, changes), failing])

    assert await store.project(Select(Entity, ("g",)), ("uuid",)) == [("a",)]
    await store.commit(1, changes)


async def test_whoever_sees_a_new_version_finds_what_it_wrote(store_address, store):
    def large(version):
        changes = adding(f"{version}", version)
        changes.inserts = [Put(adding(f"{version}-{n}", 0).inserts[0].record, f"v{version}") for n in range(1500)]
        return changes

    async with opened(store_address) as other:
        for version in (1, 2, 3):
            writing = asyncio.create_task(other.commit(version - 1, large(version)))
            while await store.project(Select(Group, None), ("version",)) != [(version,)]:
                assert not (writing.done() and writing.exception())
            assert await store.count([Select(Entity, ("g",), (HasToken([f"v{version}"]),))]) == [1500]
            await writing


async def test_a_read_can_be_cancelled_at_any_moment(store):
    await store.commit(0, adding("a", 1))
    ignored = []
    for turns in range(60):
        reading = asyncio.create_task(store.tally(Select(Entity, None), "group_id"))
        for _ in range(turns):
            await asyncio.sleep(0)
        if reading.cancel():
            await asyncio.wait([reading])
            ignored += [turns] * (not reading.cancelled())
    assert ignored == []
    assert await store.tally(Select(Entity, None), "group_id") == {"g": 1}


@pytest.mark.stores("falkordb")
async def test_words_are_found_at_once_after_a_restart(killable_database):
    group = Group(uuid="g", group_id="g", created_at=1, version=1)
    # Enough that FalkorDB is still indexing them when it takes its first query.
    entities = [Entity(uuid=f"e{n}", group_id="g", created_at=1, name="E", name_key=f"e{n}") for n in range(8000)]
    named = Select(Entity, ("g",), (HasToken(("quillfern",)),))
    async with opened(killable_database.address) as store:
        await store.commit(0, ChangeSet(group, inserts=[Put(entity, "quillfern") for entity in entities]))
        assert await store.count([named]) == [8000]
        killable_database.kill()
        await asyncio.to_thread(killable_database.start)
        assert await store.count([named]) == [8000]

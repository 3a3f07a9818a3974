"""A PostgreSQL store at work: its pool, a pooler before the server, cancelling, outages and notifications."""

import asyncio
from contextlib import contextmanager

import psycopg
import pytest
from msgspec.structs import replace

from memory.core import Memory
from store.protocol import ChangeSet, Put, StaleVersion, StoreUnavailable
from store.query import In, Select
from store.records import Entity, Fact
from store.threads import working_for
from tests.support.direct import adding, entity_uuids, opened
from tests.support.postgres import run_sql, until
from tests.support.server import PATIENCE_SECONDS

pytestmark = pytest.mark.stores("postgresql")

OURS = "FROM pg_stat_activity WHERE application_name = 'everwas'"
FACTS = [Select(Fact, None)]


@pytest.fixture(params=["postgres", "pgbouncer"])
def address(request, postgres):
    return request.getfixturevalue(request.param).address


@contextmanager
def facts_locked(postgres):
    with psycopg.connect(postgres.address) as session:
        session.execute("LOCK everwas.everwas_fact")
        yield


def sessions(postgres, where="true"):
    return postgres.as_superuser(f"SELECT count(*) {OURS} AND {where}")[0][0]


async def until_blocked(postgres, count):
    await until(lambda: sessions(postgres, "wait_event_type = 'Lock'") == count)


async def test_many_clients_share_a_poolers_sessions_and_leave_nothing_in_them(pgbouncer):
    async def work(group_id):
        async with opened(f"{pgbouncer.address}?schema=spare") as store:
            for version in range(10):
                await store.commit(version, adding(f"{group_id}-{version}", version + 1, group_id))
                assert f"{group_id}-{version}" in await entity_uuids(store)
            with pytest.raises(StaleVersion):
                await store.commit(3, adding("late", 4, group_id))
            # It gives up, where on a server it would listen for ever.
            await asyncio.wait_for(store.listen(print), PATIENCE_SECONDS)

    await asyncio.gather(*(work(f"g{number}") for number in range(6)))

    left = """SELECT name FROM pg_settings WHERE source = 'session' AND name !~ '^transaction|^application'
        UNION ALL SELECT name FROM pg_prepared_statements UNION ALL SELECT pg_listening_channels()
        UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'"""
    assert [run_sql(pgbouncer.address, left) for _ in range(pgbouncer.sessions)] == [[], []]
    assert run_sql(pgbouncer.address, "SELECT count(*) FROM spare.everwas_entity") == [(60,)]


async def test_a_cancelled_read_stops_on_the_server(postgres, address):
    async with opened(f"{address}?pool_size=1") as store:
        with facts_locked(postgres):
            reading = asyncio.create_task(store.select(FACTS * 3))
            await until_blocked(postgres, 1)
            reading.cancel()
            await until_blocked(postgres, 0)
            assert await entity_uuids(store) == []


async def test_a_cancelled_commit_that_has_begun_is_finished(postgres):
    erasing = ChangeSet(adding("", 2).group, erase_group=True)
    async with opened(postgres.address) as store:
        await store.commit(0, adding("a", 1))
        with facts_locked(postgres):
            writing = asyncio.create_task(store.commit(1, erasing))
            await until_blocked(postgres, 1)
            writing.cancel()
            # Long enough for a read to be stopped.
            await asyncio.sleep(0.3)
    assert run_sql(postgres.address, "SELECT version FROM everwas.everwas_group") == [(2,)]


async def test_one_groups_slow_reads_leave_connections_for_others(postgres):
    async def read_for(group_id):
        working_for.set(group_id)
        return await store.select(FACTS)

    async with opened(f"{postgres.address}?pool_size=5") as store:
        with facts_locked(postgres):
            slow = [asyncio.create_task(read_for("busy")) for _ in range(20)]
            await until_blocked(postgres, 2)
            await store.commit(0, adding("a", 1))
            assert await entity_uuids(store) == ["a"]
            slow += (asyncio.create_task(read_for(f"g{number}")) for number in range(20))
            await until_blocked(postgres, 5)
        assert await asyncio.gather(*slow) == [[[]]] * 40
        assert sessions(postgres) == 5


async def test_connections_that_the_server_drops_are_replaced_unnoticed(postgres):
    drop = f"SELECT pg_terminate_backend(pid, 10000) {OURS}"
    async with opened(postgres.address) as store:
        for version, uuid in enumerate("ab"):
            await asyncio.gather(*(entity_uuids(store) for _ in range(4)))
            postgres.as_superuser(drop)
            await store.commit(version, adding(uuid, version + 1))
        postgres.as_superuser(drop)
        with pytest.raises(StaleVersion):
            await store.commit(1, adding("late", 2))

        with facts_locked(postgres):
            reading = asyncio.create_task(store.select(FACTS))
            await until_blocked(postgres, 1)
            postgres.as_superuser(drop)
        assert (await reading, await entity_uuids(store)) == ([[]], ["a", "b"])


async def test_a_connection_that_is_dropped_again_is_an_outage(postgres):
    async with opened(postgres.address) as store:
        with facts_locked(postgres):
            reading = asyncio.create_task(store.select(FACTS))
            for _ in range(2):
                await until_blocked(postgres, 1)
                postgres.as_superuser(f"SELECT pg_terminate_backend(pid, 10000) {OURS}")
            with pytest.raises(StoreUnavailable, match="keeps dropping the connection"):
                await reading
        assert await store.select(FACTS) == [[]]


async def test_what_is_larger_than_any_buffer_goes_both_ways(address):
    large = adding("a", 1)
    entity = replace(large.inserts[0].record, summary="海\0" * 1_000_000)
    large.inserts = [Put(entity)]
    many = In("uuid", ["a", *(f"{number:0500}" for number in range(5000))])
    async with opened(address) as store:
        await store.commit(0, large)
        assert await store.select([Select(Entity, None, (many,))] * 3) == [[entity]] * 3


async def test_a_roles_limits_are_explained_and_lifted_with_no_restart(postgres):
    async with opened(postgres.address):
        for setting in ("default_transaction_read_only = on", "statement_timeout = 500"):
            postgres.as_superuser(f"ALTER ROLE app SET {setting}")
    async with opened(postgres.address) as store:
        with pytest.raises(StoreUnavailable, match="Connect to the primary"):
            await store.commit(0, adding("a", 1))
        postgres.as_superuser("ALTER ROLE app RESET default_transaction_read_only")
        await store.commit(0, adding("a", 1))

        with facts_locked(postgres), pytest.raises(StoreUnavailable, match="raise the role's statement_timeout"):
            await store.select(FACTS)


async def test_a_commit_is_on_disk_though_the_server_would_not_wait_for_that(killable_database):
    database = killable_database
    assert run_sql(database.address, "SHOW synchronous_commit") == [("off",)]
    async with opened(database.address) as store:
        for version in range(20):
            await store.commit(version, adding(f"e{version}", version + 1))
        database.kill()
        with pytest.raises(StoreUnavailable, match="cannot be reached") as refusal:
            await entity_uuids(store)
        assert database.password not in f"{refusal.value} {refusal.value.__cause__}"

        await asyncio.to_thread(database.start)
        assert len(await entity_uuids(store)) == 20


async def test_a_server_that_never_syncs_is_warned_of(postgres, caplog):
    def set_fsync(value):
        postgres.as_superuser(f"ALTER SYSTEM SET fsync = {value}", "SELECT pg_reload_conf()")
        return until(lambda: run_sql(postgres.address, "SHOW fsync") == [(value,)])

    async with opened(postgres.address):
        assert not caplog.text
    await set_fsync("off")
    try:
        async with opened(postgres.address):
            assert "a crash can lose writes" in caplog.text
    finally:
        await set_fsync("on")


async def test_a_notification_wakes_another_process_also_after_its_connection_is_dropped(
    postgres, options, monkeypatch
):
    monkeypatch.setattr("memory.write.notifier._POLL_SECONDS", 3600)
    monkeypatch.setattr("store.postgres.notices._RECONNECT_SECONDS", 0)
    async with opened(postgres.address) as writer, opened(postgres.address) as store:
        memory = Memory(store, options)
        async with memory.working():
            with memory.notifier.watch("g") as changed:
                for version in range(2):
                    await until(lambda: sessions(postgres, "state = 'idle' AND query ^@ 'LISTEN'"))
                    changed.clear()
                    await writer.commit(version, adding(f"e{version}", version + 1))
                    await asyncio.wait_for(changed.wait(), PATIENCE_SECONDS)
                    postgres.as_superuser(f"SELECT pg_terminate_backend(pid, 10000) {OURS}")


async def test_through_a_pooler_polling_wakes_it(pgbouncer, options):
    async with opened(pgbouncer.address) as writer, opened(pgbouncer.address) as store:
        memory = Memory(store, options)
        async with memory.working():
            with memory.notifier.watch("g") as changed:
                await writer.commit(0, adding("a", 1))
                assert await asyncio.wait_for(changed.wait(), PATIENCE_SECONDS)

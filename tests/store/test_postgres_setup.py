"""Opening a PostgreSQL store: its URL, TLS, roles, schemas, encodings and migrations."""

import asyncio
import subprocess
from contextlib import contextmanager

import pytest

from store.postgres import migrating
from store.protocol import StoreUnavailable
from store.query import Select
from store.records import Entity
from store.registry import needs_migration, open_store
from tests.support.direct import adding, entity_uuids, opened
from tests.support.postgres import run_sql

on_postgres = pytest.mark.stores("postgresql")
HOMES = "SELECT schemaname FROM pg_tables WHERE tablename = 'everwas_format' ORDER BY 1"


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("app:open@sesame@127.0.0.1:1/app", "Percent-encode"),
        ("app:open/sesame@127.0.0.1:1/app", "Percent-encode"),
        ("app:open?sesame=1@127.0.0.1:1/app", "Percent-encode"),
        ("app:open%sesame@127.0.0.1:1/app", "Percent-encode"),
        ("app:open%FFsesame@127.0.0.1:1/app", "Percent-encode"),
        ("app:sesame@[::1/app", "Percent-encode"),
        ("127.0.0.1:sesame/app", "Percent-encode"),
        ("127.0.0.1:1/app?password=open&sesame", "Percent-encode"),
        ("127.0.0.1:1/app?password=open&sesame=1", "a parameter, which neither"),
        ("app:sesame@127.0.0.1:1/app?pgbouncer=true", "the parameter pgbouncer"),
        ("app:sesame@127.0.0.1:1/app?pool_size=0", "pool_size"),
        (f"app:sesame@127.0.0.1:1/app?schema={'s' * 64}", "up to 63 bytes"),
    ],
)
async def test_a_faulty_url_is_refused_without_its_password(url, advice):
    with pytest.raises(StoreUnavailable, match=advice) as refusal:
        await open_store(f"postgres://{url}")
    assert "sesame" not in f"{refusal.value} {refusal.value.__cause__}"


async def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("store.extras.find_spec", lambda _: None)
    for use in (open_store, needs_migration):
        with pytest.raises(StoreUnavailable, match=r"\[postgres\]"):
            await use("postgresql://")


@on_postgres
async def test_the_url_takes_libpqs_forms(postgres, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    place = f"127.0.0.1:{postgres.port}"
    for url in (f"POSTGRES://app@{place}", f"postgresql:///app?user=app&host={postgres.home}&port={postgres.port}"):
        async with opened(url) as store:
            assert (store.name, await entity_uuids(store)) == ("postgresql", [])
    with pytest.raises(StoreUnavailable, match=r'answered: database "elsewhere" does not exist\. Create it'):
        await open_store(f"postgresql://app@{place}/elsewhere")
    with pytest.raises(StoreUnavailable, match=r'answered: role "nemo" does not exist\. Create it'):
        await open_store(f"postgresql:///app?user=nemo&host={postgres.home}&port={postgres.port}")


@on_postgres
async def test_tls_checks_the_certificate_and_its_name(postgres, tmp_path):
    def url(host, authority):
        named = postgres.address.replace("127.0.0.1", host)
        return f"{named}?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert={authority}"

    async with opened(url("localhost", postgres.certificate)) as store:
        await store.commit(0, adding("a", 1))
        sessions = "pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'everwas'"
        assert postgres.as_superuser(f"SELECT bool_and(ssl) FROM {sessions}") == [(True,)]

    another = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout other.key -out other.crt"
    await asyncio.to_thread(subprocess.run, another.split(), cwd=tmp_path, check=True, capture_output=True)
    with pytest.raises(StoreUnavailable, match="certificate verify failed"):
        await open_store(url("localhost", tmp_path / "other.crt"))
    with pytest.raises(StoreUnavailable, match="does not match host name"):
        await open_store(url("127.0.0.1", postgres.certificate))


@contextmanager
def guest_database(postgres, options=""):
    """Gives the URL of a database in which the role `app` owns nothing."""
    postgres.as_superuser(f"CREATE DATABASE guest TEMPLATE template0 {options}")
    try:
        yield postgres.address.removesuffix("app") + "guest"
    finally:
        postgres.as_superuser("DROP DATABASE guest WITH (FORCE)")


@on_postgres
async def test_a_role_with_one_schema_keeps_its_store_beside_its_own_tables(postgres):
    with guest_database(postgres) as url:
        for use in (open_store, needs_migration):
            with pytest.raises(StoreUnavailable, match=r"does not let this role create tables.*\?schema="):
                await use(url)

        postgres.as_superuser("CREATE SCHEMA app AUTHORIZATION app", database="guest")
        for name in ("entity", "fact", '"group"', "job", "format"):
            run_sql(url, f"CREATE TABLE {name} AS SELECT 'mine' AS uuid")
        async with opened(url) as store:
            await store.commit(0, adding("a", 1))

        postgres.as_superuser("GRANT CREATE ON DATABASE guest TO app")
        async with opened(url) as store:
            assert await entity_uuids(store) == ["a"]
        assert (run_sql(url, HOMES), run_sql(url, "TABLE entity")) == ([("app",)], [("mine",)])


@on_postgres
async def test_each_schema_is_a_store_whatever_its_name_and_the_encoding(postgres):
    texts = ["\0", "\0a", "Z", "a", "a\0", "é", "海", "😀"]
    with guest_database(postgres, "OWNER app ENCODING LATIN1") as url:
        async with opened(url) as first, opened(f"{url}?schema=Caf%C3%A9%20%22%25s%241") as second:
            for version, text in enumerate(reversed(texts)):
                await second.commit(version, adding(text, version + 1))
            (after_z,) = await second.select([Select(Entity, ("g",), order=("name_key", "uuid"), after=("Z", "Z"))])

            assert [entity.name for entity in after_z] == texts[3:]
            assert (await entity_uuids(first), await entity_uuids(second)) == ([], texts)
        assert run_sql(f"{url}?client_encoding=UTF8", HOMES) == [('Café "%s$1',), ("everwas",)]
        with pytest.raises(StoreUnavailable, match="encoding can spell"):
            await open_store(f"{url}?schema=海")


@on_postgres
async def test_processes_that_start_at_once_set_the_store_up_once(postgres):
    url = f"{postgres.address}?schema=spare"
    run_sql(postgres.address, "ALTER ROLE app SET default_transaction_isolation = serializable")
    assert [await needs_migration(url) for _ in range(2)] == [True, True]

    stores = await asyncio.gather(*(open_store(url) for _ in range(6)))
    await asyncio.gather(*(store.commit(0, adding(f"e{n}", 1, f"g{n}")) for n, store in enumerate(stores)))

    assert len(await entity_uuids(stores[0])) == 6
    assert not await needs_migration(url)
    for store in stores:
        await store.close()


@on_postgres
async def test_an_upgrade_is_whole_or_absent_and_shuts_out_this_release(postgres, monkeypatch, tmp_path):
    url, script = f"{postgres.address}?schema=spare", tmp_path / "later.sql"
    async with opened(url) as running:
        await running.commit(0, adding("a", 1))
        with monkeypatch.context() as later:
            later.setattr(migrating, "_MIGRATIONS", [*migrating._MIGRATIONS, script])
            later.setattr(migrating, "STEPS", migrating.STEPS + 1)
            script.write_text("ALTER TABLE everwas_entity ADD more int; SELECT pg_terminate_backend(pg_backend_pid())")
            with pytest.raises(StoreUnavailable):
                await open_store(url)
            assert await needs_migration(url)
            await running.commit(1, adding("b", 2))

            script.write_text("ALTER TABLE everwas_entity ADD more int")
            async with opened(url) as upgraded:
                assert await entity_uuids(upgraded) == ["a", "b"]
        with pytest.raises(StoreUnavailable, match=r"a later release has upgraded this store\. Upgrade Everwas"):
            await running.commit(2, adding("c", 3))

    with pytest.raises(StoreUnavailable, match="migration that this release does not know"):
        await open_store(url)
    run_sql(postgres.address, "UPDATE spare.everwas_format SET version = 3")
    with pytest.raises(StoreUnavailable, match="has format version 3"):
        await needs_migration(url)

"""Chooses the stores that each test runs on.

A test that uses a store runs on every one that `--stores` names, unless it is marked:

    stores("neo4j")     it is about those stores alone
    any_store           its result cannot depend on the store, so SQLite stands for all, except with `--matrix`
"""

import os
from contextlib import ExitStack, closing

import neo4j
import psycopg
import pytest
import redis

from store.cypher.address import Address
from store.neo4j.migrations import FORMAT_LABEL
from tests.support.databases import SERVERS

BACKENDS = ("sqlite", *SERVERS)


def pytest_addoption(parser):
    parser.addoption("--stores", default="sqlite", help=f"all, or some of {','.join(BACKENDS)}")
    parser.addoption("--matrix", action="store_true", help="run the tests marked any_store on each of the stores too")


def pytest_configure(config):
    config.addinivalue_line("markers", "stores(*names): the test is for these backends alone")
    config.addinivalue_line("markers", "any_store: the test's result cannot depend on the store")
    config.addinivalue_line("markers", "changes_indexes: the test slows those after it, and so runs late")
    if unknown := set(asked_for(config)) - set(BACKENDS):
        raise pytest.UsageError(f"--stores has {', '.join(unknown)}. Give all, or some of {','.join(BACKENDS)}.")


def asked_for(config):
    names = config.getoption("--stores")
    return BACKENDS if names == "all" else names.split(",")


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("stores")
        names = [name for name in asked_for(metafunc.config) if not marker or name in marker.args]
        needed = " or ".join(marker.args) if marker else ""
        skipped = pytest.param(None, id="none", marks=pytest.mark.skip(reason=f"needs --stores with {needed}"))
        metafunc.parametrize("backend", [_param(name) for name in names] or [skipped])


def _param(name):
    """A test empties its server, so all tests of one server go to one worker, and only that one starts it."""
    return pytest.param(name, marks=[pytest.mark.xdist_group(name)] if name in SERVERS else [])


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not _is_wanted(config, item)])
    items[:] = [item for item in items if _is_wanted(config, item)]
    # A restart or a change of indexes loses Neo4j's query plans, which take most of its time to make.
    items.sort(key=lambda item: ("killable_database" in item.fixturenames, "changes_indexes" in item.keywords))


def _is_wanted(config, item):
    if "backend" not in item.fixturenames:
        # A run without SQLite is about the other stores.
        return "sqlite" in asked_for(config)
    is_repeat = item.callspec.params["backend"] in SERVERS and item.get_closest_marker("any_store")
    return config.getoption("--matrix") or not is_repeat or bool(item.get_closest_marker("stores"))


def pytest_terminal_summary(terminalreporter, config):
    if left_out := [name for name in BACKENDS if name not in asked_for(config)]:
        terminalreporter.write_line(f"Not run on {' and '.join(left_out)}. --stores=all runs on every store.")


@pytest.fixture(scope="session")
def database_server():
    """Gives this run's server of a kind, and starts it when it is first needed."""
    servers, failures = {}, {}
    with ExitStack() as running:

        def server(name):
            if name in failures:
                pytest.fail(f"{name} could not be started: {failures[name]}", pytrace=False)
            if name not in servers:
                try:
                    servers[name] = running.enter_context(SERVERS[name].running())
                except Exception as error:
                    failures[name] = error
                    raise
            return servers[name]

        yield server


@pytest.fixture(scope="session")
def server_address(database_server):
    """TEST_POSTGRESQL, TEST_NEO4J or TEST_FALKORDB may name a server that is running already, and may be emptied."""
    return lambda name: os.environ.get(f"TEST_{name.upper()}") or database_server(name).address


@pytest.fixture
def killable_database(backend, database_server):
    """The run's own server, never one that a variable names. It is running again after the test."""
    server = database_server(backend)
    emptied(backend, server.address)
    yield server
    if server.process.poll() is not None:
        server.start()


def neo4j_driver(address):
    parts = Address.parse(address, 7687)
    return neo4j.GraphDatabase.driver(str(parts), auth=(parts.user, parts.password), notifications_min_severity="OFF")


def emptied(backend, address):
    if backend == "postgresql":
        with psycopg.connect(address, autocommit=True) as connection:
            # The record of the format stays here too. TRUNCATE would take far longer, making new files.
            tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'everwas' AND tablename <> 'everwas_format'"
            connection.execute(";".join(f"DELETE FROM everwas.{name}" for (name,) in connection.execute(tables)))
    elif backend == "neo4j":
        with neo4j_driver(address) as driver, driver.session() as session:
            # The record of the format stays, which spares each test a migration.
            records = f"MATCH (n:!{FORMAT_LABEL})"
            session.run(f"{records} CALL (n) {{ DETACH DELETE n }} IN TRANSACTIONS OF 5000 ROWS").consume()
    else:
        with closing(redis.from_url(address.replace("falkordb://", "redis://"))) as client:
            client.flushall()
    return address


@pytest.fixture
def store_address(backend, tmp_path, server_address):
    """An empty store. Every test that uses it runs on each backend that was asked for."""
    return str(tmp_path / "everwas.db") if backend == "sqlite" else emptied(backend, server_address(backend))

"""Runs each test of a store on every backend that `--stores` names."""

import os
from contextlib import ExitStack, closing

import neo4j
import pytest
import redis

from store.cypher.address import Address
from tests.support.databases import SERVERS

BACKENDS = ("sqlite", *SERVERS)


def pytest_addoption(parser):
    parser.addoption("--stores", default="sqlite", help=f"all, or some of {','.join(BACKENDS)}")


def pytest_configure(config):
    config.addinivalue_line("markers", "stores(*names): the test is for these backends alone")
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
        metafunc.parametrize("backend", names or [skipped])


def pytest_collection_modifyitems(config, items):
    """A run without SQLite is about the other stores, so it leaves out the tests that use none."""
    if "sqlite" not in asked_for(config):
        config.hook.pytest_deselected(items=[item for item in items if "backend" not in item.fixturenames])
        items[:] = [item for item in items if "backend" in item.fixturenames]


def pytest_terminal_summary(terminalreporter, config):
    if left_out := [name for name in BACKENDS if name not in asked_for(config)]:
        terminalreporter.write_line(f"Not run on {' and '.join(left_out)}. --stores=all runs on every store.")


@pytest.fixture(scope="session")
def server_address():
    """Starts a server when it is first needed, unless TEST_NEO4J or TEST_FALKORDB names one that may be emptied."""
    addresses, failures = {}, {}
    with ExitStack() as running:

        def address(name):
            if name in failures:
                raise failures[name]
            if name not in addresses:
                try:
                    given = os.environ.get(f"TEST_{name.upper()}")
                    addresses[name] = given or running.enter_context(SERVERS[name].running()).address
                except Exception as error:
                    failures[name] = error
                    raise
            return addresses[name]

        yield address


@pytest.fixture(scope="session")
def neo4j_driver(server_address):
    address = Address.parse(server_address("neo4j"), 7687)
    auth = (address.user, address.password)
    with neo4j.GraphDatabase.driver(str(address), auth=auth, notifications_min_severity="OFF") as driver:
        yield driver


@pytest.fixture
def store_address(backend, tmp_path, server_address, request):
    """An empty store. Every test that uses it runs on each backend that was asked for."""
    if backend == "sqlite":
        return str(tmp_path / "everwas.db")
    address = server_address(backend)
    if backend == "neo4j":
        with request.getfixturevalue("neo4j_driver").session() as session:
            session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS").consume()
    else:
        with closing(redis.from_url(address.replace("falkordb://", "redis://"))) as client:
            client.flushall()
    return address

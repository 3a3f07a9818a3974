import pytest

from tests.support.postgres import PgBouncer
from tests.support.stores import emptied


@pytest.fixture
def postgres(backend, database_server):
    """The run's own server, with an empty store. Whatever else a test makes there as the role `app` is dropped."""
    server = database_server(backend)
    emptied(backend, server.address)
    yield server
    server.as_superuser("DROP SCHEMA IF EXISTS spare CASCADE", "ALTER ROLE app RESET ALL", database="app")


@pytest.fixture
def pgbouncer(postgres):
    with PgBouncer.running(database=postgres) as pooler:
        yield pooler

"""Finds the store's schema, and brings its tables up to this release's format."""

import logging
from importlib.resources import files
from typing import Any

from psycopg import AsyncConnection

from store.formats import FORMAT_VERSION, Format, require_readable
from store.postgres.address import Address
from store.postgres.columns import Schema
from store.protocol import StoreUnavailable

log = logging.getLogger(__name__)

_MIGRATIONS = sorted((files("store.postgres") / "migrations").iterdir(), key=lambda script: script.name)
STEPS = len(_MIGRATIONS)
_LOCK = int.from_bytes(b"EVWS")
# A store that exists comes first, so that a later grant does not leave it behind.
_DEFAULT_SCHEMA = """SELECT coalesce(
    (SELECT schemaname FROM pg_tables WHERE tablename = 'everwas_format' AND schemaname = ANY(current_schemas(false))
     ORDER BY array_position(current_schemas(false), schemaname) LIMIT 1),
    (SELECT nspname FROM pg_namespace WHERE nspname = 'everwas'),
    CASE WHEN NOT has_database_privilege(current_database(), 'CREATE') THEN current_schema() END,
    'everwas'
)"""
_MAY_CREATE = """SELECT coalesce(
    (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = %s),
    has_database_privilege(current_database(), 'CREATE')
)"""


async def find_schema(connection: AsyncConnection[Any], address: Address) -> Schema:
    return Schema(address.schema or await _value(connection, _DEFAULT_SCHEMA))


async def steps_done(connection: AsyncConnection[Any], address: Address, schema: Schema) -> int:
    """Raises if the store has a later format, or is missing and cannot be made."""
    exists = "SELECT true FROM pg_tables WHERE schemaname = %s AND tablename = 'everwas_format'"
    if not await _value(connection, exists, schema.name):
        if not await _value(connection, _MAY_CREATE, schema.name):
            raise StoreUnavailable(
                f"{address} does not let this role create tables in the schema {schema}. "
                "Use a role that owns the database, or name a schema of its own with ?schema=."
            )
        return 0
    found = Format(*await _value(connection, f"SELECT ARRAY[version, steps] FROM {schema}.everwas_format"))
    require_readable(str(address), found, STEPS)
    return found.steps


async def migrate(connection: AsyncConnection[Any], address: Address, schema: Schema) -> None:
    """All in one transaction, whose lock and settings end with it, as a pooler needs."""
    if await steps_done(connection, address, schema) == STEPS:
        return
    async with connection.transaction():
        await connection.execute(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0; "
            f"SET LOCAL lock_timeout = 0; SET LOCAL search_path = {schema}; SELECT pg_advisory_xact_lock({_LOCK})"
        )
        # Asked again under the lock, since another process may be starting too.
        if (done := await steps_done(connection, address, schema)) == STEPS:
            return
        if done:
            # Every commit reads this table first, so none runs during the upgrade.
            await connection.execute("LOCK TABLE everwas_format")
        # IF NOT EXISTS would need the right to create a schema even where there is one.
        elif not await _value(connection, "SELECT true FROM pg_namespace WHERE nspname = %s", schema.name):
            await connection.execute(f"CREATE SCHEMA {schema}")
        for script in _MIGRATIONS[done:]:
            await connection.execute(script.read_bytes())
        await connection.execute("UPDATE everwas_format SET version = %s, steps = %s", (FORMAT_VERSION, STEPS))


async def warn_if_not_durable(connection: AsyncConnection[Any], address: Address) -> None:
    if await _value(connection, "SHOW fsync") == "off":
        log.warning("%s has fsync off. Unless its storage makes up for that, a crash can lose writes.", address)


async def _value(connection: AsyncConnection[Any], sql: str, *values: str) -> Any:
    row = await (await connection.execute(sql, values or None)).fetchone()
    return row[0] if row else None

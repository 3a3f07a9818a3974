"""A libpq URL, with two parameters of Everwas's own. No message repeats any part that could be of a password."""

from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import unquote

from psycopg import AsyncConnection, ProgrammingError, pq
from psycopg.conninfo import conninfo_to_dict

from store.protocol import StoreUnavailable

_POOL_SIZE = 10
_LONGEST_NAME_BYTES = 63
# Left to itself, libpq waits for minutes or hours for a server that has vanished.
_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
    "fallback_application_name": "everwas",
}
_MALFORMED = (
    "The store's URL is not of the form postgresql://user:password@host:port/database?name=value. "
    "Percent-encode any of @ : / ? # [ ] % & and spaces in the password and the values."
)


@dataclass(frozen=True, slots=True)
class Address:
    libpq: dict[str, Any] = field(repr=False)
    schema: str | None
    pool_size: int

    @classmethod
    def parse(cls, url: str) -> Self:
        location, _, query = url.partition("://")[2].partition("?")
        login, _, _ = location.rpartition("@")
        pairs = [pair.partition("=") for pair in query.split("&") if pair]
        # Each of these is what a password that was cut short looks like.
        if "@" in login + query or "/" in login or not all(equals for _, equals, _ in pairs):
            raise StoreUnavailable(_MALFORMED)
        given = {name: value for name, _, value in pairs}
        schema, pool_size = unquote(given.pop("schema", "")), given.pop("pool_size", str(_POOL_SIZE))
        _check(given, schema, pool_size)
        try:
            libpq = conninfo_to_dict(f"postgresql://{location}?{'&'.join(map('='.join, given.items()))}")
        except (ProgrammingError, UnicodeError):
            raise StoreUnavailable(_MALFORMED) from None
        if not all(port.isdecimal() for port in str(libpq.get("port", "")).split(",") if port):
            raise StoreUnavailable(_MALFORMED)
        return cls({**_DEFAULTS, **libpq, "client_encoding": "UTF8"}, schema or None, int(pool_size))

    async def connect(self) -> AsyncConnection[Any]:
        # A prepared statement belongs to a session, which a pooler may swap between transactions.
        return await AsyncConnection.connect(autocommit=True, prepare_threshold=None, **self.libpq)

    def __str__(self) -> str:
        place = ":".join(self.libpq[part] for part in ("host", "port") if part in self.libpq)
        return f"PostgreSQL at {place}" if place else "PostgreSQL"


def _check(libpq: dict[str, str], schema: str, pool_size: str) -> None:
    known = {"ssl", *(option.keyword.decode() for option in pq.Conninfo.get_defaults())}
    if unknown := sorted(libpq.keys() - known):
        # With the password among the parameters, this name may be the rest of it.
        which = "a parameter" if libpq.keys() & {"password", "sslpassword"} else f"the parameter {unknown[0]}"
        raise StoreUnavailable(f"The store's URL has {which}, which neither libpq nor Everwas knows. Remove it.")
    if not (pool_size.isdecimal() and len(pool_size) < 5 and int(pool_size)):
        raise StoreUnavailable("pool_size in the store's URL must be a number from 1 to 9999.")
    if len(schema.encode()) > _LONGEST_NAME_BYTES or "\0" in schema:
        raise StoreUnavailable(f"schema in the store's URL must be a name of up to {_LONGEST_NAME_BYTES} bytes.")

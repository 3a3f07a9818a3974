"""Turns what PostgreSQL refuses into the protocol's errors."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import errors

from store.postgres.address import Address
from store.protocol import StaleVersion, StoreFull, StoreUnavailable

_ADVICE: dict[type[psycopg.Error], str] = {
    errors.InsufficientPrivilege: "Use a role that owns the database, or name a schema of its own with ?schema=.",
    errors.ReadOnlySqlTransaction: "Connect to the primary server, with a role that may write.",
    errors.DiskFull: "Check that its disk has free space.",
    errors.LockNotAvailable: "Another session keeps the store locked. Try again.",
    errors.QueryCanceled: "If it ran out of time, raise the role's statement_timeout.",
    errors.UndefinedTable: "Restore the store's tables, or restart Everwas to begin an empty store.",
    errors.DuplicateTable: "Name another schema with ?schema=.",
    errors.UntranslatableCharacter: "Name a schema that the database's encoding can spell.",
    errors.RaiseException: "Upgrade Everwas.",
}
_OUTAGES = (psycopg.OperationalError, psycopg.InternalError, psycopg.InterfaceError)


@contextmanager
def failures(address: Address) -> Iterator[None]:
    """Whatever passes through unchanged is a fault of Everwas."""
    try:
        yield
    except (errors.SerializationFailure, errors.DeadlockDetected, errors.UniqueViolation) as error:
        raise StaleVersion from error
    except errors.ProgramLimitExceeded as error:
        raise StoreFull(f"PostgreSQL cannot hold this: {cause_of(error)}. Use shorter uuids, or send less.") from error
    except psycopg.Error as error:
        if not isinstance(error, (*_OUTAGES, *_ADVICE)):
            raise
        raise StoreUnavailable(_explained(address, error)) from error


def _explained(address: Address, error: psycopg.Error) -> str:
    cause = cause_of(error)
    if error.sqlstate:
        return f"{address} answered: {cause}. {_ADVICE.get(type(error), 'See its log.')}"
    # An error in connecting comes with no code.
    if "authentication failed" in cause or "no password supplied" in cause:
        return f"{address} refused the login. Give it in the URL, as postgresql://user:password@host/database."
    if (refusal := cause.partition("FATAL:")[2].strip()).endswith("does not exist"):
        return f"{address} answered: {refusal}. Create it, or correct the URL."
    return f"{address} cannot be reached: {cause}. Check that it is running, and the URL."


def cause_of(error: psycopg.Error) -> str:
    """Further lines may quote stored data."""
    return (error.diag.message_primary or str(error)).partition("\n")[0].rstrip(".")

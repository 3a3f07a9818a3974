"""Opens the file, and brings its tables up to this release's format."""

import sqlite3
from importlib.resources import files
from pathlib import Path

from store.protocol import StoreUnavailable

APPLICATION_ID = int.from_bytes(b"EVWS")
_MIGRATIONS = sorted((files("tests.released.backend") / "migrations").iterdir(), key=lambda script: script.name)
FORMAT_VERSION = len(_MIGRATIONS)
_LOCK_WAIT_SECONDS = 30


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000"
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    if format_of(connection, path) == FORMAT_VERSION:
        return
    connection.execute("PRAGMA journal_mode = WAL")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Asked again under the lock, since another process may be starting on the same file.
        for script in _MIGRATIONS[format_of(connection, path) :]:
            # executescript would commit first, and so give up the lock.
            for statement in script.read_text(encoding="utf-8").split(";\n"):
                connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def format_of(connection: sqlite3.Connection, path: Path) -> int:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise StoreUnavailable(f"{path} is another program's database. Choose another file with --store.")
    if version > FORMAT_VERSION:
        raise StoreUnavailable(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade Everwas."
        )
    return int(version)

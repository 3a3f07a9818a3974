"""Opens the file, and brings its tables up to this release's format."""

import sqlite3
from importlib.resources import files
from pathlib import Path

from store.formats import FORMAT_VERSION, Format, require_readable
from store.protocol import StoreUnavailable
from store.sqlite.turns import LOCK_WAIT_SECONDS, writing_turn
from store.sqlite.volumes import warn_if_on_network

APPLICATION_ID = int.from_bytes(b"EVWS")
_MIGRATIONS = sorted((files("store.sqlite") / "migrations").iterdir(), key=lambda script: script.name)
# The function that a connection needs in order to commit; see 003_fence.sql.
_FENCE = "format version 2, which the store has now. Upgrade Everwas"


def connect(path: Path, lock_wait_seconds: float = LOCK_WAIT_SECONDS) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=lock_wait_seconds, isolation_level=None, check_same_thread=False)
    try:
        connection.create_function(_FENCE, 0, lambda: None)
        # Without it, a sync on macOS leaves the data in the drive's cache. Other systems ignore it.
        connection.execute("PRAGMA fullfsync = ON")
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000"
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def is_current(connection: sqlite3.Connection, path: Path) -> bool:
    return format_of(connection, path).steps == len(_MIGRATIONS)


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    warn_if_on_network(path)
    if is_current(connection, path):
        return
    connection.execute("PRAGMA journal_mode = WAL")
    with writing_turn(path), connection:
        connection.execute("BEGIN IMMEDIATE")
        # Asked again under the lock, since another process may be starting on the same file.
        for script in _MIGRATIONS[format_of(connection, path).steps :]:
            # executescript would commit first, and so give up the lock.
            for statement in script.read_text(encoding="utf-8").split(";\n"):
                connection.execute(statement)
        connection.execute("REPLACE INTO Migration (rowid, steps) VALUES (1, ?)", (len(_MIGRATIONS),))
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def format_of(connection: sqlite3.Connection, path: Path) -> Format:
    application, version, tables, counts_steps = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master), (SELECT count(*) FROM sqlite_master WHERE name = 'Migration') "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise StoreUnavailable(f"{path} is another program's database. Choose another file with --store.")
    steps = connection.execute("SELECT steps FROM Migration").fetchone()[0] if counts_steps else version
    found = Format(version, steps)
    require_readable(str(path), found, len(_MIGRATIONS))
    return found

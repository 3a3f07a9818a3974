"""Copies and compacts a store's file. Both may run while servers use it."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from store.kinds import INDEXED_KINDS
from store.protocol import StoreUnavailable
from store.sqlite.database import connect, format_of, migrate
from store.sqlite.statements import table


def back_up(path: Path, destination: Path) -> None:
    """The copy is the store at one commit. It appears whole, or not at all."""
    if destination.exists():
        raise StoreUnavailable(f"{destination} exists, and a backup never overwrites. Choose another name.")
    with _opened(path, "backed up") as source, TemporaryDirectory(dir=destination.parent) as folder:
        partial = Path(folder, destination.name)
        with closing(connect(partial)) as copy:
            # All pages in one step, and so from one snapshot, which holds up no writer.
            source.backup(copy)
        shutil.copymode(path, partial)
        partial.replace(destination)


def compact(path: Path) -> None:
    """Afterwards nothing that was erased is left in the file or its write-ahead log."""
    with _opened(path, "compacted") as connection:
        migrate(connection, path)
        for kind in INDEXED_KINDS:
            # A token index only marks its entries as deleted, until its segments are merged.
            index = table(kind, "Token")
            connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        connection.execute("VACUUM")
        busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise StoreUnavailable(f"A long read of {path} kept its old pages in use. Run compact again.")


def size_on_disk(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, Path(f"{path}-wal")) if file.exists())


@contextmanager
def _opened(path: Path, done: str) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise StoreUnavailable(f"There is no store at {path}. Name its file with --store.")
    try:
        with closing(connect(path)) as connection:
            # It refuses a newer format. An older one is not upgraded: a backup may be meant to come first.
            format_of(connection, path)
            yield connection
    except (sqlite3.DatabaseError, OSError) as error:
        raise StoreUnavailable(f"{path} cannot be {done}: {error}.") from error

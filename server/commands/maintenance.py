"""`everwas backup` and `everwas compact`"""

from pathlib import Path
from typing import Annotated

import typer

from memory.common.errors import BadInput, Unsupported
from server.flags import StoreFlag


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: everwas backup backups/monday.db --store everwas.db")(backup)
    app.command(epilog="Example: everwas compact --store everwas.db")(compact)


def backup(
    destination: Annotated[Path, typer.Argument(help="A new file, which can itself be served with --store.")],
    store: StoreFlag = None,
) -> None:
    """Copy a SQLite store, even while it is served."""
    from store.sqlite import maintenance

    path = _sqlite_file(store)
    if not destination.parent.is_dir():
        raise BadInput(f"The folder {destination.parent} does not exist. Create it, or choose another place.")
    maintenance.back_up(path, destination)
    typer.echo(f"Backed up {path} to {destination} ({maintenance.size_on_disk(destination):,} bytes).")


def compact(store: StoreFlag = None) -> None:
    """Shrink a SQLite store, and clear out erased text."""
    from store.sqlite import maintenance

    path = _sqlite_file(store)
    before = maintenance.size_on_disk(path)
    maintenance.compact(path)
    typer.echo(f"Compacted {path} from {before:,} to {maintenance.size_on_disk(path):,} bytes.")


def _sqlite_file(flag: str | None) -> Path:
    from server.settings import load_without_credentials
    from store.sqlite.backend import file_path

    address = load_without_credentials(store=flag).store
    if "://" in address and not address.startswith("sqlite://"):
        raise Unsupported("This works on a SQLite file. For another store, use its own tools or `everwas export`.")
    return file_path(address)

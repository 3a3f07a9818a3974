"""`everwas export`"""

import shutil
import sys
from enum import StrEnum
from tempfile import TemporaryFile
from typing import Annotated

import typer

from server.flags import StoreFlag

_EXAMPLES = """Examples:

\b
  everwas export --group team > team.jsonl
  everwas export --group team --format csv > team.csv
"""


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    GRAPHML = "graphml"


def register(app: typer.Typer) -> None:
    app.command(epilog=_EXAMPLES)(export)


def export(
    group: Annotated[
        str, typer.Option(metavar="ID", help='The group to write.  [default: ""]', show_default=False)
    ] = "",
    store: StoreFlag = None,
    form: Annotated[
        Format, typer.Option("--format", help="jsonl is the whole group; csv and graphml hold its facts.")
    ] = Format.JSONL,
) -> None:
    """Write a group to standard output.

    The default format holds everything, with ids, recorded times and history, and `everwas import` restores it on any
    store. It shows the group at one moment, even while a server is running.
    """
    import asyncio

    from memory.files.csv_export import write_csv
    from memory.files.exporting import write_records
    from memory.files.graphml import write_graphml
    from memory.files.snapshots import write_snapshot
    from server.opening import open_memory, require_store
    from server.settings import load_settings

    settings = load_settings(store=store, engine="local")
    require_store(settings)
    write = {Format.JSONL: write_records, Format.CSV: write_csv, Format.GRAPHML: write_graphml}[form]
    # What has gone to standard output could not be taken back if the group changed meanwhile.
    with TemporaryFile() as spool:

        async def fill() -> None:
            async with open_memory(settings) as memory:
                await write_snapshot(memory.reader(), group, spool, write)

        asyncio.run(fill())
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.buffer.flush()

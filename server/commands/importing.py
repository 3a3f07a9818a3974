"""`everwas import`"""

from pathlib import Path
from typing import Annotated

import typer

from server.flags import StoreFlag

_EXAMPLES = """Examples:

\b
  everwas import people.csv --group team
  everwas import facts.jsonl --skip-invalid --dry-run
  everwas import prices.csv --column subject=Product --column valueType=Type --column unit=Currency
  everwas import graph.json --ontology ontology.json --group notes
  everwas export --group team | everwas import - --store neo4j://localhost
"""


def register(app: typer.Typer) -> None:
    app.command("import", epilog=_EXAMPLES)(import_files)


def import_files(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The files to read; - is standard input.")],
    group: Annotated[
        str | None,
        typer.Option(metavar="ID", help='The group to fill.  [default: "", or for an export the group that it names]'),
    ] = None,
    store: StoreFlag = None,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Store the good rows, and list the bad ones.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and report, and store nothing.")] = False,
    ontology: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Set the group's ontology first: ours, or Graphista's.")
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/2024.  [default: as the other dates show]"),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="For files that are not UTF-8 or UTF-16, such as cp1252.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=HEADER", help="Fill a field of TripleInput from this column. Repeat it for others."
        ),
    ] = None,
) -> None:
    """Import triples, graphs, texts or an export.

    Reads triples as JSON Lines, a JSON array, CSV or TSV; the graph.json of DataMind or Graphista; .txt and .md as
    episodes; and what `everwas export` writes. Every row is checked before any is stored, importing a file again
    changes nothing, and a running server sees the result.
    """
    import asyncio

    from server.import_run import ImportRun
    from server.settings import load_settings

    settings = load_settings(store=store, engine="local")
    run = ImportRun(settings, files, group, ontology, skip_invalid, dry_run, day_first, encoding, column or [])
    asyncio.run(run.perform())

"""`everwas import`"""

from pathlib import Path
from typing import Annotated

import typer

from server.flags import EngineFlag, StoreFlag

_EXAMPLES = """Examples:

\b
  everwas import handbook.pdf notes/ --extract --group team
  everwas import conversations.json --speaker Ines --group ines
  everwas import people.csv --group team
  everwas import facts.jsonl --skip-invalid --dry-run
  everwas import prices.csv --column subject=Product --column valueType=Type --column unit=Currency
  everwas import graph.json --ontology ontology.json --group notes
  everwas export --group team | everwas import - --store postgresql://localhost/app
"""


def register(app: typer.Typer) -> None:
    app.command("import", epilog=_EXAMPLES)(import_files)


def import_files(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="The files or folders to read; - is standard input.")
    ],
    group: Annotated[
        str | None,
        typer.Option(metavar="ID", help='The group to fill.  [default: "", or for an export the group that it names]'),
    ] = None,
    store: StoreFlag = None,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Store the good rows and files, and list the bad ones.")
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
    no_header: Annotated[
        bool, typer.Option("--no-header", help="The first row is data: subject, relation, object, start, end.")
    ] = False,
    relation: Annotated[
        str | None, typer.Option(metavar="NAME", help="The relation of rows and edges that name none.")
    ] = None,
    entity_column: Annotated[
        str | None,
        typer.Option(metavar="HEADER", help="Each row is the entity named here, and its other cells become facts."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Read only this sheet of a workbook.")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When documents and undated messages were said.  [default: now]")
    ] = None,
    speaker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who 'I' is in a document, and the user in a chat.")
    ] = None,
    time_zone: Annotated[
        str, typer.Option(metavar="ZONE", help="Where a chat took place, such as Europe/Lisbon.")
    ] = "UTC",
    new_version: Annotated[
        bool, typer.Option("--new-version", help="An edited document replaces the one imported from its path.")
    ] = False,
    extract: Annotated[
        bool, typer.Option("--extract", help="Run the group's waiting jobs now, and leave none for a server.")
    ] = False,
    engine: EngineFlag = None,
) -> None:
    """Import documents, chats, tables, graphs or an export.

    Reads PDF, Word, PowerPoint, HTML, Markdown, text and e-mail files; the exports of ChatGPT, Claude, Slack and
    WhatsApp; triples as JSON, CSV, TSV or a workbook; graphs as JSON or GraphML; folders and zip archives of these;
    and what `everwas export` writes. Everything is checked before anything is stored, importing a file again changes
    nothing, and a running server sees the result.
    """
    import asyncio

    from memory.common.times import parse_moment
    from memory.files.column_map import ColumnMap
    from memory.files.read_options import ReadOptions, parse_time_zone
    from memory.files.text import check_encoding
    from server.import_run import ImportRun, reported_errors
    from server.settings import load_settings

    settings = load_settings(store=store, engine=engine if extract else "local")
    with reported_errors():
        reading = ReadOptions(
            encoding=check_encoding(encoding),
            day_first=day_first,
            columns=ColumnMap.parse(column or []),
            has_header=not no_header,
            relation=relation,
            entity_column=entity_column,
            sheet=sheet,
            said_at=None if at is None else parse_moment(at),
            speaker=speaker,
            time_zone=parse_time_zone(time_zone),
            new_version=new_version,
        )
        run = ImportRun(settings, files, group, ontology, skip_invalid, dry_run, reading, extract)
        asyncio.run(run.perform())

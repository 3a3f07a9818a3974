"""The flags that several commands share. Each defaults to None, which leaves the choice to its setting."""

from typing import Annotated

import typer

StoreFlag = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="PATH|URL",
        help="A SQLite file, or a postgresql://, neo4j://, bolt:// or falkordb:// URL.  [default: everwas.db]",
    ),
]
EngineFlag = Annotated[
    str | None,
    typer.Option(
        "--engine",
        metavar="local|claude|openai",
        help="What drives ingest and ask; claude needs ANTHROPIC_API_KEY, and openai EVERWAS_MODEL.  [default: local]",
    ),
]

"""`everwas serve`"""

from pathlib import Path
from typing import Annotated

import typer

from server.flags import EngineFlag, StoreFlag

_EXAMPLES = """Examples:

\b
  everwas serve --demo
  everwas serve --store postgresql://localhost/app --workers 4
  EVERWAS_API_KEYS='[{"key": "...", "groups": ["*"], "role": "admin"}]' everwas serve --host 0.0.0.0

Each flag is also a variable, such as EVERWAS_PORT. docs/settings.md lists these and the rest.
"""


def register(app: typer.Typer) -> None:
    app.command(epilog=_EXAMPLES)(serve)


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.  [default: 127.0.0.1]")] = None,
    port: Annotated[
        int | None, typer.Option(help="The port to listen on; 0 picks a free one.  [default: 8000]")
    ] = None,
    store: StoreFlag = None,
    engine: EngineFlag = None,
    demo: Annotated[bool, typer.Option("--demo", help="Load the group `demo`, and open GraphiQL.")] = False,
    profiles: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Import DIR/<group>/triplets/*.jsonl where changed.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes that answer requests.  [default: 1]")] = None,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Listen beyond loopback although no credential is configured.")
    ] = False,
) -> None:
    """Serve the GraphQL API, and MCP over HTTP."""
    from server.settings import load_settings

    settings = load_settings(
        host=host,
        port=port,
        store=store,
        engine=engine,
        demo=demo or None,
        profiles=profiles,
        workers=workers,
        no_auth=no_auth or None,
    )
    from server import serving

    serving.serve(settings)

"""`everwas mcp`"""

from typing import Annotated

import typer

from server.flags import EngineFlag, StoreFlag

_EXAMPLES = """Examples:

\b
  everwas mcp --group me --store ~/everwas.db
  everwas mcp --group family --speaker Ines --store ~/everwas.db

An MCP client runs this in a folder of its own choosing, so give --store a full path.
A running `everwas serve` has the same tools at /mcp/GROUP?speaker=NAME.
"""


def register(app: typer.Typer) -> None:
    app.command(epilog=_EXAMPLES)(mcp)


def mcp(
    group: Annotated[str, typer.Option(metavar="ID", help="The group that the tools read and write.")],
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Who 'I' is.  [default: User]")] = None,
    store: StoreFlag = None,
    engine: EngineFlag = None,
) -> None:
    """Serve one group to an MCP client, over standard input and output."""
    from server.settings import load_settings

    settings = load_settings(store=store, engine=engine)
    from server.mcp.stdio import serve_stdio

    serve_stdio(settings, group, speaker)

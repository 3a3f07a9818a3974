"""The `everwas` command. Commands import what is heavy only when they run, so that `--help` is quick."""

import pkgutil
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from memory.common.errors import EverwasError
from server import commands
from server.garbage import collect_less_often
from store.protocol import StoreUnavailable

_EXAMPLES = """Examples:

\b
  everwas serve --demo
  everwas mcp --group me --store ~/everwas.db
  everwas import people.csv --group team
  everwas ingest "Ines joined Corvid Systems in May 2024." --group team
  everwas ask "Where does Ines work?" --group team
"""


def build_cli() -> typer.Typer:
    app = typer.Typer(
        name="everwas",
        epilog=_EXAMPLES,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_everwas)
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    collect_less_often()
    try:
        build_cli()(arguments, prog_name="everwas")
    except (EverwasError, StoreUnavailable) as error:
        from server.terminal import printable

        sys.exit(f"Error: {printable(str(error))}")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"everwas {version('everwas')}")
        raise typer.Exit


def _everwas(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """A memory with time in it, for apps and AI agents, served over GraphQL and MCP."""

"""`everwas doctor`"""

import asyncio
from typing import TYPE_CHECKING

import typer

from server.flags import EngineFlag, StoreFlag

if TYPE_CHECKING:
    from server.options import Settings

_EXAMPLES = """Examples:

\b
  everwas doctor
  EVERWAS_MODEL=qwen3 EVERWAS_MODEL_URL=http://localhost:11434/v1 everwas doctor --engine openai
"""


def register(app: typer.Typer) -> None:
    app.command(epilog=_EXAMPLES)(doctor)


def doctor(store: StoreFlag = None, engine: EngineFlag = None) -> None:
    """Check the store, the embedder and the model, and say what to change."""
    from server.settings import load_without_credentials

    if not asyncio.run(_report(load_without_credentials(store=store, engine=engine))):
        raise typer.Exit(1)


async def _report(settings: "Settings") -> bool:
    from server.diagnosis import diagnose
    from server.terminal import printable

    all_passed = True
    async for check in diagnose(settings):
        typer.echo(f"{'ok' if check.passed else 'FAILED':8}{check.part:10}{printable(check.finding)}")
        all_passed &= check.passed
    return all_passed

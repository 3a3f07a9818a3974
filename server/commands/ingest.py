"""`everwas ingest`"""

import asyncio
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from server.flags import EngineFlag, StoreFlag
from store.jobs import Job
from store.records import EpisodeSource

if TYPE_CHECKING:
    from memory.edit.episodes import NewEpisode
    from server.options import Settings

_EXAMPLES = """Examples:

\b
  everwas ingest "Ines joined Corvid Systems in May 2024." --group team
  everwas ingest "Ines: I moved to Porto yesterday." --type message --at 2024-06-02 --saga chat --group team
  everwas ingest - --group team < notes.txt
"""


def register(app: typer.Typer) -> None:
    app.command(epilog=_EXAMPLES)(ingest)


def ingest(
    text: Annotated[str, typer.Argument(help="What to remember; - reads it from standard input.")],
    group: Annotated[str, typer.Option(metavar="ID", help='The group to write to.  [default: ""]')] = "",
    source_type: Annotated[
        EpisodeSource, typer.Option("--type", case_sensitive=False, help="The form of the text.")
    ] = EpisodeSource.TEXT,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it was said.  [default: now]")] = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Who 'I' is.")] = None,
    saga: Annotated[str | None, typer.Option(metavar="NAME", help="The series that it belongs to.")] = None,
    external_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="An id of your own, so that a rerun adds nothing.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no steps.")] = False,
    store: StoreFlag = None,
    engine: EngineFlag = None,
) -> None:
    """Store a text and extract its facts, showing each step."""
    from memory.common.times import parse_moment
    from memory.edit.episodes import NewEpisode
    from server.settings import load_settings
    from server.terminal import printable

    settings = load_settings(store=store, engine=engine)
    episode = NewEpisode(
        content=_piped() if text == "-" else text,
        source_type=source_type,
        valid_at=None if at is None else parse_moment(at).at,
        speaker=speaker,
        saga=saga,
        external_id=external_id,
    )
    job = asyncio.run(_ingest(settings, group, episode, quiet))
    if job.error:
        sys.exit(f"Error: {printable(job.error.message)} The text is stored; its job is {job.uuid}.")
    typer.echo(printable(job.summary or "Stored."))


def _piped() -> str:
    from memory.common.errors import BadInput
    from memory.files.rows import BadFile
    from memory.files.text import decode

    try:
        return decode("standard input", sys.stdin.buffer.read())
    except BadFile:
        raise BadInput(
            "Standard input is not UTF-8 or UTF-16 text. Save it as UTF-8, or use `everwas import --encoding`."
        ) from None


async def _ingest(settings: "Settings", group_id: str, episode: "NewEpisode", quiet: bool) -> Job:
    from memory.common.access import OPEN
    from memory.common.concurrency import in_background
    from memory.loops.jobs.delay import Delay
    from server.opening import open_loops
    from server.terminal import StepPrinter, printable

    printer = StepPrinter(quiet)
    async with open_loops(settings) as loops, loops.memory.working():
        (job,) = await loops.jobs.ingest(OPEN, group_id, [episode], wait=False)
        if job.error:
            await loops.jobs.retry(OPEN, [job.uuid], wait=False)
        # Only this group's jobs: the others are for a server to run.
        async with in_background(loops.jobs.worker.drain(group_id)):
            async for event in loops.jobs.progress(loops.memory.reader(), job.uuid, with_delays=True):
                if isinstance(event, Job):
                    job = event
                elif isinstance(event, Delay):
                    leaving = "The text is stored, and Ctrl-C leaves its job queued."
                    typer.echo(f"Waiting: {printable(str(event))} {leaving}", err=True)
                else:
                    printer.show(event)
    return job

"""Runs `everwas import`, and tells the terminal how it goes."""

import gc
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import typer
from rich import progress as bars
from rich.console import Console

from memory.common.errors import EverwasError, quoted
from memory.common.names import check_group_id
from memory.core import Memory
from memory.files.export_checks import CheckedExport
from memory.files.importing import Import
from memory.files.ontologies import read_ontology
from memory.files.read_options import ReadOptions
from memory.files.reading import read_bytes
from memory.files.report import Progress
from memory.files.restoring import Restore
from memory.files.rows import BadFile, BadRows, ParsedFiles, count_problems, counted
from memory.files.sources import read_sources
from memory.files.text import decode
from server.extracting import count_waiting, run_waiting
from server.opening import open_loops, open_memory
from server.options import Settings
from server.terminal import say
from store.records import Entity, Episode, Fact, PastFact
from store.sqlite.backend import is_missing_file

# The warnings, and the sentences that say what was done.
_Outcome: TypeAlias = tuple[list[str], str]
_GIL_TURN_SECONDS = 0.001


@dataclass(frozen=True, slots=True)
class ImportRun:
    settings: Settings
    files: list[Path]
    group: str | None
    ontology: Path | None
    skip_invalid: bool
    dry_run: bool
    reading: ReadOptions
    extract: bool = False

    async def perform(self) -> None:
        with _rare_collections(), _short_turns(), _progress_bar() as progress, ExitStack() as opened:
            check_group_id(self.group or "")
            progress("Reading", 0, None)
            read = read_sources(self.files, opened, self.reading, self.settings.memory.limits, progress)
            group_id = (
                read.group.group_id if isinstance(read, CheckedExport) and self.group is None else self.group or ""
            )
            async with self._memory() as memory:
                if isinstance(read, ParsedFiles):
                    warnings, outcome = await self._add(memory, group_id, read, progress)
                else:
                    warnings, outcome = await self._restore(memory, group_id, read, progress)
                has_texts = not self.dry_run and (isinstance(read, CheckedExport) or read.episodes)
                waiting = await count_waiting(memory.reader(), group_id) if has_texts else 0
        for warning in warnings:
            say(warning, err=True)
        say(outcome)
        if self.extract and not self.dry_run:
            del read
            await self._extract(group_id)
        elif waiting:
            say(
                f"{counted(waiting, 'job is', 'jobs are')} waiting to extract facts. A server on this store runs jobs; "
                "with none, run this command again with --extract."
            )

    async def _extract(self, group_id: str) -> None:
        with _progress_bar() as progress:
            async with open_loops(self.settings) as loops:
                total, failed = await run_waiting(loops, group_id, progress)
        say(f"Extracted facts from {counted(total - len(failed), 'episode')}." if total else "No job was waiting.")
        if failed and (error := failed[0].error):
            say(
                f"Error: {counted(len(failed), 'job')} failed, the first with: {error.message} "
                "The texts are stored, and retryIngest runs their jobs again.",
                err=True,
            )
            raise typer.Exit(1)

    async def _add(self, memory: Memory, group_id: str, contents: ParsedFiles, progress: Progress) -> _Outcome:
        path = self.ontology
        ontology = read_ontology(str(path), decode(str(path), read_bytes(path))) if path else None
        report = await Import(memory, group_id, ontology, self.skip_invalid, self.dry_run, progress).run(contents)
        sentences = [f"{'Would import' if self.dry_run else 'Imported'} into {_named(group_id)}: {report}."]
        if report.skipped:
            sentences.append(f"Skipped {count_problems(report.skipped)}.")
        if self.dry_run:
            sentences.append("Nothing was stored.")
        return [*(f"Skipped {problem}" for problem in report.skipped), *report.notes], " ".join(sentences)

    async def _restore(self, memory: Memory, group_id: str, export: CheckedExport, progress: Progress) -> _Outcome:
        if self.ontology:
            raise BadFile(export.file, "An export has its own ontology. Leave out --ontology.")
        restored = await Restore(memory, group_id, export, self.dry_run, progress).run()
        if restored.already_there:
            return (
                [],
                f"Nothing to do: {_named(group_id)} has this export already. To undo later writes, delete it first.",
            )
        counts = export.counts()
        held = (
            f"{counted(counts[Entity], 'entity', 'entities')}, {counted(counts[Fact], 'fact')}, "
            f"{counted(counts[PastFact], 'earlier revision')}, {counted(counts[Episode], 'episode')}"
        )
        sentences = [f"{'Would restore' if self.dry_run else 'Restored'} into {_named(group_id)}: {held}."]
        if restored.fresh_uuids:
            sentences.append("Another group of this store has the export's uuids, so the copy has new ones.")
        if self.dry_run:
            sentences.append("Nothing was stored.")
        return [], " ".join(sentences)

    @asynccontextmanager
    async def _memory(self) -> AsyncIterator[Memory]:
        settings = self.settings
        with ExitStack() as scratch:
            # Opening a SQLite store creates it, which a dry run must not do.
            if self.dry_run and is_missing_file(settings.store):
                settings = replace(settings, store=str(Path(scratch.enter_context(TemporaryDirectory()), "empty.db")))
            async with open_memory(settings) as memory:
                yield memory


@contextmanager
def reported_errors() -> Iterator[None]:
    try:
        yield
    except EverwasError as error:
        fix = "\nMend them, or add --skip-invalid to store the rest." if isinstance(error, BadRows) else ""
        say(f"Error: {error.message}{fix}", err=True)
        raise typer.Exit(1) from None


@contextmanager
def _rare_collections() -> Iterator[None]:
    """An import keeps millions of objects and makes no cycles of them, so searching them for cycles only costs time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def _short_turns() -> Iterator[None]:
    """A commit runs beside the next batch's draft, and needs the GIL for a moment after each of its statements."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_GIL_TURN_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    """Shows a bar for each stage, only on a terminal, and with no text from the files."""
    console = Console(stderr=True)
    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.TaskProgressColumn())
    with bars.Progress(
        *columns, bars.TimeRemainingColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        tasks: dict[str, bars.TaskID] = {}

        def show(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                for earlier in tasks.values():
                    bar.update(earlier, visible=False)
                tasks[stage] = bar.add_task(stage, total=total)
            bar.update(tasks[stage], completed=done)

        yield show


def _named(group_id: str) -> str:
    return f"the group {quoted(group_id)}" if group_id else "the default group"

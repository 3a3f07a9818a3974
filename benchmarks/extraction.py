"""Precision and recall of the facts that ingest stores, on labelled sentences.

    python -m benchmarks.extraction FILE... [--engine local|claude] [--errors]

A file is JSON Lines: text, said_at, an optional speaker, and facts (subject, relation, object, valid_at, invalid_at).
Each row is ingested into a group of its own, as MESSAGE if it has a speaker, and every fact of that group is counted.

A stored fact is right if a labelled one, not matched yet, has the same
- relation, and the same two names (any case, a last dot aside; in either order for a symmetric relation);
- start, to the instant. With none labelled, the fact must have none, or start when the text was said;
- end, to the instant. With none labelled, it must have none.
"Ignoring dates" drops the last two. A model is free to name relations, so the `claude` engine's groups declare the
names that the labels use, and nothing else.
"""

import argparse
import asyncio
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from memory.common.access import OPEN
from memory.common.names import fold
from memory.common.times import format_instant, parse_moment, span
from memory.core import Memory
from memory.edit.episodes import NewEpisode
from memory.edit.timelines import set_ontology
from memory.engines.local.ingest.lexicon.relations import EVERYDAY
from memory.engines.registry import choose_engine
from memory.loops.service import Loops
from memory.options import EmbeddingOptions, LoopOptions, Options
from store.instants import Instant
from store.jobs import JobStatus
from store.ontology import Ontology, RelationType
from store.query import Select
from store.records import Entity, EpisodeSource, Fact
from store.registry import open_store

SYMMETRIC = {everyday.name for everyday in EVERYDAY if everyday.symmetric}


class Label(msgspec.Struct):
    subject: str
    relation: str
    object: str
    valid_at: str | None = None
    invalid_at: str | None = None


class Row(msgspec.Struct):
    text: str
    said_at: str
    facts: list[Label]
    speaker: str | None = None


class Compared(NamedTuple):
    triple: tuple[str, ...]
    start: str | None
    end: str | None


def compared(label: Label, start: Instant | None, end: Instant | None, said_at: Instant) -> Compared:
    relation, names = fold(label.relation), [fold(name).rstrip(".") for name in (label.subject, label.object)]
    subject, target = sorted(names) if relation in SYMMETRIC else names
    written = (None if at is None else format_instant(at) for at in (None if start == said_at else start, end))
    return Compared((subject, relation, target), *written)


def labelled(row: Row) -> list[Compared]:
    def dates(label: Label) -> tuple[Instant | None, Instant | None]:
        return span(*(parse_moment(date) if date else None for date in (label.valid_at, label.invalid_at)))

    return [compared(label, *dates(label), parse_moment(row.said_at).at) for label in row.facts]


async def extracted(loops: Loops, group_id: str, row: Row, ontology: Ontology | None) -> list[Compared]:
    if ontology:
        await loops.memory.writer.write(group_id, None, partial(set_ontology, ontology=ontology))
    said_at = parse_moment(row.said_at).at
    source_type = EpisodeSource.MESSAGE if row.speaker else EpisodeSource.TEXT
    episode = NewEpisode(content=row.text, speaker=row.speaker, source_type=source_type, valid_at=said_at)
    (job,) = await loops.jobs.ingest(OPEN, group_id, [episode])
    if job.status is not JobStatus.SUCCEEDED:
        raise SystemExit(f"The job for {row.text!r} is {job.status}: {job.error}")
    reader = loops.memory.reader()
    names = {entity.uuid: entity.name for entity in await reader.select(Select(Entity, (group_id,)))}
    facts = await reader.select(Select(Fact, (group_id,)))
    names |= {fact.target: fact.value.text for fact in facts if fact.value}
    return [
        compared(Label(names[fact.source], fact.name, names[fact.target]), fact.valid_at, fact.invalid_at, said_at)
        for fact in facts
    ]


async def measure(loops: Loops, path: Path, rows: list[Row], prefix: str, show_errors: bool) -> None:
    names = sorted({label.relation for row in rows for label in row.facts})
    declared = Ontology(relation_types=tuple(RelationType(name=name) for name in names))
    ontology = declared if loops.engine.calls_model else None
    counts: Counter[str] = Counter()
    for number, row in enumerate(rows):
        wanted, found = Counter(labelled(row)), Counter(await extracted(loops, f"{prefix}-{number}", row, ontology))
        triples = [Counter(fact.triple for fact in facts.elements()) for facts in (wanted, found)]
        counts.update(wanted=wanted.total(), found=found.total(), right=(wanted & found).total())
        counts.update(undated=(triples[0] & triples[1]).total(), empty=not wanted, spoiled=bool(found and not wanted))
        if show_errors and wanted != found:
            print(row.text)
            for verdict, facts in (("missed", wanted - found), ("wrong", found - wanted)):
                for fact in facts:
                    print(f"    {verdict}: {' | '.join(fact.triple)} [{fact.start}, {fact.end})")
    print(f"{path.name}: {len(rows)} texts, {counts['wanted']} labelled facts, {counts['found']} stored")
    for title, right in (("with dates", counts["right"]), ("ignoring dates", counts["undated"])):
        precision, recall = right / max(counts["found"], 1), right / max(counts["wanted"], 1)
        print(f"  {title:15} precision {precision:.3f}  recall {recall:.3f}")
    print(f"  {counts['spoiled']} of the {counts['empty']} texts that state no fact gave one")


async def measure_all(files: dict[Path, list[Row]], options: Options, scratch: Path, show_errors: bool) -> None:
    store = await open_store(str(scratch / "extraction.db"))
    loops = Loops(Memory(store, options), choose_engine(options))
    try:
        async with loops.memory.working(), loops.working():
            for number, (path, rows) in enumerate(files.items()):
                await measure(loops, path, rows, f"file{number}", show_errors)
    finally:
        await store.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--engine", choices=("local", "claude"), default="local")
    parser.add_argument("--errors", action="store_true", help="list each fact that was missed or wrong")
    arguments = parser.parse_args()
    files = {path: msgspec.json.Decoder(Row).decode_lines(path.read_bytes()) for path in arguments.files}
    options = Options(embedding=EmbeddingOptions(embedder="none"), loops=LoopOptions(engine=arguments.engine))
    with TemporaryDirectory() as scratch:
        asyncio.run(measure_all(files, options, Path(scratch), arguments.errors))


if __name__ == "__main__":
    main()

"""Precision and recall of the facts that ingest stores, on labelled sentences.

    python -m benchmarks.extraction FILE... [--engine NAME] [--errors]

A file is JSON Lines: text, said_at, an optional speaker, and facts (subject, relation, object, valid_at, invalid_at).
Each row is ingested into a group of its own, as MESSAGE if it has a speaker. Facts between two entities are counted, if
their relation is built in or is one that the labels use.

A stored fact is right if a labelled one, not matched yet, has the same
- relation, and the same two names (any case, a last dot aside; in either order for a symmetric relation);
- start, to the instant. With none labelled, the fact must have none, or start when the text was said;
- end, to the instant. With none labelled, it must have none.
"Ignoring dates" drops the last two. On an engine with a model, the groups declare those relations.
"""

import argparse
import asyncio
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.ingesting import NamedFact, add_engine_option, facts_of_each
from memory.common.names import fold
from memory.common.times import format_instant, parse_moment, span
from memory.edit.episodes import NewEpisode
from memory.engines.local.ingest.lexicon.relations import EVERYDAY
from store.instants import Instant
from store.records import EpisodeSource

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


def stored(row: Row, facts: list[NamedFact], relations: set[str]) -> list[Compared]:
    return [
        compared(Label(subject, fact.name, target), fact.valid_at, fact.invalid_at, parse_moment(row.said_at).at)
        for subject, target, fact in facts
        if fact.name_key in relations and not fact.value
    ]


def measure(path: Path, engine: str, show_errors: bool) -> None:
    rows = msgspec.json.Decoder(Row).decode_lines(path.read_bytes())
    episodes = [
        NewEpisode(
            content=row.text,
            speaker=row.speaker,
            source_type=EpisodeSource.MESSAGE if row.speaker else EpisodeSource.TEXT,
            valid_at=parse_moment(row.said_at).at,
        )
        for row in rows
    ]
    relations = {everyday.name for everyday in EVERYDAY} | {label.relation for row in rows for label in row.facts}
    counts: Counter[str] = Counter()
    for row, facts in zip(rows, asyncio.run(facts_of_each(episodes, engine, sorted(relations))), strict=True):
        wanted, found = Counter(labelled(row)), Counter(stored(row, facts, relations))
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    add_engine_option(parser)
    parser.add_argument("--errors", action="store_true", help="list each fact that was missed or wrong")
    arguments = parser.parse_args()
    for path in arguments.files:
        measure(path, arguments.engine, arguments.errors)


if __name__ == "__main__":
    main()

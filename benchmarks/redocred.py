"""How many facts from Wikipedia openings are right, and how many are found, by the labels of Re-DocRED.

    python -m benchmarks.redocred FILE [--half tuning|held-out|both] [--engine NAME] [--sample N]

A file is JSON Lines: `sentences`, `entities` (each with its `names` and the indexes of its `sentences`), and `facts` as
[head, property, tail]. Each text is ingested into a group of its own, and every fact of that group is counted.

An end of a fact is an annotated entity if it has one of that entity's names, apart from case, punctuation and a leading
"the". A date is one if it is the same day, month or year. The annotators related two entities if any property links
them, in either direction, so neither figure checks the relation's name or its dates. `--sample` is for judging those.

- Precision is over the built-in relations between two entities. `has_role` and values are left out, since job titles
  are not annotated. It is given twice: with a fact whose end is not annotated counted as wrong, and without such facts.
- Recall is over the related pairs that share a sentence, and a fact of any relation finds one.

A model is free to name relations, so its groups declare the built-in names.
Re-DocRED is by Tan et al. (2022), under the MIT licence, and was labelled by its and DocRED's annotators.
"""

import argparse
import asyncio
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.halves import add_half_option, half
from benchmarks.ingesting import add_engine_option, facts_of_each
from memory.common.names import fold
from memory.common.times import format_instant, parse_moment
from memory.edit.episodes import NewEpisode
from memory.engines.local.ingest.lexicon.relations import EVERYDAY
from memory.english.dates import read_date
from memory.english.tokenizer import keys_of
from store.records import EpisodeSource, Fact

BUILT_IN = {everyday.name for everyday in EVERYDAY} - {"has_role"}
SAID_AT = parse_moment("2025-01-01").at


class Annotated(msgspec.Struct):
    names: list[str]
    sentences: list[int]


class Row(msgspec.Struct):
    sentences: list[str]
    entities: list[Annotated]
    facts: list[tuple[int, str, int]]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


class Found(NamedTuple):
    subject: str
    relation: str
    object: str
    # The fact with its dates, and the sentences that it was read from.
    shown: str = ""


def name_key(name: str) -> object:
    keys = [key for key in keys_of(name) if key[0].isalnum()]
    if (date := read_date(keys, 0, SAID_AT)) and date.stop == len(keys):
        return date.moment
    return "".join(filter(str.isalnum, "".join(keys[keys[:1] == ["the"] :])))


def score(row: Row, facts: Sequence[Found]) -> Counter[str]:
    named: dict[object, set[int]] = {}
    for index, entity in enumerate(row.entities):
        for name in entity.names:
            named.setdefault(name_key(name), set()).add(index)
    related = {frozenset((head, tail)) for head, _, tail in row.facts}
    near = {
        frozenset((head, tail))
        for head, _, tail in row.facts
        if not set(row.entities[head].sentences).isdisjoint(row.entities[tail].sentences)
    }
    counts = Counter(facts=len(facts), pairs=len(near))
    linked: set[frozenset[int]] = set()
    for fact in facts:
        heads, tails = (named.get(name_key(name), ()) for name in (fact.subject, fact.object))
        pairs = {frozenset((head, tail)) for head in heads for tail in tails}
        linked |= pairs
        if fact.relation in BUILT_IN:
            counts.update(built_in=1, unannotated=not pairs, right=bool(pairs & related))
    counts.update(found=len(linked & near))
    return counts


def report(counts: Counter[str]) -> None:
    built_in, right, annotated = counts["built_in"], counts["right"], counts["built_in"] - counts["unannotated"]
    print(f"{counts['facts']} facts, {built_in} of them of the built-in relations between entities")
    print(f"  ends also related by the annotators  {right / max(built_in, 1):.3f}  ({right} of {built_in})")
    print(f"  the same, where both are annotated   {right / max(annotated, 1):.3f}  ({right} of {annotated})")
    print(f"  with an end that is not annotated    {counts['unannotated']}")
    found, pairs = counts["found"], counts["pairs"]
    print(f"related pairs in one sentence, found   {found / max(pairs, 1):.3f}  ({found} of {pairs})")


def shown(row: Row, fact: Fact) -> str:
    start, end = (
        "" if at is None else "when said" if at == SAID_AT else format_instant(at)[:10]
        for at in (fact.valid_at, fact.invalid_at)
    )
    lines, offset = [f"{fact.sentence} [{start}, {end})"], 0
    for sentence in row.sentences:
        if any(offset <= first <= offset + len(sentence) for _, (first, _) in fact.quotes):
            lines.append(sentence)
        offset += len(sentence) + 1
    return "\n    ".join(lines)


async def extract_all(rows: Sequence[Row], engine: str) -> list[list[Found]]:
    episodes = [NewEpisode(content=row.text, source_type=EpisodeSource.TEXT, valid_at=SAID_AT) for row in rows]
    return [
        sorted(Found(subject, fold(fact.name), other, shown(row, fact)) for subject, other, fact in facts)
        for row, facts in zip(rows, await facts_of_each(episodes, engine, sorted(BUILT_IN)), strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    add_half_option(parser)
    add_engine_option(parser)
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="list N random facts, with their sentences")
    arguments = parser.parse_args()
    if arguments.sample < 0:
        parser.error("--sample cannot be negative")
    rows = half(msgspec.json.Decoder(Row).decode_lines(arguments.file.read_bytes()), arguments.half)
    found = asyncio.run(extract_all(rows, arguments.engine))
    print(f"{len(rows)} texts")
    report(sum(map(score, rows, found), Counter[str]()))
    facts = [fact for of_one_text in found for fact in of_one_text]
    for number, fact in enumerate(random.Random(0).sample(facts, min(arguments.sample, len(facts))), 1):
        print(f"{number}. {fact.shown}")


if __name__ == "__main__":
    main()

"""How often a chat line gives a fact with the value that its label names, on PersonaExt (Zhu et al., 2023).

    python -m benchmarks.personaext FILE [--half tuning|held-out|both] [--engine NAME] [--lines N] [--small-talk FILE]

A file is JSON Lines of `text` and `value`. Each line is one MESSAGE, in a group of its own. It is a hit if a fact about
the speaker has the value's words, in order, and is short: in a sentence of at most 12 words, or an object of at most 8.
The relation is not checked. The labels are noisy, and many name something that the line does not assert.

`--small-talk` takes a text file of lines that state nothing worth keeping, and counts those that give a fact. The
default is model-written. It is split in two like the other file.
"""

import argparse
import asyncio
from pathlib import Path
from statistics import fmean

import msgspec

from benchmarks.halves import add_half_option, half
from benchmarks.ingesting import NamedFact, add_engine_option, facts_of_each
from memory.edit.episodes import NewEpisode
from memory.english.tokenizer import keys_of
from store.records import EpisodeSource

SPEAKER = "Speaker"
_SMALL_TALK = Path(__file__).parent / "data" / "small-talk.txt"
_SENTENCE_WORDS = 12
_OBJECT_WORDS = 8


class Row(msgspec.Struct):
    text: str
    value: str


def has(text: str, value: str, most_words: int) -> bool:
    return len(text.split()) <= most_words and f" {' '.join(keys_of(value))} " in f" {' '.join(keys_of(text))} "


def report(rows: list[Row], found: list[list[NamedFact]]) -> None:
    in_object, in_either = [], []
    for row, facts in zip(rows, found, strict=True):
        own = [one for one in facts if one.subject == SPEAKER]
        in_object.append(any(has(one.object, row.value, _OBJECT_WORDS) for one in own))
        in_either.append(in_object[-1] or any(has(one.fact.sentence, row.value, _SENTENCE_WORDS) for one in own))
    print(f"{len(rows)} lines gave {sum(map(len, found))} facts")
    print(f"  a short fact has the value  {fmean(in_either):.3f}")
    print(f"  its object has the value    {fmean(in_object):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    add_half_option(parser)
    add_engine_option(parser)
    parser.add_argument("--lines", type=int, metavar="N", help="take N evenly spaced lines of the half")
    parser.add_argument("--small-talk", type=Path, metavar="FILE", default=_SMALL_TALK)
    arguments = parser.parse_args()
    rows = [*half(msgspec.json.Decoder(Row).decode_lines(arguments.file.read_bytes()), arguments.half)]
    if arguments.lines:
        rows = rows[:: max(len(rows) // arguments.lines, 1)][: arguments.lines]
    small_talk = half(arguments.small_talk.read_text(encoding="utf-8").splitlines(), arguments.half)
    episodes = [
        NewEpisode(content=text, speaker=SPEAKER, source_type=EpisodeSource.MESSAGE)
        for text in (*(row.text for row in rows), *small_talk)
    ]
    found = asyncio.run(facts_of_each(episodes, arguments.engine))
    report(rows, found[: len(rows)])
    print(f"{sum(map(bool, found[len(rows) :]))} of {len(small_talk)} lines of small talk gave a fact")


if __name__ == "__main__":
    main()

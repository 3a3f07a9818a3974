"""Seeded data: a graph with hubs, and questions about a file of triples."""

import random
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec

RELATIONS = ("knows", "cites", "supplies", "funds", "mentors", "owns", "visits", "follows")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_TWO_WORD_NAMES = 686_000


def name_of(number: int) -> str:
    """Two words, of which the first is shared by many entities, and a third once the pairs run out."""

    def word(value: int) -> str:
        return "".join(_SYLLABLES[value // len(_SYLLABLES) ** place % len(_SYLLABLES)] for place in range(3)).title()

    name = f"{word(number * 7919 % 2000)} {word(number + 2000)}"
    return name if number < _TWO_WORD_NAMES else f"{name} {word(number // _TWO_WORD_NAMES)}"


def skewed_triples(count: int, seed: int = 1) -> Iterator[dict[str, Any]]:
    """Four facts to an entity, with degrees that follow a power law. No two facts join the same pair."""
    chance, entities = random.Random(seed), range(count // 4)
    weights = list(accumulate((rank + 1) ** -0.7 for rank in entities))
    shuffled = chance.sample(entities, len(entities))
    pairs: set[tuple[int, int]] = set()
    while len(pairs) < count:
        source, rank = chance.choices(entities, cum_weights=weights, k=2)
        pair = source, shuffled[rank]
        if pair[0] != pair[1] and pair not in pairs:
            pairs.add(pair)
            # Most facts have confidence 1, and ties are what make the best paths hard to find.
            confidence = 1.0 if chance.random() < 0.5 else round(chance.uniform(0.1, 1), 2)
            relation = chance.choice(RELATIONS)
            yield {
                "subject": name_of(source),
                "relation": relation,
                "object": name_of(pair[1]),
                "confidence": confidence,
            }


def write_lines(path: Path, rows: Iterator[dict[str, Any]]) -> Path:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
    return path


def sample_triples(path: Path, count: int, seed: int = 1) -> list[dict[str, Any]]:
    return [msgspec.json.decode(line) for line in random.Random(seed).sample(path.read_bytes().splitlines(), count)]


def query_about(triple: dict[str, Any]) -> str:
    return f"{triple['subject']} {triple['relation'].replace('_', ' ')}"

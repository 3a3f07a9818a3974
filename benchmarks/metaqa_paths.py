"""Checks `reachable` along each question's gold path against a plain enumeration of simple paths.

python -m benchmarks.metaqa_paths kb.jsonl questions.jsonl
"""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from benchmarks.graph_data import GROUP, Case, parser, read_cases, remembering
from memory.common.names import fold
from memory.paths import Direction, PathFilter, PathStep, reachable
from memory.read.selectors import EntitySelector

Neighbours = dict[tuple[str, str], set[str]]


def neighbours_in(facts: str) -> Neighbours:
    neighbours: Neighbours = defaultdict(set)
    for row in msgspec.json.Decoder().decode_lines(facts):
        source, target = fold(row["subject"]), fold(row["object"])
        neighbours[source, row["relation"]].add(target)
        neighbours[target, f"^{row['relation']}"].add(source)
    return neighbours


def ends(neighbours: Neighbours, visited: Sequence[str], relations: Sequence[str]) -> Iterator[str]:
    if not relations:
        yield visited[-1]
        return
    for name in neighbours[visited[-1], relations[0]].difference(visited):
        yield from ends(neighbours, [*visited, name], relations[1:])


async def compare(name: str, facts: str, cases: list[Case]) -> bool:
    neighbours, equal, entities = neighbours_in(facts), 0, 0
    async with remembering(name, facts, engine="local") as loops:
        memory = loops.memory
        for case in cases:
            steps = [
                PathStep([step.lstrip("^")], Direction.IN if step[0] == "^" else Direction.OUT) for step in case.path
            ]
            start = EntitySelector(name=case.topic)
            listing = await reachable(memory, memory.reader(), GROUP, start, PathFilter(steps=steps))
            found = sorted([entity.name_key async for entity in listing.scan()])
            entities += len(found)
            if found == sorted(set(ends(neighbours, [fold(case.topic)], case.path))):
                equal += 1
            else:
                print(f"Differs: {case.topic} {' '.join(case.path)}")
    print(f"reachable equals brute force for {equal} of {len(cases)} gold paths, which reach {entities:,} entities")
    return equal == len(cases)


def main() -> None:
    arguments = parser(__doc__).parse_args()
    facts, cases = arguments.facts.read_text(encoding="utf-8"), read_cases(arguments.questions)
    sys.exit(not asyncio.run(compare(arguments.facts.name, facts, cases)))


if __name__ == "__main__":
    main()

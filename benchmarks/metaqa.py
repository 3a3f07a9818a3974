"""Hits@1 of `Answer.entities` on MetaQA, from the bare question.

    python -m benchmarks.metaqa kb.jsonl questions.jsonl [--engine local|claude] [--lower-case]

The local engine's rules are tuned on the questions in even places, so the odd ones are reported apart; they were in
view too, and are no held-out set. Settings come from the environment, as for the server: EVERWAS_EMBEDDER=none measures
it with no embeddings.
"""

import asyncio
from statistics import fmean
from typing import NamedTuple

from benchmarks.metaqa_data import GROUP, Case, parser, read_cases, remembering
from memory.common.access import OPEN
from memory.common.names import fold
from memory.loops.ask_run import Question
from memory.loops.asking import ask


class Result(NamedTuple):
    hops: int
    right: bool
    # It named an entity, and not a right one. The rest of the misses are refusals.
    wrong: bool


async def measure(name: str, facts: str, cases: list[Case], engine: str, lower_case: bool) -> list[Result]:
    results = []
    async with remembering(name, facts, engine=engine) as loops:
        memory = loops.memory
        if not memory.embeddings.is_off:
            await memory.embeddings.require_model()
        print(f"Engine: {engine}. Embedder: {memory.embeddings.model}.")
        for case in cases:
            answer = await ask(loops, OPEN, Question([GROUP], case.question.lower() if lower_case else case.question))
            right = any(entity.name_key in map(fold, case.answers) for entity in answer.entities[:1])
            results.append(Result(case.hops, right, bool(answer.entities) and not right))
    return results


def report(results: list[Result]) -> None:
    lengths = sorted({result.hops for result in results})
    print(f"{'hits@1':8}{'count':>7}{''.join(f'{hops:>4}-hop' for hops in lengths)}{'overall':>9}{'wrong':>7}")
    for name, part in (("even", results[::2]), ("odd", results[1::2]), ("all", results)):
        each = [[result.right for result in part if result.hops == hops] for hops in lengths]
        if part:
            figures = "".join(f"{fmean(hits):8.3f}" if hits else " " * 8 for hits in each)
            right, wrong = fmean(result.right for result in part), fmean(result.wrong for result in part)
            print(f"{name:8}{len(part):7}{figures}{right:9.3f}{wrong:7.3f}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--engine", choices=("local", "claude"), default="local")
    options.add_argument("--lower-case", action="store_true", help="ask with no capitals to show where the names are")
    arguments = options.parse_args()
    facts, cases = arguments.facts.read_text(encoding="utf-8"), read_cases(arguments.questions)
    report(asyncio.run(measure(arguments.facts.name, facts, cases, arguments.engine, arguments.lower_case)))


if __name__ == "__main__":
    main()

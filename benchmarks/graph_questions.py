"""Hits@1 of `Answer.entities` on questions about a graph, such as WorldCup2014's or MetaQA's.

    python -m benchmarks.graph_questions kb.jsonl questions.jsonl [--engine NAME] [--half held-out|tuning|both]

The engine gets the bare question. Settings come from the environment, as for the server: EVERWAS_EMBEDDER=none measures
it with no embeddings.
"""

import asyncio
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import msgspec

from benchmarks.graph_data import GROUP, Case, parser, read_cases, remembering
from benchmarks.halves import add_half_option, half
from benchmarks.ingesting import add_engine_option
from memory.common.access import OPEN
from memory.common.names import fold
from memory.loops.ask_run import Question
from memory.loops.asking import ask


class Result(NamedTuple):
    case: Case
    right: bool
    # It named an entity, and not a right one. The rest of the misses are refusals.
    wrong: bool
    # The relations of the facts that the answer cited.
    relations: set[str]


async def measure(facts: Sequence[str], cases: Sequence[Case], engine: str) -> list[Result]:
    results = []
    async with remembering("facts.jsonl", "\n".join(facts), engine=engine) as loops:
        if not loops.memory.embeddings.is_off:
            await loops.memory.embeddings.require_model()
        for case in cases:
            answer = await ask(loops, OPEN, Question([GROUP], case.question))
            right = any(entity.name_key in map(fold, case.answers) for entity in answer.entities[:1])
            results.append(Result(case, right, bool(answer.entities) and not right, {one.name for one in answer.facts}))
    return results


async def without_each_relation(facts: Sequence[str], results: Sequence[Result], engine: str) -> list[Result]:
    """Asks each question that was answered rightly again, once without each relation that its answer cited."""
    again = []
    for relation in sorted({relation for result in results if result.right for relation in result.relations}):
        rest = [line for line in facts if msgspec.json.decode(line)["relation"] != relation]
        again += await measure(rest, [one.case for one in results if one.right and relation in one.relations], engine)
    return again


def report(title: str, results: Sequence[Result]) -> None:
    print(f"{title:24}{'count':>7}{'hits@1':>8}{'wrong':>8}")
    kinds = {kind: [one for one in results if one.case.kind == kind] for kind in sorted({r.case.kind for r in results})}
    for kind, part in (*kinds.items(), ("all", results)):
        if part:
            print(f"{kind:24}{len(part):7}{fmean(one.right for one in part):8.3f}{fmean(r.wrong for r in part):8.3f}")


def main() -> None:
    options = parser(__doc__)
    add_engine_option(options)
    add_half_option(options)
    options.add_argument("--lower-case", action="store_true", help="ask with no capitals to show where the names are")
    options.add_argument("--remove-relations", action="store_true", help="ask again without the facts that answered")
    arguments = options.parse_args()
    facts = [line for line in arguments.facts.read_text(encoding="utf-8").split("\n") if line.strip()]
    cases = half(read_cases(arguments.questions), arguments.half)
    if arguments.lower_case:
        cases = [msgspec.structs.replace(case, question=case.question.lower()) for case in cases]
    results = asyncio.run(measure(facts, cases, arguments.engine))
    report("The whole graph", results)
    if arguments.remove_relations:
        report("Without a cited relation", asyncio.run(without_each_relation(facts, results, arguments.engine)))


if __name__ == "__main__":
    main()

"""Follows the items that were refused: whether the model tried each again, and how to tell a user of it."""

from collections.abc import Sequence

from msgspec import to_builtins

from memory.common.names import default_sentence
from memory.engines.llm.ingest.reading import Item, ReadChange, ReadEntity, ReadFact, Refusal
from memory.loops.ingest_run import IngestRun
from memory.loops.tools.rendering import as_json

# Two items are tries at one thing if the fields in which they agree weigh this much.
_SAME = 3
_WEIGHTS = {"name": 3, "fact": 3, "quote": 2, "subject": 1, "relation": 1, "object": 2}


def not_tried_again(refusals: Sequence[Refusal], items: Sequence[Item]) -> list[Refusal]:
    """Each item answers at most one refusal: the one that it is most like."""
    pairs = [
        (_likeness(refusal.item, item), one, other)
        for one, refusal in enumerate(refusals)
        for other, item in enumerate(items)
    ]
    answers: dict[int, int] = {}
    for likeness, one, other in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= _SAME and one not in answers and other not in answers.values():
            answers[one] = other
    return [refusal for place, refusal in enumerate(refusals) if place not in answers]


def described(run: IngestRun, item: object) -> str:
    """Says what an item stated, for someone who has not seen the model's handles."""
    match item:
        case ReadEntity():
            return item.name
        case ReadFact():
            return item.fact or default_sentence(item.subject, item.relation, item.object)
        case ReadChange():
            shown = run.evidence.facts.find(item.fact)
            return f"{item.kind.replace('_', ' ')}: {shown.sentence if shown else item.quote}"
    return item if isinstance(item, str) else as_json(item)


def _likeness(refused: object, item: Item) -> int:
    before, after = to_builtins(refused), to_builtins(item)
    if not isinstance(before, dict):
        return 0
    return sum(weight for key, weight in _WEIGHTS.items() if key in after and before.get(key) == after[key])

"""What an engine receives to answer a question, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from memory.common.access import Grant
from memory.common.when import When
from memory.core import Memory
from memory.loops.run import Run
from memory.loops.steps import StepLog
from memory.loops.usage import ModelMeter


class Turn(NamedTuple):
    question: str
    answer: str


@dataclass(frozen=True, slots=True)
class Question:
    group_ids: Sequence[str]
    text: str
    when: When | None = None
    # Oldest first.
    history: Sequence[Turn] = ()
    # Caps model calls, so the local engine has no use for it.
    max_steps: int = 12
    # The name of the entity that "I" means.
    speaker: str | None = None


class Outcome(StrEnum):
    ANSWERED = "ANSWERED"
    NO_EVIDENCE = "NO_EVIDENCE"
    BUDGET_EXHAUSTED = "BUDGET_EXHAUSTED"


class Basis(StrEnum):
    FACTS = "FACTS"
    EXCERPTS = "EXCERPTS"
    NONE = "NONE"


@dataclass(frozen=True, slots=True)
class Conclusion:
    """An engine's answer, which becomes the FINISH step. It cites by uuid (`fact_uuid`) or handle, best first.

    A citation of anything that no tool returned in this run is dropped. The episodes that support a cited fact are
    cited with it. ANSWERED becomes NO_EVIDENCE if no tool returned anything.
    """

    text: str
    outcome: Outcome = Outcome.ANSWERED
    entities: Sequence[str] = ()
    facts: Sequence[str] = ()
    episodes: Sequence[str] = ()
    # It only quotes the closest text, so even the facts that it cites may not settle the question.
    only_quotes: bool = False


class AskRun(Run):
    """The run of one question. An engine reports reasoning with `think`, and gathers evidence with `call` or `show`."""

    def __init__(self, memory: Memory, meter: ModelMeter, grant: Grant, question: Question, log: StepLog) -> None:
        super().__init__(memory, meter, memory.reader(grant.groups).groups(question.group_ids), question.when, log)
        self.grant = grant
        self.question = question

    async def before_model_call(self) -> None:
        await self.meter.charge(self.grant, 1)

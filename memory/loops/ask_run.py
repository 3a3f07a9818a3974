"""What an engine receives to answer a question, and what it gives back."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from memory.common.access import Grant
from memory.common.when import Span, When
from memory.core import Memory
from memory.embedding.passages import EpisodePassage
from memory.loops.findings import Findings
from memory.loops.run import Run
from memory.loops.steps import StepLog
from memory.loops.tools.arguments import MOST_RESULTS
from memory.loops.usage import ModelMeter
from memory.read.wording import worded_alone
from memory.search.summaries import entity_summary
from store.records import Entity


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
    # Who "I" is: an entity's name, alias or id.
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
    # The parts of `episodes` that it quotes, if the engine knows them.
    passages: Sequence[EpisodePassage] = ()
    # The time that the question itself names, if the engine knows it.
    period: Span | None = None


class AskRun(Run):
    """The run of one question. An engine reports reasoning with `think`, and gathers evidence with `call` or `show`."""

    def __init__(self, memory: Memory, meter: ModelMeter, grant: Grant, question: Question, log: StepLog) -> None:
        super().__init__(memory, meter, memory.reader(grant.groups).groups(question.group_ids), question.when, log)
        self.grant = grant
        self.question = question
        # The speaker's entity in each group that has one.
        self.speakers: Sequence[Entity] = ()

    @property
    def speaker(self) -> str | None:
        return (self.question.speaker or "").strip() or None

    @property
    def speaker_name(self) -> str:
        """The speaker may have been given by an id. It is empty if there is none."""
        return self.speakers[0].name if self.speakers else self.speaker or ""

    @property
    def looks_back(self) -> bool:
        window = (self.when or When()).window(now := self.now)
        return self.known_at is not None or (window is not None and window.end <= now)

    async def add_evidence(self, findings: Findings) -> None:
        await super().add_evidence(findings)
        evidence, at = self.evidence, (self.when or When()).moment(self.now)
        for stored, shown in zip(
            findings.facts, await worded_alone(self.reader, findings.facts, at, self.known_at), strict=True
        ):
            if shown is not stored:
                evidence.sentences[stored.fact_uuid] = shown.sentence
        for episode, passage in findings.shown:
            evidence.add_passage(episode.uuid, passage.span)
        shown_entities = findings.entities[:MOST_RESULTS]
        new = {one.uuid: one for one in shown_entities if one.summary and one.uuid not in evidence.summaries}
        evidence.summaries.update(zip(new, await asyncio.gather(*map(self._summary, new.values())), strict=True))

    async def _summary(self, entity: Entity) -> str:
        if self.looks_back or (group := await self.reader.group(entity.group_id)) is None:
            return ""
        return await entity_summary(self.memory, self.reader, group, entity, self.now)

    async def before_model_call(self) -> None:
        await self.meter.charge(self.grant, 1)

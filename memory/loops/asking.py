"""Answers a question on the chosen engine, and checks what the answer cites."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass

from memory.common.access import Grant
from memory.common.errors import BadInput, LimitExceeded
from memory.common.when import Span
from memory.core import Memory
from memory.embedding.passages import EpisodePassage
from memory.loops.ask_run import AskRun, Basis, Conclusion, Outcome, Question
from memory.loops.cited_passages import cited_passages, cited_sources
from memory.loops.service import Loops
from memory.loops.steps import StepLog, TextDelta
from memory.search.speaker import find_speakers
from store.jobs import Engine, Step, StepKind, Usage
from store.records import AnyFact, Entity, Episode

_MOST_TURNS = 100


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    outcome: Outcome
    basis: Basis
    engine: Engine
    entities: list[Entity]
    facts: list[AnyFact]
    episodes: list[Episode]
    passages: list[EpisodePassage]
    steps: list[Step]
    usage: Usage
    # The time that the question itself names, if the engine knows it.
    period: Span | None
    speakers: Sequence[Entity]


async def ask(
    loops: Loops, grant: Grant, question: Question, listener: Callable[[Step | TextDelta], None] = lambda _: None
) -> Answer:
    _check_question(loops.memory, question)
    run = AskRun(loops.memory, loops.engine.meter, grant, question, StepLog(listener))
    if run.speaker:
        run.speakers = await find_speakers(run.reader, run.groups, run.speaker)
    driver = await loops.engine.driver()
    return await _with_checked_citations(run, await driver.answer(run), loops.engine.kind)


async def ask_live(loops: Loops, grant: Grant, question: Question) -> AsyncGenerator[Step | TextDelta | Answer, None]:
    """Yields each step as it happens, then the answer. Closing it cancels the run, and any model call with it."""
    events: asyncio.Queue[Step | TextDelta | None] = asyncio.Queue()
    asking = asyncio.create_task(ask(loops, grant, question, events.put_nowait))
    asking.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
        yield asking.result()
    finally:
        asking.cancel()
        await asyncio.gather(asking, return_exceptions=True)


def _check_question(memory: Memory, question: Question) -> None:
    if not memory.limits.query("question", question.text).strip():
        raise BadInput("question is empty. Ask something.")
    if question.speaker and question.speaker.strip():
        memory.limits.identifier("speaker", question.speaker)
    most = memory.options.loops.max_ask_steps
    if not 1 <= question.max_steps <= most:
        error = BadInput if question.max_steps < 1 else LimitExceeded
        raise error(f"maxSteps is {question.max_steps}. Give a number from 1 to {most}.")
    if len(question.history) > _MOST_TURNS:
        raise LimitExceeded(f"history has {len(question.history):,} turns. Send the last {_MOST_TURNS} at most.")
    for turn in question.history:
        memory.limits.query("A question in history", turn.question)
    memory.limits.text("The text of the answers in history", "".join(turn.answer for turn in question.history))


async def _with_checked_citations(run: AskRun, conclusion: Conclusion, engine: Engine) -> Answer:
    evidence, outcome = run.evidence, conclusion.outcome
    if outcome is Outcome.ANSWERED and evidence.is_empty:
        outcome = Outcome.NO_EVIDENCE
    entities, facts = evidence.entities.among(conclusion.entities), evidence.facts.among(conclusion.facts)
    cited = [episode.uuid for episode in evidence.episodes.among(conclusion.episodes)]
    quoting, sources = await cited_sources(run, conclusion, facts)
    found = (*await run.records(Episode, cited), *sources)
    episodes = list({episode.uuid: episode for episode in found}.values())
    passages = await cited_passages(run, conclusion, quoting, episodes)
    nodes = [*(entity.uuid for entity in entities), *(episode.uuid for episode in episodes)]
    run.log.add(StepKind.FINISH, conclusion.text, nodes=nodes, edges=(fact.fact_uuid for fact in facts))
    if outcome is not Outcome.ANSWERED or not (facts or cited or entities or evidence.has_figures):
        basis = Basis.NONE
    else:
        basis = Basis.EXCERPTS if conclusion.only_quotes or (cited and not facts) else Basis.FACTS
    return Answer(
        conclusion.text,
        outcome,
        basis,
        engine,
        entities,
        facts,
        episodes,
        passages,
        run.log.steps,
        run.usage,
        conclusion.period,
        run.speakers,
    )

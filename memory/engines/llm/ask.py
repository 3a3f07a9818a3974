"""Has the model answer a question."""

from collections.abc import Sequence
from typing import Any

from anthropic.types import MessageParam

from memory.common.errors import ModelUnavailable
from memory.common.names import fold
from memory.common.when import When
from memory.engines.llm import prompts
from memory.engines.llm.anthropic import Model
from memory.engines.llm.stream_steps import NO_EVIDENCE
from memory.engines.llm.tool_loop import Conversation, Exhausted, LastWord
from memory.loops.ask_run import AskRun, Conclusion, Outcome
from memory.loops.mentions import names_in
from memory.loops.tools.catalog import READS
from memory.loops.tools.querying import Cypher
from memory.loops.tools.rendering import as_json, given, time_of
from memory.loops.tools.toolbox import Toolbox
from memory.loops.usage import Budget
from store.instants import end_or_none, start_or_none
from store.protocol import CypherStore

_TOOLS = Toolbox(READS)
_TOOLS_WITH_CYPHER = Toolbox((*READS, Cypher))


async def answer(model: Model, run: AskRun) -> Conclusion:
    options = run.memory.options.loops
    budget = Budget(run.question.max_steps, options.ask_tokens, options.ask_seconds)
    # Cypher can be held neither to some groups nor to a recorded time.
    has_cypher = isinstance(run.memory.store, CypherStore) and run.grant.is_admin_of_all and run.known_at is None
    conversation = Conversation(model, run, prompts.ASK, _TOOLS_WITH_CYPHER if has_cypher else _TOOLS, budget)
    try:
        return _conclusion(run, await conversation.hold(_opening(run)))
    except Exhausted as limit:
        return Conclusion(f"No answer was reached within the limit of {limit}.", Outcome.BUDGET_EXHAUSTED)


def _opening(run: AskRun) -> list[MessageParam]:
    messages: list[MessageParam] = []
    for turn in run.question.history:
        # The API takes no blank message.
        messages.append({"role": "user", "content": turn.question.strip() or "…"})
        messages.append({"role": "assistant", "content": turn.answer.strip() or "…"})
    times = given(now=time_of(run.now), default_time=_default_time(run.when), as_known_at=time_of(run.known_at))
    parts = (as_json(times), run.question.text)
    return [*messages, {"role": "user", "content": [{"type": "text", "text": part} for part in parts]}]


def _default_time(when: When | None) -> Any:
    when = when or When()
    if span := when.valid_during:
        return f"{time_of(start_or_none(span.start)) or ''}/{time_of(end_or_none(span.end)) or ''}"
    return "all" if when.all_time else time_of(when.valid_at) or time_of(when.known_at) or "now"


def _conclusion(run: AskRun, said: LastWord) -> Conclusion:
    evidence = run.evidence
    facts, episodes = evidence.facts.among(said.cited), evidence.episodes.among(said.cited)
    if NO_EVIDENCE in said.cited and not facts and not episodes:
        return Conclusion(said.text or "The memory holds nothing that answers this.", Outcome.NO_EVIDENCE)
    if not said.text:
        raise ModelUnavailable("The model ended its turn without an answer. Ask again.")
    entities = [entity.uuid for entity in evidence.entities.among(said.cited)]
    if facts or episodes:
        return Conclusion(said.text, Outcome.ANSWERED, entities, said.cited, said.cited)
    return _uncited(run, said.text, entities)


def _uncited(run: AskRun, text: str, entities: Sequence[str]) -> Conclusion:
    """An answer with no good citation gets the shown facts that join what it names to what was asked about."""
    shown = run.evidence.entities.records
    asked, answered = (
        [uuid for uuid, entity in shown.items() if names_in(folded, entity)]
        for folded in (fold(run.question.text), fold(text))
    )
    named = {*asked, *answered, *entities}
    facts = [
        uuid
        for uuid, fact in run.evidence.facts.records.items()
        if named.issuperset((fact.source, fact.target)) and {fact.source, fact.target} & {*answered, *entities}
    ]
    return Conclusion(text, Outcome.ANSWERED, entities or [uuid for uuid in answered if uuid not in asked], facts)

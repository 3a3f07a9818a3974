"""Has the model answer a question."""

import asyncio
from collections.abc import Sequence
from typing import Any

from memory.common.errors import ModelUnavailable
from memory.common.mentions import names_in, occurs
from memory.common.names import fold
from memory.common.when import When
from memory.engines.llm import prompts
from memory.engines.llm.chat_model import AssistantMessage, ChatModel, Message, UserMessage
from memory.engines.llm.stream_steps import NO_EVIDENCE
from memory.engines.llm.tool_loop import BudgetExceeded, FinalReply, ToolLoop
from memory.loops.ask_run import AskRun, Conclusion, Outcome
from memory.loops.findings import Findings
from memory.loops.tools.catalog import READS
from memory.loops.tools.querying import Cypher
from memory.loops.tools.rendering import as_json, optional_time, render_findings, without_empty
from memory.loops.tools.toolbox import Toolbox
from memory.loops.usage import Budget
from memory.read.history import facts_by_uuid
from memory.search.profile import profile_of
from store.instants import end_or_none, start_or_none
from store.protocol import CypherStore

_TOOLS = Toolbox(READS)
_TOOLS_WITH_CYPHER = Toolbox((*READS, Cypher))


async def answer(model: ChatModel, run: AskRun) -> Conclusion:
    options = run.memory.options.loops
    budget = Budget(run.question.max_steps, options.ask_tokens, options.ask_seconds)
    # Cypher can be held neither to some groups nor to an earlier time.
    has_cypher = isinstance(run.memory.store, CypherStore) and run.grant.is_admin_of_all and not run.looks_back
    loop = ToolLoop(model, run, prompts.ASK, _TOOLS_WITH_CYPHER if has_cypher else _TOOLS, budget)
    try:
        return _conclusion(run, await loop.run(await _opening(run)))
    except BudgetExceeded as limit:
        return Conclusion(f"No answer was reached within the limit of {limit}.", Outcome.BUDGET_EXHAUSTED)


async def _opening(run: AskRun) -> list[Message]:
    messages: list[Message] = []
    for turn in run.question.history:
        # Providers refuse a blank message.
        messages.append(UserMessage([turn.question.strip() or "…"]))
        messages.append(AssistantMessage(turn.answer.strip() or "…"))
    setting = without_empty(
        now=optional_time(run.now),
        default_time=_default_time(run.when),
        as_known_at=optional_time(run.known_at),
        speaker=run.speaker_name,
        profile=render_findings(run, await _profile(run)) if run.speakers else None,
    )
    return [*messages, UserMessage([as_json(setting), run.question.text])]


async def _profile(run: AskRun) -> Findings:
    """Shows the speaker's profile as a tool's result, so that its facts have handles and may be cited."""
    profiles = await asyncio.gather(*(profile_of(run.memory, run.reader, one, run.when) for one in run.speakers))
    uuids = [fact.fact_uuid for profile in profiles for fact in profile.facts]
    # A profile may have reworded its facts, and an answer cites them as they are stored.
    stored = await facts_by_uuid(run.reader, uuids, run.known_at)
    found = Findings(entities=run.speakers, facts=[stored[uuid] for uuid in uuids if uuid in stored])
    return await run.show("get_edges", {"node": run.speaker_name}, found)


def _default_time(when: When | None) -> Any:
    when = when or When()
    if span := when.valid_during:
        return f"{optional_time(start_or_none(span.start)) or ''}/{optional_time(end_or_none(span.end)) or ''}"
    return "all" if when.all_time else optional_time(when.valid_at) or optional_time(when.known_at) or "now"


def _conclusion(run: AskRun, reply: FinalReply) -> Conclusion:
    evidence = run.evidence
    facts, episodes = evidence.facts.among(reply.cited), evidence.episodes.among(reply.cited)
    if NO_EVIDENCE in reply.cited and not facts and not episodes:
        return Conclusion(reply.text or "The memory holds nothing that answers this.", Outcome.NO_EVIDENCE)
    if not reply.text:
        raise ModelUnavailable("The model ended its turn without an answer. Ask again.")
    entities = [entity.uuid for entity in evidence.entities.among(reply.cited)]
    if facts or episodes:
        return Conclusion(reply.text, Outcome.ANSWERED, entities, reply.cited, reply.cited)
    return _uncited(run, reply.text, entities)


def _uncited(run: AskRun, text: str, entities: Sequence[str]) -> Conclusion:
    """Cites for an answer that cited nothing valid: the shown facts that join what it names to what was asked."""
    shown = run.evidence.entities.records
    asked, answered = (
        [uuid for uuid, entity in shown.items() if names_in(folded, entity)]
        for folded in (fold(run.question.text), fold(text))
    )
    asked += (speaker.uuid for speaker in run.speakers)
    named = {*asked, *answered, *entities}
    both = fold(f"{run.question.text} {text}")
    facts = [
        uuid
        for uuid, fact in run.evidence.facts.records.items()
        if named.issuperset(fact.entity_ends)
        if (occurs(fold(fact.value.written), both) if fact.value else {*fact.entity_ends} & {*answered, *entities})
    ]
    return Conclusion(text, Outcome.ANSWERED, entities or [uuid for uuid in answered if uuid not in asked], facts)

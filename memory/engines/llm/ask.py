"""Has the model answer a question."""

from memory.common.when import When
from memory.engines.llm import prompts
from memory.engines.llm.ask_citations import conclusion_of
from memory.engines.llm.ask_notes import opening_as_notes
from memory.engines.llm.ask_opening import Opening, gather_opening
from memory.engines.llm.chat_model import AssistantMessage, ChatModel, Message, UserMessage
from memory.engines.llm.tool_loop import BudgetExceeded, ToolLoop
from memory.loops.ask_run import AskRun, Conclusion, Outcome
from memory.loops.tools.catalog import READS
from memory.loops.tools.querying import Cypher
from memory.loops.tools.rendering import as_json, optional_time, render_findings, without_empty
from memory.loops.tools.toolbox import Toolbox
from memory.loops.usage import Budget
from store.instants import SECOND, end_or_none, start_or_none
from store.protocol import CypherStore

_NO_TOOLS = Toolbox(())
_TOOLS = Toolbox(READS)
_TOOLS_WITH_CYPHER = Toolbox((*READS, Cypher))


async def answer(model: ChatModel, run: AskRun) -> Conclusion:
    options = run.memory.options.loops
    opening = await gather_opening(run)
    if options.model_schema == "compact":
        system, tools = prompts.ASK_COMPACT, _NO_TOOLS
        asked = UserMessage([opening_as_notes(run, opening), f"Question: {run.question.text}"])
    else:
        system, tools = prompts.ASK, _tools(run)
        asked = UserMessage([_opening_as_json(run, opening), run.question.text])
    budget = Budget(run.question.max_steps, options.ask_tokens, options.ask_seconds)
    try:
        return conclusion_of(run, await ToolLoop(model, run, system, tools, budget).run([*_history(run), asked]))
    except BudgetExceeded as limit:
        return Conclusion(f"No answer was reached within the limit of {limit}.", Outcome.BUDGET_EXHAUSTED)


def _tools(run: AskRun) -> Toolbox:
    # Cypher can be held neither to some groups nor to an earlier time.
    has_cypher = isinstance(run.memory.store, CypherStore) and run.grant.is_admin_of_all and not run.looks_back
    return _TOOLS_WITH_CYPHER if has_cypher else _TOOLS


def _history(run: AskRun) -> list[Message]:
    messages: list[Message] = []
    for turn in run.question.history:
        # Providers refuse a blank message.
        messages.append(UserMessage([turn.question.strip() or "…"]))
        messages.append(AssistantMessage(turn.answer.strip() or "…"))
    return messages


def _opening_as_json(run: AskRun, opening: Opening) -> str:
    setting = without_empty(
        now=optional_time(run.now // SECOND * SECOND),
        default_time=_default_time(run.when),
        as_known_at=optional_time(run.known_at),
        speaker=run.speaker_name,
    )
    return as_json(setting | {name: render_findings(run, found) for name, found in opening._asdict().items() if found})


def _default_time(when: When | None) -> str:
    when = when or When()
    if span := when.valid_during:
        return f"{optional_time(start_or_none(span.start)) or ''}/{optional_time(end_or_none(span.end)) or ''}"
    return "all" if when.all_time else optional_time(when.valid_at) or optional_time(when.known_at) or "now"

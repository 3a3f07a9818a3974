"""Has the model extract from an episode, a conversation for each chunk."""

import re
from datetime import timedelta, timezone
from typing import Any

import msgspec
from msgspec.structs import replace

from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import LimitExceeded
from memory.engines.llm import ingest_context, prompts
from memory.engines.llm.chat_model import ChatModel, UserMessage
from memory.engines.llm.chunks import chunks
from memory.engines.llm.tool_loop import BudgetExceeded, ToolLoop
from memory.loops.findings import Findings, clipped
from memory.loops.ingest_run import IngestRun
from memory.loops.local_time import local_now
from memory.loops.tools.catalog import READS, WRITES
from memory.loops.tools.rendering import as_json, optional_time, render_findings, without_empty
from memory.loops.tools.toolbox import Toolbox
from memory.loops.usage import Budget
from store.instants import to_datetime
from store.records import Episode

_TOOLS = Toolbox(READS, WRITES)
_EARLIER_TURNS = 6
_OVERLAP_CHARS = 500
# What is left where the episode repeated a `context`.
_GAP = re.compile(" {20,}")


async def extract(model: ChatModel, run: IngestRun) -> str | None:
    options, content = run.memory.options.loops, await run.readable_content()
    episode = run.episode if content == run.episode.content else replace(run.episode, content=_GAP.sub(" ", content))
    if not episode.content.strip():
        return None
    parts = await run_in_thread_if_large(
        len(episode.content) // 1000, lambda: chunks(episode, options.ingest_chunk_chars)
    )
    for place in range(len(parts)):
        # A part of JSON has lines of its own making, and is not found.
        run.part_start = max(run.part_start, content.find(parts[place][:_OVERLAP_CHARS], run.part_start + bool(place)))
        opening = as_json(await _message(run, parts, place))
        budget = Budget(options.ingest_calls, options.ingest_tokens, options.ingest_seconds)
        try:
            reply = await ToolLoop(model, run, prompts.INGEST, _TOOLS, budget).run([UserMessage([opening])])
        except BudgetExceeded as limit:
            raise LimitExceeded(
                f"The model did not finish within the limit of {limit}, so nothing was extracted. "
                "Raise that limit or lower EVERWAS_INGEST_CHUNK_CHARS, then use retryIngest."
            ) from None
        if len(parts) == 1:
            return reply.text or None
        run.think(f"Part {place + 1} of {len(parts)} is done. {reply.text}".strip())
    return None


async def _message(run: IngestRun, parts: list[str], place: int) -> dict[str, Any]:
    episode = run.episode
    turns = await run.earlier_turns(_EARLIER_TURNS)
    text_before = parts[place - 1][-_OVERLAP_CHARS:] if place else ""
    known = await ingest_context.known_records(run, f"{parts[place]}\n{text_before}", turns)
    return without_empty(
        ontology=msgspec.to_builtins(run.ontology),
        relations_in_use=await ingest_context.relations_in_use(run),
        known=render_findings(run, known) if known.entities else None,
        earlier_turns=render_findings(run, Findings(episodes=turns)).get("episodes"),
        episode=without_empty(
            form=episode.source_type,
            title=None if episode.content.lstrip().startswith(episode.name.removesuffix("…")) else episode.name,
            source=clipped(episode.source_description, _OVERLAP_CHARS),
            speaker=episode.speaker,
            said_at=_local_time(episode),
            weekday=to_datetime(local_now(episode)).strftime("%A"),
            part=f"{place + 1} of {len(parts)}" if len(parts) > 1 else None,
            text_before=text_before,
            text=parts[place],
        ),
    )


def _local_time(episode: Episode) -> str | None:
    """Gives the time as it was sent, so that its date is the sender's "today"."""
    if not episode.utc_offset:
        return optional_time(episode.valid_at)
    return to_datetime(local_now(episode)).replace(tzinfo=timezone(timedelta(seconds=episode.utc_offset))).isoformat()

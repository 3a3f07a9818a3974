"""Gathers what comes with a question, so that an easy one takes one model call: a first search, and the profile."""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from memory.common.when import When
from memory.loops.ask_run import AskRun
from memory.loops.findings import Findings
from memory.loops.tools.searching import Search
from memory.read.history import facts_by_uuid
from memory.search.layout import PROFILE_CHARS
from memory.search.profile import read_profile

_HITS = 8
_HITS_FOR_LAST_TURN = 4
_MOST_ENTITIES = 3
_EPISODE_CHARS = 800
_TURN_CHARS = 200
# Pinned facts get all the room of a usual profile.
_UNPINNED_CHARS = 600


class Opening(NamedTuple):
    """Each is logged as a tool's result, so its records have handles and may be cited. None repeats another's."""

    search: Findings
    # Finds what "she" or "since when?" may refer to.
    search_with_last_turn: Findings | None
    profile: Findings | None


async def gather_opening(run: AskRun) -> Opening:
    question = run.question
    search = await _search(run, question.text, _HITS)
    with_last_turn = None
    if question.history:
        query = " ".join(text[:_TURN_CHARS] for text in (question.text, *question.history[-1]))
        found = await _search(run, query[: run.memory.limits.max_query_chars], _HITS_FOR_LAST_TURN)
        with_last_turn = found if found.node_uuids else None
    return Opening(search, with_last_turn, await _profile(run) if run.speakers else None)


async def _search(run: AskRun, query: str, limit: int) -> Findings:
    found, shown = await Search(query=query, limit=limit).use(run), run.evidence
    # The profile shows the speaker.
    known = {*shown.entities.records, *(speaker.uuid for speaker in run.speakers)}
    facts = [fact for fact in found.facts if fact.fact_uuid not in shown.facts.records]
    entities = [entity for entity in found.entities if entity.uuid not in known][:_MOST_ENTITIES]
    episodes = [episode for episode in found.episodes if episode.uuid not in shown.episodes.records]
    kept = episodes[: limit // 2]
    found = replace(
        found,
        facts=facts,
        entities=entities,
        episodes=kept,
        is_partial=found.is_partial or len(kept) < len(episodes),
        episode_chars=_EPISODE_CHARS,
    )
    return await run.show(Search.NAME, {"query": query, "limit": limit}, found)


async def _profile(run: AskRun) -> Findings:
    found = await asyncio.gather(*(run.reader.group(speaker.group_id) for speaker in run.speakers))
    groups = {group.group_id: group for group in found if group}
    speakers = [speaker for speaker in run.speakers if speaker.group_id in groups]
    profile = await read_profile(
        run.memory, run.reader, groups, speakers, run.when or When(), run.now, PROFILE_CHARS, _UNPINNED_CHARS
    )
    listed = (fact.fact_uuid for line in (*profile.pinned, *profile.others) for fact in line.facts)
    uuids = [uuid for uuid in listed if uuid not in run.evidence.facts.records]
    # A profile may have reworded its facts, and an answer cites them as they are stored.
    stored = await facts_by_uuid(run.reader, uuids, run.known_at)
    facts = [stored[uuid] for uuid in uuids if uuid in stored]
    findings = Findings(entities=speakers, facts=facts, is_partial=bool(profile.unread_pinned))
    return await run.show("get_edges", {"node": run.speaker_name}, findings)

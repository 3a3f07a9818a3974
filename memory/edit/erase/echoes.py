"""Blanks forgotten words where an episode repeats a `context` or a profile that had them. No fact points there."""

import asyncio
import json
import re
from collections.abc import Collection, Iterable

from memory.common.blanking import Blanks
from memory.common.indexing import Facet, having
from memory.common.own_context import SECTIONS, own_context_spans
from memory.common.terms import STOP_TERMS, phrase_terms
from memory.edit.erase.said_words import with_blanks
from memory.write import leftovers
from memory.write.draft import Draft
from store.query import Compare, Select
from store.records import Episode


async def blank_echoes(draft: Draft, phrases: Collection[str], after: str = "") -> set[str]:
    """Blanks each of the phrases in what Everwas itself wrote, and gives the uuids of the episodes that changed.

    It searches a part of the episodes whose uuids come after `after`, and notes the rest in the group's `leftovers`.
    """
    group = (draft.group_id,)
    lines = {" ".join(phrase.split()) for phrase in phrases}
    keys = {max(terms, key=len) for line in lines if (terms := {*phrase_terms(line)} - STOP_TERMS)}
    if not keys:
        return set()
    has_heading = having(group, Facet.WORD, phrase_terms(" ".join(SECTIONS)))
    where = having(group, Facet.WORD, keys), has_heading, Compare("uuid", ">", after)
    episodes = await draft.query(Select(Episode, group, where, ("uuid",), limit=leftovers.MOST_AT_ONCE))
    if len(episodes) == leftovers.MOST_AT_ONCE:
        leftovers.leave_echoes(draft, lines, episodes[-1].uuid)
    # A context may have come back inside a JSON string.
    spellings = {spelling for line in lines for spelling in (line, json.dumps(line)[1:-1])}
    blanked = await asyncio.to_thread(lambda: [_without(episode, spellings) for episode in episodes])
    return {draft.put(now).uuid for before, now in zip(episodes, blanked, strict=True) if now != before}


def _without(episode: Episode, phrases: Iterable[str]) -> Episode:
    content = episode.content
    blanks = Blanks(content)
    for start, end in own_context_spans(content):
        echo = content[start:end]
        for phrase in filter(echo.__contains__, phrases):
            for found in re.finditer(rf"(?<![A-Za-z0-9]){re.escape(phrase)}(?![A-Za-z0-9])", echo):
                blanks.add((start + found.start(), start + found.end()))
    return with_blanks(episode, blanks)

"""`forget`: erases facts with the words that said them, and whole episodes."""

import asyncio
from collections.abc import Sequence
from functools import partial

from memory.common.errors import BadInput, Conflict, NotFound, quoted
from memory.common.names import distinct
from memory.edit.erase.erase import facts_resting_on
from memory.edit.erase.parts import erase_in_parts
from memory.search.excerpts import has_words
from memory.search.keyword_lookup import retrieve
from memory.write.draft import Draft
from server.mcp.arguments import Forget
from server.mcp.results import Forgotten, ShownFact, Source
from server.mcp.tools.call import Call, unknown_ids
from server.mcp.tools.showing import bare_source, marks_at, outline, quoted_spans, shown_facts, source
from store.bookkeeping import Erasing
from store.query import RowIn, Select
from store.records import Episode, Fact

_MOST_REMAINING = 20
_MOST_OBJECTS_LOOKED_FOR = 10
_CHARS_BEFORE = 150
_SHOWN_CHARS = 400
_NOTE = (
    "If the request covers what is still stored, forget that too. An episode's id erases all of its text, "
    "which may be more than is shown."
)


async def forget(call: Call, arguments: Forget) -> Forgotten:
    facts, episodes = await _named(call, arguments.ids)

    shown = await shown_facts(call, facts)
    request = Erasing(forgotten=tuple(f.uuid for f in facts), nodes=tuple(e.uuid for e in episodes))
    reopened: dict[str, Fact] = {}
    async for part in erase_in_parts(call.write, request, check=partial(_refuse_further_losses, request)):
        part.update_reopened(reopened)
    other_periods = await _other_periods(call, facts)
    mentions = await _still_naming(call, shown, {uuid for fact in other_periods for uuid in fact.episode_uuids})
    rests = await _rest_of_sources(call, facts)
    return Forgotten(
        erased_facts=list(map(outline, shown)),
        erased_episodes=list(map(bare_source, episodes)),
        reopened=await shown_facts(call, list(reopened.values())),
        remaining_facts=list(map(outline, await shown_facts(call, other_periods))),
        remaining_episodes=mentions,
        blanked_episodes=rests,
        note=_NOTE if other_periods or mentions or rests else None,
    )


async def _refuse_further_losses(request: Erasing, draft: Draft) -> None:
    """A model that passes every id that it sees would otherwise erase an allergy along with an aside."""
    named = set(request.forgotten)
    if others := [fact for fact in await facts_resting_on(draft, request.nodes) if fact.uuid not in named]:
        listed = ", ".join(f"{fact.uuid} ({quoted(fact.sentence)})" for fact in others[:_MOST_REMAINING])
        raise Conflict(
            f"These facts came from that text alone, and would go with it: {listed}. To keep them, leave out the "
            "episode's id: a fact's own words are erased with it. To erase them too, add their ids. Nothing was erased."
        )


async def _named(call: Call, ids: Sequence[str]) -> tuple[list[Fact], list[Episode]]:
    limits = call.memory.limits
    limits.batch("ids", ids)
    if not ids:
        raise BadInput("ids is empty. Give at least one id from recall or history.")
    once = list(dict.fromkeys(limits.identifier("An id", uuid.strip()) for uuid in ids))
    facts, episodes = await asyncio.gather(call.reader.many(Fact, once), call.reader.many(Episode, once))
    found = {*(fact.uuid for fact in facts), *(episode.uuid for episode in episodes)}
    if unknown := [uuid for uuid in once if uuid not in found]:
        raise NotFound(f"{unknown_ids('fact or episode', unknown).message} Nothing was erased.")
    return facts, episodes


async def _rest_of_sources(call: Call, gone: Sequence[Fact]) -> list[Source]:
    """Shows what is left beside the blanks, since only a reader can tell whether it is on the same matter."""
    spans = quoted_spans(gone)
    uuids = list(dict.fromkeys(uuid for fact in gone for uuid in fact.episode_uuids))[:_MOST_REMAINING]
    episodes = [one for one in await call.reader.many(Episode, uuids) if has_words(one, one.content)]
    blanks = (spans.get(episode.uuid) or next(iter(episode.blanked), (0, 0)) for episode in episodes)
    return await _around(call, [(episode, start) for episode, (start, _) in zip(episodes, blanks, strict=True)])


async def _other_periods(call: Call, gone: Sequence[Fact]) -> list[Fact]:
    if not gone:
        return []
    same = RowIn(("source", "name_key", "target"), {fact.triple_key for fact in gone})
    return await call.reader.select(Select(Fact, call.groups, (same,), ("start", "uuid"), limit=_MOST_REMAINING))


async def _still_naming(call: Call, gone: Sequence[ShownFact], without: set[str]) -> list[Source]:
    """Finds words on the matter that gave no fact, or lay outside a quote. A number or date would match by chance."""
    objects = distinct((fact.object for fact in gone if fact.value_type in (None, "TEXT")), [call.access.speaker])
    found = await asyncio.gather(
        *(retrieve(call.memory, call.reader, call.groups, name) for name in objects[:_MOST_OBJECTS_LOOKED_FOR])
    )
    places = {
        node.uuid: (node, max(0, node.content.lower().find(name.lower())))
        for name, nodes in zip(objects, found, strict=False)
        for node in nodes
        if isinstance(node, Episode) and node.uuid not in without
    }
    return await _around(call, list(places.values())[:_MOST_REMAINING])


async def _around(call: Call, places: Sequence[tuple[Episode, int]]) -> list[Source]:
    """Shows each episode from a word that stands a little before that place in it."""
    marks = await marks_at(call, (episode for episode, _ in places))

    def shown(episode: Episode, place: int) -> Source:
        earliest = max(0, place - _CHARS_BEFORE)
        start = episode.content.find(" ", earliest, place) + 1 or earliest if earliest else 0
        return source(marks[episode.uuid], (start, len(episode.content)), _SHOWN_CHARS)

    return [shown(*pair) for pair in places]

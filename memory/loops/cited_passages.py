"""Finds the passages that an answer rests on: those of the episodes that it cites, and those that state its facts."""

import asyncio
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter

from memory.common.terms import STOP_TERMS, terms
from memory.common.when import Span, When
from memory.embedding.passages import EpisodePassage, is_document, is_whole, passages_of, whole
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import SOURCES_A_FACT, sources_of
from memory.read.shelves import with_sources_before
from memory.search.episode_index import EpisodeIndex
from memory.search.versions import VersionTime
from store.records import AnyFact, Episode, TextSpan


async def cited_sources(
    run: AskRun, conclusion: Conclusion, facts: Sequence[AnyFact]
) -> tuple[Sequence[AnyFact], list[Episode]]:
    """Gives a few sources of each fact, from the time asked about, and the facts with those sources' claims at hand."""
    when = When(valid_during=conclusion.period, known_at=run.known_at) if conclusion.period else run.when or When()
    if when == When() or not (period := when.window(run.now)):
        uuids = sources_of(facts)
    else:
        facts = await asyncio.gather(*(with_sources_before(run.reader, f, period.end, SOURCES_A_FACT) for f in facts))
        uuids = [uuid for fact in facts for uuid in _said_nearest(fact, period) or sources_of((fact,))]
    return facts, await _in_force(run, facts, await run.records(Episode, uuids), VersionTime.of(when, run.now))


def _said_nearest(fact: AnyFact, period: Span) -> list[str]:
    """Of more sources than are cited, gives the last that were said in the period, or else before it."""
    if len(fact.episode_uuids) <= SOURCES_A_FACT and not fact.shelf:
        return []
    said = sorted(
        (claim.said_at, claim.arrival, claim.episode)
        for claim in fact.claims
        if claim.supports and claim.episode and claim.said_at is not None and claim.said_at < period.end
    )
    nearest = said[bisect_left(said, (period.start,)) :] or said
    return list(dict.fromkeys(uuid for *_, uuid in nearest))[-SOURCES_A_FACT:]


async def _in_force(run: AskRun, facts: Sequence[AnyFact], sources: list[Episode], time: VersionTime) -> list[Episode]:
    """An old version of a document gives way to the one in force, if that says it too."""
    said_in = {uuid for fact in facts for uuid in fact.episode_uuids}
    passed = {one.next_version.uuid for one in sources if one.next_version and not time.is_replaced(one)}
    in_force = []
    for source in sources:
        if source.uuid in passed:
            continue
        current = source
        while (following := current.next_version) and following.uuid in said_in and time.is_replaced(current):
            said_in.remove(following.uuid)
            passed.add(following.uuid)
            (current,) = await run.records(Episode, [following.uuid]) or [current]
        in_force.append(current)
    # A fact with a shelf does not list the versions that lie between the two.
    shelved = {uuid for fact in facts if fact.shelf for uuid in fact.episode_uuids}
    documents = {(one.group_id, one.external_id) for one in in_force if not time.is_replaced(one)}
    return [
        one
        for one in in_force
        if not (one.uuid in shelved and time.is_replaced(one) and (one.group_id, one.external_id) in documents)
    ]


async def cited_passages(
    run: AskRun, conclusion: Conclusion, facts: Sequence[AnyFact], episodes: Sequence[Episode]
) -> list[EpisodePassage]:
    """Gives only passages of `episodes`, which are those of the answer."""
    by_uuid = {episode.uuid: episode for episode in episodes}
    cited = [part for part in conclusion.passages if part.episode.uuid in by_uuid]
    words = set(terms(conclusion.text)) - STOP_TERMS
    for reference in () if cited else dict.fromkeys(conclusion.episodes):
        if (shown := run.evidence.episodes.find(reference)) and (episode := by_uuid.get(shown.uuid)):
            # What was read at length holds many passages, and the answer's words tell which one it used.
            parts = await _passages_at(run, episode, run.evidence.shown_spans(reference))
            cited += sorted(parts, key=lambda part: -len(words.intersection(terms(part.text))))[:1]
    for fact in facts:
        quotes = dict(reversed(fact.quotes))
        for episode in (by_uuid[uuid] for uuid in fact.episode_uuids if uuid in by_uuid):
            cited += await _passages_at(run, episode, [quotes[episode.uuid]] if episode.uuid in quotes else [])
    return list({(part.episode.uuid, part.passage.start): part for part in cited}.values())


async def _passages_at(run: AskRun, episode: Episode, spans: Iterable[TextSpan]) -> list[EpisodePassage]:
    if is_whole(episode):
        return [EpisodePassage(episode, whole(episode))]
    passages = []
    if is_document(episode) and (group := await run.reader.group(episode.group_id)):
        async with run.memory.views.open(EpisodeIndex, group) as index:
            rows = index.passage_rows(episode)
            passages = index.passages.passages[rows.start : rows.stop]
    passages = passages or await asyncio.to_thread(passages_of, episode)
    found: list[EpisodePassage] = []
    for start, end in sorted(spans):
        first = bisect_right(passages, start, key=attrgetter("end"))
        # Words in a heading lead to the passage under it.
        last = max(bisect_left(passages, end, key=attrgetter("start")), first + 1)
        found += (EpisodePassage(episode, passage) for passage in passages[first:last])
    return found

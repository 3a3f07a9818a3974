"""The tools that find records by their words or their meaning."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from memory.common.attributes import AttributeFilter, Operator
from memory.common.errors import Conflict, ModelUnavailable, Unsupported
from memory.common.indexing import Facet, attribute_texts, having, searched_text
from memory.common.names import fold
from memory.common.terms import query_terms, terms
from memory.common.when import When
from memory.loops.findings import Findings
from memory.loops.run import Run, Tool
from memory.loops.tools.arguments import MOST_RESULTS, Labels, Limit, Time, bounded, require_attributes, when_of
from memory.read.filters import EntityFilter
from memory.read.marks import marks_of
from memory.search import searching
from memory.search.hits import Hit
from memory.search.name_search import search_entities
from memory.search.request import SearchRequest
from memory.search.similar import SimilarTo, similar_entities
from store.query import Select
from store.records import AnyFact, Entity, Fact, Record

Found = TypeVar("Found", bound=Record)
# Ranking by meaning always finds something; this many of its guesses are worth a look, and no more.
_MOST_GUESSES = 3


class Search(Tool, frozen=True, kw_only=True):
    """Finds facts, entities and episodes (the original messages and documents) by words and by meaning.

    Start here. Episodes often hold details that no fact does.
    """

    NAME = "search"

    query: Annotated[str, Meta(description="A few telling words, or a short question.")]
    time: Time = ""
    limit: Limit = 10

    async def use(self, run: Run) -> Findings:
        when = when_of(run, self.time)
        request = SearchRequest(run.groups, self.query, first=bounded(self.limit), when=when, speaker=run.speaker)
        search = await searching.Search.begin(run.memory, run.reader, request)
        fact_hits, entity_hits, episode_hits = await asyncio.gather(
            search.facts(), search.entities(), search.episodes()
        )
        has_match = any(hit.is_match for hits in (fact_hits, entity_hits, episode_hits) for hit in hits)
        guesses = _MOST_GUESSES if has_match else 0
        facts: Sequence[AnyFact] = _kept(fact_hits, guesses)
        if staged := run.staged(Fact):
            changed = {fact.uuid for fact in staged}
            found = {fact.uuid for fact in facts}
            facts = [fact for fact in facts if fact.uuid not in changed]
            facts += (
                fact
                for fact in staged
                if (fact.uuid in found or _has_a_word(fact, self.query)) and (when or When()).admits(fact, run.now)
            )
        episodes = _kept(episode_hits, guesses)
        excerpts = await asyncio.gather(*map(search.passage, episodes))
        return Findings(
            entities=_with_staged(run, _kept(entity_hits, 0), self.query),
            facts=facts,
            episodes=episodes,
            excerpts={episode.uuid: span for episode, span in zip(episodes, excerpts, strict=True)},
            marks=await marks_of(run.reader, episodes, (when or When()).moment(run.now), run.known_at),
        )


class FindSimilarNodes(Tool, frozen=True, kw_only=True):
    """Finds entities whose names are like a text, in spelling or in meaning."""

    NAME = "find_similar_nodes"

    text: Annotated[str, Meta(description="A name, perhaps partial or misspelled.")]
    labels: Labels = ()

    async def use(self, run: Run) -> Findings:
        memory, wanted = run.memory, EntityFilter(self.labels)
        hits = await search_entities(memory, run.reader, run.groups, self.text, wanted)
        # Without vectors, spelling is all there is to go by.
        with suppress(Unsupported, ModelUnavailable, Conflict):
            hits += await similar_entities(memory, run.reader, run.groups, SimilarTo(text=self.text), wanted, 0.5, 5)
        hits.sort(key=lambda hit: -hit.score)
        entities = _with_staged(run, list({hit.record.uuid: hit.record for hit in hits}.values()), self.text)
        return Findings(entities=[entity for entity in entities if has_label(entity, self.labels)])


class GetNodeByProperty(Tool, frozen=True, kw_only=True):
    """Finds the entities that have exactly this name or alias, external id, or value of an attribute."""

    NAME = "get_node_by_property"

    key: Annotated[str, Meta(description="'name', 'external_id', or the key of an attribute.")]
    value: Annotated[str, Meta(description="The value. Write a number or a boolean as in JSON.")]

    async def use(self, run: Run) -> Findings:
        own = {"name": (Facet.NAME, fold(self.value)), "external_id": (Facet.EXTERNAL_ID, self.value)}
        found: list[Entity] = []
        if indexed := own.get(self.key):
            found = await run.select(Select(Entity, run.groups, (having(run.groups, indexed[0], indexed[1:]),)))
        else:
            require_attributes(run)
        if not (found or run.looks_back):
            found = await self._by_attribute(run)
        return Findings(entities=found[:MOST_RESULTS])

    async def _by_attribute(self, run: Run) -> list[Entity]:
        groups = run.groups
        values: list[str | float] = [self.value]
        with suppress(msgspec.DecodeError):
            values.append(msgspec.json.decode(self.value, type=bool | int | float))
        # An index of the words in attributes narrows the scan, for a value that has any.
        words = terms(" ".join(attribute_texts(values[-1])))[:1]
        likely = Select(Entity, groups, (having(groups, Facet.ATTRIBUTE_WORD, words),) if words else ())
        has_value = AttributeFilter(self.key, Operator.IN, values)
        return [entity for entity in await run.select(likely) if has_value.accepts(entity.attributes)]


def has_label(entity: Entity, labels: Sequence[str]) -> bool:
    return not labels or not set(map(fold, labels)).isdisjoint(map(fold, entity.labels))


def _kept(hits: Sequence[Hit[Found]], guesses: int) -> list[Found]:
    return [hit.record for place, hit in enumerate(hits) if hit.is_match or place < guesses]


def _with_staged(run: Run, entities: list[Entity], text: str) -> list[Entity]:
    """Gives the entities as the run has changed them, then its staged ones that share a word with the text."""
    staged = {entity.uuid: entity for entity in run.staged(Entity)}
    found = [staged.pop(entity.uuid, entity) for entity in entities]
    return found + [entity for entity in staged.values() if _has_a_word(entity, text)]


def _has_a_word(record: Entity | Fact, text: str) -> bool:
    return not set(query_terms(text)).isdisjoint(terms(searched_text(record)))

"""Picks the stored entities and facts that a text is likeliest to repeat, end or correct."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice

import regex

from memory.common.errors import EverwasError
from memory.common.indexing import Facet, having
from memory.common.names import relation_words
from memory.common.terms import STOP_TERMS, terms
from memory.common.when import When
from memory.engines.llm.ingest.entities import OTHER_SCRIPT
from memory.loops.findings import Findings
from memory.loops.ingest_run import IngestRun
from memory.search.entity_facts import best_by_relation
from memory.search.request import SearchRequest
from memory.search.searching import Search
from store.query import In, Select, Touches
from store.records import Entity, Episode, Fact

# A short text gets the least, and each so many characters add one.
_LEAST_ENTITIES, _MOST_ENTITIES, _CHARS_AN_ENTITY = 15, 60, 100
_LEAST_FACTS, _MOST_FACTS, _CHARS_A_FACT = 30, 120, 80
_FACTS_READ_AN_ENTITY = 300
_ENTITIES_A_WORD = 8
_LATEST_FACTS = 300
_JUST_STORED = 5
_SEARCH_HITS = 8
_QUERY_CHARS = 400
_MOST_RELATIONS = 40
_LATEST_FIRST = ("created_at", "uuid")
_CAPITALIZED = regex.compile(r"\b\p{Lu}\w{2,}")


async def known_records(run: IngestRun, text: str, turns: Sequence[Episode]) -> tuple[Findings, list[str]]:
    """Gives those records, of any time, and the relations that the group has used lately."""
    latest, hits = await asyncio.gather(
        run.select(Select(Fact, run.groups, (), _LATEST_FIRST, True, limit=_LATEST_FACTS)), _search(run, text)
    )
    named, candidates = await _entities(run, text, turns)
    entities = candidates[: min(_LEAST_ENTITIES + len(text) // _CHARS_AN_ENTITY, _MOST_ENTITIES)]
    # "That was wrong" names nothing, and is about what was said last.
    just_said = {fact.uuid for fact in latest[:_JUST_STORED]}
    facts = {fact.uuid: fact for fact in (*hits, *latest[:_JUST_STORED], *await _facts_of(run, entities))}
    words, said_in = set(terms(text)) - STOP_TERMS, {run.episode.uuid, *(turn.uuid for turn in turns)}
    found, said_at = {fact.uuid for fact in hits}, run.episode.valid_at

    def relevance(fact: Fact) -> float:
        shared = words.intersection(terms(f"{fact.sentence} {relation_words(fact.name)}"))
        return (
            min(len(shared), 3) * 1.5
            + 2 * len(named.intersection(fact.entity_ends))
            + 3 * (fact.uuid in found)
            + 4 * (not said_in.isdisjoint(fact.episode_uuids))
            + 2 * (fact.uuid in just_said)
            + 2 * (fact.end > said_at)
            + fact.pinned
        )

    # Each further fact of one relation counts for less, so that many visits cannot crowd out a job or an allergy.
    places: Counter[tuple[str, str]] = Counter()
    ranked = []
    scored = [(relevance(fact), fact) for fact in facts.values() if fact.holds]
    for score, fact in sorted(scored, key=lambda pair: (-pair[0], -pair[1].start)):
        ranked.append((score - places[fact.source, fact.name_key] ** 0.75, fact))
        places[fact.source, fact.name_key] += 1
    ranked.sort(key=lambda pair: -pair[0])
    most = min(_LEAST_FACTS + len(text) // _CHARS_A_FACT, _MOST_FACTS)
    findings = Findings(entities=entities, facts=[fact for _, fact in ranked[:most]])
    await run.add_evidence(findings)
    return findings, [name for name, _ in Counter(fact.name for fact in latest).most_common(_MOST_RELATIONS)]


async def _entities(run: IngestRun, text: str, turns: Sequence[Episode]) -> tuple[set[str], list[Entity]]:
    """Gives the uuids of those that the text names, and all that it may refer to, likeliest first."""
    named = await run.known_entities(text)
    named = [
        *sorted(named, key=lambda entity: set(terms(entity.name)) <= STOP_TERMS),
        *await _partly_named(run, text, named),
    ]
    candidates = [*named, *await run.known_entities("\n".join(turn.content[-1000:] for turn in reversed(turns)))]
    if OTHER_SCRIPT.search(text):
        # Only the model can tell that such a name is one that is stored in Latin letters.
        candidates += await run.select(Select(Entity, run.groups, (), _LATEST_FIRST, True, limit=_LEAST_ENTITIES))
    return {entity.uuid for entity in named}, list({entity.uuid: entity for entity in candidates}.values())


async def _partly_named(run: IngestRun, text: str, named: Sequence[Entity]) -> list[Entity]:
    """Finds entities by one word of their name: Dana Whitlock, for a text that says only "Dana"."""
    accounted_for = STOP_TERMS.union(*(terms(entity.name) for entity in named))
    capitalized = dict.fromkeys(terms(" ".join(_CAPITALIZED.findall(text))))
    words = [word for word in capitalized if word not in accounted_for][:_MOST_ENTITIES]
    has_words = [having(run.groups, Facet.WORD, (word,)) for word in words]
    queries = [Select(Entity, run.groups, (has_word,), limit=_ENTITIES_A_WORD) for has_word in has_words]
    stored = await asyncio.gather(*map(run.reader.select, queries))
    staged = (islice(run.staging.trial.draft.staged_matching(Entity, one), _ENTITIES_A_WORD) for one in has_words)
    fitting = [
        [entity.uuid for entity in chain(*found) if word in terms(entity.name)]
        for word, *found in zip(words, stored, staged, strict=True)
    ]
    # A word that few names have says more.
    return await run.records(Entity, [uuid for uuids in sorted(fitting, key=len) for uuid in uuids])


async def _search(run: IngestRun, text: str) -> list[Fact]:
    """Finds facts by meaning, for words such as "the ticket" that name no entity."""
    query = text[: min(_QUERY_CHARS, run.memory.limits.max_query_chars)]
    request = SearchRequest(run.groups, query, first=_SEARCH_HITS, when=When(all_time=True))
    with suppress(EverwasError):
        hits = await (await Search.begin(run.memory, run.reader, request)).facts()
        return await run.records(Fact, [hit.record.fact_uuid for hit in hits])
    return []


async def _facts_of(run: IngestRun, entities: Sequence[Entity]) -> list[Fact]:
    uuids = [entity.uuid for entity in entities]
    if not uuids:
        return []
    draft = run.staging.trial.draft
    stored = [entity for entity in entities if draft.stored(Entity, entity.uuid)]
    best = (best_by_relation(run.memory, run.reader, draft.group, one, _FACTS_READ_AN_ENTITY) for one in stored)
    chosen = list(chain.from_iterable(await asyncio.gather(*best)))
    between = Select(Fact, run.groups, (In("source", uuids), In("target", uuids)), limit=_FACTS_READ_AN_ENTITY)
    staged = (list(draft.staged_matching(Fact, Touches((uuid,))))[-_FACTS_READ_AN_ENTITY:] for uuid in uuids)
    return [*await run.select(between), *await run.records(Fact, chosen), *chain.from_iterable(staged)]

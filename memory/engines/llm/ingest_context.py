"""Gathers what the model would otherwise spend calls on looking up before it reads an episode."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import regex

from memory.common.indexing import Facet, having
from memory.common.terms import STOP_TERMS, terms
from memory.common.when import When
from memory.loops.findings import Findings
from memory.loops.ingest_run import IngestRun
from store.query import Compare, In, Select
from store.records import Entity, Episode, Fact

_MOST_ENTITIES = 60
_MOST_FACTS = 200
_MOST_RELATIONS = 60
_FACTS_AN_END = 12
_FACTS_READ_AN_END = 200
_ENTITIES_A_WORD = 20
_CAPITALIZED = regex.compile(r"\b\p{Lu}\w{2,}")


async def known_records(run: IngestRun, text: str, turns: Sequence[Episode]) -> Findings:
    """Finds the entities that the text may refer to, likeliest first, and their facts that hold when it was said."""
    named = await run.known_entities(f"{run.episode.speaker or ''}\n{text}")
    candidates = [
        *sorted(named, key=lambda entity: set(terms(entity.name)) <= STOP_TERMS),
        *await run.known_entities("\n".join(turn.content[-1000:] for turn in reversed(turns))),
        *await _partly_named(run, text, named),
    ]
    entities = list({entity.uuid: entity for entity in candidates}.values())[:_MOST_ENTITIES]
    findings = Findings(entities=entities, facts=await _facts(run, [entity.uuid for entity in entities], text))
    await run.add_evidence(findings)
    return findings


async def relations_in_use(run: IngestRun) -> list[str]:
    counts = Counter(await run.memory.store.tally(Select(Fact, run.groups), "name_key"))
    counts.update(fact.name_key for fact in run.staged(Fact))
    return [relation.upper() for relation, _ in counts.most_common(_MOST_RELATIONS)]


async def _partly_named(run: IngestRun, text: str, named: Sequence[Entity]) -> list[Entity]:
    """Finds entities by one word of their name: Dana Whitlock, for a text that says only "Dana"."""
    accounted_for = STOP_TERMS.union(*(terms(entity.name) for entity in named))
    capitalized = dict.fromkeys(terms(" ".join(_CAPITALIZED.findall(f"{run.episode.speaker or ''} {text}"))))
    words = [word for word in capitalized if word not in accounted_for][:_MOST_ENTITIES]
    queries = [
        Select(Entity, run.groups, (having(run.groups, Facet.WORD, (word,)),), limit=_ENTITIES_A_WORD) for word in words
    ]
    found = await asyncio.gather(*map(run.reader.select, queries))
    fitting = [
        [entity.uuid for entity in (*entities, *run.staged(Entity)) if word in terms(entity.name)]
        for word, entities in zip(words, found, strict=True)
    ]
    # A word that few names have says more.
    return await run.records(Entity, [uuid for uuids in sorted(fitting, key=len) for uuid in uuids])


async def _facts(run: IngestRun, uuids: Sequence[str], text: str) -> list[Fact]:
    if not uuids:
        return []
    holding, words = When().fact_conditions(run.episode.valid_at), set(terms(text)) - STOP_TERMS
    between = (In("source", uuids), In("target", uuids), *holding)
    facts = await run.select(Select(Fact, run.groups, between, limit=_MOST_FACTS // 2))
    # Each kind has its own share, so that an entity's many ties cannot crowd out its allergy or its price.
    kinds = (
        ("source", (Compare("pinned", "=", True),)),
        ("source", (Compare("is_value", "=", True), Compare("pinned", "=", False))),
        ("source", (Compare("is_value", "=", False), Compare("pinned", "=", False))),
        ("target", ()),
    )
    queries = [
        Select(
            Fact,
            run.groups,
            (Compare(end, "=", uuid), *kind, *holding),
            ("start", "uuid"),
            True,
            limit=_FACTS_READ_AN_END,
        )
        for uuid in uuids
        for end, kind in kinds
    ]
    shares = [
        sorted(await run.select(query), key=lambda fact: -len(words.intersection(terms(fact.sentence))))[:_FACTS_AN_END]
        for query in queries
    ]
    facts += (fact for turn in zip_longest(*shares) for fact in turn if fact)
    return list({fact.uuid: fact for fact in facts}.values())[:_MOST_FACTS]

"""Runs the parser for an ingest job, and stages what it finds."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import BadItems
from memory.common.indexing import Facet, having
from memory.common.names import default_sentence, fold
from memory.common.ontology import OntologyRules
from memory.common.terms import terms
from memory.edit.entities import EntityUpsert
from memory.engines.local.ingest.labels import implied_labels
from memory.engines.local.ingest.mentions import Actor
from memory.engines.local.ingest.reading import Reading, read_episode
from memory.engines.local.ingest.reconcile import Reconciler, relations_touched
from memory.engines.local.ingest.relation_phrases import Phrasebook, phrasebook
from memory.engines.local.ingest.statements import Statement
from memory.engines.local.ingest.used_relations import UsedRelations
from memory.loops.findings import Findings, counted
from memory.loops.ingest_run import IngestRun
from store.query import RowIn, Select
from store.records import Entity, Fact

_REFUSALS_SHOWN = 10
# With more entities than this to a word, it is no one's own name.
_MOST_NAMESAKES = 200
T = TypeVar("T")
R = TypeVar("R")


async def extract(run: IngestRun) -> None:
    episode, rules = run.episode, OntologyRules(run.ontology)
    book = await _phrasebook(run)
    statements, mentioned = await _read(run, book)
    found = counted(len(statements), "statement", "statements"), counted(len(mentioned), "name", "names")
    run.think(f"The rules find {' and '.join(found)}.")

    statements = _declared(run, statements, rules)
    entities = await _add_entities(run, statements, mentioned, rules)
    statements = [statement for statement in statements if all(actor in entities for actor in statement.ends)]
    stored = await _stored_facts(run, statements, entities, book)
    plan = Reconciler(entities, stored, book, rules.single_valued, episode.valid_at)
    await run_in_thread_if_large(len(statements) + len(stored), lambda: plan.take(statements))
    await _staged(run, run.add_facts, plan.triples, lambda one: default_sentence(one.subject, one.relation, one.object))
    for fact, at in plan.endings.values():
        await run.end_fact(fact, at)


async def _read(run: IngestRun, book: Phrasebook) -> Reading:
    """Reads a second time if a lone new name, such as "Dana", may be short for a known one."""
    episode = run.episode
    known = await run.known_entities(f"{episode.speaker or ''}\n{episode.content}")
    reading = await asyncio.to_thread(read_episode, episode, known, book)
    actors = (*reading.mentioned, *(actor for statement in reading.statements for actor in statement.ends))
    lone = {words[0] for actor in actors if not actor.uuid and len(words := terms(actor.name)) == 1}
    queries = (
        Select(Entity, run.groups, (having(run.groups, Facet.WORD, (word,)),), limit=_MOST_NAMESAKES) for word in lone
    )
    found = await asyncio.gather(*map(run.reader.select, queries))
    fuller = [entity for entities in found if len(entities) < _MOST_NAMESAKES for entity in entities]
    if not fuller:
        return reading
    every = {entity.uuid: entity for entity in (*known, *fuller)}
    return await asyncio.to_thread(read_episode, episode, every.values(), book)


async def _phrasebook(run: IngestRun) -> Phrasebook:
    async with run.memory.views.open(UsedRelations, run.staging.trial.draft.group) as used:
        names = tuple(used.names.values())
    return await asyncio.to_thread(phrasebook, run.ontology, names)


def _declared(run: IngestRun, statements: list[Statement], rules: OntologyRules) -> list[Statement]:
    """Settled before any entity is made, so that a strict group gets none for the sake of a refused fact."""
    if not rules.strict:
        return statements
    kept: list[Statement] = []
    refusals: list[str] = []
    for statement in statements:
        name, declared = statement.relation.name, rules.relation_types.get(fold(statement.relation.name))
        if declared is None:
            sentence = default_sentence(statement.subject.name, name, statement.object.name)
            refusals.append(f'Skipped "{sentence}": the strict ontology has no such relation.')
            continue
        allowed = {declared_property.name for declared_property in declared.properties}
        statement.attributes = {key: value for key, value in statement.attributes.items() if key in allowed}
        kept.append(statement)
    _note(run, refusals)
    return kept


async def _add_entities(
    run: IngestRun, statements: list[Statement], mentioned: list[Actor], rules: OntologyRules
) -> dict[Actor, Entity]:
    labels = await run_in_thread_if_large(len(statements), lambda: implied_labels(statements, rules))
    actors = list(dict.fromkeys([*mentioned, *(actor for statement in statements for actor in statement.ends)]))
    items = [
        EntityUpsert(name=actor.name, uuid=actor.uuid, labels=[labels[actor]] if actor in labels else ())
        for actor in actors
    ]
    added = await _staged(run, run.add_entities, items, lambda item: item.name or "")
    return {actors[index]: entity for index, entity in added.items()}


async def _stored_facts(
    run: IngestRun, statements: list[Statement], entities: dict[Actor, Entity], book: Phrasebook
) -> list[Fact]:
    """Those, at any time, that the statements could restate or end."""
    lines: dict[str, set[tuple[str, str]]] = {"source": set(), "target": set()}
    for statement in statements:
        subject = entities[statement.subject].uuid
        for relation in relations_touched(statement, book) if subject not in run.staging.new_uuids else ():
            for column in lines if relation.symmetric else ("target" if relation.flipped else "source",):
                lines[column].add((subject, fold(relation.name)))
    queries = [Select(Fact, run.groups, (RowIn((column, "name_key"), rows),)) for column, rows in lines.items() if rows]
    facts = list({fact.uuid: fact for query in queries for fact in await run.select(query)}.values())
    if facts:
        subjects = sorted({uuid for rows in lines.values() for uuid, _ in rows})
        await run.show("get_edges", {"nodes": subjects}, Findings(facts=facts))
    return facts


async def _staged(
    run: IngestRun, add: Callable[[Sequence[T]], Awaitable[list[R]]], items: Sequence[T], name: Callable[[T], str]
) -> dict[int, R]:
    """The record of each item, by index. An item that breaks a rule is noted and left out."""
    added: dict[int, R] = {}
    refusals: list[str] = []
    size = run.memory.limits.max_batch_items
    for start in range(0, len(items), size):
        batch = list(range(start, min(start + size, len(items))))
        while batch:
            try:
                added.update(zip(batch, await add([items[index] for index in batch]), strict=True))
                break
            except BadItems as refused:
                errors = refused.errors
                refusals += [f'Skipped "{name(items[batch[at]])[:200]}": {errors[at].message}' for at in errors]
                batch = [index for at, index in enumerate(batch) if at not in errors]
    _note(run, refusals)
    return added


def _note(run: IngestRun, refusals: list[str]) -> None:
    for refusal in refusals[:_REFUSALS_SHOWN]:
        run.think(refusal)
    if len(refusals) > _REFUSALS_SHOWN:
        run.think(f"Skipped {len(refusals) - _REFUSALS_SHOWN} more.")

"""Reads the stored facts that an episode's statements could restate or end, and none of the subject's others."""

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

from memory.common.names import fold
from memory.edit.stretches import Series, facts_found, incoming, outgoing, queries_since, spells
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.reconcile import relations_touched
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Effect, Statement
from memory.engines.local.ingest.triples import value_key
from memory.loops.findings import Findings
from memory.loops.ingest_run import IngestRun
from store.instants import BEGINNING, FOREVER, Instant
from store.query import Compare
from store.records import Entity, Fact

# Of the facts that were over by a statement's dates, it is compared with the first and this many of the last.
_LAST_SPELLS = 3
# A job's steps are erased with any fact that they list, so they list few.
_MOST_SHOWN = 10


async def stored_facts(
    run: IngestRun, statements: Sequence[Statement], entities: Mapping[Referent, Entity], phrases: RelationPhrases
) -> list[Fact]:
    draft, new = run.staging.trial.draft, run.staging.new_uuids
    since: dict[Series, Instant] = {}
    with_past: set[Series] = set()
    for statement in statements:
        subject, (effect, *dates) = entities[statement.subject].uuid, statement.timing
        if subject in new:
            continue
        touched = relations_touched(statement, phrases)
        wanted = [series for relation in touched for series in _between(statement, relation, entities)]
        wanted = [series for series in wanted if new.isdisjoint(series.values)]
        with_past.update(wanted)
        if statement.sole or effect in (Effect.REPLACES, Effect.RECALLS):
            timeline = (incoming if statement.relation.flipped else outgoing)(subject, fold(statement.relation.name))
            wanted.append(timeline)
            if effect is Effect.REPLACES:
                # A job that is over by now still shows that a move back is one.
                with_past.add(timeline)
        times = (run.episode.valid_at, *(date.at for date in dates if date))
        for series in wanted:
            since[series] = min(BEGINNING if effect is Effect.RETRACTS else min(times), since.get(series, FOREVER))
    queries = queries_since(draft, since)
    for series in with_past:
        is_over = Compare("end", "<", since[series]), Compare("holds", "=", True)
        queries += series.first(draft, 1, *is_over), series.last(draft, _LAST_SPELLS, *is_over)
    facts = sorted(await facts_found(draft, queries), key=attrgetter("arrival"))
    earliest = min(since.values(), default=FOREVER)
    if shown := [fact for fact in facts if fact.end >= earliest][-_MOST_SHOWN:]:
        subjects = sorted({entities[statement.subject].uuid for statement in statements} - new)
        await run.show("get_edges", {"nodes": subjects}, Findings(facts=shown, is_partial=len(shown) == _MOST_SHOWN))
    return facts


def _between(statement: Statement, relation: Relation, entities: Mapping[Referent, Entity]) -> Iterator[Series]:
    subject, key, reading = entities[statement.subject].uuid, fold(relation.name), statement.object.value
    if reading and relation.pinned:
        # Its value may be stored in the singular or the plural.
        yield outgoing(subject, key)
        return
    other = value_key(subject, relation, reading) if reading else entities[statement.object].uuid
    if relation.symmetric or not relation.flipped:
        yield spells(subject, key, other)
    if relation.symmetric or relation.flipped:
        yield spells(other, key, subject)

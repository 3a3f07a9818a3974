"""Loads the stored facts that an episode's statements may be seeking, and gives each as a statement."""

from collections.abc import Iterable, Sequence

from memory.common.indexing import Facet, having
from memory.common.mentions import occurs
from memory.common.names import fold
from memory.common.times import moment_of
from memory.edit.sagas import SAGA_ORDER
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Effect, Statement, Timing
from memory.engines.local.ingest.values import Reading
from memory.loops.ingest_run import IngestRun
from memory.loops.roles import role_of
from store.instants import FOREVER
from store.query import RowIn, Select
from store.records import Entity, Episode, Fact

# A correction is about one of this many episodes before it.
_RECENT_EPISODES = 4


async def load_known_facts(
    run: IngestRun, statements: Sequence[Statement], phrases: RelationPhrases
) -> tuple[list[Statement], dict[Referent, Entity]]:
    """Returns the facts, and the entities at their ends that the statements do not name."""
    rows: dict[str, set[tuple[str, str]]] = {"source": set(), "target": set()}
    for statement in statements:
        anchor = statement.subject if statement.subject.name else statement.object
        for relation in statement.sought.relations if statement.sought and anchor.uuid else ():
            is_target = relation.flipped == (anchor is statement.subject)
            for column in rows if relation.object is Kind.PERSON else ("target" if is_target else "source",):
                rows[column].add((anchor.uuid or "", fold(relation.name)))
    queries = [Select(Fact, run.groups, (RowIn((end, "name_key"), keys),)) for end, keys in rows.items() if keys]
    found = [fact for query in queries for fact in await run.select(query)]
    wrong = {fold(one.subject.name) for one in statements if one.sought and not one.sought.relations}
    just_said = {fact.uuid: fact for fact in await _just_said(run, wrong)} if wrong else {}
    facts = [fact for fact in ({fact.uuid: fact for fact in found} | just_said).values() if fact.holds]
    named = (end for one in statements for end in (*one.ends, one.sought and one.sought.heir) if end)
    referents = {end.uuid: end for end in named if end.uuid}
    unnamed = await run.records(Entity, {end for fact in facts for end in fact.entity_ends} - referents.keys())
    entities = {Referent(entity.name, uuid=entity.uuid, labels=entity.labels): entity for entity in unnamed}
    referents |= {entity.uuid: referent for referent, entity in entities.items()}
    everyday = {fold(relation.name): relation for relation in phrases.everyday.values()}
    known = [
        _as_statement(fact, everyday.get(fact.name_key), referents, fact.uuid in just_said)
        for fact in sorted(facts, key=lambda fact: fact.start)
        if all(end in referents for end in fact.entity_ends)
    ]
    return known, entities


async def _just_said(run: IngestRun, names: Iterable[str]) -> list[Fact]:
    """Returns the facts of the recent episodes that have these names, back to the speaker's own last use of each."""
    episode, sources = run.episode, set()
    place = episode.valid_at, episode.arrival
    recent = await run.reader.select(Select(Episode, run.groups, (), SAGA_ORDER, True, place, _RECENT_EPISODES))
    contents = [fold(earlier.content) for earlier in recent]
    for name in names:
        for earlier, content in zip(recent, contents, strict=True):
            is_own = earlier.speaker == episode.speaker
            if occurs(name, content) if name else is_own:
                sources.add(earlier.uuid)
                if is_own:
                    break
    return await run.select(Select(Fact, run.groups, (having(run.groups, Facet.SUPPORT, sources),))) if sources else []


def _as_statement(fact: Fact, relation: Relation | None, referents: dict[str, Referent], just_said: bool) -> Statement:
    if value := fact.value:
        target = Referent(value.text, Kind.VALUE, Kind.VALUE, value=Reading(value.written, value.type, value.unit))
        relation = relation or Relation(fact.name, object=Kind.VALUE, value_type=value.type)
    else:
        target, relation = referents[fact.target], relation or Relation(fact.name)
    subject, other = (referents[fact.source], target)[:: -1 if relation.flipped else 1]
    start = None if fact.valid_at is None else moment_of(fact.start, fact.start_precision)
    end = None if fact.end == FOREVER else moment_of(fact.end, fact.end_precision)
    timing = Timing(Effect.REPLACES if fact.replaces else Effect.HOLDS, start, end)
    statement = Statement(subject, relation, other, timing, just_said=just_said)
    statement.attributes = {"role": role} if (role := role_of(fact)) else {}
    if fact.worded and not {"{", "}"} & set(fact.sentence) and subject.name not in other.name:
        wording = fact.sentence.replace(other.name, "\0", 1).replace(subject.name, "\1", 1)
        is_whole = "\0" in wording and "\1" in wording
        statement.wording = wording.replace("\0", "{1}").replace("\1", "{0}") if is_whole else None
    return statement

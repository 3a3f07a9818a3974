"""`history`: an entity's facts at all times, with the words that they came from."""

from collections.abc import Sequence

from memory.common.errors import NotFound, quoted
from memory.common.names import fold
from memory.read.selectors import EntitySelector, select_entities
from memory.search.speaker import find_speakers
from server.mcp.arguments import History
from server.mcp.results import ShownFact, Timelines
from server.mcp.tools.call import Call
from server.mcp.tools.showing import marks_at, quoted_spans, shown_facts, source
from store.query import Compare, Select, Touches
from store.records import Entity, Episode, Fact

# A host refuses a result that is much larger.
_MOST_FACTS = 100
_MOST_SOURCES = 3
_MOST_RELATIONS = 50


async def history(call: Call, arguments: History) -> Timelines:
    limits = call.memory.limits
    name = call.access.named(limits.name("name", arguments.name))
    relation = None if arguments.relation is None else limits.name("relation", arguments.relation)
    if (entity := await _entity(call, name)) is None:
        return Timelines(name=name, facts=[], note=f"No facts about {quoted(name)} are stored yet.")
    around = Select(Fact, call.groups, (Touches((entity.uuid,)),))
    where = (*around.where, *([Compare("name_key", "=", fold(relation))] if relation else ()))
    query = Select(Fact, call.groups, where, ("start", "uuid"), descending=True, limit=_MOST_FACTS + 1)
    facts = await call.reader.select(query)
    note = None
    if not facts or len(facts) > _MOST_FACTS:
        note = _note(entity, relation, bool(facts), await call.memory.store.tally(around, "name_key"))
    facts = sorted(
        facts[:_MOST_FACTS], key=lambda f: (f.source != entity.uuid, f.name_key, f.source, f.start, f.arrival)
    )
    return Timelines(name=entity.name, facts=await _with_sources(call, facts), note=note)


async def _entity(call: Call, name: str) -> Entity | None:
    """Finds it by name or by id. Only the speaker may be unknown: any other name is an error, with the nearest."""
    reader, group_id = call.reader, call.access.group_id
    # A name is found as a speaker's is: by id first.
    found = await find_speakers(reader, call.groups, name)
    if found or name == call.access.speaker:
        return found[0] if found else None
    try:
        (uuid,) = await select_entities(reader, group_id, EntitySelector(name=name))
    except NotFound as error:
        raise NotFound(f'{error.message} A value, such as an allergy, is in the history of its subject: "I".') from None
    return await reader.entity(uuid)


def _note(entity: Entity, relation: str | None, has_more: bool, counts: dict[str, int]) -> str:
    if not counts:
        return f"No facts about {quoted(entity.name)} are stored."
    commonest = sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_RELATIONS]
    choices = f"Give one of these as `relation`: {', '.join(f'{name} ({counts[name]:,})' for name in commonest)}."
    if not has_more:
        return f"{quoted(entity.name)} has no facts of the relation {quoted(relation)}. {choices}"
    fix = "For earlier ones, use recall with valid_at." if relation else choices
    return f"These are only the {_MOST_FACTS} facts that start latest. {fix}"


async def _with_sources(call: Call, facts: Sequence[Fact]) -> list[ShownFact]:
    sources = {fact.uuid: fact.episode_uuids[-_MOST_SOURCES:] for fact in facts}
    episodes = await call.reader.many(Episode, list({uuid for uuids in sources.values() for uuid in uuids}))
    marks = await marks_at(call, episodes)
    spans = {fact.uuid: quoted_spans([fact]) for fact in facts}
    shown = await shown_facts(call, facts)
    for fact in shown:
        fact.sources = [source(marks[uuid], spans[fact.id].get(uuid)) for uuid in sources[fact.id] if uuid in marks]
    return shown

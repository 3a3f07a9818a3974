"""Answers that need no relation: who someone is, one of their attributes, and how two entities are connected."""

import msgspec

from memory.direction import Direction
from memory.local.ask import english as en
from memory.local.ask.following import present_of
from memory.local.ask.phrasing import Asks, Phrasing
from memory.local.ask.replies import told
from memory.local.ask.timing import Tense
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import Findings, clipped
from memory.names import relation_words
from memory.paths import PathFilter, paths
from memory.selectors import EntitySelector
from memory.when import Span, When
from store.instants import BEGINNING
from store.query import Select, Touches
from store.records import Fact

_MOST_FACTS = 20
_TEXT_CHARS = 600


async def described(run: AskRun, phrasing: Phrasing) -> Conclusion | None:
    words = {word.text for word in phrasing.words}
    if (
        len(phrasing.anchors) == 1
        and words <= en.CONNECTING
        and not phrasing.said.isdisjoint(en.CONNECTING | en.SHARING)
    ):
        return await _connection(run, phrasing)
    if phrasing.anchors:
        return None
    if words <= {"about", "describe", "happened"} and phrasing.asks in (Asks.WHO, Asks.WHAT):
        return None if phrasing.must_share else await _portrait(run, phrasing)
    return await _attribute(run, phrasing)


def _when(run: AskRun, phrasing: Phrasing) -> When:
    timing, now = phrasing.timing, present_of(run)
    if run.when and not timing.window:
        return run.when
    window = timing.window or Span(now if timing.tense is Tense.PRESENT else BEGINNING, now + 1)
    return When(valid_during=window, known_at=run.known_at)


async def _portrait(run: AskRun, phrasing: Phrasing) -> Conclusion | None:
    entities = phrasing.topic.entities
    uuids = [entity.uuid for entity in entities]
    where = (
        Touches(uuids),
        *_when(run, phrasing).fact_conditions(run.now),
        *When(valid_during=Span()).fact_conditions(0),
    )
    facts = await run.versions(Select(Fact, run.groups, where, ("start", "uuid"), descending=True, limit=_MOST_FACTS))
    facts = sorted(facts, key=lambda fact: fact.source not in uuids)
    # A summary is of today, and has no earlier versions.
    summaries = [] if run.when else [clipped(entity.summary, _TEXT_CHARS) for entity in entities if entity.summary]
    await run.show("get_edges", {"entity": phrasing.topic.name}, Findings(entities=entities, facts=facts))
    if not (facts or summaries):
        return None
    text = " ".join((*summaries, told(facts, present_of(run)))).strip()
    return Conclusion(text, entities=uuids, facts=[fact.fact_uuid for fact in facts])


async def _attribute(run: AskRun, phrasing: Phrasing) -> Conclusion | None:
    wanted = {word.root for word in phrasing.words if not word.about_topic}
    for entity in phrasing.topic.entities:
        for key, value in entity.attributes.items():
            roots = {en.root(word) for word in relation_words(key).split() if word not in en.GRAMMAR}
            # "Phone number" asks for `phone`, but "phone" does not ask for `phone_brand`.
            if roots and roots <= wanted and wanted - roots <= set(map(en.root, ("number", "address"))):
                await run.show(
                    "get_node_by_property", {"key": "name", "value": entity.name}, Findings(entities=[entity])
                )
                shown = value if isinstance(value, str) else msgspec.json.encode(value).decode()
                text = f"The {relation_words(key)} of {entity.name} is {clipped(shown, _TEXT_CHARS)}."
                return Conclusion(text, entities=[entity.uuid])
    return None


async def _connection(run: AskRun, phrasing: Phrasing) -> Conclusion | None:
    one, other = phrasing.topic.entities[0], phrasing.anchors[0][1].entities[0]
    ends = EntitySelector(one.uuid), EntitySelector(other.uuid)
    any_way = PathFilter(max_hops=3, direction=Direction.BOTH)
    found = (await paths(run.memory, run.reader, one.group_id, *ends, any_way, _when(run, phrasing), 3)).paths
    shortest = [path for path in found if len(path.facts) == len(found[0].facts)]
    shortest.sort(key=lambda path: [entity.name for entity in path.entities])
    facts = [fact for path in shortest for fact in path.facts]
    chains = [[fact.fact_uuid for fact in path.facts] for path in shortest]
    await run.show("traverse", {"start": one.name, "to": other.name}, Findings(facts=facts, paths=chains))
    if not facts:
        return None
    between = [entity.uuid for path in shortest for entity in path.entities[1:-1]]
    cited = [fact.fact_uuid for fact in facts]
    return Conclusion(told(facts, present_of(run)), entities=between or [other.uuid], facts=cited)

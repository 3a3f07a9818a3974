"""Answers questions that need no path of named relations: who someone is, an attribute, or how two are connected."""

import msgspec

from memory.common.direction import Direction
from memory.common.names import relation_words
from memory.engines.local.ask.parse_question import Asks, ParsedQuestion
from memory.engines.local.ask.question_words import CONNECTING, FILLER_ROOTS, STOP_WORDS, SYNONYMS, root_of
from memory.engines.local.ask.relation_words import cues_of
from memory.engines.local.ask.replies import fact_sentences, join_names
from memory.engines.local.ask.timing import Tense, time_asked
from memory.english.tokenizer import keys_of
from memory.english.words import BE
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import clipped
from memory.loops.tools.arguments import MOST_RESULTS
from memory.loops.tools.walking import GetEdges, Traverse
from store.records import AnyFact

_MOST_FACTS = 20
_TEXT_CHARS = 600


async def answer_directly(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    words = {word.text for word in question.words}
    joining = question.must_share or not question.plain_words.isdisjoint(CONNECTING)
    if len(question.anchors) == 1 and joining and words <= CONNECTING:
        return await _connection(run, question)
    if question.superlative or question.must_share:
        return None
    if (
        not words
        and question.plain_words & BE
        and any(one.is_value for one in (question.topic, *(anchor for _, anchor in question.anchors)))
    ):
        return await _has_value(run, question)
    if question.anchors or question.topic.is_value:
        return None
    if words <= {"about", "describe", "happened", "do"} and question.asks in (Asks.WHO, Asks.WHAT):
        return (
            None
            if question.plain_words & {"has", "have", "had"} and not words
            else await _describe_entity(run, question)
        )
    return _entity_attribute(run, question) or await _fact_attribute(run, question)


async def _facts_about(run: AskRun, question: ParsedQuestion, way: Direction, most: int) -> list[AnyFact]:
    """Returns the topic's facts at the time asked about, latest first."""
    found = await run.call(
        GetEdges(node=question.topic.name, direction=way, time=time_asked(run, question.timing), limit=most)
    )
    uuids = {entity.uuid for entity in question.topic.entities}
    return [fact for fact in found.facts if fact.holds and not uuids.isdisjoint((fact.source, fact.target))]


async def _describe_entity(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    entities, uuids = question.topic.entities, [entity.uuid for entity in question.topic.entities]
    latest = await _facts_about(run, question, Direction.BOTH, _MOST_FACTS)
    facts = sorted(latest, key=lambda fact: (fact.source not in uuids, not fact.pinned))
    # A summary is of today, and has no earlier versions.
    of_today = () if run.when or question.timing.window else filter(None, map(run.evidence.summary, entities))
    summaries = [clipped(summary, _TEXT_CHARS) for summary in of_today]
    if not (facts or summaries):
        return None
    text = " ".join((*summaries, fact_sentences(run, facts))).strip()
    return Conclusion(text, entities=uuids, facts=[fact.fact_uuid for fact in facts])


async def _has_value(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    """Answers "Is Atlas blocked?" and "What is blocked?" from a relation that is a noun, such as `status`."""
    to = [anchor.name for _, anchor in question.anchors]
    if (
        len(to) > 1
        or question.before_topic not in BE | {"a", "an"}
        or question.asks not in ((Asks.WHETHER,) if to else (Asks.WHO, Asks.WHAT))
    ):
        return None
    found = await run.call(
        Traverse(start=question.topic.name, to="".join(to), max_hops=1, time=time_asked(run, question.timing))
    )
    facts = [fact for fact in found.facts if fact.holds and {cue.noun for cue in cues_of(fact.name)} == {True}]
    subjects = [] if to else [fact.source for fact in facts]
    return (
        Conclusion(fact_sentences(run, facts), entities=subjects, facts=[fact.fact_uuid for fact in facts])
        if facts
        else None
    )


def _entity_attribute(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    timing = question.timing
    is_past = timing.window.end <= run.now if timing.window else timing.tense in (Tense.ENDED, Tense.FIRST)
    # An attribute is of today, and has no earlier versions.
    if is_past or run.looks_back:
        return None
    wanted = {word.root for word in question.words if not word.about_topic}
    for entity in question.topic.entities:
        for key, value in entity.attributes.items():
            if _is_key(key, wanted):
                shown = value if isinstance(value, str) else msgspec.json.encode(value).decode()
                text = f"The {relation_words(key)} of {entity.name} is {clipped(shown, _TEXT_CHARS)}."
                return Conclusion(text, entities=[entity.uuid])
    return None


async def _fact_attribute(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    """Answers "What is Y's role?" from a fact with the attribute `role: CTO`."""
    wanted = {word.root for word in question.words if not word.about_topic}
    if not 0 < len(wanted) < 3 or question.asks is not Asks.WHAT:
        return None
    found = [
        (fact, clipped(str(value), _TEXT_CHARS))
        for fact in await _facts_about(run, question, Direction.OUT, MOST_RESULTS)
        for key, value in fact.attributes.items()
        if isinstance(value, str | int | float) and _is_key(key, wanted)
    ]
    if not found:
        return None
    facts = [fact for fact, _ in found]
    text = f"{join_names(list(dict.fromkeys(value for _, value in found)))}. {fact_sentences(run, facts)}"
    return Conclusion(text, entities=[fact.source for fact in facts], facts=[fact.fact_uuid for fact in facts])


def _is_key(key: str, wanted: set[str]) -> bool:
    """A "phone number" asks for `phone`, but "phone" does not ask for `phone_brand`."""
    roots = {root_of(word) for word in keys_of(relation_words(key)) if word not in STOP_WORDS}
    if len(roots) == 1 and wanted and wanted <= SYNONYMS.get(min(roots), {}).keys():
        return True
    return bool(roots) and roots <= wanted and wanted - roots <= FILLER_ROOTS


async def _connection(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    one, other = question.topic, question.anchors[0][1]
    call = Traverse(start=one.name, to=other.name, max_hops=3, time=time_asked(run, question.timing), limit=3)
    if one.is_value or other.is_value or not (found := (await run.call(call)).paths):
        return None
    shortest = [path for path in found if len(path.facts) == len(found[0].facts)]
    shortest.sort(key=lambda path: [entity.name for entity in path.entities])
    facts = [fact for path in shortest for fact in path.facts]
    between = [entity.uuid for path in shortest for entity in path.entities[1:-1]]
    cited = [fact.fact_uuid for fact in facts]
    return Conclusion(fact_sentences(run, facts), entities=between or [other.entities[0].uuid], facts=cited)

"""Answers questions that need no path of named relations: who someone is, an attribute, or how two are connected."""

import re
from collections.abc import Sequence

import msgspec

from memory.common.direction import Direction
from memory.common.names import relation_words
from memory.common.when import Span, When
from memory.engines.local.ask.parse_question import Asks, ParsedQuestion
from memory.engines.local.ask.question_words import CONNECTING, FILLER_ROOTS, STOP_WORDS, SYNONYMS, root_of
from memory.engines.local.ask.replies import fact_sentences, join_names
from memory.engines.local.ask.timing import Tense
from memory.engines.local.ask.walk_path import question_now
from memory.english.tokenizer import keys_of, tokenize
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import Findings, clipped
from memory.paths import PathFilter, paths
from memory.read.selectors import EntitySelector
from store.instants import BEGINNING
from store.query import Compare, Select, Touches
from store.records import AnyFact, Fact

_MOST_FACTS = 20
_FACTS_SCANNED = 500
_TEXT_CHARS = 600


async def answer_directly(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    words = {word.text for word in question.words}
    joining = question.must_share or not question.plain_words.isdisjoint(CONNECTING)
    if len(question.anchors) == 1 and joining and words <= CONNECTING:
        return await _connection(run, question)
    if question.anchors:
        return await _holds_title(run, question) or await _has_value(run, question)
    if words <= {"about", "describe", "happened"} and question.asks in (Asks.WHO, Asks.WHAT):
        return None if question.must_share else await _describe_entity(run, question)
    return await _entity_attribute(run, question) or await _fact_attribute(run, question)


def _time_filter(run: AskRun, question: ParsedQuestion) -> When:
    timing, now = question.timing, question_now(run)
    if run.when and not timing.window:
        return run.when
    window = timing.window or Span(now if timing.tense is Tense.PRESENT else BEGINNING, now + 1)
    return When(valid_during=window, known_at=run.known_at)


async def _facts_about(run: AskRun, question: ParsedQuestion, most: int) -> Sequence[AnyFact]:
    """Returns the topic's facts at the time asked about, latest first."""
    about = Touches([entity.uuid for entity in question.topic.entities]), Compare("holds", "=", True)
    where = *about, *_time_filter(run, question).fact_conditions(run.now)
    return await run.versions(Select(Fact, run.groups, where, ("start", "uuid"), descending=True, limit=most))


async def _describe_entity(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    entities = question.topic.entities
    uuids = [entity.uuid for entity in entities]
    entities = tuple(entity for entity in entities if not entity.is_value)
    latest = await _facts_about(run, question, _MOST_FACTS)
    facts = sorted(latest, key=lambda fact: (fact.source not in uuids, not fact.pinned))
    await run.show("get_edges", {"entity": question.topic.name}, Findings(entities=entities, facts=facts))
    # A summary is of today, and has no earlier versions.
    of_today = () if run.when or question.timing.window else filter(None, map(run.evidence.summary, entities))
    summaries = [clipped(summary, _TEXT_CHARS) for summary in of_today]
    if not (facts or summaries):
        return None
    text = " ".join((*summaries, fact_sentences(run, facts))).strip()
    # "Who is vegetarian?" names a value, and asks who has it.
    answers = uuids if entities else [fact.source for fact in facts]
    return Conclusion(text, entities=answers, facts=[fact.fact_uuid for fact in facts])


async def _has_value(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    """Answers "Is Atlas blocked?" with the fact that has that value. It says no "Yes", as no relation was named."""
    values = {entity.uuid for _, anchor in question.anchors for entity in anchor.entities if entity.is_value}
    if question.words or question.asks is not Asks.WHETHER or len(question.anchors) > 1 or not values:
        return None
    if not (facts := [fact for fact in await _facts_about(run, question, _FACTS_SCANNED) if fact.target in values]):
        return None
    await run.show("get_edges", {"entity": question.topic.name}, Findings(facts=facts))
    return Conclusion(fact_sentences(run, facts), facts=[fact.fact_uuid for fact in facts])


async def _entity_attribute(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    timing = question.timing
    is_past = timing.window.end <= run.now if timing.window else timing.tense in (Tense.ENDED, Tense.FIRST)
    # An attribute is of today, and has no earlier versions.
    if is_past or run.looks_back:
        return None
    wanted = {word.root for word in question.words if not word.about_topic}
    for entity in question.topic.entities:
        for key, value in entity.attributes.items():
            roots = _roots(relation_words(key))
            # "Phone number" asks for `phone`, but "phone" does not ask for `phone_brand`.
            if roots and roots <= wanted and wanted - roots <= FILLER_ROOTS:
                await run.show(
                    "get_node_by_property", {"key": "name", "value": entity.name}, Findings(entities=[entity])
                )
                shown = value if isinstance(value, str) else msgspec.json.encode(value).decode()
                text = f"The {relation_words(key)} of {entity.name} is {clipped(shown, _TEXT_CHARS)}."
                return Conclusion(text, entities=[entity.uuid])
    return None


async def _fact_attribute(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    """Answers "Who is the CTO of X?" and "What is Y's role?" from a fact with the attribute `role: CTO`."""
    wanted = {word.root for word in question.words if not word.about_topic}
    topics = {entity.uuid for entity in question.topic.entities}
    if not wanted or question.asks not in (Asks.WHO, Asks.WHAT):
        return None
    facts, values = [], []
    for fact in await _facts_about(run, question, _FACTS_SCANNED):
        for key, value in fact.attributes.items():
            by_value = fact.target in topics and _is_title(value, wanted)
            by_key = fact.source in topics and isinstance(value, str | int | float) and _is_key(key, wanted)
            if by_value or by_key:
                facts.append(fact)
                values.append(None if by_value else clipped(str(value), _TEXT_CHARS))
    if not facts:
        return None
    await run.show("get_edges", {"entity": question.topic.name}, Findings(facts=facts))
    subjects = run.evidence.entities.among(fact.source for fact in facts)
    names = list(dict.fromkeys(filter(None, values))) or [entity.name for entity in subjects]
    return Conclusion(
        f"{join_names(names)}. {fact_sentences(run, facts)}",
        entities=[entity.uuid for entity in subjects],
        facts=[fact.fact_uuid for fact in facts],
    )


async def _holds_title(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    """Answers "Is Y the CTO of X?" from a fact's attributes."""
    wanted = {word.root for word in question.words}
    if not wanted or question.asks is not Asks.WHETHER or len(question.anchors) > 1:
        return None
    others = {entity.uuid for entity in question.anchors[0][1].entities}
    facts = [
        fact
        for fact in await _facts_about(run, question, _FACTS_SCANNED)
        if fact.target in others and any(_is_title(value, wanted) for value in fact.attributes.values())
    ]
    if not facts:
        return None
    await run.show("get_edges", {"entity": question.topic.name}, Findings(facts=facts))
    cited = [fact.fact_uuid for fact in facts]
    return Conclusion(f"Yes. {fact_sentences(run, facts)}", entities=[facts[0].source], facts=cited)


async def substitute_title_holder(run: AskRun, question: ParsedQuestion, text: str) -> tuple[str, AnyFact] | None:
    """Rewrites "the CEO of X" or "X's CEO" as the name of the title's holder.

    Returns the new question and the fact that gives the title, or None unless exactly one fact does.
    """
    if not any(word.relational for word in question.words):
        return None
    name = re.escape(question.topic.text_in(text, list(tokenize(text))))
    topics, found = {entity.uuid for entity in question.topic.entities}, []
    for fact in await _facts_about(run, question, _FACTS_SCANNED):
        for value in fact.attributes.values() if fact.target in topics else ():
            title = re.escape(value[:_TEXT_CHARS]) if isinstance(value, str) else ""
            if title and title.lower() in re.escape(text.lower()):
                phrase = rf"\bthe {title} (?:of|at) {name}|{name}['’]s {title}\b"
                found += [(match, fact) for match in re.finditer(phrase, text, re.IGNORECASE)]
    if len(found) != 1:
        return None
    ((match, fact),) = found
    await run.show("get_edges", {"entity": question.topic.name}, Findings(facts=[fact]))
    holder = run.evidence.entities.find(fact.source)
    return (f"{text[: match.start()]}{holder.name}{text[match.end() :]}", fact) if holder else None


def _is_title(value: object, wanted: set[str]) -> bool:
    return isinstance(value, str) and _roots(value[:_TEXT_CHARS]) == wanted


def _is_key(key: str, wanted: set[str]) -> bool:
    roots = _roots(relation_words(key))
    return roots == wanted or (len(roots) == 1 and wanted <= SYNONYMS.get(min(roots), frozenset()))


def _roots(text: str) -> set[str]:
    return {root_of(key) for key in keys_of(text) if key not in STOP_WORDS}


async def _connection(run: AskRun, question: ParsedQuestion) -> Conclusion | None:
    one, other = question.topic.entities[0], question.anchors[0][1].entities[0]
    if one.is_value or other.is_value:
        return None
    ends = EntitySelector(one.uuid), EntitySelector(other.uuid)
    any_way = PathFilter(max_hops=3, direction=Direction.BOTH)
    found = (await paths(run.memory, run.reader, one.group_id, *ends, any_way, _time_filter(run, question), 3)).paths
    shortest = [path for path in found if len(path.facts) == len(found[0].facts)]
    shortest.sort(key=lambda path: [entity.name for entity in path.entities])
    facts = [fact for path in shortest for fact in path.facts]
    chains = [[fact.fact_uuid for fact in path.facts] for path in shortest]
    await run.show("traverse", {"start": one.name, "to": other.name}, Findings(facts=facts, paths=chains))
    if not facts:
        return None
    between = [entity.uuid for path in shortest for entity in path.entities[1:-1]]
    cited = [fact.fact_uuid for fact in facts]
    return Conclusion(fact_sentences(run, facts), entities=between or [other.uuid], facts=cited)

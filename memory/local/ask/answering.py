"""The steps of an answer: link the names, read the question as a path, follow it, or else fall back on excerpts."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from memory.direction import Direction
from memory.local.ask import english as en
from memory.local.ask.cues import EVERYDAY_ROOTS, Phase
from memory.local.ask.describing import described
from memory.local.ask.excerpts import quoted_answer
from memory.local.ask.exploring import Explorer
from memory.local.ask.follow_ups import standalone
from memory.local.ask.following import asked_window, follow, present_of
from memory.local.ask.likeness import names_a_relation
from memory.local.ask.linking import Mention, find_mentions
from memory.local.ask.narrowing import Found, narrowed
from memory.local.ask.phrasing import Asks, Phrasing, read_phrasing
from memory.local.ask.readings import Reading
from memory.local.ask.relations import Relations
from memory.local.ask.replies import date, dates, listed, ranked, reply, told
from memory.local.ingest.tokens import Token, tokenize
from memory.loops.ask_run import AskRun, Conclusion, Outcome
from memory.loops.findings import Findings
from memory.paths.adjacency import Adjacency
from memory.terms import stem
from store.bookkeeping import Group
from store.records import AnyFact

# A longer question is not one path, and goes straight to search.
_MOST_TOKENS = 60
_MOST_WORDS = 12
_MOST_TOPICS = 4
_MOST_ENTITIES = 50
_PATHS_CITED = 3
# Readings that score this nearly alike are each tried.
_TIE = 0.02


@dataclass(slots=True)
class _Attempt:
    """What has been made of one wording of the question."""

    text: str
    phrasings: list[Phrasing] = field(default_factory=list)
    readings: list[tuple[float, Group, Reading]] = field(default_factory=list)
    # Why there is no answer, when that is known for sure, so that no excerpt should stand in for one.
    refusal: str = ""


async def answer(run: AskRun) -> Conclusion:
    attempts = [_Attempt(text) for text in await standalone(run)]
    for attempt in attempts:
        if attempt.text != run.question.text:
            run.think(f"After the earlier turns, I read this as: {attempt.text}")
        if conclusion := await _from_graph(run, attempt):
            return conclusion
    attempt = attempts[0]
    if not attempt.refusal:
        run.think("No path of facts answers this, so I look for it in what was said.")
        named = [m for p in attempt.phrasings[:1] for m in (p.topic, *(anchor for _, anchor in p.anchors))]
        if conclusion := await quoted_answer(run, attempt.text, [m.places for m in named if m.sure]):
            return conclusion
    about = f" about {attempt.phrasings[0].topic.name}" if attempt.phrasings else ""
    return Conclusion(attempt.refusal or f"Nothing that is recorded{about} answers this.", Outcome.NO_EVIDENCE)


@asynccontextmanager
async def _explorer(run: AskRun, group: Group) -> AsyncIterator[Explorer]:
    async with run.memory.views.open(Adjacency, group) as graph, run.memory.views.open(Relations, group) as relations:
        yield Explorer(run, group, graph, relations)


async def _from_graph(run: AskRun, attempt: _Attempt) -> Conclusion | None:
    tokens = list(tokenize(attempt.text))
    for group_id in run.groups if len(tokens) <= _MOST_TOKENS else ():
        if group := await run.reader.group(group_id):
            async with _explorer(run, group) as explorer:
                await _read(explorer, attempt, tokens)
    attempt.readings.sort(key=lambda scored: -scored[0])
    for score, group, reading in attempt.readings:
        if reading.doubts or score < attempt.readings[0][0] - _TIE:
            break
        if conclusion := await _by_reading(run, group, reading, attempt):
            return conclusion
    for phrasing in attempt.phrasings:
        if conclusion := await described(run, phrasing):
            return conclusion
    if attempt.readings and (doubts := attempt.readings[0][2].doubts):
        run.think(f"No chain of relations accounts for {listed([f'“{word}”' for word in doubts])}.")
    return None


async def _read(explorer: Explorer, attempt: _Attempt, tokens: Sequence[Token]) -> None:
    run, keys = explorer.run, explorer.graph.relations

    def is_ordinary(word: str) -> bool:
        known = en.root(word) in EVERYDAY_ROOTS or en.root(word) in en.SYNONYMS or stem(word) in en.SORT_OF_NOUN
        return known or names_a_relation(word, keys)

    mentions = await find_mentions(run.reader, explorer.group.group_id, attempt.text, tokens, is_ordinary)
    sure = [mention for mention in mentions if mention.sure]
    if unclear := next((mention for mention in sure if mention.partial and len(mention.entities) > 1), None):
        options = listed([entity.name for entity in unclear.entities])
        attempt.refusal = f"“{tokens[unclear.first].text}” fits {options}. Ask again with the whole name."
        return
    # With no capitals to go by, a name is what is spelled as one in the graph, and is no word of the question's own.
    names = sure or [
        mention
        for mention in mentions
        if not mention.name.islower() and not mention.name.isdigit()
        if any(tokens[place].key not in en.GRAMMAR and not is_ordinary(tokens[place].key) for place in mention.places)
    ]
    topics = sorted(sure or mentions, key=lambda mention: -_weight(mention, tokens))[:_MOST_TOPICS]
    if topics:
        entities = [entity for mention in names or topics for entity in mention.entities]
        written = [attempt.text[tokens[m.first].start : tokens[m.stop - 1].end] for m in names or topics]
        await run.show(
            "get_node_by_property", {"key": "name", "value": ", ".join(written)}, Findings(entities=entities)
        )
    for topic in topics:
        others: list[Mention] = []
        for other in sorted(names, key=lambda mention: -_weight(mention, tokens)):
            others += [other] * (not any(map(other.overlaps, (topic, *others))))
        phrasing = read_phrasing(tokens, topic, others, keys, present_of(run))
        attempt.phrasings.append(phrasing)
        if len(phrasing.words) <= _MOST_WORDS and phrasing.asks is not Asks.WHY:
            weight = sum(_weight(mention, tokens) for mention in (topic, *others))
            found = await explorer.readings(phrasing)
            attempt.readings += [(reading.score + weight, explorer.group, reading) for reading in found]


def _weight(mention: Mention, tokens: Sequence[Token]) -> float:
    """What a reading earns for the words that it takes as a name."""
    return sum(0.05 if tokens[place].key in en.GRAMMAR else 0.3 for place in mention.places) - 0.2 * mention.partial


async def _by_reading(run: AskRun, group: Group, reading: Reading, attempt: _Attempt) -> Conclusion | None:
    phrasing, now = reading.phrasing, present_of(run)
    arrows = [
        f"-{leg.relation.name}->" if leg.direction is Direction.OUT else f"<-{leg.relation.name}-"
        for leg in reading.legs
    ]
    run.think(
        f"The question reads as the path {phrasing.topic.name} {' ? '.join(arrows)} ?, {_told_time(run, reading)}."
    )
    async with run.memory.views.open(Adjacency, group) as graph:
        result = await follow(run, graph, reading)
        ever = result if result.paths else await follow(run, graph, reading, any_time=True)
    answers = ranked(await narrowed(run, reading, result.paths), now)
    if phrasing.asks is Asks.WHEN and reading.legs[-1].end.sort is not en.Sort.TIME:
        answers = [dated for ones in answers if (dated := [one for one in ones if _asked_date(reading, one, now)])]
    cited = [one for ones in answers[:_MOST_ENTITIES] for one in ones[:_PATHS_CITED]]
    facts = _distinct([fact for one in cited for fact in one.facts])
    steps = [{"relation": leg.relation.name, "direction": leg.direction} for leg in reading.legs]
    chains = [[fact.fact_uuid for fact in one.path.facts] for one in cited]
    await run.show("traverse", {"start": phrasing.topic.name, "steps": steps}, Findings(facts=facts, paths=chains))
    if not answers:
        if ever.paths and not attempt.refusal and (ever is not result or phrasing.asks is Asks.WHETHER):
            known = told(_distinct([fact for path in ever.paths for fact in path.facts]), now)
            attempt.refusal = f"Nothing that is recorded says so for that time. What is recorded: {known}"
        return None
    entities = [ones[0].entity for ones in answers]
    text = reply(phrasing.asks, entities, facts, result.truncated, now)
    if phrasing.asks is Asks.WHEN and reading.legs[-1].end.sort is not en.Sort.TIME:
        when = _asked_date(reading, cited[0], now)
        text = f"{when[0].upper()}{when[1:]}. {told(facts, now)}"
    elif phrasing.asks is Asks.HOW_MANY and reading.legs[-1].end.sort is en.Sort.NUMBER:
        text = reply(Asks.WHAT, entities, facts, result.truncated, now)
    uuids = [entity.uuid for entity in entities[:_MOST_ENTITIES]]
    return Conclusion(text, entities=uuids, facts=[fact.fact_uuid for fact in facts])


def _asked_date(reading: Reading, found: Found, now: int) -> str:
    """Empty if the fact lacks the date that a "when" wants."""
    fact, phase = found.path.facts[-1], reading.phases[-1]
    if phase is Phase.HOLDS and not reading.legs[-1].relation.lasting:
        return dates(fact, now)
    moment = fact.invalid_at if phase is Phase.ENDS else fact.valid_at
    return "" if moment is None else date(moment)


def _told_time(run: AskRun, reading: Reading) -> str:
    if window := asked_window(run, reading):
        return f"for the time given{'' if window.end - window.start > 1 else f' ({date(window.start)})'}"
    return f"in the {reading.phrasing.timing.tense.name.lower()} tense"


def _distinct(facts: Sequence[AnyFact]) -> list[AnyFact]:
    return list({fact.fact_uuid: fact for fact in facts}.values())

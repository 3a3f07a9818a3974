"""The steps of an answer: link the names, read the question as a path, follow it, or else fall back on excerpts."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from memory.engines.local.ask.choose_topic import castings, with_every_name
from memory.engines.local.ask.describing import described, with_holder
from memory.engines.local.ask.excerpts import quoted_answer
from memory.engines.local.ask.exploring import Explorer
from memory.engines.local.ask.follow_ups import standalone
from memory.engines.local.ask.following import asked_window, follow, present_of
from memory.engines.local.ask.linking import find_mentions
from memory.engines.local.ask.narrowing import narrowed
from memory.engines.local.ask.parse_question import Asks, Phrasing, read_phrasing
from memory.engines.local.ask.relation_profiles import Relations
from memory.engines.local.ask.replies import asked_date, lead, listed, ranked, told, wants_a_date
from memory.engines.local.ask.score_paths import Reading
from memory.engines.local.ask.word_match import is_ordinary_word
from memory.english.tokenizer import Token, tokenize
from memory.loops.ask_run import AskRun, Conclusion, Outcome
from memory.loops.findings import Findings
from memory.paths.adjacency import Adjacency
from store.bookkeeping import Group
from store.records import AnyFact

# A longer question is not one path, and goes straight to search.
_MOST_TOKENS = 60
_MOST_WORDS = 12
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
    if conclusion := await _through_title(run, attempt):
        return conclusion
    if not attempt.refusal:
        run.think("No path of facts answers this, so I look for it in what was said.")
        named = [m for p in attempt.phrasings[:1] for m in (p.topic, *(anchor for _, anchor in p.anchors))]
        # With no capitals to go by, the graph's spelling tells a name.
        linked = [m.places for m in named if m.sure or (attempt.text[1:].islower() and not m.name.islower())]
        if conclusion := await quoted_answer(run, attempt.text, linked):
            return conclusion
    about = f" about {attempt.phrasings[0].topic.name}" if attempt.phrasings else ""
    return Conclusion(attempt.refusal or f"Nothing that is recorded{about} answers this.", Outcome.NO_EVIDENCE)


async def _through_title(run: AskRun, attempt: _Attempt) -> Conclusion | None:
    """A title is an attribute and so no hop. "Where does X's CEO live?" is asked again with the holder's name."""
    for phrasing in attempt.phrasings[:1]:
        if held := await with_holder(run, phrasing, attempt.text):
            text, fact = held
            run.think(f"With the title's holder, I read this as: {text}")
            if found := await _from_graph(run, _Attempt(text)):
                return replace(found, text=f"{found.text} {told(run, [fact])}", facts=[*found.facts, fact.fact_uuid])
    return None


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
    is_ordinary = partial(is_ordinary_word, relation_keys=keys)
    mentions = await find_mentions(run.reader, explorer.group.group_id, attempt.text, tokens, is_ordinary)
    for mention in mentions:
        if mention.partial and len(mention.entities) > 1:
            options = listed([entity.name for entity in mention.entities])
            attempt.refusal = f"“{mention.written(attempt.text, tokens)}” fits {options}. Ask with the whole name."
            return
    choices = castings(mentions, tokens, is_ordinary)
    if choices:
        named = choices[0].topic, *choices[0].others
        names = ", ".join(mention.written(attempt.text, tokens) for mention in named)
        linked = Findings(entities=[entity for mention in named for entity in mention.entities])
        await run.show("get_node_by_property", {"key": "name", "value": names}, linked)
    for casting in choices:
        topic, others, weight = casting
        phrasing = read_phrasing(tokens, topic, others, keys, present_of(run))
        if phrasing.asks in (Asks.WHETHER, Asks.WHEN):
            others = with_every_name(casting, mentions, tokens, is_ordinary, phrasing.asks is Asks.WHEN)
            phrasing = read_phrasing(tokens, topic, others, keys, present_of(run))
        attempt.phrasings.append(phrasing)
        if len(phrasing.words) <= _MOST_WORDS and phrasing.asks is not Asks.WHY:
            found = await explorer.readings(phrasing)
            # A check that fails tells what is known of its subject, so that is tried first.
            weight -= _TIE / 2 * (phrasing.asks is Asks.WHETHER and any(other.first < topic.first for other in others))
            attempt.readings += [(reading.score + weight, explorer.group, reading) for reading in found]


async def _by_reading(run: AskRun, group: Group, reading: Reading, attempt: _Attempt) -> Conclusion | None:
    now = present_of(run)
    run.think(f"The question reads as the path {reading}, {_told_time(run, reading)}.")
    async with run.memory.views.open(Adjacency, group) as graph:
        result = await follow(run, graph, reading)
        ever = result if result.paths else await follow(run, graph, reading, any_time=True)
    found = await narrowed(run, reading, result.paths)
    answers = ranked([one for one in found if not wants_a_date(reading) or asked_date(reading, one, now)], now)
    if answers:
        facts = await _show(
            run, reading, [one.facts for ones in answers[:_MOST_ENTITIES] for one in ones[:_PATHS_CITED]]
        )
        return Conclusion(
            f"{lead(reading, answers, result.truncated, now)} {told(run, facts)}",
            entities=[ones[0].entity.uuid for ones in answers[:_MOST_ENTITIES]],
            facts=[fact.fact_uuid for fact in facts],
        )
    nearest = await _show(run, reading, [path.facts for path in ever.paths[:_PATHS_CITED]])
    if nearest and not attempt.refusal and (ever is not result or reading.phrasing.asks is Asks.WHETHER):
        attempt.refusal = f"Nothing that is recorded fits the question. The nearest: {told(run, nearest)}"
    return None


async def _show(run: AskRun, reading: Reading, paths: Sequence[Sequence[AnyFact]]) -> list[AnyFact]:
    facts = list({fact.fact_uuid: fact for path in paths for fact in path}.values())
    steps = [{"relation": leg.relation.name, "direction": leg.direction} for leg in reading.legs]
    found = Findings(facts=facts, paths=[[fact.fact_uuid for fact in path] for path in paths])
    await run.show("traverse", {"start": reading.phrasing.topic.name, "steps": steps}, found)
    return facts


def _told_time(run: AskRun, reading: Reading) -> str:
    return "at the time given" if asked_window(run, reading) else reading.phrasing.timing.tense.value

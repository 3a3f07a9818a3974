"""Runs the stages of an answer: link the names, find and walk a path, or else fall back on excerpts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from memory.common.concurrency import run_in_thread_if_large
from memory.engines.local.ask.beam_search import BeamSearch, open_search
from memory.engines.local.ask.choose_topic import topic_choices
from memory.engines.local.ask.direct_answers import answer_directly
from memory.engines.local.ask.entity_linking import find_mentions, question_tokens
from memory.engines.local.ask.excerpts import quoted_answer
from memory.engines.local.ask.filter_paths import filter_paths
from memory.engines.local.ask.first_person import speaker_spans, with_speaker_linked
from memory.engines.local.ask.follow_ups import standalone_questions
from memory.engines.local.ask.parse_question import Asks, ParsedQuestion, parse_question
from memory.engines.local.ask.question_words import PAST_AUXILIARIES, PAST_WORDS
from memory.engines.local.ask.rank_by_measure import keep_extremes
from memory.engines.local.ask.readings import Reading
from memory.engines.local.ask.replies import (
    MOST_ENTITIES,
    asked_date,
    fact_sentences,
    join_names,
    rank_answers,
    short_answer,
    wants_a_date,
)
from memory.engines.local.ask.rewording import respelt, without_idioms
from memory.engines.local.ask.timing import Tense, Timing, asked_window, question_now
from memory.engines.local.ask.value_linking import with_values
from memory.engines.local.ask.walk_path import walk_path
from memory.engines.local.ask.whole_group import answer_about_group
from memory.engines.local.ask.word_match import is_ordinary_word
from memory.english.tokenizer import Token
from memory.loops.ask_run import AskRun, Conclusion, Outcome
from memory.loops.tools.searching import GetNodeByProperty
from memory.paths import Path
from store.records import AnyFact

# A longer question is not one path, and goes straight to search.
_MOST_TOKENS = 60
_MOST_WORDS = 12
_MOST_WALKED = 4
_PATHS_CITED = 3
# Every reading within this margin of the best score is tried.
_TIE = 0.02


@dataclass(slots=True)
class _Attempt:
    """The parses and readings found for one standalone form of the question."""

    text: str
    # The name in the text that stands for "I".
    speaker: str = ""
    parses: list[ParsedQuestion] = field(default_factory=list)
    readings: list[tuple[float, Reading]] = field(default_factory=list)
    relations: set[str] = field(default_factory=set)
    # Why there is no answer, when that is known for sure, so that no excerpt should stand in for one.
    refusal: str = ""


async def answer(run: AskRun) -> Conclusion:
    texts, is_personal = await standalone_questions(run)
    speaker = run.speaker_name if is_personal else ""
    attempts = [_Attempt(text, speaker) for text in dict.fromkeys((*map(without_idioms, texts), *texts))]
    for attempt in attempts:
        if attempt.text != run.question.text:
            run.think(f"{'After the earlier turns, ' * bool(run.question.history)}I read this as: {attempt.text}")
        if conclusion := await _answer_from_graph(run, attempt):
            return conclusion
    attempt = next(attempt for attempt in attempts if attempt.text == texts[0])
    if attempt.relations and (corrected := await respelt(run, attempt.text, question_tokens(attempt.text))):
        text, note = corrected
        run.think(note)
        for wording in dict.fromkeys((without_idioms(text), text)):
            if conclusion := await _answer_from_graph(run, _Attempt(wording, speaker)):
                return replace(conclusion, text=f"{conclusion.text} {note}")
    if not attempt.refusal:
        run.think("No path of facts answers this, so I look for it in what was said.")
        named = [m for p in attempt.parses[:1] for m in (p.topic, *(anchor for _, anchor in p.anchors))]
        # In a question with no capitals, a mention is a name if the entity's own name has one.
        linked = [m.positions for m in named if m.sure or (attempt.text[1:].islower() and not m.name.islower())]
        if attempt.speaker:
            linked += await run_in_thread_if_large(
                len(attempt.text) // 10,
                lambda: speaker_spans(attempt.text, question_tokens(attempt.text), attempt.speaker),
            )
        if conclusion := await quoted_answer(run, attempt.text, linked):
            return conclusion
    about = f" about {attempt.parses[0].topic.name}" if attempt.parses else ""
    return Conclusion(attempt.refusal or f"Nothing that is recorded{about} answers this.", Outcome.NO_EVIDENCE)


async def _answer_from_graph(run: AskRun, attempt: _Attempt) -> Conclusion | None:
    tokens = question_tokens(attempt.text)
    for group_id in run.groups if len(tokens) <= _MOST_TOKENS else ():
        async with open_search(run, group_id) as search:
            if search:
                await _add_readings(search, attempt, tokens)
    attempt.readings.sort(key=lambda scored: -scored[0])
    # A title is a guess until the facts bear it out, so it does not shut out the readings below it.
    settled = [scored for scored in attempt.readings if not any(support.is_title for support in scored[1].supports)]
    best = [reading for score, reading in attempt.readings if not settled or score >= settled[0][0] - _TIE]
    for reading in [reading for reading in best if reading.doubt < 1][:_MOST_WALKED]:
        if conclusion := await _answer_from_path(run, reading, attempt):
            return conclusion
    keys, names_nobody = [token.key for token in tokens], not any(one.topic.sure for one in attempt.parses)
    if names_nobody and attempt.relations and (found := await answer_about_group(run, keys, sorted(attempt.relations))):
        return found
    for question in attempt.parses:
        await _look_up(run, question)
        if conclusion := await answer_directly(run, question):
            return replace(conclusion, period=question.timing.window)
    if settled and settled[0][1].doubt >= 1:
        run.think(f"No chain of relations accounts for “{settled[0][1].most_doubted}”.")
    return None


async def _look_up(run: AskRun, question: ParsedQuestion) -> None:
    if any(not entity.is_value and not run.evidence.entities.find(entity.uuid) for entity in question.topic.entities):
        await run.call(GetNodeByProperty(key="name", value=question.topic.name))


async def _add_readings(search: BeamSearch, attempt: _Attempt, tokens: Sequence[Token]) -> None:
    """Links the question's names in one group, and adds the parses and readings to `attempt`."""
    run, keys = search.run, tuple(search.graph.relations)
    attempt.relations.update(keys)
    is_ordinary = partial(is_ordinary_word, relation_keys=keys)
    mentions = await find_mentions(run.reader, search.group.group_id, attempt.text, tokens, is_ordinary)
    if attempt.speaker and (spans := speaker_spans(attempt.text, tokens, attempt.speaker)):
        # No fact in this group is about a speaker whom it does not know.
        if not (own := [entity for entity in run.speakers if entity.group_id == search.group.group_id]):
            return
        mentions = with_speaker_linked(mentions, spans, own)
    mentions = await with_values(run, search.group.group_id, attempt.text, tokens, mentions, keys)
    for mention in mentions:
        if mention.partial and len(mention.entities) > 1:
            options = join_names([entity.name for entity in mention.entities])
            attempt.refusal = f"“{mention.text_in(attempt.text, tokens)}” fits {options}. Ask with the whole name."
            return
    for topic, others, weight in topic_choices(mentions, [token.key for token in tokens], is_ordinary):
        question = parse_question(tokens, topic, others, keys, question_now(run))
        attempt.parses.append(question)
        if len(question.words) <= _MOST_WORDS:
            found = await search.find_readings(question)
            # A yes/no question that fails reports what is known of its subject, so the subject is tried first.
            weight -= _TIE / 2 * (question.asks is Asks.WHETHER and any(other.first < topic.first for other in others))
            attempt.readings += [(reading.score + weight, reading) for reading in found]


async def _answer_from_path(run: AskRun, reading: Reading, attempt: _Attempt) -> Conclusion | None:
    """Walks one reading. If it gives no answer, its nearest facts may become the attempt's refusal."""
    now, reading = question_now(run), _with_tense_of_date(reading)
    question = reading.question
    await _look_up(run, question)
    time = "at the time given" if asked_window(run, question.timing) else question.timing.tense.value
    run.think(f"The question reads as the path {reading}, {time}.")
    result = await walk_path(run, reading)
    if result.is_partial and question.anchors:
        # At a hub, the paths that reach the other name may all lie past the limit.
        narrowed = await walk_path(run, reading, to=question.anchors[0][1].name)
        result = narrowed if narrowed.paths else result
    if result.is_partial and question.superlative:
        attempt.refusal = "There are too many to compare. Ask about fewer."
        return None
    found = await keep_extremes(run, reading, await filter_paths(run, reading, result.paths))
    if answers := rank_answers(
        [one for one in found if not wants_a_date(reading) or asked_date(reading, one, now)], now
    ):
        cited = (one for paths in answers[:MOST_ENTITIES] for one in paths[:_PATHS_CITED])
        facts = {fact.fact_uuid: fact for one in cited for fact in one.facts}
        return Conclusion(
            f"{short_answer(reading, answers, result.is_partial, now)} {fact_sentences(run, list(facts.values()))}",
            entities=[paths[0].entity.uuid for paths in answers[:MOST_ENTITIES]],
            facts=list(facts),
            period=question.timing.window,
        )
    if not attempt.refusal and (nearest := fact_sentences(run, await _nearest_facts(run, reading, result.paths))):
        attempt.refusal = f"Nothing that is recorded fits the question. The nearest: {nearest}"
    return None


async def _nearest_facts(run: AskRun, reading: Reading, paths: Sequence[Path]) -> list[AnyFact]:
    """Returns facts that show the question to have no answer: those of another time, or of another object."""
    question = reading.question
    if reading.claims and question.timing.window:
        # Somebody has the title, but not then.
        timeless = replace(reading, question=replace(question, timing=Timing(Tense.PAST)))
        found = await filter_paths(run, timeless, (await walk_path(run, reading, any_time=True)).paths)
        paths = [one.path for one in found]
    elif reading.claims or (paths and question.asks is not Asks.WHETHER):
        return []
    else:
        paths = paths or (await walk_path(run, reading, any_time=True)).paths
    return [fact for path in paths[:_PATHS_CITED] for fact in path.facts]


def _with_tense_of_date(reading: Reading) -> Reading:
    """A "when" looks back for the dates of a fact, but "When is the deadline?" wants the date that stands now."""
    question = reading.question
    if question.asks is not Asks.WHEN or wants_a_date(reading) or question.timing.window:
        return reading
    if question.timing.tense is not Tense.PAST or question.plain_words & (PAST_AUXILIARIES | PAST_WORDS):
        return reading
    return replace(reading, question=replace(question, timing=question.timing._replace(tense=Tense.PRESENT)))

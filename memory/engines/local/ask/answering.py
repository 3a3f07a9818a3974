"""Runs the stages of an answer: link the names, find and walk a path, or else fall back on excerpts."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from memory.engines.local.ask.beam_search import BeamSearch
from memory.engines.local.ask.choose_topic import all_other_names, topic_choices
from memory.engines.local.ask.direct_answers import answer_directly, substitute_title_holder
from memory.engines.local.ask.entity_linking import find_mentions
from memory.engines.local.ask.excerpts import quoted_answer
from memory.engines.local.ask.filter_paths import filter_paths
from memory.engines.local.ask.first_person import speaker_spans, with_speaker_linked
from memory.engines.local.ask.follow_ups import standalone_questions
from memory.engines.local.ask.parse_question import Asks, ParsedQuestion, parse_question
from memory.engines.local.ask.question_words import PAST_AUXILIARIES, PAST_WORDS
from memory.engines.local.ask.relation_profiles import RelationProfiles
from memory.engines.local.ask.replies import (
    asked_date,
    fact_sentences,
    join_names,
    rank_answers,
    short_answer,
    wants_a_date,
)
from memory.engines.local.ask.score_paths import CandidatePath
from memory.engines.local.ask.timing import Tense
from memory.engines.local.ask.value_linking import with_values
from memory.engines.local.ask.walk_path import asked_window, question_now, walk_path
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
# Every candidate within this margin of the best score is tried.
_TIE = 0.02


@dataclass(slots=True)
class _Attempt:
    """The parses and candidate paths found for one standalone form of the question."""

    text: str
    # The name in the text that stands for "I".
    speaker: str = ""
    parses: list[ParsedQuestion] = field(default_factory=list)
    candidates: list[tuple[float, Group, CandidatePath]] = field(default_factory=list)
    # Why there is no answer, when that is known for sure, so that no excerpt should stand in for one.
    refusal: str = ""


async def answer(run: AskRun) -> Conclusion:
    texts, is_personal = await standalone_questions(run)
    attempts = [_Attempt(text, run.speaker_name if is_personal else "") for text in texts]
    for attempt in attempts:
        if attempt.text != run.question.text:
            run.think(f"{'After the earlier turns, ' * bool(run.question.history)}I read this as: {attempt.text}")
        if conclusion := await _answer_from_graph(run, attempt):
            return conclusion
    attempt = attempts[0]
    if conclusion := await _answer_via_title(run, attempt):
        return conclusion
    if not attempt.refusal:
        run.think("No path of facts answers this, so I look for it in what was said.")
        named = [m for p in attempt.parses[:1] for m in (p.topic, *(anchor for _, anchor in p.anchors))]
        # In a question with no capitals, a mention is a name if the entity's own name has one.
        linked = [m.positions for m in named if m.sure or (attempt.text[1:].islower() and not m.name.islower())]
        if attempt.speaker:
            linked += speaker_spans(attempt.text, list(tokenize(attempt.text)), attempt.speaker)
        if conclusion := await quoted_answer(run, attempt.text, linked):
            return conclusion
    about = f" about {attempt.parses[0].topic.name}" if attempt.parses else ""
    return Conclusion(attempt.refusal or f"Nothing that is recorded{about} answers this.", Outcome.NO_EVIDENCE)


async def _answer_via_title(run: AskRun, attempt: _Attempt) -> Conclusion | None:
    """Asks "Where does X's CEO live?" again with the CEO's name, since a title is an attribute and not a hop."""
    for question in attempt.parses[:1]:
        if held := await substitute_title_holder(run, question, attempt.text):
            text, fact = held
            run.think(f"With the title's holder, I read this as: {text}")
            if found := await _answer_from_graph(run, _Attempt(text, attempt.speaker)):
                return replace(
                    found, text=f"{found.text} {fact_sentences(run, [fact])}", facts=[*found.facts, fact.fact_uuid]
                )
    return None


@asynccontextmanager
async def _open_search(run: AskRun, group: Group) -> AsyncIterator[BeamSearch]:
    async with (
        run.memory.views.open(Adjacency, group) as graph,
        run.memory.views.open(RelationProfiles, group) as relations,
    ):
        yield BeamSearch(run, group, graph, relations)


async def _answer_from_graph(run: AskRun, attempt: _Attempt) -> Conclusion | None:
    tokens = list(tokenize(attempt.text))
    for group_id in run.groups if len(tokens) <= _MOST_TOKENS else ():
        if group := await run.reader.group(group_id):
            async with _open_search(run, group) as search:
                await _add_candidates(search, attempt, tokens)
    attempt.candidates.sort(key=lambda scored: -scored[0])
    for score, group, candidate in attempt.candidates:
        if candidate.unexplained or score < attempt.candidates[0][0] - _TIE:
            break
        if conclusion := await _answer_from_path(run, group, candidate, attempt):
            return conclusion
    for question in attempt.parses:
        if conclusion := await answer_directly(run, question):
            return conclusion
    if attempt.candidates and (unexplained := attempt.candidates[0][2].unexplained):
        run.think(f"No chain of relations accounts for {join_names([f'“{word}”' for word in unexplained])}.")
    return None


async def _add_candidates(search: BeamSearch, attempt: _Attempt, tokens: Sequence[Token]) -> None:
    """Links the question's names in one group, and adds the parses and candidate paths to `attempt`."""
    run, keys = search.run, search.graph.relations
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
    choices = topic_choices(mentions, tokens, is_ordinary)
    if choices:
        named = choices[0].topic, *choices[0].others
        names = ", ".join(mention.text_in(attempt.text, tokens) for mention in named)
        linked = Findings(entities=[entity for mention in named for entity in mention.entities if not entity.is_value])
        await run.show("get_node_by_property", {"key": "name", "value": names}, linked)
    for choice in choices:
        topic, others, weight = choice
        question = parse_question(tokens, topic, others, keys, question_now(run))
        if question.asks in (Asks.WHETHER, Asks.WHEN):
            others = all_other_names(choice, mentions, tokens, is_ordinary, question.asks is Asks.WHEN)
            question = parse_question(tokens, topic, others, keys, question_now(run))
        attempt.parses.append(question)
        if len(question.words) <= _MOST_WORDS and question.asks is not Asks.WHY:
            found = await search.find_candidates(question)
            # A yes/no question that fails reports what is known of its subject, so the subject is tried first.
            weight -= _TIE / 2 * (question.asks is Asks.WHETHER and any(other.first < topic.first for other in others))
            attempt.candidates += [(candidate.score + weight, search.group, candidate) for candidate in found]


async def _answer_from_path(
    run: AskRun, group: Group, candidate: CandidatePath, attempt: _Attempt
) -> Conclusion | None:
    """Walks one candidate. If it gives no answer, its nearest facts may become the attempt's refusal."""
    now, candidate = question_now(run), _with_tense_of_date(candidate)
    run.think(f"The question reads as the path {candidate}, {_describe_time(run, candidate)}.")
    async with run.memory.views.open(Adjacency, group) as graph:
        result = await walk_path(run, graph, candidate)
        at_any_time = result if result.paths else await walk_path(run, graph, candidate, any_time=True)
    found = await filter_paths(run, candidate, result.paths)
    answers = rank_answers(
        [one for one in found if not wants_a_date(candidate) or asked_date(candidate, one, now)], now
    )
    if answers:
        facts = await _show_paths(
            run, candidate, [one.facts for paths in answers[:_MOST_ENTITIES] for one in paths[:_PATHS_CITED]]
        )
        return Conclusion(
            f"{short_answer(candidate, answers, result.truncated, now)} {fact_sentences(run, facts)}",
            entities=[paths[0].entity.uuid for paths in answers[:_MOST_ENTITIES]],
            facts=[fact.fact_uuid for fact in facts],
        )
    nearest = await _show_paths(run, candidate, [path.facts for path in at_any_time.paths[:_PATHS_CITED]])
    if nearest and not attempt.refusal and (at_any_time is not result or candidate.question.asks is Asks.WHETHER):
        attempt.refusal = f"Nothing that is recorded fits the question. The nearest: {fact_sentences(run, nearest)}"
    return None


def _with_tense_of_date(candidate: CandidatePath) -> CandidatePath:
    """A "when" looks back for the dates of a fact, but "When is the deadline?" wants the date that stands now."""
    question = candidate.question
    if question.asks is not Asks.WHEN or wants_a_date(candidate) or question.timing.window:
        return candidate
    if question.timing.tense is not Tense.PAST or question.plain_words & (PAST_AUXILIARIES | PAST_WORDS):
        return candidate
    return replace(candidate, question=replace(question, timing=question.timing._replace(tense=Tense.PRESENT)))


async def _show_paths(run: AskRun, candidate: CandidatePath, paths: Sequence[Sequence[AnyFact]]) -> list[AnyFact]:
    facts = list({fact.fact_uuid: fact for path in paths for fact in path}.values())
    steps = [{"relation": leg.relation.name, "direction": leg.direction} for leg in candidate.legs]
    found = Findings(facts=facts, paths=[[fact.fact_uuid for fact in path] for path in paths])
    await run.show("traverse", {"start": candidate.question.topic.name, "steps": steps}, found)
    return facts


def _describe_time(run: AskRun, candidate: CandidatePath) -> str:
    return "at the time given" if asked_window(run, candidate) else candidate.question.timing.tense.value

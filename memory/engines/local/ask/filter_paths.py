"""Keeps the walked paths that meet the rest of the question, and picks the entity on each that answers it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory.common.indexing import Facet, having
from memory.common.names import relation_words
from memory.common.terms import stem, terms
from memory.common.times import format_instant
from memory.common.when import Span
from memory.engines.local.ask.entity_linking import Mention
from memory.engines.local.ask.parse_question import Asks
from memory.engines.local.ask.question_words import NARROW_NOUNS
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.score_paths import CandidatePath
from memory.engines.local.ask.timing import Tense, stated_start
from memory.engines.local.ask.walk_path import asked_window, question_now, timed_hop
from memory.loops.run import Run
from memory.paths import Path
from store.instants import BEGINNING, FOREVER
from store.query import Compare, Select, Touches
from store.records import AnyFact, Entity, Fact

_YEAR_MICROSECONDS = 366 * 86_400 * 10**6


@dataclass(frozen=True, slots=True)
class AnswerPath:
    """A path of facts, and the entity on it that answers the question."""

    entity: Entity
    path: Path
    # The facts that join `entity` to other entities that the question names.
    side_facts: tuple[AnyFact, ...] = ()

    @property
    def facts(self) -> list[AnyFact]:
        return [*self.path.facts, *self.side_facts]


async def filter_paths(run: Run, candidate: CandidatePath, paths: Sequence[Path]) -> list[AnswerPath]:
    question = candidate.question
    found = [AnswerPath(path.entities[-1], path) for path in paths if _fits_phases(run, candidate, path)]
    in_sequence = False
    for word_before, anchor in question.anchors:
        if word_before in ("before", "after"):
            found, in_sequence = _filter_by_order(found, anchor, word_before == "after"), True
        else:
            found = await _filter_by_anchor(run, candidate, found, anchor)
    if not in_sequence:
        found = _filter_by_tense(run, candidate, found)
    found = await _filter_by_year_entity(run, candidate, found)
    for word in question.words:
        if word.asked:
            found = [one for one in found if stem(word.text) in _label_stems(one.entity)] or found
    return _filter_by_sentence(candidate, found)


def _label_stems(entity: Entity) -> list[str]:
    return terms(" ".join(map(relation_words, entity.labels)))


def _fits_phases(run: Run, candidate: CandidatePath, path: Path) -> bool:
    """Checks that "left in 2020" has a fact that ended then, and "joined in 2020" one that began then."""
    dated = candidate.question.timing.window
    window = dated or Span(BEGINNING, question_now(run) + 1)
    phases = candidate.phases
    if all(leg.relation.lasting for leg in candidate.legs) and path.facts[-1].valid_at is not None:
        # A prize is held ever after, but won in one year.
        phases[-1] = Phase.BEGINS
    for phase, fact in zip(phases, path.facts, strict=True):
        if phase is Phase.ENDS and not window.start <= fact.end < window.end:
            return False
        start = stated_start(fact)
        if phase is Phase.BEGINS and dated and (start is None or not dated.start <= start < dated.end):
            return False
    return True


def _filter_by_tense(run: Run, candidate: CandidatePath, found: list[AnswerPath]) -> list[AnswerPath]:
    tense, hop = candidate.question.timing.tense, timed_hop(candidate)
    if tense is Tense.ENDED and not candidate.legs[hop].relation.lasting:
        return [one for one in found if one.path.facts[hop].end <= question_now(run)]
    if tense in (Tense.FIRST, Tense.LAST) and found:
        start = (min if tense is Tense.FIRST else max)(one.path.facts[hop].start for one in found)
        return [one for one in found if one.path.facts[hop].start == start]
    return found


def _filter_by_order(found: list[AnswerPath], anchor: Mention, after: bool) -> list[AnswerPath]:
    """Keeps the paths that began before or after the anchor's, for "Where did she work before Corvid?"."""
    uuids = {entity.uuid for entity in anchor.entities}
    starts = [one.path.facts[-1].start for one in found if one.entity.uuid in uuids]
    others = [one for one in found if starts and one.entity.uuid not in uuids]

    if after:
        return [one for one in others if one.path.facts[-1].start > min(starts)]
    return [one for one in others if one.path.facts[-1].start < max(starts)]


async def _filter_by_anchor(
    run: Run, candidate: CandidatePath, found: list[AnswerPath], anchor: Mention
) -> list[AnswerPath]:
    """Keeps the paths through the anchor, or else those that end one fact from it, as in "Who at X lives in Y?"."""
    uuids, asks = {entity.uuid for entity in anchor.entities}, candidate.question.asks
    through = [one for one in found if not uuids.isdisjoint(entity.uuid for entity in one.path.entities)]
    if asks in (Asks.WHETHER, Asks.WHEN):
        return through
    if through:
        # The anchor was given, so it is not what is asked for.
        moved = [replace(one, entity=one.path.entities[-2]) if one.entity.uuid in uuids else one for one in through]
        return [one for one in moved if one.entity.uuid != one.path.entities[0].uuid]
    now = question_now(run)
    so_far = Span(now if candidate.question.timing.tense is Tense.PRESENT else BEGINNING, now + 1)
    return await _filter_by_neighbour(run, found, uuids, asked_window(run, candidate) or so_far)


async def _filter_by_neighbour(run: Run, found: list[AnswerPath], uuids: set[str], window: Span) -> list[AnswerPath]:
    """Keeps the answers that a fact joins to one of `uuids` during the window, and adds that fact to each."""
    holding = Compare("holds", "=", True), Compare("start", "<", window.end), Compare("end", ">", window.start)
    joining = Touches(uuids), Touches({one.entity.uuid for one in found})
    facts = await run.versions(Select(Fact, run.groups, (*joining, *holding)))
    ties = {fact.target if fact.source in uuids else fact.source: fact for fact in facts}
    return [
        replace(one, side_facts=(*one.side_facts, ties[one.entity.uuid])) for one in found if one.entity.uuid in ties
    ]


async def _filter_by_year_entity(run: Run, candidate: CandidatePath, found: list[AnswerPath]) -> list[AnswerPath]:
    """Narrows undated facts, which hold in every year, by an entity named for the year, if the graph has one."""
    window = candidate.question.timing.window
    undated = all(fact.start == BEGINNING and fact.end == FOREVER for one in found for fact in one.path.facts)
    if not (window and found and undated) or window.end - window.start > _YEAR_MICROSECONDS:
        return found
    year = format_instant(window.start)[:4]
    named = await run.select(Select(Entity, run.groups, (having(run.groups, Facet.NAME, (year,)),)))
    return await _filter_by_neighbour(run, found, {entity.uuid for entity in named}, Span()) if named else found


def _filter_by_sentence(candidate: CandidatePath, found: list[AnswerPath]) -> list[AnswerPath]:
    """Tells "mother" from "father" by each fact's own sentence, since one relation serves both."""
    for hop, (leg, (_, word, match)) in enumerate(zip(candidate.legs, candidate.supports, strict=True)):
        if word and match and match.cue not in leg.relation.own_cues and word.text.removesuffix("s") in NARROW_NOUNS:
            said = {id(one): set(terms(one.path.facts[hop].sentence)) for one in found}
            wanted, *rivals = (set(map(stem, nouns)) for nouns in NARROW_NOUNS[word.text.removesuffix("s")])
            found = [one for one in found if said[id(one)] & wanted] or [
                one for one in found if not any(said[id(one)] & rival for rival in rivals)
            ]
    return found

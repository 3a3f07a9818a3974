"""Keeps the walked paths that meet the rest of the question, and picks the entity on each that answers it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory.common.date_text import stated_start
from memory.common.direction import Direction
from memory.common.indexing import Facet, having
from memory.common.names import relation_words
from memory.common.terms import stem, terms
from memory.common.times import format_instant
from memory.common.when import Span
from memory.engines.local.ask.entity_linking import Mention
from memory.engines.local.ask.meanings import Meanings
from memory.engines.local.ask.parse_question import Asks
from memory.engines.local.ask.question_words import NARROW_NOUNS, STOP_WORDS
from memory.engines.local.ask.readings import Reading
from memory.engines.local.ask.relation_words import Phase, is_classifying
from memory.engines.local.ask.timing import Tense, question_now, time_asked
from memory.engines.local.ask.walk_path import timed_hop, walk_on
from memory.english.lexicon import singular
from memory.english.tokenizer import keys_of
from memory.loops.run import Run
from memory.loops.tools.walking import Hop
from memory.paths import Path
from store.instants import BEGINNING, FOREVER
from store.query import Select
from store.records import AnyFact, Entity

# A vice president is no president.
_LESSER = frozenset({"vice", "deputy", "assistant", "former"})
# A value that is less like a noun than this, in meaning, is not of its kind.
_OF_THE_KIND = 0.25
_MOST_COMPARED = 100
_YEAR_MICROSECONDS = 366 * 86_400 * 10**6


@dataclass(frozen=True, slots=True)
class AnswerPath:
    """A path of facts, and the entity on it that answers the question."""

    entity: Entity
    path: Path
    # The facts that join `entity` to what else the question says of it.
    side_facts: tuple[AnyFact, ...] = ()

    @property
    def facts(self) -> list[AnyFact]:
        return [*self.path.facts, *self.side_facts]


async def filter_paths(run: Run, reading: Reading, paths: Sequence[Path]) -> list[AnswerPath]:
    question = reading.question
    found = [AnswerPath(path.entities[-1], path) for path in paths if _fits_phases(run, reading, path)]
    for word_before, anchor in question.anchors:
        if word_before in ("before", "after"):
            found = _filter_by_order(found, anchor, word_before == "after")
        else:
            found = await _filter_by_anchor(run, reading, found, anchor)
    hop, in_sequence = timed_hop(reading), any(word in ("before", "after") for word, _ in question.anchors)
    if question.timing.tense is Tense.ENDED and not (in_sequence or reading.legs[hop].relation.lasting):
        found = [one for one in found if one.path.facts[hop].end <= question_now(run)]
    found = await _filter_by_year_entity(run, reading, found)
    for hop in {hop for hop, _ in reading.claims}:
        claimed = sorted((word for at, word in reading.claims if at == hop), key=lambda word: word.position)
        found = await _filter_by_kind(run, reading, found, hop, [word.text for word in claimed])
    for word in question.words:
        if word.asked:
            found = [one for one in found if any(is_called(label, [word.text]) for label in one.entity.labels)] or found
    return await _filter_by_narrow_noun(run, reading, await _filter_values(run, reading, found))


def is_called(description: str, words: Sequence[str]) -> bool:
    """Whether a label, title or kind says what the words do, as "senior data engineer" does for "engineers"."""
    said, wanted = (
        {singular(key) for key in keys if key not in STOP_WORDS}
        for keys in (keys_of(relation_words(description)), words)
    )
    return wanted <= said and _LESSER.isdisjoint(said - wanted)


async def one_hop_on(
    run: Run,
    reading: Reading,
    found: Sequence[AnswerPath],
    relations: Sequence[str],
    way: Direction,
    to: str = "",
    depth: int = 0,
) -> list[tuple[AnswerPath, Entity]]:
    """Follows one more fact from each answer, or from its entity at `depth`. Returns it with that fact, and its end."""
    if not found or not (relations or to):
        return []
    depth = depth or found[0].path.entities.index(found[0].entity, 1)
    timing = reading.question.timing
    then = Hop(tuple(relations[:100]), way, "" if relations and not timing.window else time_asked(run, timing))
    onward: dict[str, dict[str, Path]] = {}
    for path in await walk_on(run, reading, depth, then, to):
        onward.setdefault(path.entities[-2].uuid, {})[path.facts[-1].uuid] = path
    return [
        (replace(one, side_facts=(*one.side_facts, path.facts[-1])), path.entities[-1])
        for one in found
        for path in onward.get(one.path.entities[depth].uuid, {}).values()
    ]


def _fits_phases(run: Run, reading: Reading, path: Path) -> bool:
    """Checks that "left in 2020" has a fact that ended then, and "joined in 2020" one that began then."""
    dated = reading.question.timing.window
    window = dated or Span(BEGINNING, question_now(run) + 1)
    phases = reading.phases
    if all(leg.relation.lasting for leg in reading.legs) and path.facts[-1].valid_at is not None:
        # A prize is held ever after, but won in one year.
        phases[-1] = Phase.BEGINS
    for phase, fact in zip(phases, path.facts, strict=True):
        if phase is Phase.ENDS and not window.start <= fact.end < window.end:
            return False
        start = stated_start(fact)
        if phase is Phase.BEGINS and dated and (start is None or not dated.start <= start < dated.end):
            return False
    return True


def _filter_by_order(found: list[AnswerPath], anchor: Mention, after: bool) -> list[AnswerPath]:
    """Keeps the paths that began before or after the anchor's, for "Where did she work before Corvid?"."""
    uuids = {entity.uuid for entity in anchor.entities}
    starts = [one.path.facts[-1].start for one in found if one.entity.uuid in uuids]
    others = [one for one in found if starts and one.entity.uuid not in uuids]

    if after:
        return [one for one in others if one.path.facts[-1].start > min(starts)]
    return [one for one in others if one.path.facts[-1].start < max(starts)]


async def _filter_by_anchor(run: Run, reading: Reading, found: list[AnswerPath], anchor: Mention) -> list[AnswerPath]:
    """Keeps the paths through the anchor, or else those that end one fact from it, as in "Who at X lives in Y?"."""
    uuids, asks = {entity.uuid for entity in anchor.entities}, reading.question.asks
    through = [one for one in found if not uuids.isdisjoint(entity.uuid for entity in one.path.entities)]
    if asks in (Asks.WHETHER, Asks.WHEN):
        return through
    if through:
        # The anchor was given, so it is not what is asked for.
        moved = [replace(one, entity=one.path.entities[-2]) if one.entity.uuid in uuids else one for one in through]
        return [one for one in moved if one.entity.uuid != one.path.entities[0].uuid]
    return [one for one, _ in await one_hop_on(run, reading, found, (), Direction.BOTH, anchor.name)]


async def _filter_by_kind(
    run: Run, reading: Reading, found: list[AnswerPath], hop: int, words: Sequence[str]
) -> list[AnswerPath]:
    """Keeps the paths whose hop arrives at an "engineer", by a title on its fact, a label, or a fact of its own."""
    kept, rest = list[AnswerPath](), list[AnswerPath]()
    for one in found:
        entity = one.path.entities[hop + 1]
        titles = [value for value in one.path.facts[hop].attributes.values() if isinstance(value, str)]
        is_said = any(is_called(said[:200], words) for said in (*titles, entity.name, *entity.labels))
        (kept if is_said else rest).append(one)
    return kept + [one for one, kind in await _kinds(run, reading, rest, hop) if is_called(kind.name, words)]


async def _filter_values(run: Run, reading: Reading, found: list[AnswerPath]) -> list[AnswerPath]:
    """Keeps the guitar and drops the tennis, for "What instrument do I play?". A value has no label to tell by."""
    leg, naming = reading.legs[-1], [support.word for support in reading.supports if support.cue]
    kinds = [word.text for word in reading.question.words if word.asked and not word.category and word not in naming]
    if not (kinds and leg.relation.has_any_values and any(one.entity.is_value for one in found)):
        return found
    if reading.question.asks is Asks.HOW_MANY:
        return [one for one in found if is_called(one.entity.name, kinds)]
    meanings = Meanings(run.memory.embeddings, {})
    await meanings.learn([kinds[-1], *(one.entity.name for one in found[:_MOST_COMPARED])])

    def may_fit(one: AnswerPath) -> bool:
        similarity = meanings.similarity(kinds[-1], one.entity.name)
        # An allergy is never left out on a guess.
        return similarity is None or similarity >= _OF_THE_KIND or bool(one.path.facts[-1].pinned)

    # The model may not know a name.
    return list(filter(may_fit, found)) or [one for one in found if not one.entity.is_value]


async def _kinds(run: Run, reading: Reading, found: Sequence[AnswerPath], hop: int) -> list[tuple[AnswerPath, Entity]]:
    classifying = list(filter(is_classifying, reading.question.relations))
    return await one_hop_on(run, reading, found, classifying, Direction.OUT, depth=hop + 1)


async def _filter_by_year_entity(run: Run, reading: Reading, found: list[AnswerPath]) -> list[AnswerPath]:
    """Narrows undated facts, which hold in every year, by an entity named for the year, if the graph has one."""
    window = reading.question.timing.window
    undated = all(fact.start == BEGINNING and fact.end == FOREVER for one in found for fact in one.path.facts)
    if not (window and found and undated) or window.end - window.start > _YEAR_MICROSECONDS:
        return found
    year = format_instant(window.start)[:4]
    named = await run.select(Select(Entity, run.groups, (having(run.groups, Facet.NAME, (year,)),)))
    return [one for one, _ in await one_hop_on(run, reading, found, (), Direction.BOTH, year)] if named else found


async def _filter_by_narrow_noun(run: Run, reading: Reading, found: list[AnswerPath]) -> list[AnswerPath]:
    """Tells "mother" from "father" by the fact's sentence or the person's gender, since one relation serves both."""
    for hop, (leg, (_, word, cue, *_)) in enumerate(zip(reading.legs, reading.supports, strict=True)):
        if word and cue and singular(word.text) in NARROW_NOUNS and cue not in leg.relation.own_cues:
            said = {one.path.entities[hop + 1].uuid: set(terms(one.path.facts[hop].sentence)) for one in found}
            for one, kind in await _kinds(run, reading, found, hop):
                said[one.path.entities[hop + 1].uuid].update(terms(kind.name))
            wanted, *rivals = (set(map(stem, nouns)) for nouns in NARROW_NOUNS[singular(word.text)])
            fitting = [uuid for uuid, words in said.items() if words & wanted] or [
                uuid for uuid, words in said.items() if not any(words & rival for rival in rivals)
            ]
            found = [one for one in found if one.path.entities[hop + 1].uuid in fitting]
    return found

"""Keeps those of a reading's paths that meet the rest of the question, and says which entity on each answers it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory.common.indexing import Facet, having
from memory.common.names import relation_words
from memory.common.terms import stem, terms
from memory.common.times import format_instant
from memory.common.when import Span
from memory.engines.local.ask import question_words as en
from memory.engines.local.ask.following import asked_window, present_of, timed_hop
from memory.engines.local.ask.linking import Mention
from memory.engines.local.ask.parse_question import Asks
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.score_paths import Reading
from memory.engines.local.ask.timing import Tense, stated_start
from memory.loops.run import Run
from memory.paths import Path
from store.instants import BEGINNING, FOREVER
from store.query import Compare, Select, Touches
from store.records import AnyFact, Entity, Fact

_YEAR_MICROSECONDS = 366 * 86_400 * 10**6


@dataclass(frozen=True, slots=True)
class Found:
    """One path's worth of an answer."""

    entity: Entity
    path: Path
    # Those that tie it to other entities that the question names.
    side_facts: tuple[AnyFact, ...] = ()

    @property
    def facts(self) -> list[AnyFact]:
        return [*self.path.facts, *self.side_facts]


async def narrowed(run: Run, reading: Reading, paths: Sequence[Path]) -> list[Found]:
    phrasing = reading.phrasing
    found = [Found(path.entities[-1], path) for path in paths if _in_phase(run, reading, path)]
    in_sequence = False
    for lead, anchor in phrasing.anchors:
        if lead in ("before", "after"):
            found, in_sequence = _next_to(found, anchor, lead == "after"), True
        else:
            found = await _tied_to(run, reading, found, anchor)
    if not in_sequence:
        found = _by_tense(run, reading, found)
    found = await _in_named_year(run, reading, found)
    for word in phrasing.words:
        if word.asked:
            found = [one for one in found if stem(word.text) in _label_stems(one.entity)] or found
    return _as_worded(reading, found)


def _label_stems(entity: Entity) -> list[str]:
    return terms(" ".join(map(relation_words, entity.labels)))


def _in_phase(run: Run, reading: Reading, path: Path) -> bool:
    """To have left in 2020 takes a fact that ended then, and to have joined, one that began."""
    dated = reading.phrasing.timing.window
    window = dated or Span(BEGINNING, present_of(run) + 1)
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


def _by_tense(run: Run, reading: Reading, found: list[Found]) -> list[Found]:
    tense, hop = reading.phrasing.timing.tense, timed_hop(reading)
    if tense is Tense.ENDED and not reading.legs[hop].relation.lasting:
        return [one for one in found if one.path.facts[hop].end <= present_of(run)]
    if tense in (Tense.FIRST, Tense.LAST) and found:
        start = (min if tense is Tense.FIRST else max)(one.path.facts[hop].start for one in found)
        return [one for one in found if one.path.facts[hop].start == start]
    return found


def _next_to(found: list[Found], anchor: Mention, after: bool) -> list[Found]:
    """For "Where did she work before Corvid?": those that began on that side of it."""
    uuids = {entity.uuid for entity in anchor.entities}
    starts = [one.path.facts[-1].start for one in found if one.entity.uuid in uuids]
    others = [one for one in found if starts and one.entity.uuid not in uuids]

    if after:
        return [one for one in others if one.path.facts[-1].start > min(starts)]
    return [one for one in others if one.path.facts[-1].start < max(starts)]


async def _tied_to(run: Run, reading: Reading, found: list[Found], anchor: Mention) -> list[Found]:
    """The paths that pass through the anchor; or else, for "Who at X lives in Y?", those that end beside it."""
    uuids, asks = {entity.uuid for entity in anchor.entities}, reading.phrasing.asks
    through = [one for one in found if not uuids.isdisjoint(entity.uuid for entity in one.path.entities)]
    if asks in (Asks.WHETHER, Asks.WHEN):
        return through
    if through:
        # The anchor was given, so it is not what is asked for.
        moved = [replace(one, entity=one.path.entities[-2]) if one.entity.uuid in uuids else one for one in through]
        return [one for one in moved if one.entity.uuid != one.path.entities[0].uuid]
    now = present_of(run)
    so_far = Span(now if reading.phrasing.timing.tense is Tense.PRESENT else BEGINNING, now + 1)
    return await _beside(run, found, uuids, asked_window(run, reading) or so_far)


async def _beside(run: Run, found: list[Found], uuids: set[str], window: Span) -> list[Found]:
    holding = Compare("holds", "=", True), Compare("start", "<", window.end), Compare("end", ">", window.start)
    joining = Touches(uuids), Touches({one.entity.uuid for one in found})
    facts = await run.versions(Select(Fact, run.groups, (*joining, *holding)))
    ties = {fact.target if fact.source in uuids else fact.source: fact for fact in facts}
    return [
        replace(one, side_facts=(*one.side_facts, ties[one.entity.uuid])) for one in found if one.entity.uuid in ties
    ]


async def _in_named_year(run: Run, reading: Reading, found: list[Found]) -> list[Found]:
    """Facts with no dates hold in every year. A graph of those may keep its years as entities instead."""
    window = reading.phrasing.timing.window
    undated = all(fact.start == BEGINNING and fact.end == FOREVER for one in found for fact in one.path.facts)
    if not (window and found and undated) or window.end - window.start > _YEAR_MICROSECONDS:
        return found
    year = format_instant(window.start)[:4]
    named = await run.select(Select(Entity, run.groups, (having(run.groups, Facet.NAME, (year,)),)))
    return await _beside(run, found, {entity.uuid for entity in named}, Span()) if named else found


def _as_worded(reading: Reading, found: list[Found]) -> list[Found]:
    """One relation serves "mother" and "father" alike, and only a fact's own sentence tells them apart."""
    for hop, (leg, (_, word, match)) in enumerate(zip(reading.legs, reading.supports, strict=True)):
        if word and match and match.cue not in leg.relation.own and word.text.removesuffix("s") in en.NARROW_NOUNS:
            said = {id(one): set(terms(one.path.facts[hop].sentence)) for one in found}
            wanted, *rivals = (set(map(stem, nouns)) for nouns in en.NARROW_NOUNS[word.text.removesuffix("s")])
            found = [one for one in found if said[id(one)] & wanted] or [
                one for one in found if not any(said[id(one)] & rival for rival in rivals)
            ]
    return found

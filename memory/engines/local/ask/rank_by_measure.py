"""Answers a superlative: finds the relation that measures what it compares, and keeps the answers at the extreme."""

from memory.common.date_text import stated_start
from memory.common.direction import Direction
from memory.engines.local.ask.beam_search import open_search
from memory.engines.local.ask.filter_paths import AnswerPath, one_hop_on
from memory.engines.local.ask.parse_question import Word
from memory.engines.local.ask.question_words import Category, root_of
from memory.engines.local.ask.readings import Reading
from memory.engines.local.ask.relation_profiles import RelationProfile
from memory.engines.local.ask.superlatives import Superlative, extremes, magnitude
from memory.engines.local.ask.timing import question_now
from memory.engines.local.ask.walk_path import timed_hop
from memory.loops.ask_run import AskRun
from store.instants import BEGINNING

_QUANTITIES = Category.NUMBER, Category.TIME
# A date with one of these in its name tells how old its subject is.
_ORIGINS = frozenset(
    map(root_of, ("born", "birth", "founded", "created", "built", "launched", "released", "published"))
)


async def measures(run: AskRun, group_id: str, superlative: Superlative) -> list[tuple[RelationProfile, bool]]:
    """Returns the relations that may be meant, likeliest first, each with whether its highest value is wanted."""
    words = [Word.noun_for(text) for text in superlative.measure.split()]
    async with open_search(run, group_id) as search:
        if search is None:
            return []
        matcher, profiles = await search.matcher_for(words, search.graph.relations)
    scored = []
    for relation in profiles.values():
        strengths = [max((match.strength for match in matcher.matches(word, relation)), default=0) for word in words]
        is_date, roots = relation.target.category is Category.TIME, {cue.root for cue in relation.own_cues}
        if superlative.measure in ("age", "date") and is_date:
            if not roots.isdisjoint(_ORIGINS) or (superlative.measure == "date" and len(roots) == 1):
                scored.append(
                    (0.5 + (roots <= _ORIGINS) / 10, relation, superlative.highest == (superlative.measure == "date"))
                )
        elif relation.target.category in _QUANTITIES and all(strengths):
            scored.append((sum(strengths), relation, superlative.highest))
    return [(relation, highest) for _, relation, highest in sorted(scored, key=lambda one: -one[0])[:2]]


async def keep_extremes(run: AskRun, reading: Reading, found: list[AnswerPath]) -> list[AnswerPath]:
    superlative, hop, now = reading.question.superlative, timed_hop(reading), question_now(run)
    if not (superlative and found):
        return found
    dated = [one for one in found if stated_start(one.path.facts[hop]) is not None]
    if superlative.measure == "length" and dated:
        # "Who has worked there longest?" is about those who still do.
        current = [one for one in dated if one.path.facts[hop].end > now and "has" in reading.question.plain_words]
        return extremes(
            current or dated,
            superlative.highest,
            lambda one: (min(one.path.facts[hop].end, now) - one.path.facts[hop].start, ""),
        )
    if (
        superlative.measure == "date"
        and reading.legs[-1].end.category is Category.TIME
        and len({one.path.entities[-2].uuid for one in found}) > 1
    ):
        return extremes(found, superlative.highest, lambda one: magnitude(one.entity.name))
    if superlative.measure == "date" and (
        len(found) == 1 or any(one.path.facts[hop].start > BEGINNING for one in found)
    ):
        return extremes(found, superlative.highest, lambda one: (one.path.facts[hop].start, ""))
    for relation, highest in await measures(run, found[0].entity.group_id, superlative):
        if measured := await one_hop_on(run, reading, found, (relation.name,), Direction.OUT):
            return [one for one, _ in extremes(measured, highest, lambda pair: magnitude(pair[1].name))]
    return []

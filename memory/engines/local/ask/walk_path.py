"""Walks a candidate path through the facts that hold at the time that the question asks about."""

import asyncio
from collections.abc import Iterator, Sequence

import numpy as np

from memory.common.direction import Direction
from memory.common.when import Span
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.score_paths import CandidatePath
from memory.engines.local.ask.timing import Tense
from memory.loops.run import Run
from memory.paths import PathResult
from memory.paths.adjacency import Adjacency
from memory.paths.best_first import best_walks
from memory.paths.results import Trail, read_trails, trails_of
from memory.paths.route import Facts, Hop, Route
from store.instants import BEGINNING, FOREVER, Instant

MOST_PATHS = 1000


def question_now(run: Run) -> Instant:
    """Returns the instant that "now" means in the question: the caller's time, if one was given."""
    moments = (run.when.valid_at, run.when.known_at) if run.when else ()
    return next((moment for moment in moments if moment is not None), run.now)


def asked_window(run: Run, candidate: CandidatePath) -> Span | None:
    """Returns the period of the question's own date, or else that of the caller's time filter."""
    timing, when = candidate.question.timing, run.when
    if timing.window or when is None:
        return timing.window
    if when.all_time:
        return Span()
    looks_at_other_times = timing.tense not in (Tense.PRESENT, Tense.PAST)
    return when.valid_during or (None if when.valid_at is None or looks_at_other_times else when.window(run.now))


async def walk_path(run: Run, graph: Adjacency, candidate: CandidatePath, any_time: bool = False) -> PathResult:
    def walk() -> tuple[list[Trail], bool]:
        for windows in [[Span()] * len(candidate.legs)] if any_time else _hop_windows(run, candidate):
            walks, truncated = best_walks([_route(run, graph, candidate, windows)], MOST_PATHS, shortest_first=False)
            if walks:
                return trails_of(graph, walks), truncated or len(walks) == MOST_PATHS
        return [], False

    trails, truncated = await asyncio.to_thread(walk)
    return await read_trails(run.reader, trails, run.known_at, truncated)


def _hop_windows(run: Run, candidate: CandidatePath) -> Iterator[list[Span]]:
    """Yields a time window for each hop. Each later list is a fallback for when the one before finds nothing."""
    now, tense, asked = question_now(run), candidate.question.timing.tense, asked_window(run, candidate)
    present, so_far = Span(now, now + 1), Span(BEGINNING, now + 1)
    lasting = [leg.relation.lasting for leg in candidate.legs]
    ending = [phase is Phase.ENDS for phase in candidate.phases]
    if asked:
        # "Who was born in X in 1950?" dates the birth. "Where was X's boss of 2019 born?" does not.
        dated = all(lasting) and candidate.question.timing.window is not None
        last = len(lasting) - 1
        yield [
            Span(BEGINNING, asked.end) if ends or (lasts and not (dated and hop == last)) else asked
            for hop, (lasts, ends) in enumerate(zip(lasting, ending, strict=True))
        ]
        return
    current = [so_far if lasts or ends else present for lasts, ends in zip(lasting, ending, strict=True)]
    if tense is Tense.PRESENT:
        yield current
    elif tense is Tense.FUTURE:
        yield [*current[:-1], Span(now, FOREVER)]
    else:
        hop = timed_hop(candidate)
        yield [*current[:hop], so_far, *current[hop + 1 :]]
        yield [so_far] * len(current)


def timed_hop(candidate: CandidatePath) -> int:
    """Returns the hop that "former" or "first" modifies: that of the word after it, or else the last hop."""
    marked = [hop for hop, support in enumerate(candidate.supports) if support.word and support.word.timed]
    return marked[0] if marked else len(candidate.legs) - 1


def _route(run: Run, graph: Adjacency, candidate: CandidatePath, windows: Sequence[Span]) -> Route:
    starts = graph.nodes(entity.uuid for entity in candidate.question.topic.entities)
    hops = tuple(
        Hop(
            Direction.BOTH if leg.relation.symmetric else leg.direction,
            window,
            np.arange(len(graph.relations)) == graph.relations[leg.key],
        )
        for leg, window in zip(candidate.legs, windows, strict=True)
    )
    # Two people were colleagues only if they were there together.
    timed = len(set(windows)) == 1 and not any(leg.relation.lasting for leg in candidate.legs)
    return Route(
        Facts(graph, run.known_at), starts, hops, (graph.mask(starts), *[~graph.mask(starts)] * len(hops)), timed
    )

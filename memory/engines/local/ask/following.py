"""Follows a reading through the facts of the time that the question asks about."""

import asyncio
from collections.abc import Iterator, Sequence

import numpy as np

from memory.common.direction import Direction
from memory.common.when import Span
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.score_paths import Reading
from memory.engines.local.ask.timing import Tense
from memory.loops.run import Run
from memory.paths import PathResult
from memory.paths.adjacency import Adjacency
from memory.paths.best import best_walks
from memory.paths.results import Trail, read_trails, trails_of
from memory.paths.route import Facts, Hop, Route
from store.instants import BEGINNING, FOREVER, Instant

MOST_PATHS = 1000


def present_of(run: Run) -> Instant:
    """What "now" means in the question."""
    moments = (run.when.valid_at, run.when.known_at) if run.when else ()
    return next((moment for moment in moments if moment is not None), run.now)


def asked_window(run: Run, reading: Reading) -> Span | None:
    """The question's own date, or else the caller's time."""
    timing, when = reading.phrasing.timing, run.when
    if timing.window or when is None:
        return timing.window
    if when.all_time:
        return Span()
    looks_elsewhen = timing.tense not in (Tense.PRESENT, Tense.PAST)
    return when.valid_during or (None if when.valid_at is None or looks_elsewhen else when.window(run.now))


async def follow(run: Run, graph: Adjacency, reading: Reading, any_time: bool = False) -> PathResult:
    def walk() -> tuple[list[Trail], bool]:
        for windows in [[Span()] * len(reading.legs)] if any_time else _windows(run, reading):
            walks, truncated = best_walks([_route(run, graph, reading, windows)], MOST_PATHS, shortest_first=False)
            if walks:
                return trails_of(graph, walks), truncated or len(walks) == MOST_PATHS
        return [], False

    trails, truncated = await asyncio.to_thread(walk)
    return await read_trails(run.reader, trails, run.known_at, truncated)


def _windows(run: Run, reading: Reading) -> Iterator[list[Span]]:
    """When each hop's fact must hold. A later choice is for when the one before finds nothing."""
    now, tense, asked = present_of(run), reading.phrasing.timing.tense, asked_window(run, reading)
    present, so_far = Span(now, now + 1), Span(BEGINNING, now + 1)
    lasting = [leg.relation.lasting for leg in reading.legs]
    ending = [phase is Phase.ENDS for phase in reading.phases]
    if asked:
        # "Who was born in X in 1950?" dates the birth. "Where was X's boss of 2019 born?" does not.
        dated = all(lasting) and reading.phrasing.timing.window is not None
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
        hop = timed_hop(reading)
        yield [*current[:hop], so_far, *current[hop + 1 :]]
        yield [so_far] * len(current)


def timed_hop(reading: Reading) -> int:
    """The hop that "former" or "first" speaks of: that of the word after it, or else the last."""
    marked = [hop for hop, support in enumerate(reading.supports) if support.word and support.word.timed]
    return marked[0] if marked else len(reading.legs) - 1


def _route(run: Run, graph: Adjacency, reading: Reading, windows: Sequence[Span]) -> Route:
    starts = graph.nodes(entity.uuid for entity in reading.phrasing.topic.entities)
    hops = tuple(
        Hop(
            Direction.BOTH if leg.relation.symmetric else leg.direction,
            window,
            np.arange(len(graph.relations)) == graph.relations[leg.key],
        )
        for leg, window in zip(reading.legs, windows, strict=True)
    )
    # Two people were colleagues only if they were there together.
    timed = len(set(windows)) == 1 and not any(leg.relation.lasting for leg in reading.legs)
    return Route(
        Facts(graph, run.known_at), starts, hops, (graph.mask(starts), *[~graph.mask(starts)] * len(hops)), timed
    )

"""Walks a reading with the `traverse` tool, through the facts of the time that the question asks about."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory.common.direction import Direction
from memory.common.when import Span
from memory.engines.local.ask.readings import Reading
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.timing import Tense, asked_window, question_now
from memory.loops.findings import Findings
from memory.loops.run import Run
from memory.loops.tools.arguments import MOST_GATHERED, time_argument
from memory.loops.tools.walking import Hop, Traverse
from memory.paths import Path
from store.instants import BEGINNING, FOREVER


async def walk_path(run: Run, reading: Reading, to: str = "", any_time: bool = False) -> Findings:
    found, tried = Findings(), []
    for windows in [[Span()] * len(reading.legs)] if any_time else _hop_windows(run, reading):
        if not found.paths and windows not in tried:
            # Two people were colleagues only if they were there together.
            together = len(set(windows)) == 1 and not any(leg.relation.lasting for leg in reading.legs)
            found = await _traverse(run, reading, _steps(reading, windows), to, together)
            tried.append(windows)
    return found


async def walk_on(run: Run, reading: Reading, depth: int, then: Hop, to: str) -> Sequence[Path]:
    """Walks the reading's first hops and then another. It finds nothing if there are too many paths to see them all."""
    *_, windows = _hop_windows(run, reading)
    found = await _traverse(run, reading, (*_steps(reading, windows)[:depth], then), to, together=False)
    return () if found.is_partial and not to else found.paths


async def _traverse(run: Run, reading: Reading, steps: tuple[Hop, ...], to: str, together: bool) -> Findings:
    topic, returns = reading.question.topic, any(leg.returns for leg in reading.legs[: len(steps)])
    call = Traverse(start=topic.name, to=to, steps=steps, simultaneous=together, limit=MOST_GATHERED)
    found = await run.call(Traverse(start=topic.name, steps=steps[:1]) if returns else call)
    # The name may be that of other entities too.
    starts = {entity.uuid for entity in topic.entities}
    paths = [path for path in found.paths if [entity.uuid in starts for entity in path.entities].count(True) == 1]
    paths = [path for path in paths if path.entities[0].uuid in starts]
    if returns and paths:
        # No path visits an entity twice, so the way back is a second one.
        out, found = paths[0], await run.call(Traverse(start=paths[0].entities[1].name, to=to, steps=steps[1:]))
        back = [path for path in found.paths if path.entities[1].uuid in starts]
        paths = [Path([out.entities[0], *path.entities], [*out.facts, *path.facts], path.score) for path in back]
    return replace(found, paths=paths)


def _steps(reading: Reading, windows: Sequence[Span | None]) -> tuple[Hop, ...]:
    return tuple(
        Hop(
            (leg.relation.name,),
            Direction.BOTH if leg.relation.symmetric else leg.direction,
            time_argument(window) if window else "",
        )
        for leg, window in zip(reading.legs, windows, strict=True)
    )


def _hop_windows(run: Run, reading: Reading) -> Iterator[Sequence[Span | None]]:
    """Yields a window for each hop, or None for the present. Each later list is tried if those before find nothing."""
    now, tense, asked = question_now(run), reading.question.timing.tense, asked_window(run, reading.question.timing)
    so_far = Span(BEGINNING, now + 1)
    lasting = [leg.relation.lasting for leg in reading.legs]
    ending = [phase is Phase.ENDS for phase in reading.phases]
    if asked:
        # "Who was born in X in 1950?" dates the birth. "Where was X's boss of 2019 born?" does not.
        dated = all(lasting) and reading.question.timing.window is not None
        last = len(lasting) - 1
        yield [
            Span(BEGINNING, asked.end) if ends or (lasts and not (dated and hop == last)) else asked
            for hop, (lasts, ends) in enumerate(zip(lasting, ending, strict=True))
        ]
        return
    current = [so_far if lasts or ends else None for lasts, ends in zip(lasting, ending, strict=True)]
    if tense is Tense.PRESENT:
        yield current
    elif tense is Tense.FUTURE:
        yield [*current[:-1], Span(now, FOREVER)]
    else:
        hop = timed_hop(reading)
        yield [*current[:hop], so_far, *current[hop + 1 :]]
        yield [so_far] * len(current)


def timed_hop(reading: Reading) -> int:
    """Returns the hop that "former" or "first" modifies: that of the word after it, or else the last hop."""
    marked = [hop for hop, support in enumerate(reading.supports) if support.word and support.word.timed]
    return marked[0] if marked else len(reading.legs) - 1

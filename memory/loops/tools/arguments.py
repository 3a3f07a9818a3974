"""Arguments that several tools take, and what they mean within a run."""

from typing import Annotated

from msgspec import Meta

from memory.common.errors import BadInput, NotFound, quoted
from memory.common.indexing import Facet, having
from memory.common.names import fold
from memory.common.times import parse_moment, require_order
from memory.common.when import Span, When
from memory.loops.evidence import HANDLE
from memory.loops.run import Run
from store.instants import BEGINNING, FOREVER
from store.query import Select
from store.records import Entity

MOST_RESULTS = 100

Node = Annotated[str, Meta(description="An entity's handle, such as N3, or its exact name.")]
Relations = Annotated[tuple[str, ...], Meta(description="Only these relations.", max_length=100)]
Labels = Annotated[tuple[str, ...], Meta(description="Only entities with one of these labels.", max_length=100)]
Limit = Annotated[int, Meta(description=f"The most to return, up to {MOST_RESULTS}.")]
Time = Annotated[
    str,
    Meta(
        description="When the facts must hold: a year, month, day or instant (2021, 2021-03, 2021-03-15T09:30:00Z), "
        "a span with either end open (2019/2021-06, 2019/), or 'all' for the whole history. "
        "Leave it out for the default time."
    ),
]


def bounded(limit: int) -> int:
    return max(1, min(limit, MOST_RESULTS))


def when_of(run: Run, time: str) -> When | None:
    """Reads a tool's `time` argument. A year, month or day means all of it. The run's `known_at` always applies."""
    written = time.strip().lower()
    if not written:
        return run.when
    if written == "all":
        return When(all_time=True, known_at=run.known_at)
    if written == "now":
        return When(valid_at=run.now, known_at=run.known_at)
    first, slash, last = written.partition("/")
    start = parse_moment(first).at if first else BEGINNING
    if slash and not last:
        return When(valid_during=Span(start, FOREVER), known_at=run.known_at)
    end = parse_moment(last or first)
    if not slash and end.period_end is None:
        return When(valid_at=start, known_at=run.known_at)
    until = end.at + 1 if end.period_end is None else end.period_end
    require_order(start, until)
    return When(valid_during=Span(start, until), known_at=run.known_at)


async def entities_of(run: Run, node: str) -> list[Entity]:
    """Finds the entity of a handle or a name. A name that namesakes or several groups share gives them all."""
    if shown := run.evidence.entities.find(node):
        return [shown]
    if named := await run.select(Select(Entity, run.groups, (having(run.groups, Facet.NAME, (fold(node),)),))):
        return named
    if HANDLE.fullmatch(node):
        raise unknown_handle(node, "entity")
    raise NotFound(
        f"No entity has the name {quoted(node)}. Look for it with search or find_similar_nodes. "
        "If it is a value, use the values of query."
    )


def require_attributes(run: Run) -> None:
    if run.looks_back:
        raise BadInput("Entities' attributes have no history, and the question is about an earlier time. Use facts.")


def unknown_handle(handle: str, noun: str) -> NotFound:
    return NotFound(f"{quoted(handle)} is not the handle of any {noun} that you were shown. Look it up first.")

"""Arguments that several tools take, and what they mean within a run."""

from dataclasses import replace
from typing import Annotated

from msgspec import Meta

from memory.common.errors import BadInput, NotFound, quoted
from memory.common.indexing import Facet, having
from memory.common.names import fold
from memory.common.terms import terms
from memory.common.times import Moment, format_instant, parse_moment, require_order
from memory.common.values import stand_in
from memory.common.when import Span, When
from memory.loops.evidence import HANDLE
from memory.loops.run import Run
from store.instants import BEGINNING, FOREVER
from store.query import Compare, Select
from store.records import Entity, Fact

MOST_RESULTS = 100
# Counting and ranking need more than a model is ever shown.
MOST_GATHERED = 1000
_WORDS_MATCHED = 8

Node = Annotated[str, Meta(description="An entity's handle, such as N3, or its exact name.")]
Relations = Annotated[tuple[str, ...], Meta(description="Only these relations.", max_length=100)]
NodeOrValue = Annotated[str, Meta(description="An entity's handle, such as N3, its exact name, or a value as stored.")]
Labels = Annotated[tuple[str, ...], Meta(description="Only entities with one of these labels.", max_length=100)]
Limit = Annotated[int, Meta(description=f"The most to return, up to {MOST_RESULTS}.")]
Time = Annotated[
    str,
    Meta(
        description="When the facts must hold: a year, month, day or instant (2021, 2021-03, 2021-03-15T09:30:00Z), "
        "a span (2019/2021-06, 2019/, /now), or 'all'. Leave it out for the default time."
    ),
]


def bounded(limit: int, most: int = MOST_RESULTS) -> int:
    return max(1, min(limit, most))


def time_argument(window: Span) -> str:
    """Writes a span as `when_of` reads it."""
    first = "" if window.start <= BEGINNING else format_instant(window.start)
    return f"{first}/{'' if window.end >= FOREVER else format_instant(window.end - 1)}"


def when_of(run: Run, time: str) -> When:
    """Reads a tool's `time` argument. A year, month or day means all of it. The run's `known_at` always applies."""
    written = time.strip().lower()
    if written == "all" or (not written and run.when and run.when.all_time):
        # Unlike `all_time`, a span leaves out retracted facts, which a model would count.
        whole = When(valid_during=Span()) if run.has_model else When(all_time=True)
        return replace(whole, known_at=run.known_at)
    if not written:
        return run.when or When()
    first, slash, last = written.partition("/")
    if not slash and (moment := _moment(run, first)).period_end is None:
        return When(valid_at=moment.at, known_at=run.known_at)
    return When(valid_during=span_of(run, first, last if slash else first), known_at=run.known_at)


def span_of(run: Run, first: str, last: str) -> Span:
    """Gives the time from the start of `first` to the end of `last`. An empty one is open."""
    start = _moment(run, first).at if first.strip() else BEGINNING
    if not last.strip():
        return Span(start, FOREVER)
    end = _moment(run, last)
    until = end.at + 1 if end.period_end is None else end.period_end
    require_order(start, until)
    return Span(start, until)


def _moment(run: Run, written: str) -> Moment:
    return Moment(run.now) if written.strip().lower() == "now" else parse_moment(written)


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


async def nodes_of(run: Run, node: str) -> list[Entity]:
    """Finds what `entities_of` does, and the stand-ins of the values that are written so."""
    words = (having(run.groups, Facet.WORD, (word,)) for word in set(terms(node)[:_WORDS_MATCHED]))
    query = Select(Fact, run.groups, (*words, Compare("is_value", "=", True)), limit=MOST_GATHERED)
    facts = await run.versions(query) if terms(node) else ()
    values = [
        stand_in(one) for one in facts if one.value and fold(node) in map(fold, (one.value.text, one.value.written))
    ]
    try:
        return [*await entities_of(run, node), *values]
    except NotFound:
        if values:
            return list(values)
        raise


def require_attributes(run: Run) -> None:
    if run.looks_back:
        raise BadInput("Entities' attributes have no history, and the question is about an earlier time. Use facts.")


def unknown_handle(handle: str, noun: str) -> NotFound:
    return NotFound(f"{quoted(handle)} is not the handle of any {noun} that you were shown. Look it up first.")

"""Reads the stored facts that a batch of triples may restate or end, and leaves the rest of their past unread."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memory.edit.resolved_triples import ResolvedTriple
from memory.edit.statements import BESIDE
from memory.edit.stretches import Series, facts_found, facts_since, outgoing, replacing, spells
from memory.edit.timelines import FEW_QUERIES, TimelineKey, stretches_around, with_replacing_facts
from memory.write.draft import Draft
from store.instants import BEGINNING, FOREVER, Instant
from store.query import Compare
from store.records import Entity, Fact


class Reach(NamedTuple):
    # The timelines on which one fact can end another.
    timelines: set[TimelineKey]
    # All that the batch can affect, and enough earlier ones to show which timelines and triples have a past.
    facts: list[Fact]
    # For a timeline that was not read to its end, the start from which on the batch cannot affect it.
    horizons: dict[TimelineKey, Instant]


async def reach_of(
    draft: Draft,
    items: Sequence[ResolvedTriple],
    single_valued: set[str],
    said_at: Instant,
    importing: bool,
    is_episode: bool,
) -> Reach:
    """`said_at` is the earliest time that an undated item is about."""
    timelines = {item.timeline for item in items if item.triple.replaces or item.relation_key in single_valued}
    # An entity made in this write has no stored facts, but an earlier step of the write may have staged some.
    if not draft.has_staged(Fact):
        items = [item for item in items if draft.stored(Entity, item.source)]
    named = await draft.get(Fact, {item.triple.uuid for item in items if item.triple.uuid})
    since: dict[TimelineKey, Instant] = {}
    until: dict[TimelineKey, Instant] = {}
    for item in items:
        earliest = _earliest(item, said_at, importing, named)
        since[item.timeline] = min(earliest, since.get(item.timeline, FOREVER))
        ends_others = item.triple.replaces or item.relation_key in single_valued
        latest = _latest(item, said_at if is_episode else None) if ends_others and earliest > BEGINNING else FOREVER
        until[item.timeline] = max(latest, until.get(item.timeline, BEGINNING))

    # Where the batch can end no fact, it needs only its own triples, and the replacing facts that may end those.
    ending = timelines & since.keys()
    plain = {item.key for item in items if item.timeline not in ending}
    is_few = len(plain) <= FEW_QUERIES
    facts = await facts_since(draft, {spells(*key): since[key[:2]] if is_few else BEGINNING for key in plain})
    ending |= {(fact.source, fact.name_key) for fact in facts if fact.replaces}
    timelines |= ending | await with_replacing_facts(draft, since.keys() - ending)

    series = {key: outgoing(*key) if key in ending else replacing(*key) for key in timelines & since.keys()}
    triples = {item.key for item in items}
    found, horizons = await _on_timelines(draft, series, dict(since), until, triples, facts, single_valued)
    facts += found
    # An earlier fact of its triple tells how a value is spelt, and that an undated item has a start.
    with_past = {item.key for item in items if item.triple.value_type and item.timeline in ending}
    earlier = [
        spells(*key).query(draft, Compare("end", "<", since[key[:2]]), limit=1)
        for key in with_past | (plain if is_few else set())
        if since[key[:2]] > BEGINNING
    ]
    later = [
        spells(*key).query(draft, Compare("end", ">=", horizons[key[:2]]), limit=1)
        for key in with_past
        if key[:2] in horizons
    ]
    facts += await facts_found(draft, earlier + later)
    return Reach(timelines, list({fact.uuid: fact for fact in facts}.values()), horizons)


def _earliest(item: ResolvedTriple, said_at: Instant, importing: bool, named: Collection[str]) -> Instant:
    """Gives a time such that the item cannot mean a fact that ended before it."""
    triple = item.triple
    # An item that moves a fact, or stops it from replacing others, may reopen one that was over.
    if triple.uuid in named or triple.replaces is False:
        return BEGINNING
    if triple.valid_at:
        return min(triple.valid_at.at, said_at)
    return BEGINNING if triple.invalid_at or importing else said_at


def _latest(item: ResolvedTriple, episode_said_at: Instant | None) -> Instant:
    """Gives a time such that an item which ends others cannot mean, or overrule, a fact that starts after it."""
    times = (item.triple.valid_at.at if item.triple.valid_at else None, episode_said_at)
    return max((time + BESIDE for time in times if time is not None), default=FOREVER)


async def _on_timelines(
    draft: Draft,
    series: dict[TimelineKey, Series],
    since: dict[TimelineKey, Instant],
    until: dict[TimelineKey, Instant],
    triples: Collection[tuple[str, str, str]],
    known: Iterable[Fact],
    single_valued: set[str],
) -> tuple[list[Fact], dict[TimelineKey, Instant]]:
    # With no fact to show that it is taken, a new one may get no start, and so reach back over all of the timeline.
    holds, has_started = (
        Compare("holds", "=", True),
        (Compare("start", ">", BEGINNING), Compare("start", "<=", draft.now)),
    )
    partial = [key for key in series if since[key] > BEGINNING]
    proofs = await draft.query_all(
        [
            outgoing(*key).query(draft, holds, limit=1)
            if key[1] in single_valued
            else replacing(*key).query(draft, holds, *has_started, limit=1)
            for key in partial
        ]
    )
    since.update((key, BEGINNING) for key, proof in zip(partial, proofs, strict=True) if not proof)
    bounded = {key: series[key] for key in series if since[key] > BEGINNING and until[key] < FOREVER}
    bounded = bounded if len(bounded) <= FEW_QUERIES else {}
    times = {key: (since[key], until[key]) for key in bounded}
    stretches = await stretches_around(draft, bounded, times, {}, single_valued)
    facts = await facts_since(draft, {series[key]: since[key] for key in series if key not in bounded})
    facts += (fact for stretch in stretches.values() for fact in stretch.facts)
    # A change to a fact counts from its start.
    starts: dict[TimelineKey, Instant] = {}
    for fact in (*known, *facts):
        key = fact.source, fact.name_key
        if key in series and fact.triple_key in triples and fact.start < since[key] <= fact.end:
            starts[key] = min(fact.start, starts.get(key, FOREVER))
    between = [
        series[key].query(draft, Compare("end", ">=", at), Compare("end", "<", since[key]))
        for key, at in starts.items()
    ]
    horizons = {key: stretch.before for key, stretch in stretches.items() if stretch.before < FOREVER}
    # Nothing ends a fact that is retracted or outdated, so it may start in a stretch and end far beyond.
    void = [
        spells(*key).query(draft, Compare("end", ">=", horizon), Compare("start", "<=", horizon))
        for key in triples
        if (horizon := horizons.get(key[:2])) is not None
    ]
    facts += await facts_found(draft, between + void)
    return facts + [fact for proof in proofs for fact in proof], horizons

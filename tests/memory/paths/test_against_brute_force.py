"""Random graphs, changed at random, walked with random filters, and compared with listing every simple path."""

import random
from collections import Counter
from contextlib import suppress
from fractions import Fraction

import pytest

from memory.common.errors import EverwasError
from memory.common.times import period
from memory.common.triple import Triple
from memory.common.when import Span, When
from memory.core import Memory
from memory.edit.corrections import Patch, invalidate_facts, retract_facts, update_fact
from memory.edit.erase.erase import delete_edges, delete_nodes
from memory.edit.facts import upsert_triples
from memory.edit.merge.merge import merge_entities, undo_merge
from memory.paths import Direction, PathFilter, PathStep, adjacency, best_first, paths, reachable, traverse
from memory.read.filters import EntityFilter
from memory.read.history import versions
from memory.read.selectors import EntitySelector
from store.bookkeeping import Merge
from store.instants import BEGINNING, FOREVER
from store.query import Select
from store.records import Entity, Fact, ValueType

GROUP = "walks"
RELATIONS = ["knows", "owns", "sees"]
LABELS = ["Red", "Blue"]
YEARS = range(2000, 2008)


def random_triple(rng, names, confidences):
    start, end = sorted(rng.sample(YEARS, 2))
    # Many subjects have the same value, which must not connect them.
    as_value = (
        {"object": rng.choice(["34", "34.0", "3"]), "value_type": ValueType.NUMBER} if rng.random() < 0.25 else {}
    )
    return Triple(
        subject=rng.choice(names),
        relation=rng.choice(RELATIONS),
        **({"object": rng.choice(names)} | as_value),
        subject_type=rng.choice([*LABELS, None, None]),
        confidence=rng.choice(confidences),
        valid_at=period(start) if rng.random() < 0.5 else None,
        invalid_at=period(end) if rng.random() < 0.3 else None,
    )


def some(rng, values, chance):
    return rng.sample(values, rng.randint(1, 2)) if rng.random() < chance else ()


def random_filter(rng):
    fewest, most = sorted(rng.choices(range(1, 7), k=2))
    directions = [*Direction, Direction.BOTH]
    steps = [
        PathStep(some(rng, RELATIONS, 0.3), rng.choice(directions), some(rng, LABELS, 0.2))
        for _ in range(rng.randint(1, 4) if rng.random() < 0.3 else 0)
    ]
    return PathFilter(
        min_hops=rng.choice([1, fewest]),
        max_hops=most,
        direction=rng.choice(directions),
        relations=some(rng, RELATIONS, 0.3),
        steps=steps,
        min_confidence=rng.choice([None, None, 0.2]),
        end=rng.choice([None, None, None, EntityFilter(labels=["red"]), EntityFilter(name_contains="3")]),
        simultaneous=rng.random() < 0.7,
    )


def random_time(rng, moments):
    start, end = (period(year).at for year in sorted(rng.sample(YEARS, 2)))
    valid = rng.choice([{}, {"valid_at": start}, {"valid_during": Span(start, end)}, {"all_time": True}])
    return When(**valid, known_at=rng.choice(moments) if rng.random() < 0.4 else None)


def random_selector(rng, entities):
    entity = rng.choice(entities)
    if entity.labels and rng.random() < 0.4:
        label = entity.labels[0]
        return EntitySelector(label=label), {other.uuid for other in entities if label in other.labels}
    return EntitySelector(uuid=entity.uuid), {entity.uuid}


async def change(memory, rng, names, confidences):
    entities, facts, merges = [await records(memory, kind) for kind in (Entity, Fact, Merge)]
    fact, (one, other) = rng.choice(facts).uuid, (entity.uuid for entity in rng.sample(entities, 2))
    triples = [random_triple(rng, names, confidences) for _ in range(3)]
    changes = [
        lambda draft: upsert_triples(draft, triples),
        lambda draft: update_fact(draft, fact, Patch(confidence=triples[0].confidence)),
        lambda draft: invalidate_facts(draft, [fact], period(2004)),
        lambda draft: retract_facts(draft, [fact]),
        lambda draft: delete_edges(draft, [fact]),
        lambda draft: delete_nodes(draft, [one]),
        lambda draft: merge_entities(draft, one, [other]),
        *[lambda draft: undo_merge(draft, merges[0].uuid)] * bool(merges),
    ]
    with suppress(EverwasError):
        await memory.writer.write(GROUP, None, rng.choice(changes), ticks=3)


async def records(memory, kind):
    found = await memory.reader().select(Select(kind, (GROUP,)))
    return sorted(
        found, key=lambda record: (record.created_at, getattr(record, "arrival", 0), getattr(record, "name", ""))
    )


def every_path(entities, facts, starts, path, when, now):
    """As (entity uuids, fact uuids) -> mean confidence."""
    by_uuid = {entity.uuid: entity for entity in entities}
    window = when.window(now) or Span(BEGINNING, FOREVER)
    usable = [fact for fact in facts if when.admits(fact, now) and fact.confidence >= (path.min_confidence or 0)]
    found = {}

    def extend(nodes, walked):
        if path.simultaneous and walked:
            latest_start = max(window.start, *(fact.start for fact in walked))
            if latest_start >= min(window.end, *(fact.end for fact in walked)) or not walked[-1].holds:
                return
        # A value is no entity, so it passes no filter of entities.
        last, end = by_uuid.get(nodes[-1]), path.end
        accepted = not end or (
            last and (not end.labels or "Red" in last.labels) and (end.name_contains or "") in last.name
        )
        if accepted and len(walked) >= (len(path.steps) or path.min_hops):
            mean = sum(Fraction(str(fact.confidence)) for fact in walked) / len(walked)
            found[tuple(nodes), tuple(fact.fact_uuid for fact in walked)] = mean
        if not last or len(walked) == (len(path.steps) or path.max_hops):
            return
        step = path.steps[len(walked)] if path.steps else PathStep(path.relations, path.direction)
        for fact in usable:
            for here, there, wrong_way in ((fact.source, fact.target, "IN"), (fact.target, fact.source, "OUT")):
                if (
                    here == nodes[-1]
                    and there not in nodes
                    and step.direction != wrong_way
                    and (not step.relations or fact.name in step.relations)
                    and (not step.labels or (there in by_uuid and set(step.labels) & set(by_uuid[there].labels)))
                ):
                    extend([*nodes, there], [*walked, fact])

    for start in starts:
        extend([start], [])
    return found


def identities(result):
    return [(tuple(e.uuid for e in path.entities), tuple(f.fact_uuid for f in path.facts)) for path in result.paths]


def assert_best(result, expected, first, rank):
    found = identities(result)
    assert not result.truncated
    assert len(set(found)) == len(found)
    assert [rank(path, expected[path]) for path in found] == sorted(rank(*item) for item in expected.items())[:first]
    assert [path.score for path in result.paths] == pytest.approx([float(expected[path]) for path in found])


async def compare(memory, rng, moments):
    reader, entities = memory.reader(), await records(memory, Entity)
    (start, starts), (to, ends) = random_selector(rng, entities), random_selector(rng, entities)
    path, when, first = random_filter(rng), random_time(rng, moments), rng.choice([1, 5, 40])
    facts = await versions(reader, Select(Fact, (GROUP,)), when.known_at)
    expected = every_path(entities, facts, starts, path, when, memory.clock.now())

    result = await traverse(memory, reader, GROUP, start, path, when, first)
    assert_best(result, expected, first, lambda found, score: (-score, len(found[1])))
    between = {found: score for found, score in expected.items() if found[0][-1] in ends}
    result = await paths(memory, reader, GROUP, start, to, path, when, first)
    assert_best(result, between, first, lambda found, score: (len(found[1]), -score))
    page = await (await reachable(memory, reader, GROUP, start, path, when)).page(100)
    reached = {nodes[-1] for nodes, _ in expected} & {entity.uuid for entity in entities}
    assert [entity.uuid for entity in page.items] == sorted(reached, reverse=True)
    return Counter(nodes[-1] in reached for nodes, _ in expected)


@pytest.mark.parametrize("seed", range(8))
async def test_paths_agree_with_brute_force_while_the_graph_changes(memory, monkeypatch, seed):
    rng = random.Random(seed)
    if seed % 2:
        # What a large graph meets: tight bounds, a load in parts, and indexes that are built again.
        monkeypatch.setattr(best_first, "_loose_bound_budget", lambda first: 0)
        monkeypatch.setattr(adjacency, "_PAGE_SIZE", 7)
        monkeypatch.setattr(adjacency, "_MAX_RECENT_ROWS", 5)
    names, confidences = [f"n{number}" for number in range(10)], [1] if seed % 4 == 3 else [0, 0.1, 0.2, 0.3, 1]
    triples = [random_triple(rng, names, confidences) for _ in range(32)]
    await memory.writer.write(GROUP, None, lambda draft: upsert_triples(draft, triples), ticks=len(triples))
    moments, paths_seen = [], Counter()
    for _ in range(10):
        moments.append(memory.clock.now())
        for _ in range(4):
            paths_seen += await compare(memory, rng, moments)
        await change(memory, rng, names, confidences)
    to_entities, to_values = paths_seen[True], paths_seen[False]
    assert to_entities > 100
    assert to_values > 10


@pytest.mark.any_store
async def test_ties_come_in_the_same_order_whatever_the_index_or_the_bound(memory, monkeypatch):
    rng, names = random.Random(0), [f"n{number}" for number in range(8)]
    arguments = GROUP, EntitySelector(label="Red"), PathFilter(2, 4, Direction.BOTH), When(all_time=True)
    for _ in range(4):
        triples = [random_triple(rng, names, [1]) for _ in range(8)]
        await memory.writer.write(GROUP, None, lambda draft, sent=triples: upsert_triples(draft, sent), ticks=8)
        caught_up = identities(await traverse(memory, memory.reader(), *arguments, 60))

    monkeypatch.setattr(best_first, "_loose_bound_budget", lambda first: 0)
    other = Memory(memory.store, memory.options, memory.clock)
    assert len(caught_up) == 60
    assert identities(await traverse(other, other.reader(), *arguments, 30)) == caught_up[:30]

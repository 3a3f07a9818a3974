"""A write that reads a stretch of a long timeline stores what it would if it read all of it."""

import random

import pytest

from memory.common.errors import EverwasError
from memory.core import Memory
from memory.edit.corrections import invalidate_facts, retract_facts
from memory.edit.erase.erase import delete_edges
from store.records import Entity, Fact
from tests.memory.edit.test_two_clocks import SteppedClock
from tests.support.scribe import Scribe, triple

pytestmark = pytest.mark.any_store
CITIES = ["Oslo", "Rome", "Lima"]


async def test_a_retracted_value_far_back_is_found_again(scribe):
    first, *_ = await scribe.upsert(
        *(triple(f"Ana|lives in|City {year}", str(year), replaces=True) for year in range(1990, 2020))
    )
    await scribe.write(retract_facts, [first.uuid])
    (again,) = await scribe.upsert(triple("Ana|lives in|City 1990", "1990", replaces=True))
    assert again.uuid == first.uuid


def some_triple(chance):
    year = chance.randint(1960, 1985)
    start = chance.choice([None, str(year), str(year)])
    end = chance.choice([None] * 6 + [str(year + chance.randint(1, 30))])
    return triple(f"Ana|lives in|{chance.choice(CITIES)}", start, end, replaces=chance.choice([None, True, True]))


async def history(store, options, group, seed):
    scribe, chance, states = Scribe(Memory(store, options, SteppedClock()), group), random.Random(seed), []
    if seed % 2:
        await scribe.single_valued("lives in")
    facts = []
    for _ in range(60):
        said = [some_triple(chance) for _ in range(chance.choice([1, 1, 3]))]
        try:
            if chance.random() < 0.2 and facts:
                change = chance.choice([retract_facts, retract_facts, invalidate_facts, delete_edges])
                await scribe.write(change, [chance.choice(facts).uuid])
            elif chance.random() < 0.55:
                await scribe.note("A move.", str(chance.randint(1960, 1990)), *said)
            else:
                await scribe.upsert(*said)
        except EverwasError as error:
            states.append(error.CODE)
        names = {entity.uuid: entity.name for entity in await scribe.all(Entity)}

        def state(fact, names=names):
            return fact.start, fact.end, names[fact.target], fact.retracted, fact.source_count

        facts = sorted(await scribe.all(Fact), key=state)
        states.append(list(map(state, facts)))
    return states


@pytest.mark.parametrize("seed", range(8))
async def test_random_histories_end_as_with_whole_timelines(store, options, monkeypatch, seed):
    monkeypatch.setattr("memory.edit.timelines._NEIGHBOURS", 2)
    by_stretches = await history(store, options, "stretches", seed)
    monkeypatch.setattr("memory.edit.timelines._NEIGHBOURS", 1000)
    assert by_stretches == await history(store, options, "whole", seed)

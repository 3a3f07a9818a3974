"""A series of large writes, each drafted while the one before it commits."""

import asyncio
from contextlib import aclosing

import pytest

from memory.common.errors import LimitExceeded
from memory.core import Memory
from memory.write.in_order import write_in_order
from store.protocol import StoreFull
from store.records import Entity, Fact
from tests.support.crowd import Crowd, stating
from tests.support.scribe import Scribe, triple

ROWS = 150


def batch(number):
    """Every batch names the same entities, and repeats some facts of the one before."""
    return stating(*(f"Ivo|step {part}|{row}" for part in (max(number - 1, 0), number) for row in range(ROWS)))


async def write_all(scribe, changes):
    async with aclosing(
        write_in_order(scribe.memory.writer, scribe.group, "import", ((one, 400) for one in changes))
    ) as all_:
        return [draft async for _, draft, _ in all_]


async def steps(scribe):
    facts = await scribe.all(Fact)
    assert len({fact.triple_key for fact in facts}) == len(facts)
    assert len(await scribe.all(Entity)) == ROWS + 1
    return list(dict.fromkeys(fact.name for fact in facts))


async def test_the_next_is_drafted_during_a_commit_and_sees_what_that_stores(scribe, monkeypatch):
    crowd, drafted = Crowd(scribe.memory, monkeypatch), asyncio.Event()
    crowd.before_commit = lambda *_: drafted.wait()

    async def second(draft):
        await batch(1)(draft)
        drafted.set()

    async with asyncio.timeout(60):
        await write_all(scribe, [batch(0), second, batch(2)])

    assert await steps(scribe) == ["step 0", "step 1", "step 2"]


async def test_none_is_stored_after_one_that_raises(scribe):
    async def raising(_):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        await write_all(scribe, [batch(0), raising, batch(2)])

    assert await steps(scribe) == ["step 0"]


async def test_none_is_stored_after_one_that_the_store_refuses(scribe, monkeypatch):
    crowd = Crowd(scribe.memory, monkeypatch)

    async def refuse_the_second(*_):
        if crowd.commits:
            crowd.before_commit = None
            raise StoreFull("No.")

    crowd.before_commit = refuse_the_second
    with pytest.raises(LimitExceeded):
        await write_all(scribe, map(batch, range(4)))

    assert await steps(scribe) == ["step 0"]


@pytest.mark.parametrize("lost", [0, 1])
async def test_they_keep_their_order_when_another_process_wins_a_race(scribe, store, options, monkeypatch, lost):
    crowd = Crowd(scribe.memory, monkeypatch)

    async def get_there_first(*_):
        if len(crowd.commits) == lost:
            crowd.before_commit = None
            await Scribe(Memory(store, options)).upsert(triple("Ivo|interrupts|0"))

    crowd.before_commit = get_there_first
    await write_all(scribe, map(batch, range(4)))

    expected = [f"step {number}" for number in range(4)]
    assert await steps(scribe) == [*expected[:lost], "interrupts", *expected[lost:]]


async def test_writes_that_change_nothing_commit_nothing(scribe):
    first, again = [await write_all(scribe, map(batch, range(3))) for _ in range(2)]

    assert [draft.group.version for draft in (*first, *again)] == [1, 2, 3, 3, 3, 3]
